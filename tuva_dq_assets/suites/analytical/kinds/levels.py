"""Tests a measure against its plausible range, which finds a fault that is in every month."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tuva_dq_assets.engine.view import OTHER
from tuva_dq_assets.suites.analytical.counts import Roster
from tuva_dq_assets.suites.analytical.entries import Range
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.readings import Reading
from tuva_dq_assets.suites.analytical.series import Mask, Span, ratio
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("levels")
_LEAST_PEOPLE = thresholds("shifts").least_in_a_span


def judge_level(reading: Reading, test: Range, months: Mask, period: Span, roster: Roster | None) -> Iterator[Finding]:
    """Yields each run of months that are not clearly within the range, if together the judged `months` are outside.

    Severity 3 stands for a doubt.
    """
    found = list(_outside(reading, test, test.margins, months, period, roster))
    if test.doubts and not found:
        found = [replace(each, severity=3) for each in _outside(reading, test, (1, 1), months, period, roster)]
    for each in found:
        assert each.span
        reading.mark(each.span, is_doubt=each.severity == 3)
        yield each


def _outside(
    reading: Reading, test: Range, margins: tuple[float, float], months: Mask, period: Span, roster: Roster | None
) -> Iterator[Finding]:
    measure, observed = reading.measure, reading.observed
    low, high, payers = _range(test, roster)
    least, most = low / margins[0] if low > 0 else low, high * margins[1]
    if measure.needs and not reading.analysis.counts.fills(measure.needs):
        least = -np.inf
    # A user's bound is meant as it is written.
    months, deviations = months & (observed.exposure > 0), 0 if measure.is_users else _TUNED.deviations
    reading.graded.allow(months, *(each if np.isfinite(each) else np.nan for each in (least, most)))
    for side, bound, stated, cause in ((-1, least, low, test.if_low), (1, most, high, test.if_high)):
        if not np.isfinite(bound):
            continue
        allowed = bound / measure.times * observed.exposure * months
        beyond, variance = side * (observed.total * months - allowed), observed.scatter * months
        is_absent = measure.is_leading and observed.scale == "share" and not observed.total.any()
        if side < 0 and observed.scale != "mean" and not is_absent:
            # Too few records show too little scatter, so the variance is the one that they would have at the bound.
            total = abs(observed.total[months]).sum()
            variance = np.maximum(variance, abs(allowed) * (variance.sum() / total if total else 1))
        elif side < 0 and measure.unit == "$":
            # One person shows no scatter at all. At the bound, people's amounts would vary by at least their mean.
            variance = np.maximum(variance, ratio(allowed**2, observed.people))
        elif observed.scale == "share" and not measure.is_users:
            # People who are all alike show no scatter either. At the bound, their share would be binomial.
            variance = np.maximum(variance, allowed * (1 - bound / measure.times))
        is_within = months & (-beyond >= deviations * np.sqrt(variance))
        # A range knows of no season and no huge claim, so a few months are left to the tests of shifts.
        has_seasons = test.is_lasting or measure.falls or measure.rises or measure.unit == "$"
        shortest = _TUNED.least_months if has_seasons and not measure.is_leading else 0
        runs = Span.runs(period.mask(len(months)) & ~is_within)
        for span in (each for each in runs if len(each) >= min(shortest, len(period))):
            # The members are the same from month to month, so more months tell no more of them.
            error = span.sum(np.sqrt(variance)) if measure.of == "member" else np.sqrt(span.sum(variance))
            is_of_many = measure.is_leading or measure.is_rate or span.sum(observed.people * months) >= _LEAST_PEOPLE
            if is_of_many and span.sum(beyond) > deviations * error + _TUNED.rounding * abs(span.sum(allowed)):
                figure = reading.figure(months & span.mask(len(months)))
                words = {"low": reading.in_words(low), "high": reading.in_words(high)} if test.by_payer_type else {}
                words["outside"] = (
                    f"{'below its minimum' if side < 0 else 'above its maximum'} of {reading.in_words(stated)}"
                )
                size = (
                    figure
                    if side > 0 and (observed.scale == "share" or measure.unit == "%") and not measure.is_users
                    else 1
                )
                finding = reading.finding(test, span, test.says, figure, stated, size=size, payers=payers, **words)
                is_severe = test.severe and side * (figure - bound * test.severe**side) > 0
                yield replace(finding, severity=1 if is_severe else 2, cause=cause, paid_impact=None)


def _range(test: Range, roster: Roster | None) -> tuple[float, float, str]:
    """Returns its ends, which are averaged over the members' payer types, and what to call the main one."""
    if not (test.by_payer_type and roster):
        return -np.inf if test.min is None else test.min, np.inf if test.max is None else test.max, ""
    people = roster.members_by_payer_type
    low, high = np.average([test.by_payer_type[name] for name in people], axis=0, weights=list(people.values()))
    main = max(people, key=people.__getitem__)
    return (
        low,
        high,
        "any payer" if main == OTHER else f"a {main if main == 'commercial' else main.capitalize()} population",
    )
