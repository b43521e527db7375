"""The vocabulary that all layers share, and the rows of the public relations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Generic, NewType, TypeVar

Record = TypeVar("Record")
Int32 = NewType("Int32", int)
"""A plain `int` field is stored in 64 bits."""


@dataclass(frozen=True)
class Relation(Generic[Record]):
    """A table in the output schema. The fields of its record are its columns, in order."""

    name: str
    record: type[Record]


Results = Mapping[Relation[Any], Sequence[Any]]


@dataclass(frozen=True)
class TableName:
    """Unless `quoted`, the parts take the letter case that the warehouse gives to unquoted names."""

    schema: str
    name: str
    database: str | None = None
    quoted: bool = False

    def __str__(self) -> str:
        return ".".join(part for part in (self.database, self.schema, self.name) if part)


class Domain(StrEnum):
    CLAIMS = "claims"
    PROVIDER_ATTRIBUTION = "provider_attribution"
    CLINICAL = "clinical"


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NOT_EVALUATED = "not evaluated"


class Check(StrEnum):
    COLUMNS_EXIST = "columns_exist"
    DATA_TYPES_CORRECT = "data_types_correct"
    TABLE_POPULATED = "table_populated"
    PRIMARY_KEY_CORRECT = "primary_key_correct"


class KeyFailure(StrEnum):
    NULL_VALUE = "null_value"
    DUPLICATE_VALUE = "duplicate_value"


class State(StrEnum):
    RUNNING = "running"
    READY = "ready"
    NOT_READY = "not ready"
    ERROR = "error"


class Gate(StrEnum):
    OPEN = "open"
    PARTIAL = "partial"
    CLOSED = "closed"


class Severity(StrEnum):
    INFO = "info"
    WARN = "warn"
    ERROR = "error"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Scope(StrEnum):
    TABLE = "table"
    LATEST_LOAD = "latest_load"


@dataclass(frozen=True)
class RunStatus:
    run_id: str
    state: State
    gate: Gate
    stages: str
    domains: str
    contract: str
    as_of: datetime
    started_at: datetime
    finished_at: datetime | None
    message: str


@dataclass(frozen=True)
class MatrixRow:
    data_source: str | None
    input_table_name: str
    columns_exist: Status
    data_types_correct: Status
    table_populated: Status
    primary_key_correct: Status
    row_count: int

    def status(self, check: Check) -> Status:
        return Status(getattr(self, check))

    @property
    def ready(self) -> bool:
        return all(self.status(check) is Status.PASS for check in Check)


@dataclass(frozen=True)
class StructuralTestResult:
    data_source: str | None
    input_table_name: str
    test_name: str
    display_name: str
    description: str
    grain: str
    test_type: str
    check_category: str
    severity: Int32 | None
    total_row_count: int
    tested_count: Int32
    failed_count: Int32
    passed_count: Int32
    not_evaluated_count: Int32


@dataclass(frozen=True)
class MissingColumn:
    input_table_name: str
    column_name: str
    expected_data_type: str


@dataclass(frozen=True)
class DataTypeMismatch:
    input_table_name: str
    column_name: str
    expected_data_type: str
    actual_data_type: str


@dataclass(frozen=True)
class PrimaryKeyFailureCount:
    data_source: str | None
    input_table_name: str
    failure_type: KeyFailure
    primary_key_columns: str
    failed_record_count: int


@dataclass(frozen=True)
class Finding:
    """Why one cell of the matrix did not pass."""

    data_source: str | None
    input_table_name: str
    check_name: Check
    status: Status
    reason: str


@dataclass(frozen=True)
class Fix:
    """What to do about one cause of a closed gate. A column's fault has no source."""

    data_source: str | None
    table_names: str
    check_name: Check
    problem: str
    advice: str
    paste: str | None = None
    column_name: str | None = None
    names_other_sources: bool = False


@dataclass(frozen=True)
class LogicalCatalogEntry:
    test_name: str
    display_name: str
    description: str
    input_model_name: str
    input_table_name: str
    flag_model_name: str
    flag_table_name: str
    flag_column_name: str
    grain: str
    key_columns: str
    test_type: str
    severity: Int32


@dataclass(frozen=True)
class LogicalInputColumn:
    test_name: str
    input_table_name: str
    input_column_name: str


@dataclass(frozen=True)
class LogicalTestResult:
    data_source: str | None
    input_table_name: str
    test_name: str
    display_name: str
    description: str
    grain: str
    flag_table_name: str
    flag_column_name: str
    test_type: str
    severity: Int32
    total_row_count: int
    tested_count: int
    failed_count: int
    passed_count: int
    not_applicable_count: int


@dataclass(frozen=True)
class LogicalTestNotEvaluated:
    test_name: str
    input_table_name: str
    reason: str


@dataclass(frozen=True)
class RuleResult:
    rule_name: str
    table_name: str | None
    column_name: str | None
    data_source: str | None
    scope: Scope
    status: Status
    reason: str | None
    tested_count: int | None
    failed_count: int | None
    observed: float | None
    """A rate if the rule has a `max_rate`, and else a count. So is the `threshold`."""
    threshold: float
    severity: Severity
    blocking: bool
    owner: str | None
    runbook: str | None


@dataclass(frozen=True)
class RuleSample:
    rule_name: str
    data_source: str | None
    value: str | None


@dataclass(frozen=True)
class FileLoad:
    input_table_name: str
    file_count: int
    rows_read: int
    rows_loaded: int
    rows_quarantined: int


class WaiverState(StrEnum):
    APPLIED = "applied"
    UNUSED = "unused"
    EXPIRED = "expired"
    EXCEEDED = "exceeded"


