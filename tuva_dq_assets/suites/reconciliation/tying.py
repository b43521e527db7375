"""Holds one source's table to its control totals, and makes the rows to publish. It is pure."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from more_itertools import map_reduce

from tuva_dq_assets.engine.view import OTHER
from tuva_dq_assets.results.extents import RECORDS, Extent, Fit
from tuva_dq_assets.results.gate import WaiverState
from tuva_dq_assets.results.months import first_day, runs_in_words
from tuva_dq_assets.results.ties import CONTROL_TOTAL, Summed, Tie
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.results.wording import waiver_in_words
from tuva_dq_assets.settings import Waiver
from tuva_dq_assets.suites.analytical.records import AnalyticalMonth
from tuva_dq_assets.suites.reconciliation.accounting import Account, Books
from tuva_dq_assets.suites.reconciliation.disclosure import Disclosure
from tuva_dq_assets.suites.reconciliation.gaps import Comparison, Gap, gaps_in
from tuva_dq_assets.suites.reconciliation.ledger import Ledger
from tuva_dq_assets.suites.reconciliation.records import Basis, ControlTotal, Discrepancy, Reconciliation
from tuva_dq_assets.suites.reconciliation.vouching import extents_of, ties_of

_FEW = "Its figures are about too few people to be shown."
_WOULD_REVEAL = "Its sums are not shown, since a figure about a few people would follow from them."
_WAIVED_IN_PART = "A waiver covers only some of these months: widen it, or give totals by month."
_ID_BYTES = 4


def unevaluated(total: ControlTotal, reason: str) -> Reconciliation:
    return Reconciliation(**vars(total), observed=None, difference=None, status=Status.NOT_EVALUATED, reason=reason)


@dataclass(frozen=True)
class TieOut:
    totals: Mapping[ControlTotal, str]
    """Each with its place in the user's sheet."""
    ledger: Ledger
    tolerance: float
    today: date
    published: Sequence[AnalyticalMonth]

    @property
    def disclosure(self) -> Disclosure:
        return Disclosure(self.ledger, self.published)

    @cached_property
    def comparisons(self) -> dict[Summed, list[Comparison]]:
        segments = {*self.ledger.segments.tolist(), *(each.segment for each in self.totals if each.segment)} or {OTHER}
        compared = (
            Comparison(total, total.expected, self.ledger.observed(total), self.tolerance, sorted(segments))
            for total in self.totals
            if total.expected is not None and not self._obstacle(total)
        )
        return dict(map_reduce(compared, lambda each: each.total.measure))

    @cached_property
    def gaps(self) -> dict[Summed, list[Gap]]:
        return {measure: gaps_in(own) for measure, own in self.comparisons.items()}

    @cached_property
    def ties(self) -> list[Tie]:
        return [tie for name, own in self.comparisons.items() for tie in ties_of(own, self.gaps[name], self.ledger)]

    @property
    def has_gaps(self) -> bool:
        return any(self.gaps.values())

    def rows(self, books: Books) -> Iterator[Reconciliation]:
        compared = {each.total: each for own in self.comparisons.values() for each in own}
        revealing = {total for own in self.comparisons.values() for total in self.disclosure.revealing(own)}
        for total in self.totals:
            if not (comparison := compared.get(total)):
                yield unevaluated(total, str(self._obstacle(total)))
                continue
            status = Status.PASS if comparison.ties else Status.FAIL
            figures: dict[str, Any] = {"observed": comparison.observed, "difference": comparison.difference}
            reason = None if comparison.ties else self._reason(comparison, books)
            row = Reconciliation(**vars(total), **figures, status=status, reason=reason)
            if self.disclosure.is_of_few_people(total):
                row = replace(row, expected=None, observed=None, difference=None, reason=_FEW)
            elif total in revealing:
                row = replace(row, expected=None, observed=None, reason=f"{reason or ''} {_WOULD_REVEAL}".strip())
            yield row

    def discrepancies(self, books: Books, waivers: Sequence[Waiver]) -> Iterator[tuple[Discrepancy, list[Extent]]]:
        """One cause is one finding, however many totals it upsets.

        A waiver sets some of its months apart, and the gaps that the mapping makes are apart from the payer's.
        """
        valid = [each for each in waivers if each.check == CONTROL_TOTAL and (each.expires or self.today) >= self.today]

        def kind(gap: Gap) -> tuple[Basis, bool, Waiver | None]:
            return gap.comparison.total.basis, Account([gap], books, ()).is_ours, _waiver_of(gap, gap.months, valid)

        for measure, gaps in self.gaps.items():
            for (*_, waiver), own in map_reduce(gaps, kind).items():
                account = Account(own, books, self.comparisons[measure])
                is_in_part = not waiver and any(
                    _waiver_of(each, [month], valid) for each in own for month in each.months
                )
                fault = self._fault(account, _WAIVED_IN_PART if is_in_part else "")
                span = first_day(min(account.months)), first_day(max(account.months))
                about = fault.data_source, fault.input_table_name, measure
                found = Discrepancy(*about, *span, fault.message, str(fault.finding), account.our_part)
                if waiver:
                    use = waiver_in_words(waiver.use(fault.input_table_name, WaiverState.APPLIED, self.today))
                    fault = replace(fault, message=f"{fault.message} ({use})", worst=Fit.CAUTION, is_waived=True)
                yield found, list(extents_of(fault, own, self.ledger, self.ties))

    def _fault(self, account: Account, remark: str) -> Extent:
        """Returns it without months."""
        total, gaps = account.total, account.gaps
        has_figures = not any(self.disclosure.is_of_few_people(each.comparison.total) for each in gaps)
        words = f": {account.in_words()}" if has_figures else f" {runs_in_words(account.months)}. {_FEW}"
        problem = f"{total.measure} does not tie to the control totals{words}"
        message = " ".join(filter(None, [problem, account.our_part, remark]))
        about = (total.data_source, total.input_table_name)
        key = (*about, str(total.measure), str(total.basis), min(account.months), *["ours"] * account.is_ours)
        finding = hashlib.blake2b(repr(key).encode(), digest_size=_ID_BYTES).hexdigest()
        fault = Extent(*about, CONTROL_TOTAL, RECORDS, message, finding=finding, measure=total.measure)
        is_priced = has_figures and total.measure is Summed.PAID_AMOUNT
        impact = account.sides[0].difference if is_priced else None
        return replace(fault, paid_impact=impact, is_of_few_people=not is_priced)

    def _reason(self, comparison: Comparison, books: Books) -> str:
        measure = comparison.total.measure
        inside = (each for each in self.gaps[measure] if each.places <= comparison.places)
        gaps = [each for each in inside if comparison.is_like(each.comparison)]
        if not gaps or any(self.disclosure.is_of_few_people(each.comparison.total) for each in gaps):
            gaps = [Gap(comparison, comparison.difference, comparison.places)]
        return Account(gaps, books, self.comparisons[measure]).in_words()

    def _obstacle(self, total: ControlTotal) -> str | None:
        ledger = self.ledger
        if total.expected is None:
            return f"{self.totals[total]} has no figure. Fill it in, or delete the row"
        if total.first_month > self.today:
            return f"{self.totals[total]} is for months that have not begun"
        if len(ledger.segments) and (total.basis is Basis.PAID or total.paid_through) and not ledger.last_payment:
            return f"{total.input_table_name} has no paid dates"
        if len(ledger.segments) and total.measure.is_money and not ledger.figures[total.measure].any():
            return f"{total.input_table_name} has no {total.measure}"
        return None


def _waiver_of(gap: Gap, months: Sequence[int], waivers: Sequence[Waiver]) -> Waiver | None:
    total, span = gap.comparison.total, (first_day(months[0]), first_day(months[-1]))
    own = (each for each in waivers if each.source == total.data_source)
    return next((each for each in own if each.covers(total.input_table_name, span, total.measure)), None)
