"""A measure on one segment's totals: its series, its dollars, and the words of a finding about it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tuva_dq_assets.contract.marts import catalog
from tuva_dq_assets.engine.weights import STAY_ROWS
from tuva_dq_assets.results.small_cells import is_small
from tuva_dq_assets.results.wording import dollars, figure
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis, Graded
from tuva_dq_assets.suites.analytical.calendar import after_january, in_pandemic, under_deductible
from tuva_dq_assets.suites.analytical.catalog import (
    denominator,
    numerator,
    one_more,
    paid_of,
    rest,
    rows_of,
    scale_of,
    scan_of,
    unmet,
)
from tuva_dq_assets.suites.analytical.counts import Totals
from tuva_dq_assets.suites.analytical.disclosure import Segment, are_small
from tuva_dq_assets.suites.analytical.entries import Measure, Priors, ScaleName, Shift, Test
from tuva_dq_assets.suites.analytical.finding import Finding, against_normal, claims_in_words, percent
from tuva_dq_assets.suites.analytical.model import Term, expect
from tuva_dq_assets.suites.analytical.runout import SETTLED
from tuva_dq_assets.suites.analytical.scales import Observed
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, ratio
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("readings")
_VAGUE_KINDS = (FindingKind.MEASURE_SHIFT, FindingKind.IMPLAUSIBLE_LEVEL)


@dataclass(frozen=True, eq=False)
class Reading:
    measure: Measure
    analysis: Analysis
    totals: Totals
    members: Series | None
    completion: Series
    judged: Mask
    segment: Segment = None
    by_type: Mapping[str, "Reading"] = field(default_factory=dict)
    """The claim types that it is the sum of, if there are several."""

    @property
    def parts(self) -> Iterable["Reading"]:
        return self.by_type.values() or [self]

    @cached_property
    def observed(self) -> Observed:
        totals, name, per = self.totals, numerator(self.measure), denominator(self.measure)
        total = totals[name] - sum(totals[each] for each in self.measure.less)
        if self.measure.is_rate:
            members = np.ones(len(total)) if self.members is None else self.members
            scatter = totals.squares(name) - (0 if self.members is None else ratio(totals[name] ** 2, members))
            # The claims of people who are not members would leave too little of it.
            scatter = np.maximum(scatter, totals.squares(name) / 2)
            # A user's rate that is negative, or nothing in most months, has no logarithm to fit.
            scale: ScaleName = (
                "mean" if self.measure.is_users and 2 * (total[self.judged] > 0).sum() <= self.judged.sum() else "rate"
            )
            people = totals.people(name) if scale == "rate" else members
            return Observed(scale, total, members, scatter * ratio(total, totals[name]) ** 2, people)
        value = ratio(total, totals[per])
        scatter = totals.squares(name) - 2 * value * totals.product(name, per) + value**2 * totals.squares(per)
        return Observed(scale_of(self.measure), total, totals[per], np.maximum(scatter, 0), totals.people(per))

    @cached_property
    def graded(self) -> Graded:
        observed, measure = self.observed, self.measure
        value = self.as_published(np.where(observed.exposure > 0, ratio(observed.total, observed.exposure), np.nan))
        # Failing records may be counted, however few people have them.
        people = [*([] if measure.ceiling and scan_of(measure) == "claim" else self._people_counted)]
        people += [self.totals.people(denominator(measure))] if denominator(measure) in self.totals else []
        # What is expected in any month describes the people of the usual one.
        is_of_few = [are_small(each) | is_small(np.median(each[each > 0]) if each.any() else 0) for each in people]
        return Graded(measure, self.segment, value, np.asarray(np.any(is_of_few, axis=0)), self.elasticity)

    @property
    def _people_counted(self) -> list[Series]:
        """By month, the people whom the measure counts, and those whom it leaves out."""
        names = (name(self.measure) for name in (numerator, rest, unmet))
        return [self.totals.people(name) for name in names if name in self.totals]

    @cached_property
    def benefit_year(self) -> Series | None:
        counts = self.analysis.counts
        claims = self.totals if "claims" in self.totals else counts.whole if counts.claims else None
        if claims is None or not self.measure.priors.benefit_year:
            return None
        return under_deductible(claims["unpaid_claims"], claims["claims"], self.judged)

    def terms(self) -> Iterator[Term]:
        if self.benefit_year is not None:
            yield self.benefit_year, self.measure.priors.benefit_year
        if not self.measure.is_leading:
            yield in_pandemic(len(self.judged), _TUNED.pandemic_months).astype(float), _TUNED.pandemic_effect
        if self.measure.priors.january:
            yield after_january(len(self.judged)), self.measure.priors.january
        if (
            (self.measure.is_rate or not self.measure.is_leading)
            and self.members is not None
            and self.measure.per != "encounter"
        ):
            steps = np.diff(np.log(np.maximum(self.members, 1)), prepend=0) * self.judged * np.roll(self.judged, 1)
            for month in np.flatnonzero(abs(steps) >= _TUNED.least_group):
                spread = _TUNED.group_effect[self.analysis.counts.table] * min(abs(steps[month]), 1)
                yield (np.arange(len(steps)) >= month).astype(float), spread

    @property
    def explained(self) -> list[Finding]:
        """The findings of this segment that account for what the measure would show in their months."""
        found = (each for each in self.analysis.found() if each.measure in self.measure.explained_by)
        return [each for each in found if self.segment is None or each.segment in (None, self.segment)]

    def as_published(self, value: Series) -> Series:
        return np.asarray(np.exp(value) if self.observed.scale == "logarithm" else value * self.measure.times)

    def mark(self, span: Span, *, is_doubt: bool = False) -> None:
        for graded in (each.graded for each in (self, *self.by_type.values())):
            (graded.is_doubted if is_doubt else graded.is_failed)[span.first : span.last + 1] = True

    def unmark(self, span: Span) -> None:
        """Leaves a doubt where it had marked a finding."""
        for graded in (each.graded for each in (self, *self.by_type.values())):
            graded.is_failed[span.first : span.last + 1] = False
        self.mark(span, is_doubt=True)

    def rests_on_few(self, found: Finding) -> bool:
        """Says whether a few people could account for it, going by Kish's effective number of people in a month.

        One person on a costly drug can outweigh a hundred others. Stays and other rare services are those of other
        people each month, so their months add up. Nobody weighs much in a mean of logarithms.
        """
        measure, span = self.measure, found.span
        if not span or measure.is_users or measure.is_of_stays or measure.having or measure.of == "member":
            return False
        if self.observed.scale == "logarithm":
            return False
        if self.observed.scale != "share" and found.expected:
            factor = (found.observed or 0) / found.expected
            # The test of a minimum has already allowed for the scatter that its people would have at the bound.
            if factor < 1 and found.kind is FindingKind.IMPLAUSIBLE_LEVEL:
                return False
            if not 1 / _TUNED.gross_ratio < factor < _TUNED.gross_ratio:
                return False
        name, inside = (numerator if measure.is_rate else denominator)(measure), span.mask(len(self.judged))
        effective = ratio(self.totals[name] ** 2, self.totals.squares(name))
        months = (self.judged & (effective > 0) & side for side in (inside, ~inside))
        sides = [float(np.median(effective[each])) for each in months if each.any()]
        # A loss takes people out of a rate, whereas either side of a ratio can be one person's.
        return bool((max if measure.is_rate else min)(sides, default=np.inf) < _TUNED.least_effective_people)

    @property
    def shown(self) -> tuple[str, str] | None:
        """Of a mean of logarithms, a user would count the plain mean."""
        is_price = self.observed.scale == "logarithm" and bool(self.measure.impact)
        return self.measure.shown or ((paid_of(self.measure), denominator(self.measure)) if is_price else None)

    @cached_property
    def elasticity(self) -> float:
        """The share by which the measure falls for each share of the records that is lost by chance."""
        if not (most := self.measure.at_most):
            return 1
        capped, more = (self.totals[name(self.measure)][self.judged].sum() for name in (numerator, one_more))
        return float(max(1 - most * (more - capped) / (capped or 1), _TUNED.least_elasticity))

    def weight(self, span: Span) -> float | None:
        """Returns the share of the table's records that the measure is about, if it is about some alone."""
        measure, totals = self.measure, self.totals
        if measure.impact == "lost":
            # First lines are seldom lost.
            return 1 - span.sum(totals["claims"]) / span.sum(totals["lines"] + self.observed.total)
        if measure.is_leading or measure.is_of_stays or not (measure.having or measure.where):
            return None
        others = self.judged & ~span.mask(len(self.judged))
        # Records that are lost show their weight in the other months. Members without claims are there in their own.
        months = others if others.any() and measure.of != "member" else self.judged & ~others
        if measure.having:
            # What is missing in every month does not show its own weight.
            weight = totals[rows_of(measure)][months].sum() / (totals["records"][months].sum() or 1)
            return float(weight if others.any() else max(weight, STAY_ROWS))
        own, left_out = (totals[name(measure)][months].sum() for name in (denominator, rest))
        # Members who are too new to be judged are taken to be like the others.
        return float(own / (own + left_out)) if measure.of != "member" or measure.partition else None

    def figure(self, months: Mask) -> float:
        """Returns what a user would count in the rows of these months."""
        shown = [self.totals[name] for name in self.shown or ()] or [
            self.observed.total,
            self.observed.exposure,
        ]
        return float(self.measure.times * shown[0][months].sum() / (shown[1][months].sum() or 1))

    def usual_price(self, units: Series, paid: Series) -> float:
        """Returns the mean of the complete, sound months' prices, without those that are furthest from the others."""
        months = self.judged & (self.completion >= SETTLED) & ~(self.graded.is_failed | self.graded.is_doubted)
        prices = ratio(paid, units)[months & (units > 0)]
        middle = np.median(prices) if len(prices) else 0
        near = prices[(prices <= _TUNED.price_ratio * middle) & (prices >= middle / _TUNED.price_ratio)]
        return float(near.mean()) if len(near) else 0

    def usual_paid(self, span: Span) -> float | None:
        """Returns what the span's claims would have been paid at their usual prices, if any month shows those."""
        paid, claims = self.shown or ("paid", "claims")
        prices = {part: part.usual_price(part.totals[claims], part.totals[paid]) for part in self.parts}
        return sum(price * span.sum(part.totals[claims]) for part, price in prices.items()) or None

    def paid_on_lost_lines(self, span: Span) -> float:
        """Returns what the claims lack of their usual price, or without one, the lost lines at the price of the others.

        Stays are left out, since they are paid as a whole and would drown the rest.
        """
        totals = self.totals
        paid, claims = totals["paid"] - totals["stay_claims_paid"], totals["claims"] - totals["stay_claims"]
        sound = self.judged & (self.completion >= SETTLED) & ~self.graded.is_failed & (paid > 0) & (claims > 0)
        if sound.sum() >= _TUNED.least_for_a_trend:
            people = totals.people("claims")
            prices = Observed("mean", paid, claims, ratio(paid**2, people), people)
            return max(span.sum(expect(prices, sound, self.completion, Priors()).expected_total - paid), 0)
        skipped = min(span.sum(self.observed.total) / (span.sum(self.observed.exposure) or 1), _TUNED.most_skipped)
        return float(span.sum(totals["later_lines_paid"]) * skipped / (1 - skipped))

    def paid_impact(self, span: Span, factor: float) -> float | None:
        """Returns by how much the paid amount is overstated."""
        measure = self.measure
        if measure.impact == "volume":
            name, gaps = numerator(measure), ((part, part.observed.total - part.expected_total) for part in self.parts)
            return sum(
                span.sum(gap * np.isfinite(part.graded.expected))
                * part.usual_price(part.totals[name], part.totals[paid_of(measure)])
                / part.elasticity
                for part, gap in gaps
            )
        if measure.impact == "lost":
            return -sum(part.paid_on_lost_lines(span) for part in self.parts)
        if measure.impact == "price":
            paid, usual = span.sum(self.totals[(self.shown or ["paid"])[0]]), self.usual_paid(span)
            # With no month to go by, a negative total is still known to be short by twice itself.
            return paid - usual if usual else 2 * min(paid, 0)
        if measure.impact == "proportional":
            return span.sum(self.totals["paid"]) * (1 - 1 / factor) if factor > 0 else None
        return span.sum(self.totals[measure.impact]) if measure.impact else None

    @property
    def expected_total(self) -> Series:
        return np.asarray(np.nan_to_num(self.graded.expected) / self.measure.times * self.observed.exposure)

    def in_words(self, value: float) -> str:
        if self.observed.scale == "share" or self.measure.unit == "%":
            return percent(value) if value >= _TUNED.least_whole_percent or not value else f"{value:.2%}"
        return f"{'-' if value < 0 else ''}{dollars(abs(value))}" if self.measure.unit == "$" else figure(value)

    def finding(
        self, test: Test, span: Span, says: str, observed: float, expected: float, *, size: float, **words: str
    ) -> Finding:
        """Returns one of severity 2, whose dollars follow from how far `observed` is from `expected`."""
        measure, factor = self.measure, observed / expected if expected else 0
        column, segment = self.segment if isinstance(self.segment, tuple) else (None, self.segment or measure.segment)
        claims = claims_in_words(self.analysis.counts.table, None if column else segment)
        words |= {
            "subject": measure.subject,
            "among": f" among the {claims}" if measure.is_users or isinstance(self.segment, str) else "",
            "claims": claims,
        }
        figures = {"share": percent(observed), "against_normal": against_normal(factor)}
        figures |= {"figure": self.in_words(observed), "expected": self.in_words(expected)}
        side = "below" if observed < expected else "above"
        has_figures = "{figure}" in says or "{expected}" in says
        among = "for {claims}, " * bool(self.analysis.counts.claims)
        few = f"{among}{{subject}} is far {side} what is expected" if has_figures else says
        scope = f"where {column} is {segment}, " if column else ""
        people = [span.max(each) for each in self._people_counted]
        if isinstance(test, Shift) and not measure.ceiling:
            # What is normal describes the people of the other months.
            people += [(each * ~span.mask(len(each))).max() for each in self._people_counted]
        return Finding(
            *(test.kind, 2, span, scope + says.format(**figures, **words), test.cause, observed, expected),
            self.paid_impact(span, factor) or None,
            segment=segment,
            column=column or test.column or measure.column,
            measure=measure.name,
            touches=test.touches or measure.touches or test.column or measure.column,
            marts=measure.marts,
            size=size,
            weight=self.weight(span),
            harms=tuple(each for each in measure.harms if catalog().marts[each].reads(self.analysis.counts.table)),
            is_of_stays=measure.is_of_stays,
            is_of_a_rate=measure.is_rate,
            is_leading=bool(measure.marts) or (measure.is_leading and test.kind not in _VAGUE_KINDS),
            people=min(filter(None, people), default=0),
            without_figures=scope + few.format(share="some", against_normal=f"{side} normal", **words),
        )
