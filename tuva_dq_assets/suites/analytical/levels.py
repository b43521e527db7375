"""Judges whether a source's rates are within what its payer type allows. The bounds catch a factor of several."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np

from tuva_dq_assets.engine.view import MEDICAL, OTHER, PHARMACY
from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.results.wording import dollars
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import Roster, TableCounts
from tuva_dq_assets.suites.analytical.finding import Found, claims_in_words, percent
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, ratio

# Tuva's reference ranges of July 2024, in dollars per member month. Medicare's spans Medicare Advantage too.
_PMPM = {
    MEDICAL: {"medicare": (400, 1300), "commercial": (300, 900), "medicaid": (150, 450), OTHER: (150, 1300)},
    PHARMACY: {"medicare": (80, 300), "commercial": (60, 150), "medicaid": (30, 90), OTHER: (30, 300)},
}
_BELOW = {MEDICAL: 4, PHARMACY: 10}
"""Many members have no pharmacy benefit, or one with another payer."""
_ABOVE = {MEDICAL: 3, PHARMACY: 5}
_ADMISSIONS = {"medicare": (30, 1200), "commercial": (6, 500), "medicaid": (10, 800), OTHER: (6, 1200)}
"""Per 1,000 members a year. Each bound is about five times from the usual rate."""
_LEAST_SHARE = {"institutional": 0.005, "professional": 0.1}
_LEAST_PRICE = {"institutional": 50, "professional": 10}
LEAST_MEMBER_MONTHS = 300

_found = partial(Found, FindingKind.IMPLAUSIBLE_LEVEL)


def implausible_levels(table: TableCounts, roster: Roster, members: Series, period: Span, months: Mask) -> list[Found]:
    """Of the `months` that are complete, and that no other finding is about. The first that fails explains the rest."""
    levels = _Levels(table, roster, members, period, months)
    medical = table.table == MEDICAL
    found = chain(levels.mix(), levels.pmpm(), levels.prices(), levels.admissions()) if medical else levels.pmpm()
    return list(islice(found, 1))


@dataclass(frozen=True)
class _Levels:
    table: TableCounts
    roster: Roster
    members: Series
    period: Span
    months: Mask

    def mix(self) -> Iterator[Found]:
        counts = {name: each.claim_count[self.months].sum() for name, each in self.table.claims.items()}
        total, cause = sum(counts.values()), "Was a claim type left out, or is claim_type mapped to other words?"
        for name, least in _LEAST_SHARE.items():
            if total >= 300 and (share := counts.get(name, 0) / total) < least:
                what = f"{percent(share)} of the medical claims are {name}"
                yield _found(1, self.period, what, cause, share, segment=name, column="claim_type")

    def pmpm(self) -> Iterator[Found]:
        name, paid = self.table.table, self.table.whole.paid
        low, high = self._range(_PMPM[name])
        mean = paid[self.months].sum() / self.members[self.months].sum()
        # A few huge claims raise the mean of a small source, and their absence lowers its median.
        if mean < low / _BELOW[name] or np.median(ratio(paid, self.members)[self.months]) > high * _ABOVE[name]:
            bound, usual = low if mean < low else high, f"{self._payers} has {dollars(low)} to {dollars(high)}"
            what = f"{claims_in_words(name, None)} come to {dollars(max(mean, 0))} per member month, where {usual},"
            causes = ("Are amounts in cents, or members missing?", "Are claims missing, or amounts scaled down?")
            severity = 2 if 0.1 < mean / bound < 8 else 1
            yield _found(severity, self.period, what, causes[bool(mean < low)], mean, bound, column="paid_amount")

    def prices(self) -> Iterator[Found]:
        for name, counts in self.table.claims.items():
            claims, least = counts.positive_count[self.months].sum(), _LEAST_PRICE.get(name)
            if least and claims >= 100 and (price := counts.paid[self.months].sum() / claims) < least:
                what, cause = f"{name} claims are paid {dollars(max(price, 0))} on average", "Are amounts scaled down?"
                yield _found(1, self.period, what, cause, price, least, segment=name, column="paid_amount")

    def admissions(self) -> Iterator[Found]:
        count = self.table.whole.admission_count[self.months].sum()
        thousands, (low, high) = self.members[self.months].sum() / 12_000, self._range(_ADMISSIONS)
        if count > max(high * thousands, 30):
            what = f"there are {count / thousands:,.0f} admissions a year per 1,000 members"
            cause, figures = "Are outpatient claims marked as inpatient?", (count / thousands, high)
        elif self.table.fills("bill_type_code") and count + 3 < low * thousands:
            what = "there are next to no admissions"
            cause, figures = "Were inpatient claims left out?", (count / thousands, low)
        else:
            return
        unbelievable = f"which is not believable of {self._payers},"
        few = f"there are {'next to no' if figures[0] < low else 'very many'} admissions, {unbelievable}"
        yield _found(
            2,
            self.period,
            f"{what}, {unbelievable}",
            cause,
            *figures,
            segment="institutional",
            column="bill_type_code",
            is_of_stays=True,
            people=count,
            without_figures=few,
        )

    def _range(self, ranges: Mapping[str, tuple[int, int]]) -> Series:
        people = self.roster.members_by_payer_type
        return np.asarray(np.average([ranges[name] for name in people], axis=0, weights=list(people.values())))

    @property
    def _payers(self) -> str:
        main = max(self.roster.members_by_payer_type, key=self.roster.members_by_payer_type.__getitem__)
        return "any payer" if main == OTHER else f"a {main if main == 'commercial' else main.capitalize()} population"


def unexplained_entitlement(roster: Roster) -> Iterator[Found]:
    count, young = roster.unexplained_count, roster.under_65_count
    if count >= 3 and count >= 0.2 * young:
        what = "Medicare members are under 65 and have no entitlement reason"
        cause = "Is original_reason_entitlement_code mapped? Risk scores need it."
        yield _found(
            *(2, None, f"{count:,} {what}", cause, count / young, 0),
            column="original_reason_entitlement_code",
            people=count,
            without_figures=f"fewer than {MIN_PEOPLE} {what}",
        )
