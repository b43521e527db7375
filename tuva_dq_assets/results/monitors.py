"""What the monitors publish."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from tuva_dq_assets.results.vocabulary import (
    Relation,
)


class SeriesKind(StrEnum):
    TABLE_ROW_COUNT = "TABLE_ROW_COUNT"
    WEEKDAY_ROW_COUNT = "WEEKDAY_ROW_COUNT"
    QUARANTINED_ROW_COUNT = "QUARANTINED_ROW_COUNT"
    COLUMN_NULL_PCT = "COLUMN_NULL_PCT"
    COLUMN_VALIDATION_FAILURE_PCT = "COLUMN_VALIDATION_FAILURE_PCT"
    COLUMN_DISTINCT_COUNT = "COLUMN_DISTINCT_COUNT"
    COLUMN_AVG = "COLUMN_AVG"


class ChartStatus(StrEnum):
    IN_BOUNDS = "IN_BOUNDS"
    WARNING = "WARNING"
    OUT_OF_BOUNDS = "OUT_OF_BOUNDS"
    INSUFFICIENT_HISTORY = "INSUFFICIENT_HISTORY"


class Health(StrEnum):
    HEALTHY = "HEALTHY"
    STALE = "STALE"
    UNKNOWN = "UNKNOWN"


@dataclass(frozen=True)
class MonitorResult:
    data_source: str | None
    input_table_name: str
    series_kind: SeriesKind
    column_name: str | None
    latest_value: float | None
    mean: float | None
    stddev: float | None
    lower_limit: float | None
    upper_limit: float | None
    status: ChartStatus


@dataclass(frozen=True)
class Alarm:
    """A series whose breach deserves an alert."""

    data_source: str | None
    input_table_name: str
    series_kind: SeriesKind
    column_name: str | None

    @classmethod
    def of(cls, point: Any) -> Self:
        """The one that the series of a result or a measurement would raise."""
        return cls(point.data_source, point.input_table_name, point.series_kind, point.column_name)


@dataclass(frozen=True)
class TableHealth:
    data_source: str | None
    input_table_name: str
    health_state: Health
    health_reason: str
    watermark: datetime | None
    watermark_stale: bool | None


@dataclass(frozen=True)
class ColumnProfile:
    data_source: str | None
    input_table_name: str
    column_name: str
    row_count: int
    profiled_row_count: int
    is_estimated: bool
    null_pct: float
    distinct_count: int | None
    min_value: float | None
    max_value: float | None
    mean: float | None
    stddev: float | None
    q25: float | None
    q50: float | None
    q75: float | None


MONITOR_RESULTS = Relation("monitor_results", MonitorResult)
TABLE_HEALTH = Relation("table_health", TableHealth)
COLUMN_PROFILES = Relation("column_profiles", ColumnProfile)
ALARMS = Relation("monitor_alarms", Alarm)
