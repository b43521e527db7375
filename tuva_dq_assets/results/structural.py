"""What the structural checks and the gate publish."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from tuva_dq_assets.results.vocabulary import (
    Domain,
    Int32,
    Relation,
    Status,
)


class Check(StrEnum):
    COLUMNS_EXIST = "columns_exist"
    DATA_TYPES_CORRECT = "data_types_correct"
    TABLE_POPULATED = "table_populated"
    PRIMARY_KEY_CORRECT = "primary_key_correct"


class KeyFailure(StrEnum):
    NULL_VALUE = "null_value"
    DUPLICATE_VALUE = "duplicate_value"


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
        status: Status = getattr(self, check)
        return status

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
    place: int = 0
    """Root causes come first, and a table keeps no order."""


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
class FileLoad:
    input_table_name: str
    file_count: int
    rows_read: int
    rows_loaded: int
    rows_quarantined: int


MATRIX = Relation("structural", MatrixRow)
STRUCTURAL_TEST_RESULTS = Relation("structural_test_results", StructuralTestResult)
MISSING_COLUMNS = Relation("structural_missing_columns", MissingColumn)
DATA_TYPE_MISMATCHES = Relation("structural_data_type_mismatches", DataTypeMismatch)
KEY_FAILURE_COUNTS = Relation("structural_primary_key_failure_counts", PrimaryKeyFailureCount)
FINDINGS = Relation("structural_findings", Finding)
FIXES = Relation("structural_fixes", Fix)
WAIVERS = Relation("waivers", WaiverUse)
ABSENT_SOURCES = Relation("absent_sources", AbsentSource)
FILE_LOADS = Relation("file_loads", FileLoad)
STRUCTURAL_RELATIONS: tuple[Relation[Any], ...] = (
    MATRIX,
    STRUCTURAL_TEST_RESULTS,
    MISSING_COLUMNS,
    DATA_TYPE_MISMATCHES,
    KEY_FAILURE_COUNTS,
)
