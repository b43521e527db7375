"""Tests a measure against its own normal. One score for each span of months gives a finding, a doubt or a pass."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from statistics import NormalDist

import numpy as np

from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import sizeable
from tuva_dq_assets.suites.analytical.entries import CLAIM_TABLES, Shift
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.model import Expectation, expect, pooled
from tuva_dq_assets.suites.analytical.readings import Reading
from tuva_dq_assets.suites.analytical.runout import COMPLETE
from tuva_dq_assets.suites.analytical.scales import Scale
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, ratio
from tuva_dq_assets.suites.analytical.spans import DOUBTFUL, LEADING, SIGNIFICANT, Bar, Residuals, rival_of
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("shifts")
_POWER = NormalDist().inv_cdf(_TUNED.power)
_EMPTY_MONTH = 2
"""A rate that falls to nothing has a residual of minus this, on the scale on which it is scored."""


def judge_shifts(whole: Reading, period: Span) -> tuple[list[Finding], list[Finding], list[FindingKind]]:
    """Returns the findings, the doubts, and the kinds for which finding nothing would be a pass."""
    measure = whole.measure
    fits: dict[Reading, Expectation] = {part: _fit(part) for part in whole.parts}
    fits[whole] = pooled(list(fits.values()), whole.observed)
    weights = fits[whole].residuals.weights[whole.judged]
    # Unless an empty month would stand out, a pass would say nothing.
    is_telling = np.count_nonzero(weights) >= _TUNED.least_months and (
        not measure.is_rate or _EMPTY_MONTH**2 * np.median(weights) >= SIGNIFICANT**2
    )
    is_reported = (
        is_telling
        or not measure.falls
        or not measure.is_leading
        or measure.falls.kind in (FindingKind.MEASURE_SHIFT, *whole.analysis.verdicts)
    )
    # Without members, nothing tells a few people's comings and goings from a fault.
    is_reported &= is_telling or not (measure.per == "encounter" or (measure.per == "month" and bool(measure.having)))
    for reading, fit in fits.items():
        _note_band(reading, fit, is_reported)
    if not is_reported:
        return [], [], []
    named = sizeable(
        {
            name: fits[each].expected_total if measure.is_rate else fits[each].exposure
            for name, each in whole.by_type.items()
        }
    )

    def graded(*, is_doubt: bool) -> list[Finding]:
        residuals = {each: fit.residuals.without(_failed(each)) for each, fit in fits.items()}
        bar = _bar(whole, fits[whole].scale, is_doubt=is_doubt)
        located = one_per_cause(residuals[whole], {name: residuals[whole.by_type[name]] for name in named}, period, bar)
        shifts = [(whole.by_type[name] if name else whole, span) for name, span in located]
        shifts = [(each, span) for each, span in shifts if not _is_normal(each, fits[each], span, period)]
        for reading, span in shifts:
            reading.mark(span, is_doubt=is_doubt)
        return [_with_other_months(_finding(each, fits[each], span), each, fits[each], period) for each, span in shifts]

    kinds = [each.kind for each in (measure.falls, measure.rises) if each and each.beyond and is_telling]
    return graded(is_doubt=False), graded(is_doubt=True), kinds


def one_per_cause(
    whole: Residuals, by_type: Mapping[str, Residuals], period: Span, bar: Bar
) -> list[tuple[str | None, Span]]:
    """Returns the spans that pass the bar. One is of the whole table if several claim types have it."""
    if len(by_type) < 2:
        return [(None, span) for span in whole.spans(period, bar)]
    own, shifts = {name: each.spans(period, bar) for name, each in by_type.items()}, list[tuple[str | None, Span]]()
    for span in whole.spans(period, bar):
        sizes = {
            name: np.clip(each.symmetrical(each.mean(span)), -_TUNED.gross, _TUNED.gross)
            for name, each in by_type.items()
        }
        worst = max(sizes, key=lambda name: abs(sizes[name]))
        if sum(size * sizes[worst] >= _TUNED.shared * sizes[worst] ** 2 for size in sizes.values()) > 1:
            shifts.append((None, span))
        elif not any(map(span.overlaps, own[worst])):
            shifts.append((worst, span))
    of_all = [span for name, span in shifts if name is None]
    return shifts + [
        (name, span)
        for name in own
        for span in own[name]
        if not any(2 * span.common(each) >= len(span) for each in of_all)
    ]


def _failed(reading: Reading) -> Mask:
    return np.asarray(np.any([each.graded.is_failed for each in (reading, *reading.parts)], axis=0))


def _fit(reading: Reading) -> Expectation:
    observed, measure, normal = reading.observed, reading.measure, None
    judged = reading.judged & ~reading.analysis.months_of(reading.explained) & ~reading.graded.is_failed
    if not measure.is_rate:
        judged &= observed.people >= _TUNED.least_people
    elif observed.scale == "mean":
        judged &= reading.completion >= COMPLETE
    if measure.believable:
        values, (low, high) = reading.graded.value, measure.believable
        if (is_within := judged & (values > low) & (values < high)).sum() >= _TUNED.least_months - 1:
            normal = values < _TUNED.unbelievable_ratio * np.median(values[is_within])
    return expect(observed, judged, reading.completion, measure.priors, list(reading.terms()), normal)


def _bar(reading: Reading, scale: Scale, *, is_doubt: bool) -> Bar:
    measure = reading.measure
    deviations = LEADING if measure.is_leading or measure.bounds else reading.analysis.deviations

    def bounds(shift: Shift | None, side: int) -> Sequence[float]:
        stated = (
            (shift.doubt, shift.doubt)
            if shift and is_doubt
            else (shift.beyond, shift.lasting or shift.beyond)
            if shift
            else ()
        )
        return [scale.size_of(each) for each in stated if each] or [side * np.inf] * 2

    short, lasting = zip(bounds(measure.falls, -1), bounds(measure.rises, 1), strict=True)
    bar = Bar(deviations.doubt if is_doubt else deviations.finding, short, lasting)
    is_of_new_people = is_doubt and measure.is_of_stays and not measure.is_leading
    return bar._replace(persistence=_TUNED.persistence_of_stays) if is_of_new_people else bar


def _note_band(reading: Reading, fit: Expectation, is_judged: bool) -> None:
    """Outside the band, one month alone is a finding, or for a measure that has none, a doubt."""
    tests = (each for each in (reading.measure.falls, reading.measure.rises) if each)
    bar = _bar(reading, fit.scale, is_doubt=not any(each.beyond for each in tests))
    reading.graded.expected = reading.as_published(np.where(fit.is_judged, fit.expected, np.nan))
    limits = (
        reading.as_published(fit.limit(side, bar.deviations, size)) if np.isfinite(size) else np.nan
        for side, size in zip((-1, 1), bar.short, strict=True)
    )
    is_telling = _EMPTY_MONTH**2 * fit.residuals.weights >= DOUBTFUL**2 if fit.scale.is_rate else fit.is_judged
    reading.graded.allow(is_judged & is_telling, *limits)
    deviation = np.where(
        is_judged & is_telling, ratio(np.ones(len(is_telling)), np.sqrt(fit.residuals.weights)), np.nan
    )
    reading.graded.deviation = deviation
    if reading.measure.bounds:
        reading.graded.margin = _margin(reading, fit.scale, deviation)


def _margin(reading: Reading, scale: Scale, deviation: Series) -> Series:
    """Returns the loss that would have been a doubt or a finding nine times in ten, or all if none would so surely."""
    bar = _bar(reading, scale, is_doubt=True)
    least = np.minimum(-bar.deviations * deviation, scale.symmetrical(bar.short[0]))
    residual = scale.unsymmetrical(least - _POWER * deviation)
    left = np.exp(residual) if reading.observed.scale == "logarithm" else np.maximum(1 + residual, 0)
    return np.asarray(1 - left ** (1 / reading.elasticity))


def _is_normal(reading: Reading, fit: Expectation, span: Span, period: Span) -> bool:
    """Says whether a span that stands out is of so few that chance is larger than the model knows, or is no fault."""
    measure, scatter = reading.measure, reading.observed.scatter
    missing = span.sum((fit.expected_total - fit.total) * fit.is_judged)
    base, due = (fit.total, fit.expected_total) if fit.scale.is_rate else (fit.exposure, fit.exposure)
    usual = np.median(ratio(scatter, base)[fit.is_judged]) * due
    few = _TUNED.sick_members["dollars" if measure.unit == "$" else "records"]
    is_of_a_few = missing < 0 or not (measure.is_leading or measure.is_rate)
    is_of_the_sick = is_of_a_few and missing**2 < few * len(span) * span.sum((scatter - usual) * fit.is_judged)
    if is_of_the_sick and reading.observed.scale in ("rate", "mean"):
        return True
    if not measure.is_leading and _is_seasonal(fit.residuals, span):
        return True
    if not fit.scale.is_rate:
        people = sum(span.sum(each.observed.people) for each in reading.parts)
        is_slight = people < _TUNED.few_people * len(span) and abs(fit.residuals.mean(span)) < _TUNED.gross
        return bool(is_slight or (not measure.is_leading and people < _TUNED.least_in_a_span))
    is_rare = span.sum(fit.expected_total) < _TUNED.least_in_a_span * len(span) and not measure.bounds
    if measure.having and is_rare and abs(missing) < _TUNED.least_of_a_rare_service:
        return True
    return bool(0 < missing < _TUNED.least_missing) or (reading.members is None and _may_be_growth(fit, span, period))


def _is_seasonal(residuals: Residuals, span: Span) -> bool:
    """The model's one wave a year cannot follow flu shots, school physicals or a December rush."""
    own = span.mask(len(residuals.size))
    months = np.arange(len(own)) % 12
    weights = residuals.weights * (np.isin(months, months[own]) & ~own)
    is_known = np.count_nonzero(weights) * 2 >= len(span)
    return bool(is_known and weights @ residuals.size / weights.sum() / residuals.mean(span) >= _TUNED.seasonal_share)


