"""Causes: why Logical tests, rules and findings fail. It has no checks of its own.

inquiry   from results to causes          checks, findings   each as a `Case`
seeking   the order of the search         scans              variants of rules, counted in shared scans
repairs   the proof of a `Rewrite`        library            which to try: texts, quantities, words
joins, code_sets, segments                amounts            the repair of an amount_shift
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tuva_dq_assets.history.history import History
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.causes import CAUSES, Cause, as_one
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suite.sections import Panel
from tuva_dq_assets.suite.step import Contents, Role, Step
from tuva_dq_assets.suite.suite import Judged, Suite, nothing
from tuva_dq_assets.suites.causes.inquiry import causes_of, is_rare, results_of, worst_failures_first
from tuva_dq_assets.suites.causes.scans import Scans
from tuva_dq_assets.suites.fitness import records as fitness
from tuva_dq_assets.suites.logical.catalog import tests_of

_SHARE_OF_THE_WORK = 0.15
"""Of what the Logical tests did, which is under half of a run: enough to prove one repair on the largest table."""
_LEAST_WORK = 5_000_000
"""Too little to notice."""


def _steps(plan: Plan) -> Iterator[Step]:
    if count := plan.request.causes.checks:
        description = "Why the checks to fix first fail."
        yield Step(Role.ADVISORY, {CAUSES: description}, _measure, [fitness.MONTHS], fingerprint=count)


def _measure(context: Context) -> Contents:
    results, fixes = results_of(context), sorted(context.read(fitness.FIXES), key=lambda each: each.place)

    def place(result: Result) -> tuple[bool, int]:
        own = (result.data_source, result.table_name, result.check_name)
        places = (
            each.place
            for each in fixes
            if (each.data_source, each.input_table_name, each.check_name) == own
            if result.tested_count or each.message == result.observed
        )
        return not result.blocks, next(places, len(fixes))

    def is_pressing(result: Result) -> bool:
        """So that a healthy source's run spends nothing here."""
        return result.blocks or place(result)[1] < len(fixes) or (result.level < 3 and not is_rare(result))

    pressing = sorted(filter(is_pressing, worst_failures_first(results)), key=place)
    work = sum(sum(context.row_counts(table).values()) * len(tests_of(table)) for table in context.plan.tables)
    scans = Scans(context.warehouse, max(_SHARE_OF_THE_WORK * work, _LEAST_WORK))
    causes = causes_of(context, results, pressing[: context.plan.request.causes.checks], scans, is_thorough=False)
    return {CAUSES: [each for each in causes if each.kind]}


def _on_demand(context: Context, results: Sequence[Result]) -> list[Cause]:
    failures, scans = worst_failures_first(results), Scans(context.warehouse)
    return causes_of(context, results_of(context), failures, scans, is_thorough=True)


def _panel(judged: Judged, _: History) -> Iterator[Panel]:
    if causes := as_one(judged.read(CAUSES)):
        yield Panel(Path(__file__).with_name("panel.html"), {"causes": causes}, {}, {"causes": "Causes"}, leads=True)


SUITE = Suite(
    "causes",
    (),
    (CAUSES,),
    _steps,
    nothing,
    lambda *_: False,
    sections=nothing,
    panels=_panel,
    unevaluated=nothing,
    # A fix is advice for the user's own team.
    shared_with=lambda *_: {CAUSES: []},
    explain=None,
    causes=_on_demand,
)
