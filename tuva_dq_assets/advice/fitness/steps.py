"""One step that judges, and one that carries the checks of the required marts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from tuva_dq_assets.advice.fitness.evidence import Source, sources_of, tables_by_source
from tuva_dq_assets.advice.fitness.judging import Judgement, judge
from tuva_dq_assets.advice.fitness.ranking import fixes
from tuva_dq_assets.advice.fitness.records import FITNESS, FIXES, MONTHS, REASONS
from tuva_dq_assets.advice.fitness.results import STOPPED
from tuva_dq_assets.contract.marts import catalog
from tuva_dq_assets.errors import refuse_unknown_names
from tuva_dq_assets.plan.location import Location
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.structural import MATRIX
from tuva_dq_assets.results.vocabulary import Relation
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.result import GATE_IS_CLOSED
from tuva_dq_assets.suite.step import AssetCheck, Contents, Role, Stale, Step
from tuva_dq_assets.suite.suite import Suite

DISABLED = "Analytical DQ is not enabled"


def refuse_unknown_marts(request: Request, _: Location) -> None:
    if marts := request.fitness.required_marts:
        refuse_unknown_names("fitness.require", marts, catalog().marts)


def fitness_steps(suites: Sequence[Suite], plan: Plan) -> Iterator[Step]:
    """Dagster skips what follows a failed blocking check, so the release waits for the first step alone."""
    required = plan.request.fitness.required_marts
    assets: dict[Relation[Any], str] = {
        MONTHS: "Each source's status per mart and month.",
        REASONS: "Why a mart is not usable in some months.",
    }
    needs = [each.evidence.relation for each in suites if each.evidence]
    role = Role.BLOCKS_RELEASE if required else Role.ADVISORY
    decisive = (plan.request.fitness, plan.request.analytical.enabled)
    yield Step(role, assets, partial(_measure, suites), needs, also_writes=[FITNESS, FIXES], fingerprint=decisive)
    checks = [
        AssetCheck(mart, f"{mart} is `usable` or `caution` where it is required.", blocking=True) for mart in required
    ]
    description = "What each source can be used for. An asset that depends on it waits for the required marts."
    yield Step(Role.ADVISORY, {FITNESS: description}, lambda _: {}, [MONTHS], checks)


def stale_fitness(stale: Stale) -> Contents:
    """Until the matrix is current, not even the sources are known."""
    if MONTHS.name in stale.done or MATRIX.name not in stale.done:
        return {}
    has_stopped = stale.plan and stale.plan.request.structural_only and stale.reason != GATE_IS_CLOSED
    reason = STOPPED if has_stopped else stale.reason
    return _rows([Judgement(name, mart, reason) for name in tables_by_source(stale.read) for mart in catalog().marts])


def _measure(suites: Sequence[Suite], context: Context) -> Contents:
    request, ready = context.plan.request, context.decision.ready_sources

    def judged(source: Source) -> list[Judgement]:
        if source.name not in ready or not request.analytical.enabled:
            obstacle = DISABLED if source.name in ready else "the source is not ready"
            return [Judgement(source.name, name, obstacle) for name in catalog().marts]
        return [judge(source, name, mart, request.fitness.months) for name, mart in catalog().marts.items()]

    by_source = [(source, judged(source)) for source in sources_of(suites, context.read, request)]
    return {**_rows([each for _, own in by_source for each in own]), FIXES: fixes(by_source)}


def _rows(judgements: Sequence[Judgement]) -> Contents:
    return {
        FITNESS: [each.fitness() for each in judgements],
        MONTHS: [row for each in judgements for row in each.by_month()],
        REASONS: [row for each in judgements for row in each.reasons()],
    }