def _may_be_growth(fit: Expectation, span: Span, period: Span) -> bool:
    """Without members to divide by, only a collapse, or a dip or a peak that comes back, can be told from growth."""

    def factor(months: Span) -> float:
        return months.sum(fit.total * fit.is_judged) / (months.sum(fit.expected_total * fit.is_judged) or np.nan)

    before = Span(max(span.first - _TUNED.months_beside, period.first), span.first - 1)
    after = Span(span.last + 1, min(span.last + _TUNED.months_beside, period.last))
    pairs = (sorted([factor(span), factor(side)]) for side in (before, after))
    comes_back = all(high > _TUNED.least_return * low for low, high in pairs)
    return not comes_back and not (factor(span) < _TUNED.collapse and span.first > period.first)


def _finding(reading: Reading, fit: Expectation, span: Span) -> Finding:
    measure, months = reading.measure, span.mask(len(fit.total)) & fit.is_judged
    mean, observed = fit.residuals.mean(span), reading.figure(months)
    expected = measure.times * fit.expected_total[months].sum() / fit.exposure[months].sum()
    shift, says, factor = (
        measure.falls if mean < 0 else measure.rises,
        measure.says,
        observed / expected if expected else 0,
    )
    assert shift
    if reading.observed.scale == "logarithm":
        factor, shown = float(np.exp(mean)), reading.shown
        observed = reading.figure(span.mask(len(months))) if shown else float(np.exp(observed))
        expected = (reading.usual_paid(span) or 0) / span.sum(reading.totals[shown[1]]) if shown else 0
        if not expected or np.sign(mean) * (observed / expected - 1) < _TUNED.least_shown_change:
            found = reading.finding(shift, span, measure.says_typical, factor, 1, size=abs(factor - 1))
            what = str(found.without_figures) if shown else found.what
            found = replace(
                found, what=what, observed=observed, expected=None if shown else observed / factor, paid_impact=None
            )
            return _graded(found, shift, fit, factor)
    size = (
        abs(observed - expected)
        if reading.observed.scale == "share"
        else abs(factor ** (1 / reading.elasticity) - 1)
        if factor > 0
        else 1 - factor
    )
    says = measure.says_none if measure.says_none and observed <= 0 else says
    return _graded(reading.finding(shift, span, says, observed, float(expected), size=size), shift, fit, factor)


