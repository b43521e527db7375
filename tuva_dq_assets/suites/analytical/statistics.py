"""Robust fits and change points for short monthly series. Up to a third of the months may be bad."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, months_of, ratio

SIGNIFICANT = 4.5
"""In deviations. A source has some ten series, each with hundreds of spans that could stand out by chance."""
DOUBTFUL = 3.2
"""Too little for an alarm, but too much for the months to be vouched for."""
LONG = 7
"""Months. No season lasts so long, so a smaller departure counts."""
_PERSISTENCE = 0.25
"""The share of a month's chance that does not average out, since the same members are sick month after month."""
_NORMAL_SHARE = 1 / 3
"""Months that depart by less than this share of what their span's worse months do may be no part of it."""
_DISTINCT = 2.5
"""In deviations: how far such months must lie from the rest of the span to be left out of it."""
_SOUND_SHARE = 0.7
"""Months in which less than this share of a finding's least rate are bad may be no part of it."""
_MOST_SPANS = 3
"""More are taken for one fault that sinks into chance now and then, unless the months between are clearly sound."""


def trend(
    values: Series, usable: Mask, steepest: float, tolerance: Series | float, *, prefers_high: bool = False
) -> Series:
    """The line through the densest half of the `usable` months, refitted to all that lie within `tolerance` of it."""
    months, everywhere = np.flatnonzero(usable), np.arange(len(values))
    if not len(months):
        return np.zeros(len(values))
    half, centre = max(min(3, len(months)), int(np.ceil(0.45 * len(months)))), float(np.median(months))
    slopes = np.linspace(-steepest, steepest, 9)[:, None] if len(months) >= 12 else np.zeros((1, 1))
    levels = np.sort(values[months] - slopes * (months - centre))
    # A slope has to earn its place.
    widths = (levels[:, half - 1 :] - levels[:, : len(months) - half + 1] + 0.02) * (1 + 0.5 * abs(slopes) / steepest)
    best, start = np.unravel_index(widths.argmin(), widths.shape)
    slope, level = float(slopes[best, 0]), float(levels[best, start : start + half].mean())
    line = level + slope * (everywhere - centre)
    above = usable & (values - line > tolerance)
    if prefers_high and above.sum() > 0.42 * len(months):
        line += np.median((values - line)[above])
    for _ in range(2):
        near = np.flatnonzero(usable & (abs(values - line) <= tolerance))
        if len(near) >= 3:
            offsets = near - near.mean()
            # Shrunk towards flat, or a few months of one season would set the slope.
            slope = float(np.clip(offsets @ values[near] / (offsets @ offsets + 150), -steepest, steepest))
            line = values[near].mean() + slope * (everywhere - near.mean())
    return line


@dataclass(frozen=True)
class Departures:
    """Of a series from what was expected, on a scale on which chance is symmetrical."""

    size: Series
    chance: Series
    """The variance that a month has by chance. Infinite where there is nothing to judge."""
    sway: Series | float
    """The variance that it has by season, calendar and runout."""

    @property
    def weights(self) -> Series:
        return 1 / (self.chance + self.sway)

    def mean(self, span: Span) -> float:
        return span.sum(self.weights * self.size) / (span.sum(self.weights) or 1)

    def spans(
        self, period: Span, short: tuple[float, float], long: tuple[float, float], least: float = SIGNIFICANT
    ) -> list[Span]:
        """Those that stand out by the `least` deviations, with a mean outside the `short` or `long` bounds."""
        weights, found = self.weights * period.mask(len(self.size)), list[Span]()
        # A mean lies between its extremes.
        while ((weights > 0) & ((self.size < long[0]) | (self.size > long[1]))).any():
            if not (best := self._best(period, weights, found, short, long, least)):
                break
            found += self._without_normal_months(best)
            weights = weights * ~best.mask(len(weights))
        return self._joined([self._to_the_edges(span, period) for span in sorted(found)])

    def _best(
        self,
        period: Span,
        weights: Series,
        found: Sequence[Span],
        short: tuple[float, float],
        long: tuple[float, float],
        least: float,
    ) -> Span | None:
        def sums(series: Series) -> Series:
            """By first month, and then by last."""
            running = np.concatenate([[0], np.cumsum(series[period.first : period.last + 1])])
            return np.triu(running[None, 1:] - running[:-1, None])

        weight, is_long = sums(weights), sums((weights > 0) * 1.0) >= LONG
        mean = ratio(sums(weights * self.size), weight)
        lasting = _PERSISTENCE * ratio(sums(weights * np.where(weights > 0, self.chance, 0)), weight)
        variance = np.maximum(ratio(np.ones_like(weight), weight), lasting)
        is_large = (mean < np.where(is_long, long[0], short[0])) | (mean > np.where(is_long, long[1], short[1]))
        is_new = sums(months_of(found, len(weights)) * 1.0) == 0
        score = mean**2 * weight * (is_large & is_new & (mean**2 > least**2 * variance))
        if score.max() <= 0:
            return None
        first, last = np.unravel_index(score.argmax(), score.shape)
        return Span.around(Span(period.first + int(first), period.first + int(last)).mask(len(weights)) & (weights > 0))

    def _without_normal_months(self, span: Span) -> list[Span]:
        """Two faults with a few normal months between them score better as one span than apart."""
        months, mean = span.mask(len(self.size)), self.mean(span)
        weights = self.weights * months

        def mean_of(chosen: Mask) -> float:
            return float((weights * self.size)[chosen].sum() / (weights[chosen].sum() or 1))

        level = mean_of(self.size / mean >= 1) or mean
        is_slight = months & (self.size / level < _NORMAL_SHARE)
        rest, rest_weight = mean_of(~is_slight), weights[~is_slight].sum()
        for gap in Span.runs(is_slight):
            weight = gap.sum(weights)
            if (self.mean(gap) - rest) ** 2 * weight * rest_weight > _DISTINCT**2 * (weight + rest_weight):
                months &= ~gap.mask(len(months))
        return Span.runs(months)

    def _to_the_edges(self, span: Span, period: Span) -> Span:
        """The months of runout weigh too little to be found, but can show that a departure has not ended."""
        rest = Span(span.last + 1, period.last)
        if 0 < period.last - span.last <= 4 and rest.sum(self.weights) < 2 * span.sum(self.weights) / len(span):
            has_ended = rest.sum(self.weights) > 0 and self.mean(rest) / self.mean(span) < 0.5
            return span if has_ended else Span(span.first, period.last)
        return span

    def _joined(self, spans: Sequence[Span]) -> list[Span]:
        joined = list(spans[:1])
        for span in spans[1:]:
            if span.first <= joined[-1].last + 1 and self.mean(span) * self.mean(joined[-1]) > 0:
                joined[-1] = Span(joined[-1].first, max(span.last, joined[-1].last))
            else:
                joined.append(span)
        return joined


