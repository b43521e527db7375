"""Judges inpatient stays, which are too few to move the count of claims, and often a third of the money."""

from collections.abc import Iterator

import numpy as np

from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import ClaimCounts
from tuva_dq_assets.suites.analytical.finding import Found, against_normal
from tuva_dq_assets.suites.analytical.series import Series, Span, ratio
from tuva_dq_assets.suites.analytical.statistics import DOUBTFUL, Departures, trend
from tuva_dq_assets.suites.analytical.volume import volume_of

_MOST = 0.45
"""Of normal. The pandemic's worst months stayed above it."""
_LEAST_MISSING = 15
"""For a doubt. A small source goes months without a stay."""


def missing_admissions(
    counts: ClaimCounts, members: Series, completion: Series, period: Span, *, doubting: bool = False
) -> Iterator[Found]:
    """A month without `members` is not judged. Stays are paid last, so their runout is taken to be twice as deep."""
    stays = counts.admission_count
    volume, inside = volume_of(stays, stays, members, completion**2, period), period.mask(len(stays)) & (members > 0)
    for span in volume.spans(period, doubting):
        others, factor = inside & ~span.mask(len(stays)), volume.factor(span)
        is_chance = factor > 1 or span.sum(volume.expected - stays) < _LEAST_MISSING if doubting else factor > _MOST
        if is_chance or stays[others].sum() < MIN_PEOPLE:
            continue
        # Of the months' means, since one transplant would double the mean of them all.
        price = float(np.median(ratio(counts.admission_paid, stays)[others & (stays > 0)]))
        missing = span.sum(volume.expected - stays) * price
        rest, exposure = counts.paid - counts.admission_paid, members * completion
        if span.sum(rest - np.median(rest[others] / np.maximum(exposure[others], 1)) * exposure) > 0.6 * missing > 0:
            # The money is there, so the claims have only lost their marks.
            continue
        what = f"inpatient stays per member are {against_normal(factor)}"
        observed, expected = span.sum(stays) / span.sum(members), span.sum(volume.expected) / span.sum(members)
        what = what if span.sum(stays) else "there are next to no inpatient stays"
        cause = "Were inpatient claims left out?"
        yield Found(
            FindingKind.VOLUME_DROP,
            1,
            span,
            what,
            cause,
            observed,
            expected,
            -missing or None,
            "institutional",
            is_of_stays=True,
            people=span.max(stays),
            without_figures="there are too few inpatient stays",
        )


def stay_prices(counts: ClaimCounts, completion: Series, period: Span) -> Iterator[Found]:
    """Only ever a doubt, since a few long stays can move their mean a long way."""
    stays = counts.admission_count
    known = period.mask(len(stays)) & (stays >= 3) & (counts.admission_paid > 0) & (completion >= 0.9)
    logs, chance = (
        np.log(np.maximum(ratio(counts.admission_paid, stays), 1)),
        np.where(known, ratio(np.ones(len(stays)), stays), np.inf),
    )
    departures = Departures((logs - trend(logs, known, 0.008, 0.5, prefers_high=True)) * known, chance, 0.15**2)
    for span in departures.spans(period, (-0.5, np.inf), (-0.35, np.inf), DOUBTFUL):
        factor, paid = float(np.exp(departures.mean(span))), span.sum(counts.admission_paid)
        what = f"paid per inpatient stay is {against_normal(factor)}"
        yield Found(
            FindingKind.AMOUNT_SHIFT,
            3,
            span,
            what,
            "",
            factor,
            1,
            paid - paid / factor,
            "institutional",
            is_of_stays=True,
            people=span.max(stays),
            without_figures="paid per inpatient stay is below normal",
        )