@dataclass(frozen=True)
class WaiverUse:
    data_source: str
    input_table_name: str
    check_name: Check
    state: WaiverState
    max_failed: int | None
    reason: str
    owner: str
    expires: str | None


def waived_cells(waivers: Sequence[WaiverUse]) -> dict[tuple[str | None, str, Check], WaiverUse]:
    """A waived empty table also waives the key check that it leaves not evaluated."""
    return {
        (each.data_source, each.input_table_name, check): each
        for each in waivers
        if each.state is WaiverState.APPLIED
        for check in (each.check_name, Check.PRIMARY_KEY_CORRECT)
    }


@dataclass(frozen=True)
class AbsentSource:
    data_source: str
    domain: Domain | None


@dataclass(frozen=True)
class DbtTestResult:
    test_name: str
    status: str
    failures: int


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


class Kind(StrEnum):
    RUN = "run"
    STRUCTURAL = "structural"
    SOURCE = "source"
    EVALUATION = "evaluation"
    RULE = "rule"
    DBT_TEST = "dbt test"
    FRESHNESS = "freshness"
    CHART = "chart"
    LOGICAL = "logical"


@dataclass(frozen=True)
class Subject:
    """One check, of one table and source."""

    kind: Kind
    check_name: str
    table_name: str | None
    data_source: str | None

    @property
    def key(self) -> tuple[Kind, str, str | None, str | None]:
        return self.kind, self.check_name, self.table_name, self.data_source


@dataclass(frozen=True)
class CheckResult(Subject):
    status: Status
    severity: Severity
    observed: str | None = None
    expected: str | None = None
    tested_count: int | None = None
    failed_count: int | None = None
    owner: str | None = None
    runbook: str | None = None
    run_id: str | None = None
    as_of: datetime | None = None


@dataclass(frozen=True)
class Incident(Subject):
    severity: Severity
    worst_severity: Severity
    opened_at: datetime
    opened_run_id: str
    seconds_to_detect: int | None
    observed: str | None = None
    expected: str | None = None
    owner: str | None = None
    runbook: str | None = None
    escalated_run_id: str | None = None
    closed_at: datetime | None = None
    closed_run_id: str | None = None
    seconds_to_fix: int | None = None


class Turn(StrEnum):
    NEW = "new"
    ESCALATED = "escalated"
    RECOVERED = "recovered"


@dataclass(frozen=True)
class Change:
    turn: Turn
    incident: Incident


RUN_STATUS = Relation("run_status", RunStatus)

MATRIX = Relation("structural", MatrixRow)
STRUCTURAL_TEST_RESULTS = Relation("structural_test_results", StructuralTestResult)
MISSING_COLUMNS = Relation("structural_missing_columns", MissingColumn)
DATA_TYPE_MISMATCHES = Relation("structural_data_type_mismatches", DataTypeMismatch)
KEY_FAILURE_COUNTS = Relation("structural_primary_key_failure_counts", PrimaryKeyFailureCount)
FINDINGS = Relation("structural_findings", Finding)
FIXES = Relation("structural_fixes", Fix)

LOGICAL_CATALOG = Relation("logical_test_catalog", LogicalCatalogEntry)
LOGICAL_INPUT_COLUMNS = Relation("logical_test_input_columns", LogicalInputColumn)
LOGICAL_RESULTS = Relation("logical_test_results", LogicalTestResult)
LOGICAL_NOT_EVALUATED = Relation("logical_tests_not_evaluated", LogicalTestNotEvaluated)

RULE_RESULTS = Relation("rule_results", RuleResult)
RULE_SAMPLES = Relation("rule_samples", RuleSample)
FILE_LOADS = Relation("file_loads", FileLoad)
DBT_TESTS = Relation("dbt_tests", DbtTestResult)

WAIVERS = Relation("waivers", WaiverUse)
ABSENT_SOURCES = Relation("absent_sources", AbsentSource)

MONITOR_RESULTS = Relation("monitor_results", MonitorResult)
TABLE_HEALTH = Relation("table_health", TableHealth)
COLUMN_PROFILES = Relation("column_profiles", ColumnProfile)
ALARMS = Relation("monitor_alarms", Alarm)

STRUCTURAL_RELATIONS: tuple[Relation[Any], ...] = (
    MATRIX,
    STRUCTURAL_TEST_RESULTS,
    MISSING_COLUMNS,
    DATA_TYPE_MISMATCHES,
    KEY_FAILURE_COUNTS,
)
LOGICAL_RELATIONS: tuple[Relation[Any], ...] = (
    LOGICAL_RESULTS,
    LOGICAL_NOT_EVALUATED,
    LOGICAL_CATALOG,
    LOGICAL_INPUT_COLUMNS,
)
PUBLIC_RELATIONS: tuple[Relation[Any], ...] = (
    RUN_STATUS,
    *STRUCTURAL_RELATIONS,
    *LOGICAL_RELATIONS,
    RULE_RESULTS,
    RULE_SAMPLES,
    FILE_LOADS,
    WAIVERS,
    ABSENT_SOURCES,
    MONITOR_RESULTS,
    TABLE_HEALTH,
    COLUMN_PROFILES,
)


@dataclass(frozen=True)
class Outcome:
    """What a run that could evaluate leaves for people and scripts."""

    status: RunStatus
    results: Results
    checks: Sequence[CheckResult] = ()
    changes: Sequence[Change] = ()

    def rows(self, relation: Relation[Record]) -> Sequence[Record]:
        return self.results[relation]
