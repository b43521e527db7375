"""One delivery of a source's table, by month: as it was measured, and as the history keeps it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
from more_itertools import map_reduce
from pydantic import TypeAdapter

from tuva_dq_assets.engine.view import ELIGIBILITY, MEDICAL
from tuva_dq_assets.history.records import DeliveredMonth
from tuva_dq_assets.results.months import first_day, month_of
from tuva_dq_assets.results.small_cells import is_small
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.counts import AMOUNT_BINS, Totals
from tuva_dq_assets.suites.analytical.disclosure import people_in
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.kinds.enrollment import sent_through
from tuva_dq_assets.suites.analytical.restated.traits import Traits, traits_of
from tuva_dq_assets.suites.analytical.series import Mask, Series, months_of
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("restated")
_TRAITS = TypeAdapter(Traits)
_SUMS = ("people", "count", "paid", "positive_count", "log_paid", "claims_squared", "paid_squared", "bins")


@dataclass(frozen=True)
class Figures:
    """The months of a table or a claim type. The figures are zero in a month that `is_hidden`."""

    completion: Series
    has_finding: Mask
    is_hidden: Mask
    is_complement: Mask
    """Whether the month is hidden although it has many people, so that it cannot be taken for nearly empty."""
    people: Series
    count: Series
    """Of claims, or else of members."""
    paid: Series
    positive_count: Series
    log_paid: Series
    claims_squared: Series
    paid_squared: Series
    bins: Series
    """The people by the remainder of their total, as a series for each bin. Earlier releases stored none."""

    def with_remainder(self, months: Mask, whole: "Figures", others: Sequence[tuple["Figures", Mask]]) -> "Figures":
        """In these months, the figures become the whole table's less those of the `others` where their mask holds."""
        sums = {
            name: np.where(
                months,
                getattr(whole, name) - sum(getattr(other, name) * mask for other, mask in others),
                getattr(self, name),
            )
            for name in _SUMS
        }
        return replace(self, is_hidden=self.is_hidden & ~months, is_complement=self.is_complement & ~months, **sums)


@dataclass(frozen=True)
class Snapshot:
    months: Sequence[DeliveredMonth]
    month_count: int
    """Of its series. They end with the as-of month of this run, whatever run stored it."""
    to_hide: Collection[tuple[str | None, date]] = ()
    """The segments and months that have their true figures here, and must be stored without them."""

    @cached_property
    def stored(self) -> "Snapshot":
        """The delivery as the history may keep it."""
        months = [
            _without_figures(each) if (each.segment, each.month) in self.to_hide else each for each in self.months
        ]
        return Snapshot(months, self.month_count)

    @cached_property
    def traits(self) -> Traits | None:
        """Earlier releases stored none."""
        return next((_TRAITS.validate_json(each.traits) for each in self.months if each.traits), None)

    def changed_traits(self, before: "Snapshot") -> list[Finding]:
        return self.traits.changes_since(before.traits) if self.traits and before.traits else []

    def with_traits_of(self, other: "Snapshot") -> "Snapshot":
        traits = next((each.traits for each in other.months if each.traits), None)
        first, *others = (replace(each, traits=None) for each in self.months)
        return replace(self, months=[replace(first, traits=traits), *others])

    @property
    def table(self) -> str:
        return self.months[0].input_table_name

    @property
    def is_roster(self) -> bool:
        return self.table == ELIGIBILITY

    @property
    def whole(self) -> Figures:
        return self.figures(None)

    @cached_property
    def segments(self) -> Mapping[str | None, Figures]:
        by_segment = map_reduce(self.months, lambda each: each.segment)
        return {name: _figures(months, self.month_count) for name, months in by_segment.items()}

    def figures(self, segment: str | None) -> Figures:
        return self.segments.get(segment) or _figures((), self.month_count)

    def has_as_many_rows(self, other: "Snapshot") -> bool:
        own, others = self.months[0].table_row_count, other.months[0].table_row_count
        return bool(abs(own - others) <= _TUNED.same_rows * own)

    def is_same(self, other: "Snapshot") -> bool:
        """By the months that had ended when each was seen: the later ones change with the as-of date."""
        own, others = self.months[0], other.months[0]
        ended = month_of(min(own.delivered_on, others.delivered_on))
        pairs = [(self.figures(name), other.figures(name)) for name in {*self.segments, *other.segments}]
        return (
            self.has_as_many_rows(other)
            and not other.changed_traits(self)
            and all(
                np.allclose(one[:ended], two[:ended], rtol=_TUNED.same_month, atol=_TUNED.same_dollars)
                for first, second in pairs
                for one, two in ((first.count, second.count), (first.paid, second.paid))
            )
        )


