"""Explains Logical tests."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from operator import itemgetter

from more_itertools import map_reduce

from tuva_dq_assets.diagnosis.explanation import Advice, Explanation
from tuva_dq_assets.diagnosis.records import Flagged
from tuva_dq_assets.engine.binding import bind
from tuva_dq_assets.engine.rule import NotEvaluated, Readable
from tuva_dq_assets.names import source_name
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.explaining import Question, key_of, no_longer_runs, with_records
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suites.logical.catalog import LogicalTest, own_tests_of, tests_of
from tuva_dq_assets.suites.logical.coding import rule_of
from tuva_dq_assets.suites.logical.losses import TUVA_LOSSES, loss_in_words
from tuva_dq_assets.suites.logical.measuring import LOGICAL_EXTENTS
from tuva_dq_assets.suites.logical.results import could_not_run, failures
from tuva_dq_assets.suites.logical.showing import by_reason
from tuva_dq_assets.suites.logical.steps import readables_of


def explain_tests(question: Question) -> Iterator[Explanation]:
    for own in question.among(failures(question.results)).values():
        yield _failing(question.context, own)
    yield from _of_our_tests(question)
    skipped = could_not_run(question.results)
    for name, (each,) in question.among(skipped).items():
        if question.subject != each.table_name:
            yield Explanation(name, f"{name}: not evaluated: {each.observed}", partial(Advice, [each.description]))
    if lines := by_reason(each for each in skipped if each.table_name == question.subject):
        problem = f"{question.subject}: not evaluated"
        yield Explanation(str(question.subject), problem, partial(Advice, lines), is_unevaluated=True)


def _failing(context: Context, failed: Sequence[Result]) -> Explanation:
    (test,) = (each for each in tests_of(str(failed[0].table_name)) if each.name == failed[0].check_name)
    repairs = {each.repair for each in context.read(LOGICAL_EXTENTS) if each.check_name == test.name and each.repair}
    repaired = (f"Tuva repairs such records: it {each}." for each in sorted(repairs)[:1])
    problem = " ".join([f"{test.name} (severity {test.severity}): {test.description}", *repaired])
    return with_records(context, problem, failed, _flagged(context, test), _shown(test))


def _of_our_tests(question: Question) -> Iterator[Explanation]:
    """They have no results. What is known of them is how far they reach, and what Tuva would leave out."""
    context = question.context
    for test in (each for table in context.plan.tables for each in own_tests_of(table)):
        if question.subject == test.name:
            extents = (each for each in context.read(LOGICAL_EXTENTS) if each.check_name == test.name)
            losses = (each for each in context.read(TUVA_LOSSES) if each.test_name == test.name)
            said = [
                *((each.data_source, each.message.removeprefix(test.description).strip()) for each in extents),
                *((each.data_source, f"{loss_in_words(each)}.") for each in losses),
            ]
            own = [(source, words) for source, words in dict.fromkeys(said) if question.source in (None, source)]
            yield _of_ours(context, test, map_reduce(own, itemgetter(0), itemgetter(1), " ".join))


def _of_ours(context: Context, test: LogicalTest, said: Mapping[str | None, str]) -> Explanation:
    lines = [f"{source_name(source)}: {words}" for source, words in said.items()] or ["It harms no source."]
    flagged, key = _flagged(context, test), key_of(context, test.table)
    records = (lambda: flagged().failing_records(said)) if said else None
    problem = f"{test.name}: {test.description}"
    return Explanation(test.name, problem, partial(Advice, lines), records, _shown(test), key, test.table)


def _shown(test: LogicalTest) -> list[str]:
    return [*test.grain.key_columns, *test.input_columns]


def _flagged(context: Context, test: LogicalTest) -> Callable[[], Flagged]:
    @cache
    def flagged() -> Flagged:
        readables, engine = readables_of(context, test.table), context.warehouse.engine
        rule, table = bind(rule_of(test, context.as_of.date(), readables), readables, engine), readables[test.table]
        if isinstance(rule, NotEvaluated):
            raise no_longer_runs(test.name, rule.reason)
        assert isinstance(table, Readable)
        return Flagged(engine, rule, table)

    return flagged
