"""The rules for fitness and causes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from sqlglot import exp

from tuva_dq_assets.engine.rule import Rule
from tuva_dq_assets.engine.view import View
from tuva_dq_assets.results.vocabulary import Record
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.evidence import MOST_COLUMNS, Case, Evidence, Records, failing_sources
from tuva_dq_assets.suite.explaining import no_longer_runs
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suites.rules.listing import rules_of_plan
from tuva_dq_assets.suites.rules.measuring import bound_rule
from tuva_dq_assets.suites.rules.planning import PlannedRule
from tuva_dq_assets.suites.rules.records import RULE_EXTENTS, RULE_RESULTS
from tuva_dq_assets.suites.rules.rows import CannotJudgeError, Rows
from tuva_dq_assets.suites.rules.steps import rule_tables
from tuva_dq_assets.suites.rules.windows import as_last_run


def _view(context: Context, results: Sequence[Result]) -> View | None:
    if not (first := next(_of_rows(context, results), None)):
        return None
    rows, table = first[1], str(results[0].table_name)
    return View(table, _unless_gone(table, lambda: rows.table), rows.engine, context.as_of.date())


def _cases(context: Context, records: Records, results: Sequence[Result]) -> Iterator[Case]:
    sources = failing_sources(results)
    for rule, rows in _of_rows(context, results):
        own, narrowing = (
            [each.name.lower() for each in part.find_all(exp.Column)] if part else [] for part in (rule.sql, rule.where)
        )
        value = rule.semantic_value
        names = [each.name for each in value.find_all(exp.Column)] if value else rule.settings.column_names
        columns = list(filter(records.view.has, dict.fromkeys([*map(str.lower, names), *own])))
        binding: Callable[[], Rule] = partial(_unless_gone, rule.name, partial(bound_rule, rows))
        yield Case(rule.name, records, binding, sources[rule.name], columns[:MOST_COLUMNS], {*columns, *narrowing})


def _of_rows(context: Context, results: Sequence[Result]) -> Iterator[tuple[PlannedRule, Rows]]:
    """Yields the rules that ran, and that single rows fail."""
    if ran := failing_sources(results):
        tables = rule_tables(context)
        for rule in rules_of_plan(context.plan):
            if rule.name in ran and rule.target and rule.settings.type.fails_rows and not rule.schema:
                yield rule, Rows(as_last_run(rule, context), tables, context.warehouse.engine, context.as_of)


def _unless_gone(name: str, find: Callable[[], Record]) -> Record:
    try:
        return find()
    except CannotJudgeError as error:
        raise no_longer_runs(name, str(error)) from None


EVIDENCE = Evidence(RULE_RESULTS, lambda read, _: read(RULE_EXTENTS), view=_view, cases=_cases)