def _with_other_months(found: Finding, reading: Reading, fit: Expectation, period: Span) -> Finding:
    """Adds the months that are in doubt beside it: its fringe, and the other side of a step.

    Records are lost far more often than invented, and what is not believable cannot be the normal.
    """
    assert found.span
    mean, measure = fit.residuals.mean(found.span), reading.measure
    is_loss = mean < 0 and (measure.is_rate or found.kind is FindingKind.VOLUME_DROP)
    is_unbelievable = measure.believable and abs(mean) > np.log(_TUNED.unbelievable_ratio)
    has_fringe = measure.tables == CLAIM_TABLES and (measure.is_leading or measure.bounds)
    fringe = {*fit.residuals.fringe(found.span, period, _TUNED.least_fringe)} if has_fringe else set()
    if has_fringe and mean > 0 and reading.observed.scale == "logarithm":
        fringe.update(_dear_months_beside(reading, found.span, period))
    rival = None if is_loss or is_unbelievable else rival_of(found.span, period)
    return replace(found, fringe=tuple(sorted(fringe)), rival=rival)


def _dear_months_beside(reading: Reading, span: Span, period: Span) -> Iterator[Span]:
    """A few lines in cents multiply a month's dollars, and leave its typical claim as it was."""
    paid = reading.totals[(reading.shown or ["paid"])[0]]

    def is_dear(month: Span) -> bool:
        return bool(month.sum(paid) > (1 + _TUNED.least_shown_change) * (reading.usual_paid(month) or np.inf))

    for side in (range(span.first - 1, period.first - 1, -1), range(span.last + 1, period.last + 1)):
        yield from takewhile(is_dear, (Span(at, at) for at in side))


def _graded(finding: Finding, shift: Shift, fit: Expectation, factor: float) -> Finding:
    assert finding.span
    mean = fit.residuals.mean(finding.span)
    is_severe = shift.severe is not None and np.sign(mean) * (mean - fit.scale.size_of(shift.severe)) >= 0
    is_hundredfold = factor > 0 and 100 / 2 < max(factor, 1 / factor) < 100 * 2
    cause = shift.hundredfold if shift.hundredfold and is_hundredfold else shift.cause
    return replace(finding, severity=1 if is_severe else 2, cause=cause)
