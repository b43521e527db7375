"""Tests a measure against its plausible range, which finds a fault that is in every month."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tuva_dq_assets.engine.view import OTHER
from tuva_dq_assets.suites.analytical.catalog import Range
from tuva_dq_assets.suites.analytical.counts import Roster
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.readings import Reading
from tuva_dq_assets.suites.analytical.series import Mask, Span
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("levels")


def judge_level(reading: Reading, test: Range, months: Mask, period: Span, roster: Roster | None) -> Iterator[Finding]:
    """Yields each run of months that are not clearly within the range, if together the judged `months` are outside."""
    measure, observed = reading.measure, reading.observed
    low, high, payers = _range(test, roster)
    least, most = low / test.margins[0], high * test.margins[1]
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
        is_absent = observed.scale == "share" and not observed.total.any()
        if side < 0 and observed.scale != "mean" and not is_absent:
            # Too few records show too little scatter, so the variance is the one that they would have at the bound.
            total = abs(observed.total[months]).sum()
            variance = np.maximum(variance, abs(allowed) * (variance.sum() / total if total else 1))
        is_within = months & (-beyond >= deviations * np.sqrt(variance))
        for span in Span.runs(period.mask(len(months)) & ~is_within):
            if span.sum(beyond) > deviations * np.sqrt(span.sum(variance)) + _TUNED.rounding * abs(span.sum(allowed)):
                figure = reading.figure(months & span.mask(len(months)))
                words = {"low": reading.in_words(low), "high": reading.in_words(high)} if test.by_payer_type else {}
                words["outside"] = (
                    f"{'below its minimum' if side < 0 else 'above its maximum'} of {reading.in_words(stated)}"
                )
                reading.mark(span)
                finding = reading.finding(test, span, test.says, figure, stated, size=1, payers=payers, **words)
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
