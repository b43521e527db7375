"""The Logical tests and the rules, as cases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE, wrapper_name
from tuva_dq_assets.engine.binding import bind
from tuva_dq_assets.engine.code_sets import CODE_SETS
from tuva_dq_assets.engine.rule import NotEvaluated, Readables, Rule
from tuva_dq_assets.engine.view import View
from tuva_dq_assets.results.vocabulary import Record, Status
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.explaining import no_longer_runs
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suites.causes.case import Case, Records
from tuva_dq_assets.suites.causes.joins import COVERED, MEMBER, parts_of, undated
from tuva_dq_assets.suites.logical import results as logical
from tuva_dq_assets.suites.logical.catalog import LogicalTest, tests_of
from tuva_dq_assets.suites.logical.steps import readables_of
from tuva_dq_assets.suites.rules import results as rules
from tuva_dq_assets.suites.rules.listing import rules_of_plan
from tuva_dq_assets.suites.rules.measuring import bound_rule
from tuva_dq_assets.suites.rules.planning import PlannedRule
from tuva_dq_assets.suites.rules.rows import CannotJudgeError, Rows
from tuva_dq_assets.suites.rules.steps import rule_tables
from tuva_dq_assets.suites.rules.windows import as_last_run

_MOST_COLUMNS = 4
"""Of a test of 25 positions, the first few."""


class Checks:
    """Those of one table that ran."""

    def __init__(self, context: Context, table: str, results: Sequence[Result]) -> None:
        self._context, self._table = context, table
        ran = (each for each in results if each.table_name == table and each.tested_count is not None)
        self._ran = map_reduce(ran, lambda each: (each.kind, each.check_name))
        self._tables = rule_tables(context)
        planned = (each for each in rules_of_plan(context.plan) if (rules.KIND, each.name) in self._ran)
        self._rules = [each for each in planned if each.target and each.settings.type.fails_rows and not each.schema]

    @cached_property
    def records(self) -> Records:
        context, manifest = self._context, self._context.plan.manifest
        if self._rules:
            # With the columns that the contract does not have.
            rows = self._rows(self._rules[0])
            view = View(self._table, _unless_gone(self._table, lambda: rows.table), rows.engine, context.as_of.date())
        elif ready := context.view(self._table):
            view = ready
        else:
            raise no_longer_runs(self._table, "none of its sources is ready")
        if self._table in context.plan.tables:
            is_files = context.plan.location.files
            file = manifest.parent_file(wrapper_name(self._table)) if manifest and not is_files else None
            return Records(view, context.row_counts(self._table), file)
        model = manifest and manifest.model_named(self._table)
        results = sorted((each for own in self._ran.values() for each in own), key=lambda each: each.tested_count or 0)
        row_counts = {each.data_source: each.tested_count or 0 for each in results}
        return Records(view, row_counts, model["original_file_path"] if model else None)

    @cached_property
    def readables(self) -> Readables:
        return readables_of(self._context)

    def cases(self) -> Iterator[Case]:
        tests = tests_of(self._table) if self._table in self._context.plan.tables else ()
        yield from (self._of_test(test) for test in tests if (logical.KIND, test.name) in self._ran)
        yield from map(self._of_rule, self._rules)

    def bound(self, rule: Rule) -> Rule:
        bound = bind(rule, self.readables, self._context.warehouse.engine)
        if isinstance(bound, NotEvaluated):
            raise no_longer_runs(rule.name, bound.reason)
        return bound

    def as_join(self, case: Case, covered: Rule, keys: Sequence[str]) -> Case:
        """`covered` is its rule, which matches claims with enrollment on `keys` and a date."""
        day = "claim_start_date" if self.records.view.has("claim_start_date") else "paid_date"
        return replace(
            case,
            parts=lambda: [each._replace(rule=self.bound(each.rule)) for each in parts_of(covered, keys, day)],
            bind_sketch=lambda: self.bound(undated(covered, keys)),
        )

    def _of_test(self, test: LogicalTest) -> Case:
        rule, view = test.rule(self._context.as_of.date()), self.records.view
        reads = {each.name for part in (rule.applies_when, rule.fails_when) for each in part.find_all(exp.Column)}
        sets = [each.name for each in rule.fails_when.find_all(exp.Table, bfs=False) if each.name in CODE_SETS]
        columns = [name for name in test.input_columns if name != DATA_SOURCE and view.has(name)][:_MOST_COLUMNS]
        # A test for one claim type alone fails also on claims that have been given the wrong one.
        columns += ["claim_type"] if "claim_type" in reads - {*columns} and test.test_type != "invalid" else []
        about = (test.name, self.records, partial(self.bound, rule), self._failing(logical.KIND, test.name))
        case = Case(
            *about, [] if rule.group_by and columns[1:] else columns, reads, code_sets=list(dict.fromkeys(sets))
        )
        return self.as_join(case, rule, MEMBER) if test.flag_column_name == COVERED else case

    def _of_rule(self, rule: PlannedRule) -> Case:
        own, narrowing = (
            [each.name.lower() for each in part.find_all(exp.Column)] if part else [] for part in (rule.sql, rule.where)
        )
        names = (
            [each.name for each in rule.semantic_value.find_all(exp.Column)]
            if rule.semantic_value
            else rule.settings.column_names
        )
        columns = list(filter(self.records.view.has, dict.fromkeys([*map(str.lower, names), *own])))
        binding = partial(_unless_gone, rule.name, lambda: bound_rule(self._rows(rule)))
        return Case(
            rule.name,
            self.records,
            binding,
            self._failing(rules.KIND, rule.name),
            columns[:_MOST_COLUMNS],
            {*columns, *narrowing},
        )

    def _rows(self, rule: PlannedRule) -> Rows:
        return Rows(as_last_run(rule, self._context), self._tables, self._context.warehouse.engine, self._context.as_of)

    def _failing(self, kind: str, name: str) -> list[str | None]:
        return [each.data_source for each in self._ran[kind, name] if each.status is Status.FAIL and each.failed_count]


def _unless_gone(name: str, find: Callable[[], Record]) -> Record:
    try:
        return find()
    except CannotJudgeError as error:
        raise no_longer_runs(name, str(error)) from None
