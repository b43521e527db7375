"""Explains Logical tests and rules."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial

from more_itertools import map_reduce

from tuva_dq_assets.diagnosis.explanation import Advice, Explanation
from tuva_dq_assets.diagnosis.records import Flagged
from tuva_dq_assets.engine.binding import bind
from tuva_dq_assets.engine.rule import NotEvaluated, Readable
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.logical.catalog import LogicalTest, tests_of
from tuva_dq_assets.names import counted, source_name
from tuva_dq_assets.pipeline.context import Context
from tuva_dq_assets.pipeline.logical_steps import readables_of
from tuva_dq_assets.pipeline.rule_steps import rule_tables
from tuva_dq_assets.report.text import share, worst_first
from tuva_dq_assets.results import (
    DBT_TESTS,
    LOGICAL_NOT_EVALUATED,
    LOGICAL_RESULTS,
    RULE_RESULTS,
    RuleResult,
    Status,
)
from tuva_dq_assets.rules.measuring import bound_rule
from tuva_dq_assets.rules.planning import PlannedRule
from tuva_dq_assets.rules.rows import CannotJudgeError, Rows
from tuva_dq_assets.rules.wording import in_words

Rates = Mapping[str | None, str]


def explain_tests(context: Context, subject: str | None, source: str | None) -> Iterator[Explanation]:
    """Without a `subject`, only those that block."""
    read, blocks = context.store.read, context.plan.request.logical.blocks
    rules = {rule.name: rule for rule in context.plan.rules}
    unpassed = (
        each
        for each in read(RULE_RESULTS)
        if each.status is not Status.PASS and (source is None or each.data_source in (None, source))
    )
    for name, results in map_reduce(unpassed, lambda each: each.rule_name).items():
        if subject in (name, results[0].table_name) if subject else results[0].blocking:
            yield _rule(context, rules.get(name), results)

    tests = {test.name: test for table in context.plan.tables for test in tests_of(table)}
    failing = (each for each in worst_first(read(LOGICAL_RESULTS)) if source in (None, each.data_source))
    for name, counts in map_reduce(failing, lambda each: each.test_name).items():
        if subject in (name, tests[name].table) if subject else blocks(tests[name].severity):
            yield _logical(
                context, tests[name], {each.data_source: _rate(each.failed_count, each.tested_count) for each in counts}
            )
    for each in read(LOGICAL_NOT_EVALUATED):
        test = tests[each.test_name]
        if subject == test.name if subject else blocks(test.severity) and each.query_failed:
            yield Explanation(
                test.name, f"{test.name}: not evaluated: {each.reason}", partial(Advice, [test.description])
            )
    if reasons := Counter(each.reason for each in read(LOGICAL_NOT_EVALUATED) if each.input_table_name == subject):
        lines = [f"{counted(count, 'test')}: {reason}" for reason, count in reasons.most_common()]
        yield Explanation(str(subject), f"{subject}: not evaluated", partial(Advice, lines))
    for result in read(DBT_TESTS):
        if result.status not in ("pass", "warn") and subject in (None, result.test_name):
            advice = partial(Advice, ["This is a dbt test of the connector; `dbt test` shows its query."])
            yield Explanation(result.test_name, f"{result.test_name}: {result.status}", advice)


def _logical(context: Context, test: LogicalTest, rates: Rates) -> Explanation:
    @cache
    def flagged() -> Flagged:
        readables, engine = readables_of(context), context.warehouse.engine
        rule, table = bind(test.rule(context.as_of.date()), readables, engine), readables[test.table]
        if isinstance(rule, NotEvaluated):
            raise _changed(test.name, rule.reason)
        assert isinstance(table, Readable)
        return Flagged(engine, rule, table)

    problem = f"{test.name} (severity {test.severity}): {test.description}"
    return _with_records(context, test.name, problem, rates, flagged, [*test.grain.key_columns, *test.input_columns])


def _rule(context: Context, rule: PlannedRule | None, results: Sequence[RuleResult]) -> Explanation:
    first = results[0]
    contacts = "".join(
        f"\n{label}: {text}" for label, text in (("Owner", first.owner), ("Runbook", first.runbook)) if text
    )
    words = in_words(rule) if rule else "It is no longer in the settings."
    problem = f"{first.rule_name} ({first.severity}): {words}{contacts}"
    rates = {
        each.data_source: _rate(each.failed_count, each.tested_count)
        for each in results
        if each.status is Status.FAIL and each.failed_count and each.tested_count
    }
    if not (rule and rates and rule.settings.type.fails_rows and not rule.schema):
        lines = [f"{source_name(each.data_source)}: {each.status}: {each.reason}" for each in results]
        return Explanation(first.rule_name, problem, partial(Advice, lines))

    @cache
    def flagged() -> Flagged:
        rows = Rows(rule, rule_tables(context), context.warehouse.engine, context.as_of)
        try:
            return Flagged(rows.engine, bound_rule(rows), rows.table)
        except CannotJudgeError as error:
            raise _changed(rule.name, str(error)) from None

    tables = [table for table in context.plan.contract.tables if rule.target and table.name == rule.target.name]
    key = [column.name for table in tables for column in table.columns if column.is_primary_key]
    shown = [*key, *map(str.lower, rule.settings.column_names)] if key and rule.settings.column_names else []
    return _with_records(context, rule.name, problem, rates, flagged, shown)


def _with_records(
    context: Context, name: str, problem: str, rates: Rates, flagged: Callable[[], Flagged], shown: Sequence[str]
) -> Explanation:
    def advise() -> Advice:
        loads = dict(flagged().loads_in_words(context.warehouse))
        return Advice(
            ["; ".join(filter(None, [f"{source_name(each)}: {rate}", loads.get(each)])) for each, rate in rates.items()]
        )

    return Explanation(name, problem, advise, lambda: flagged().failing_records(rates), shown)


def _rate(failed: int, tested: int) -> str:
    return f"{failed:,} of {tested:,} ({share(failed, tested)})"


def _changed(name: str, reason: str) -> TuvaDqError:
    return TuvaDqError(f"{name} can no longer run: {reason}.", "Check again, for results of the data as it is now.")