def raised(bad: Series, total: Series, least_share: float, least_count: float) -> list[Span]:
    """The spans in which at least `least_share` are `bad`, which normally next to none are.

    Each is the span that best exceeds a threshold between the share inside it and the share outside.
    """
    found: list[Span] = []
    period, bad, total = Span.around(total > 0), bad.copy(), total.copy()
    all_bad, all_total = bad.copy(), total.copy()
    while period and bad.sum() >= least_count:
        span, threshold = None, _SOUND_SHARE * least_share
        for _ in range(3):
            span = _best_stretch(bad - threshold * total)
            inside, outside = (
                span.sum(bad) / (span.sum(total) or 1),
                (bad.sum() - span.sum(bad)) / max(total.sum() - span.sum(total), 1),
            )
            threshold = max(0.35 * least_share, outside + 0.35 * (inside - outside))
        assert span
        count, size = span.sum(bad), span.sum(total)
        if count < least_count or count - 2 * count**0.5 * (1 - count / size) ** 0.5 < least_share * size:
            break
        found.append(_grown(span, bad, total, period, count / size))
        bad[found[-1].mask(len(bad))] = total[found[-1].mask(len(bad))] = 0
    return [
        run for each in _bridged(sorted(found)) for run in without_sound_months(each, all_bad, all_total, least_share)
    ]


def without_sound_months(span: Span, bad: Series, total: Series, least_share: float) -> list[Span]:
    """Splits `span` around the months that have too few `bad` for chance to explain, given the rate of its others."""
    months = span.mask(len(bad))
    is_low = months & (ratio(bad, total) < _SOUND_SHARE * least_share)
    rate = bad[months & ~is_low].sum() / (total[months & ~is_low].sum() or 1)
    for gap in Span.runs(is_low):
        expected = rate * gap.sum(total)
        if expected - gap.sum(bad) > SIGNIFICANT * math.sqrt(expected * max(1 - rate, 0)):
            months &= ~gap.mask(len(months))
    return Span.runs(months)


def _best_stretch(gains: Series) -> Span:
    running = np.concatenate([[0], np.cumsum(gains)])
    last = int((running[1:] - np.minimum.accumulate(running)[:-1]).argmax())
    return Span(last - int(running[last::-1].argmin()), last)


def _grown(span: Span, bad: Series, total: Series, period: Span, share: float) -> Span:
    """To either end of the period, if the months there are too thin to show that they differ."""

    def is_alike(months: Span) -> bool:
        expected = share * months.sum(total)
        return months.sum(bad) >= 0.85 * expected - 2.5 * math.sqrt(expected)

    before, after = Span(period.first, span.first - 1), Span(span.last + 1, period.last)
    return Span(period.first if is_alike(before) else span.first, period.last if is_alike(after) else span.last)


def _bridged(spans: Sequence[Span]) -> list[Span]:
    if len(spans) > _MOST_SPANS:
        return [Span(spans[0].first, max(span.last for span in spans))]
    return Span.runs(months_of(spans, max((span.last for span in spans), default=0) + 1))
