"""Explains Logical tests."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from tuva_dq_assets.diagnosis.explanation import Advice, Explanation
from tuva_dq_assets.diagnosis.records import Flagged
from tuva_dq_assets.engine.binding import bind
from tuva_dq_assets.engine.rule import NotEvaluated, Readable
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.explaining import Question, no_longer_runs, with_records
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suites.logical.catalog import tests_of
from tuva_dq_assets.suites.logical.coding import rule_of
from tuva_dq_assets.suites.logical.results import could_not_run, failures
from tuva_dq_assets.suites.logical.showing import by_reason
from tuva_dq_assets.suites.logical.steps import readables_of


def explain_tests(question: Question) -> Iterator[Explanation]:
    for own in question.among(failures(question.results)).values():
        yield _failing(question.context, own)
    skipped = could_not_run(question.results)
    for name, (each,) in question.among(skipped).items():
        if question.subject != each.table_name:
            yield Explanation(name, f"{name}: not evaluated: {each.observed}", partial(Advice, [each.description]))
    if lines := by_reason(each for each in skipped if each.table_name == question.subject):
        problem = f"{question.subject}: not evaluated"
        yield Explanation(str(question.subject), problem, partial(Advice, lines), is_unevaluated=True)


def _failing(context: Context, failed: Sequence[Result]) -> Explanation:
    (test,) = (each for each in tests_of(str(failed[0].table_name)) if each.name == failed[0].check_name)

    @cache
    def flagged() -> Flagged:
        readables, engine = readables_of(context, test.table), context.warehouse.engine
        rule, table = bind(rule_of(test, context.as_of.date(), readables), readables, engine), readables[test.table]
        if isinstance(rule, NotEvaluated):
            raise no_longer_runs(test.name, rule.reason)
        assert isinstance(table, Readable)
        return Flagged(engine, rule, table)

    problem = f"{test.name} (severity {test.severity}): {test.description}"
    return with_records(context, problem, failed, flagged, [*test.grain.key_columns, *test.input_columns])
