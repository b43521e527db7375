"""The public Logical relations, and how counts become their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tuva_dq_assets.contract.model import wrapper_name
from tuva_dq_assets.results.vocabulary import Exposure, Int32, Relation, Results
from tuva_dq_assets.suite.step import Stale
from tuva_dq_assets.suites.logical.catalog import LogicalTest, tests_of
from tuva_dq_assets.suites.logical.failure_keys import FAILURE_KEYS
from tuva_dq_assets.suites.logical.loads import LOGICAL_WINDOWS
from tuva_dq_assets.suites.logical.measuring import LogicalCount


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


Test = LogicalTestResult | LogicalCatalogEntry

LOGICAL_CATALOG = Relation("logical_test_catalog", LogicalCatalogEntry, Exposure.PUBLIC)
LOGICAL_INPUT_COLUMNS = Relation("logical_test_input_columns", LogicalInputColumn, Exposure.PUBLIC)
LOGICAL_RESULTS = Relation("logical_test_results", LogicalTestResult, Exposure.PUBLIC)
LOGICAL_NOT_EVALUATED = Relation("logical_tests_not_evaluated", LogicalTestNotEvaluated, Exposure.PUBLIC)
PUBLISHED: dict[Relation[Any], str] = {
    LOGICAL_RESULTS: "Tested, failed and not applicable counts per Logical test and source.",
    LOGICAL_NOT_EVALUATED: "The Logical tests that could not run, and why.",
    LOGICAL_CATALOG: "Every Logical test of the enabled tables.",
    LOGICAL_INPUT_COLUMNS: "The columns that each Logical test is about.",
    FAILURE_KEYS: "The key of each failing record. Empty unless `logical.failure_keys` is on.",
}


def logical_relations(tables: Sequence[str], counts: Sequence[LogicalCount]) -> Results:
    tests = {test.name: test for table in tables for test in tests_of(table)}
    return {
        LOGICAL_CATALOG: [_entry(test) for test in tests.values()],
        LOGICAL_INPUT_COLUMNS: [
            LogicalInputColumn(test.name, test.table, column)
            for test in tests.values()
            for column in test.input_columns
        ],
        LOGICAL_RESULTS: [_result(tests[count.test_name], count) for count in counts if not count.not_evaluated_reason],
        LOGICAL_NOT_EVALUATED: [
            LogicalTestNotEvaluated(count.test_name, tests[count.test_name].table, count.not_evaluated_reason)
            for count in counts
            if count.not_evaluated_reason
        ],
    }


def stale_tests(stale: Stale) -> Results:
    if LOGICAL_RESULTS.name in stale.done:
        return {}
    tests = (test for table in stale.tables for test in tests_of(table))
    counts = [LogicalCount(test.name, not_evaluated_reason=stale.reason) for test in tests]
    kept: Results = {LOGICAL_WINDOWS: windows} if (windows := stale.read(LOGICAL_WINDOWS)) else {}
    return {**logical_relations(stale.tables, counts), **kept}


def _entry(test: LogicalTest) -> LogicalCatalogEntry:
    return LogicalCatalogEntry(
        **_about(test),
        input_model_name=wrapper_name(test.table),
        flag_model_name=f"data_quality__{test.grain.flag_table_name}",
        key_columns=",".join(test.grain.key_columns),
    )


def _result(test: LogicalTest, count: LogicalCount) -> LogicalTestResult:
    return LogicalTestResult(
        **_about(test),
        data_source=count.data_source,
        total_row_count=count.total_row_count,
        tested_count=count.tested_count,
        failed_count=count.failed_count,
        passed_count=count.tested_count - count.failed_count,
        not_applicable_count=count.total_row_count - count.tested_count,
    )


def _about(test: LogicalTest) -> dict[str, Any]:
    alike = {
        name: getattr(test, name)
        for name in ("display_name", "description", "flag_column_name", "test_type", "severity")
    }
    grain = {"grain": test.grain.name, "flag_table_name": test.grain.flag_table_name}
    return {"test_name": test.name, "input_table_name": test.table, **alike, **grain}
