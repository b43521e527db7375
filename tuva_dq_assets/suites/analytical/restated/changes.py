"""Which complete months differ between two deliveries, by more than runout, late changes and chance explain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from tuva_dq_assets.results.small_cells import MIN_PEOPLE, people_changed
from tuva_dq_assets.suites.analytical.restated.snapshots import Figures, Snapshot
from tuva_dq_assets.suites.analytical.restated.window import rolled_off
from tuva_dq_assets.suites.analytical.runout import COMPLETE
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, months_of, ratio
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("restated")


@dataclass(frozen=True)
class Change:
    """Of a table or a claim type."""

    before: Figures
    after: Figures
    months: Mask
    """Those that were complete, and are still in the window."""
    ages: Series
    """At the earlier delivery."""
    is_roster: bool
    type_count: int
    """Of the claim types that it holds. A person's claims are squared within each."""

    @cached_property
    def judged(self) -> Mask:
        return np.asarray(self.months & _are_comparable(self.before, self.after))

    @cached_property
    def people(self) -> Series:
        """The fewest people whose claims or enrollment can have made each month's difference."""
        before, after = self.before, self.after
        by_bins = np.array(list(map(people_changed, before.bins.T, after.bins.T))) / self.type_count
        has_bins = before.bins.any(axis=0) & after.bins.any(axis=0)
        return np.asarray(np.maximum(abs(after.people - before.people), by_bins * has_bins))

    @cached_property
    def runout(self) -> Series:
        """The share by which each month may yet have grown. The latest may, whatever the lags say."""
        unpaid = np.maximum(ratio(1 - self.before.completion, self.before.completion), 0)
        return np.asarray(
            np.maximum(
                _TUNED.runout_margin * unpaid, 0 if self.is_roster else _TUNED.late_growth / (1 + self.ages) ** 2
            )
        )

    @cached_property
    def in_counts(self) -> Mask:
        old, new = self.before.count, self.after.count
        if self.is_roster:
            beyond = _beyond(new - old, -self.runout * old, self.runout * old)
            return self._months(span for span, size in self._material(beyond, old) if size >= MIN_PEOPLE * len(span))
        return self._in_numbers(old, new)

    @cached_property
    def in_paid(self) -> Mask:
        unpaid = self._in_numbers(self.before.positive_count, self.after.positive_count)
        return np.asarray(self._months(self._in_sums()) | self._months(self._repriced()) | unpaid)

    @cached_property
    def _of_one_person(self) -> Series:
        """The most claims that can have come or gone in a month, if all are one person's."""
        return np.asarray(np.sqrt(self.type_count * abs(self.after.claims_squared - self.before.claims_squared)))

    def _in_numbers(self, old: Series, new: Series) -> Mask:
        """A few people who are dropped take their claims of every month with them."""
        per_person = np.maximum(*(ratio(each.claims_squared, each.count) for each in (self.before, self.after)))
        variance = per_person * old * (_TUNED.churn + self.runout)
        return self._months(
            span
            for span, size in self._material(_beyond(new - old, np.zeros(len(old)), self.runout * old), old)
            if size > max(_TUNED.few_people * span.sum(per_person), _TUNED.deviations * np.sqrt(span.sum(variance)))
            and size > _TUNED.one_person_margin * span.sum(self._of_one_person)
        )

    def _in_sums(self) -> Iterator[Span]:
        """A few large claims can move a sum by any amount, and so can all those of one or two people."""
        before, after, old = self.before, self.after, abs(self.before.paid)
        beyond = _beyond(after.paid - before.paid, np.zeros(len(old)), self.runout * old)
        squares = abs(after.paid_squared - before.paid_squared)
        for span, size in self._material(beyond, old):
            are_many = abs(span.sum(after.people - before.people)) >= max(MIN_PEOPLE, _TUNED.few_people * len(span))
            theirs = np.maximum((after.count - before.count) * np.sign(beyond), 0) * (not are_many)
            # No n claims move a sum by more than the root of n times what they move its squares, nor over n months.
            is_large = size**2 > (_TUNED.few_claims + span.sum(theirs)) * span.sum(squares)
            if is_large or span.sum((abs(beyond) > _TUNED.material * old) & (theirs == 0)) > _TUNED.few_claims:
                yield span

    def _repriced(self) -> Iterator[Span]:
        """By the mean of the logarithms, which no single claim moves."""
        before, after = self.before, self.after
        count = np.minimum(before.positive_count, after.positive_count)
        shift = np.expm1(ratio(after.log_paid, after.positive_count) - ratio(before.log_paid, before.positive_count))
        beyond = _beyond(shift, -self.runout / 2, self.runout / 2) * count
        turnover = abs(after.positive_count - before.positive_count)
        of_one_person = _TUNED.log_spread * np.minimum(turnover, self._of_one_person)
        for span, size in self._material(beyond, count):
            changing = _TUNED.few_claims + span.sum(turnover + _TUNED.churn * count)
            chance = _TUNED.deviations * _TUNED.log_spread * np.sqrt(changing)
            in_sum = span.sum(after.paid - before.paid) * np.sign(span.sum(beyond))
            if size > max(chance, span.sum(of_one_person)) and in_sum > _TUNED.material_if_long * abs(
                span.sum(before.paid)
            ):
                yield span

    def _material(self, beyond: Series, base: Series) -> Iterator[tuple[Span, float]]:
        """Each span with the size of its change, which has one direction."""
        for side, level in product((-1, 1), _TUNED.levels):
            for span in Span.runs(self.judged & (side * beyond > level * base)):
                size = side * span.sum(beyond)
                if size >= (_TUNED.material_if_long if len(span) >= _TUNED.long else _TUNED.material) * span.sum(base):
                    yield span, size

    def _months(self, spans: Iterator[Span]) -> Mask:
        return months_of(spans, len(self.months))


