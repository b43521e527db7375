"""Freshness and the control charts, in the report."""

import math
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.history.history import History
from tuva_dq_assets.history.records import MEASUREMENTS, ChartStatus, Measurement, SeriesKind
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.wording import figure
from tuva_dq_assets.suite.result import Read
from tuva_dq_assets.suite.sections import Panel
from tuva_dq_assets.suite.suite import Judged
from tuva_dq_assets.suites.monitors.records import ALARMS, MONITOR_RESULTS, TABLE_HEALTH, Alarm, MonitorResult
from tuva_dq_assets.warehouse.sql import is_among

MAX_CHARTS, MAX_POINTS = 24, 60
LEAST_POINTS = 3

_SERIES_IN_WORDS = {
    SeriesKind.TABLE_ROW_COUNT: "Rows added",
    SeriesKind.WEEKDAY_ROW_COUNT: "Rows added, against the same weekday",
    SeriesKind.QUARANTINED_ROW_COUNT: "More rows quarantined",
    SeriesKind.COLUMN_NULL_PCT: "Percent null in {}",
    SeriesKind.COLUMN_VALIDATION_FAILURE_PCT: "Percent failing the tests of {}",
    SeriesKind.COLUMN_DISTINCT_COUNT: "New distinct values of {}",
    SeriesKind.COLUMN_AVG: "Mean of {}",
}


@dataclass(frozen=True)
class Chart:
    series: MonitorResult
    image: str

    @property
    def title(self) -> str:
        return _SERIES_IN_WORDS[self.series.series_kind].format(self.series.column_name)

    @property
    def usual(self) -> str:
        """The band may reach below zero, where a count or a percentage does not usually go."""
        low, high = self.series.lower_limit, self.series.upper_limit
        if self.series.mean is None or low is None or high is None:
            return ""
        if self.series.series_kind.endswith("count"):
            low, high = math.ceil(low), math.floor(high)
        is_floored = low < 0 <= self.series.mean and self.series.series_kind is not SeriesKind.COLUMN_AVG
        return f"; usually {figure(0 if is_floored else low)} to {figure(high)}"


def monitors_panel(judged: Judged, history: History) -> Iterator[Panel]:
    """Tables that were loaded together are listed once, and the stale ones first."""
    health = judged.read(TABLE_HEALTH)
    alike = map_reduce(health, lambda each: replace(each, input_table_name=""), lambda each: each.input_table_name)
    listed = sorted(alike.items(), key=lambda each: (not each[0].watermark_stale, str(each[0].data_source)))
    charts, uncharted = _charts(judged.read, history)
    stale, alarms = sum(bool(each.watermark_stale) for each in health), len(judged.read(ALARMS))
    pointers = {"freshness": counted(stale, "stale table")} if stale else {}
    pointers |= {"charts": f"{counted(alarms, 'chart')} out of bounds"} if alarms else {}
    values = {"health": listed, "charts": charts, "uncharted": uncharted}
    yield Panel(
        Path(__file__).with_suffix(".html"), values, pointers, {"freshness": "Freshness", "charts": "Control charts"}
    )


def _charts(read: Read, history: History) -> tuple[list[Chart], int]:
    """Every alarm and every row count, as far as there is room; and how many there is none for."""
    alarms = set(read(ALARMS))
    counts = (each for each in read(MONITOR_RESULTS) if each.series_kind is SeriesKind.TABLE_ROW_COUNT)
    charted = alarms | {Alarm.of(each) for each in counts if each.latest_value is not None}
    wanted = [each for each in read(MONITOR_RESULTS) if Alarm.of(each) in charted]
    wanted.sort(key=lambda each: (each.status is not ChartStatus.OUT_OF_BOUNDS, -(each.mean or 0)))
    wanted.sort(key=lambda each: Alarm.of(each) not in alarms)
    if not wanted:
        return [], 0
    # It takes half a second to import.
    from tuva_dq_assets.suites.monitors.drawing import control_chart

    measured = sorted(_points(history, wanted[:MAX_CHARTS]), key=lambda each: each.as_of)
    points = map_reduce((each for each in measured if each.load_value is not None), Alarm.of)
    drawn = ((each, points[Alarm.of(each)][-MAX_POINTS:]) for each in wanted[:MAX_CHARTS] if Alarm.of(each) in points)
    telling = ((each, own) for each, own in drawn if len(own) >= LEAST_POINTS or Alarm.of(each) in alarms)
    charts = [Chart(each, b64encode(control_chart(own)).decode()) for each, own in telling]
    return charts, max(0, len(wanted) - MAX_CHARTS)


def _points(history: History, series: Sequence[MonitorResult]) -> Sequence[Measurement]:
    names = ("data_source", "input_table_name", "series_kind", "column_name")
    column = history.readable.column
    conditions = (exp.and_(*(is_among(column(name), [getattr(each, name)]) for name in names)) for each in series)
    points = history.readable.select(MEASUREMENTS, exp.or_(*conditions))
    return [each for each in points if each.is_screened or each.series_kind is not SeriesKind.COLUMN_AVG]