def snapshot_of(source: str | None, analysis: Analysis, row_count: int, today: date) -> Snapshot | None:
    """Returns None if it has no months."""
    if not (period := analysis.period):
        return None
    count, counts = month_of(today) + 1, analysis.counts
    is_covered = period.mask(count)
    has_finding = months_of((each.span for each in analysis.found() if each.spoils_totals), count)
    months = [
        replace(
            DeliveredMonth(
                *(source, counts.table, True, today, row_count, segment, first_day(month)),
                *(round(float(completion[month] * is_covered[month]), 4), bool(has_finding[month])),
                *(int(people[month]), *_of_claims(claims, month)),
            ),
            amount_bins=" ".join(f"{each:.0f}" for each in claims.bins(month)) if claims else None,
        )
        for segment, completion, people, claims in _series(analysis)
        for month in map(int, np.flatnonzero(is_covered | (people > 0)))
    ]
    months[:1] = [replace(each, traits=_TRAITS.dump_json(traits_of(analysis, period)).decode()) for each in months[:1]]
    hidden = (each for each in months if analysis.cells[each.segment].is_hidden[month_of(each.month)])
    return Snapshot(months, count, {(each.segment, each.month) for each in hidden}) if months else None


def _without_figures(row: DeliveredMonth) -> DeliveredMonth:
    about = (row.data_source, row.input_table_name, row.is_latest, row.delivered_on, row.table_row_count)
    is_complement = not is_small(row.person_count or 0)
    return DeliveredMonth(
        *about, row.segment, row.month, row.completion, row.has_finding, is_complement=is_complement, traits=row.traits
    )


def _series(analysis: Analysis) -> Iterator[tuple[str | None, Series, Series, Totals | None]]:
    counts, runout = analysis.counts, analysis.runout
    if counts.roster and analysis.period:
        ages = sent_through(counts.roster, analysis.period) - np.arange(len(counts.roster.members))
        completion = np.interp(ages, range(len(_TUNED.roster_completion)), _TUNED.roster_completion, left=0)
        yield None, completion, counts.roster.members, None
    elif counts.people and runout:
        yield None, runout.paid, counts.people["people"], counts.whole
        for name, claims in counts.claims.items() if counts.table == MEDICAL else ():
            yield name, np.minimum(runout.claims[name], runout.paid), people_in(claims), claims


def _of_claims(claims: Totals | None, month: int) -> tuple[Any, ...]:
    if not claims:
        return ()
    sums = (claims["paid"], claims["log_paid"], claims.squares("claims"), claims["paid_squared"])
    paid, *others = (round(float(each[month]), 2) for each in sums)
    return int(claims["claims"][month]), paid, int(claims["paid_claims"][month]), *others


def _figures(months: Sequence[DeliveredMonth], month_count: int) -> Figures:
    cells, bins = np.zeros((11, month_count)), np.zeros((AMOUNT_BINS, month_count))
    for each in months:
        if (month := month_of(each.month)) < month_count:
            count = each.person_count if each.input_table_name == ELIGIBILITY else each.claim_count
            sums = (each.paid_amount, each.positive_count, each.paid_log_sum, each.claims_squared, each.paid_squared)
            flags = (each.has_finding, each.person_count is None, each.is_complement)
            cells[:, month] = [figure or 0 for figure in (each.completion, *flags, each.person_count, count, *sums)]
            bins[:, month] = each.amount_bins.split() if each.amount_bins else 0
    return Figures(cells[0], *(cells[1:4] > 0), *(*cells[4:], bins))