def changes(before: Snapshot, after: Snapshot) -> dict[str | None, Change]:
    """By claim type, and under None of the whole table."""
    completion, months = before.whole.completion, np.arange(after.month_count)
    # The month of the as-of date may be cut short by it.
    complete = (completion >= COMPLETE) & (months < months[-1]) & ~rolled_off(before, after)
    ages = np.maximum(months[completion > 0].max(initial=0) - months, 0)
    types = sorted(filter(None, {*before.segments, *after.segments}))
    figures = [(None, (before.whole, after.whole)), *_by_claim_type(before, after, types).items()]
    return {
        name: Change(old, new, complete, ages, after.is_roster, 1 if name else len(types) or 1)
        for name, (old, new) in figures
    }


def _are_comparable(before: Figures, after: Figures) -> Mask:
    """A month that is hidden for its few people counts as empty, but only beside one of many people."""
    is_many = np.maximum(before.people, after.people) >= _TUNED.many_people
    return np.asarray((is_many | ~(before.is_hidden | after.is_hidden)) & ~(before.is_complement | after.is_complement))


def _by_claim_type(before: Snapshot, after: Snapshot, types: Sequence[str]) -> dict[str, tuple[Figures, Figures]]:
    """A claim type that is hidden as a complement is compared together with the small ones that it protects."""
    pairs = {name: (before.figures(name), after.figures(name)) for name in types}
    stands_alone = {name: _are_comparable(*pair) for name, pair in pairs.items()}
    has_remainder = ~(before.whole.is_hidden | after.whole.is_hidden)
    for name, (old, new) in pairs.items():
        months = has_remainder & (old.is_complement | new.is_complement)
        has_remainder &= ~months
        old, new = (
            own.with_remainder(months, side.whole, [(side.figures(each), stands_alone[each]) for each in types])
            for own, side in ((old, before), (new, after))
        )
        pairs[name] = old, new
    return pairs


def _beyond(change: Series, low: Series, high: Series) -> Series:
    return np.asarray(change - np.clip(change, low, high))
