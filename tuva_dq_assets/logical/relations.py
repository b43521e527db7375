"""From counts to the public Logical relations."""

from collections.abc import Sequence

from tuva_dq_assets.contract.model import wrapper_name
from tuva_dq_assets.logical.catalog import LogicalTest, tests_of
from tuva_dq_assets.logical.failure_keys import FAILURE_KEYS
from tuva_dq_assets.logical.measuring import LogicalCount
from tuva_dq_assets.results import (
    LOGICAL_CATALOG,
    LOGICAL_INPUT_COLUMNS,
    LOGICAL_NOT_EVALUATED,
    LOGICAL_RESULTS,
    LogicalCatalogEntry,
    LogicalInputColumn,
    LogicalTestNotEvaluated,
    LogicalTestResult,
    Results,
)
from tuva_dq_assets.settings import LogicalSettings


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


def nothing_evaluated(tables: Sequence[str], reason: str) -> Results:
    counts = [LogicalCount(test.name, not_evaluated_reason=reason) for table in tables for test in tests_of(table)]
    return {**logical_relations(tables, counts), FAILURE_KEYS: []}


def blocking_tests(
    settings: LogicalSettings,
    catalog: Sequence[LogicalCatalogEntry],
    results: Sequence[LogicalTestResult],
    not_evaluated: Sequence[LogicalTestNotEvaluated],
) -> list[str]:
    """The tests of a blocking severity that found a failure, or whose query failed."""
    unproven = {result.test_name for result in results if result.failed_count}
    unproven |= {test.test_name for test in not_evaluated if test.query_failed}
    worst_first = sorted(catalog, key=lambda test: test.severity)
    return [test.test_name for test in worst_first if test.test_name in unproven and settings.blocks(test.severity)]


def _entry(test: LogicalTest) -> LogicalCatalogEntry:
    return LogicalCatalogEntry(
        test_name=test.name,
        display_name=test.display_name,
        description=test.description,
        input_model_name=wrapper_name(test.table),
        input_table_name=test.table,
        flag_model_name=f"data_quality__{test.grain.flag_table_name}",
        flag_table_name=test.grain.flag_table_name,
        flag_column_name=test.flag_column_name,
        grain=test.grain.name,
        key_columns=",".join(test.grain.key_columns),
        test_type=test.test_type,
        severity=test.severity,
    )


def _result(test: LogicalTest, count: LogicalCount) -> LogicalTestResult:
    return LogicalTestResult(
        data_source=count.data_source,
        input_table_name=test.table,
        test_name=test.name,
        display_name=test.display_name,
        description=test.description,
        grain=test.grain.name,
        flag_table_name=test.grain.flag_table_name,
        flag_column_name=test.flag_column_name,
        test_type=test.test_type,
        severity=test.severity,
        total_row_count=count.total_row_count,
        tested_count=count.tested_count,
        failed_count=count.failed_count,
        passed_count=count.tested_count - count.failed_count,
        not_applicable_count=count.total_row_count - count.tested_count,
    )
