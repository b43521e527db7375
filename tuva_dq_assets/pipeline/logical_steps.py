"""Logical Data Quality: a step for each table, and one that publishes them together."""

from collections import ChainMap
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from sqlglot import exp

from tuva_dq_assets.engine.binding import bind
from tuva_dq_assets.engine.rule import NotEvaluated, Readable, Readables, Rule
from tuva_dq_assets.files.discovery import TERMINOLOGY
from tuva_dq_assets.logical.calendar import calendar
from tuva_dq_assets.logical.catalog import tests_of
from tuva_dq_assets.logical.code_sets import CODE_SETS, CodeSets
from tuva_dq_assets.logical.failure_keys import FAILURE_KEYS, failure_keys_query
from tuva_dq_assets.logical.measuring import LogicalCount, counts_relation, measure_table, require_whole
from tuva_dq_assets.logical.relations import logical_relations
from tuva_dq_assets.pipeline.context import Context
from tuva_dq_assets.pipeline.plan import Plan
from tuva_dq_assets.pipeline.step import Contents, Step
from tuva_dq_assets.pipeline.structural_steps import structural
from tuva_dq_assets.results import (
    LOGICAL_CATALOG,
    LOGICAL_INPUT_COLUMNS,
    LOGICAL_NOT_EVALUATED,
    LOGICAL_RESULTS,
    Relation,
    TableName,
)
from tuva_dq_assets.warehouse.publishing import Content

_PUBLISHED: dict[Relation[Any], str] = {
    LOGICAL_RESULTS: "Tested, failed and not applicable counts per Logical test and source.",
    LOGICAL_NOT_EVALUATED: "The Logical tests that could not run, and why.",
    LOGICAL_CATALOG: "Every Logical test of the enabled tables.",
    LOGICAL_INPUT_COLUMNS: "The columns that each Logical test is about.",
    FAILURE_KEYS: "The key of each failing record. Empty unless `logical.failure_keys` is on.",
}


def logical_steps(plan: Plan) -> list[Step]:
    """The last one publishes."""
    tables = [
        Step(
            "logical",
            {counts_relation(table): f"Counts of the Logical tests of {table}."},
            (structural,),
            partial(_measure, table),
        )
        for table in plan.tables
    ]
    return [*tables, Step("logical", _PUBLISHED, tuple(tables), _publish)]


def _measure(table: str, context: Context) -> Contents:
    skip = context.plan.request.logical.skip
    if not context.row_counts(table):
        reason = f"no source of {table} is ready" if context.unready_sources(table) else f"{table} has no records"
        return {
            counts_relation(table): [LogicalCount(test.name, not_evaluated_reason=reason) for test in tests_of(table)]
        }
    counts = measure_table(context.warehouse, table, readables_of(context), context.as_of.date(), skip)
    require_whole(table, counts, context.row_counts(table))
    return {counts_relation(table): counts}


def _publish(context: Context) -> Contents:
    tables = context.plan.tables
    counts = [count for table in tables for count in context.store.read(counts_relation(table))]
    failing = {count.test_name for count in counts if count.failed_count}
    queries = list(_failure_keys(context, failing)) if context.plan.keeps_failure_keys else []
    keys: Content = (
        reduce(lambda left, right: left.union(right, distinct=False, copy=False), queries) if queries else []
    )
    return {**logical_relations(tables, counts), FAILURE_KEYS: keys}


def _failure_keys(context: Context, failing: set[str]) -> Iterator[exp.Query]:
    readables, today, engine = readables_of(context), context.as_of.date(), context.warehouse.engine
    for table in context.plan.contract.tables:
        tests, readable = [test for test in tests_of(table.name) if test.name in failing], readables[table.name]
        for grain in dict.fromkeys(test.grain for test in tests):
            assert isinstance(readable, Readable)
            bound = [bind(test.rule(today), readables, engine) for test in tests if test.grain == grain]
            # Contract 0.18 keys conditions and procedures on other columns than the catalog does.
            has_key = all(name in readable.fields for name in grain.key_columns)
            key = grain.key_columns if has_key else [column.name for column in table.columns if column.is_primary_key]
            yield failure_keys_query(
                engine, [rule for rule in bound if isinstance(rule, Rule)], readable, grain.name, key
            )


def readables_of(context: Context) -> Readables:
    plan = context.plan
    tables: dict[str, Readable | NotEvaluated] = {
        table.name: context.input_table(table) for table in plan.contract.tables
    }
    tables |= calendar(context.as_of.date())
    return ChainMap(tables, CodeSets(context.warehouse, plan.request.logical.code_sets, partial(_places, plan)))  # type: ignore[arg-type]


def _places(plan: Plan, code_set: str) -> list[TableName]:
    tuva, schema = CODE_SETS[code_set], plan.location.schema
    seeded = plan.manifest.tuva_seeds(tuva.name) if plan.manifest else []
    database = next(iter(plan.wrappers.values())).database
    loaded = [TableName(schema(TERMINOLOGY), name) for name in (code_set, tuva.name)]
    return [*seeded, TableName(schema(tuva.schema), tuva.name, database), *loaded]
