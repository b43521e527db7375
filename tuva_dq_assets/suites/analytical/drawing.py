"""The charts by service month, and the lag triangle. They hold figures and months alone."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tuva_dq_assets.results.months import first_day, month_of
from tuva_dq_assets.results.wording import figure
from tuva_dq_assets.suite.drawing import drawn
from tuva_dq_assets.suites.analytical.records import CHARTED_LAGS, ChartPoint, LagCell
from tuva_dq_assets.suites.analytical.series import Span


def monthly_chart(points: Sequence[ChartPoint], runout: Span | None) -> bytes:
    """Findings differ in shape as well as in colour."""
    months, unit = [month_of(point.month) for point in points], points[0].unit or ""
    actual, low, high = np.array([(point.actual, point.low, point.high) for point in points], dtype=float).T

    def draw(axes: Axes) -> None:
        if runout:
            axes.axvspan(
                runout.first - 0.5,
                runout.last + 0.5,
                facecolor="#f1f1f1",
                hatch="///",
                edgecolor="#d5d9e0",
                linewidth=0,
            )
        axes.fill_between(months, low, high, facecolor="#d6e3f5")
        axes.plot(months, actual, color="#1d4f91", marker="o", markersize=2.5, linewidth=1.2)
        is_marked = np.array([bool(point.is_marked) for point in points])
        axes.plot(np.array(months)[is_marked], actual[is_marked], "X", color="#b42318", markersize=6, clip_on=False)
        axes.set_ylim(bottom=min(0, np.nanmin(actual)))
        axes.yaxis.set(
            major_locator=MaxNLocator(4), major_formatter=FuncFormatter(lambda value, _: unit + figure(value))
        )
        _by_month(axes, months)

    return drawn(draw)


def lag_triangle(cells: Sequence[LagCell]) -> bytes:
    months = [month_of(cell.month) for cell in cells]
    shares = np.full((CHARTED_LAGS + 1, max(months) - min(months) + 1), np.nan)
    for month, cell in zip(months, cells, strict=True):
        shares[cell.lag_months, month - min(months)] = cell.line_share

    def draw(axes: Axes) -> None:
        extent = (min(months) - 0.5, max(months) + 0.5, -0.5, CHARTED_LAGS + 0.5)
        # By the root, or all but the first lags would be white.
        axes.imshow(
            np.sqrt(shares),
            cmap="Blues",
            vmin=-0.08,
            origin="lower",
            aspect="auto",
            interpolation="none",
            extent=extent,
        )
        axes.set(ylabel="months until paid", yticks=range(0, CHARTED_LAGS + 1, 3))
        _by_month(axes, months)

    return drawn(draw)


def _by_month(axes: Axes, months: Sequence[int]) -> None:
    step = next(step for step in (1, 3, 6, 12, 24, 48, 120) if max(months) - min(months) < 6 * step)
    ticks = [month for month in range(min(months), max(months) + 1) if month % step == 0]
    axes.set_xticks(ticks, [f"{first_day(month):%Y-%m}" for month in ticks])
    axes.set_xlim(min(months) - 0.5, max(months) + 0.5)
