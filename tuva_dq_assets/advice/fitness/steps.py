"""One step that judges, and one that carries the checks of the required marts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

from tuva_dq_assets.advice.fitness.evidence import Source, sources_of, tables_by_source
from tuva_dq_assets.advice.fitness.judging import Judgement, judge
from tuva_dq_assets.advice.fitness.ranking import fixes, repaired
from tuva_dq_assets.advice.fitness.records import FITNESS, FIXES, MONTHS, REASONS, FitnessFix
from tuva_dq_assets.advice.fitness.results import STOPPED, asset_check_name
from tuva_dq_assets.contract.mart_homes import marts_named
from tuva_dq_assets.contract.marts import catalog
from tuva_dq_assets.plan.installed_marts import Installation, installations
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
    _required(request)


def _required(request: Request) -> tuple[str, ...]:
    return marts_named("fitness.require", request.fitness.required_marts)


def fitness_steps(suites: Sequence[Suite], plan: Plan) -> Iterator[Step]:
    """Dagster skips what follows a failed blocking check, so the release waits for the first step alone."""
    required = plan.request.fitness.required_marts
    assets: dict[Relation[Any], str] = {
        MONTHS: "Each source's status per mart and month.",
        REASONS: "Why a mart is not usable in some months.",
    }
    needs = [each.evidence.relation for each in suites if each.evidence]
    role = Role.BLOCKS_RELEASE if required else Role.ADVISORY
    decisive = (plan.request.fitness, plan.request.analytical.enabled, installations(plan))
    yield Step(role, assets, partial(_measure, suites), needs, also_writes=[FITNESS, FIXES], fingerprint=decisive)
    checks = [
        AssetCheck(asset_check_name(name), f"{name} is `usable` or `caution` where it is required.", blocking=True)
        for name in required
    ]
    description = "What each source can be used for. An asset that depends on it waits for the required marts."
    yield Step(Role.ADVISORY, {FITNESS: description}, lambda _: {}, [MONTHS], checks)


def stale_fitness(stale: Stale) -> Contents:
    """Until the matrix is current, not even the sources are known."""
    if MONTHS.name in stale.done or MATRIX.name not in stale.done:
        return {}
    has_stopped = stale.plan and stale.plan.request.structural_only and stale.reason != GATE_IS_CLOSED
    reason = STOPPED if has_stopped else stale.reason
    judgements = [Judgement(name, mart, reason) for name in tables_by_source(stale.read) for mart in catalog().marts]
    return _rows(
        judgements, installations(stale.plan) if stale.plan else dict.fromkeys(catalog().marts, Installation())
    )


def _measure(suites: Sequence[Suite], context: Context) -> Contents:
    request, ready = context.plan.request, context.decision.ready_sources

    def judged(source: Source) -> list[Judgement]:
        if source.name not in ready or not request.analytical.enabled:
            obstacle = DISABLED if source.name in ready else "the source is not ready"
            return [Judgement(source.name, name, obstacle) for name in catalog().marts]
        return [judge(source, name, mart, request.fitness.months) for name, mart in catalog().marts.items()]

    by_source = [(source, judged(source)) for source in sources_of(suites, context.read, request)]
    marts = installations(context.plan)
    listed = {*(mart for mart, each in marts.items() if each.installed is not False), *_required(request)}
    return {**_rows([each for _, own in by_source for each in own], marts), FIXES: _fixes(by_source, listed)}


def _fixes(by_source: Sequence[tuple[Source, Sequence[Judgement]]], listed: Collection[str]) -> list[FitnessFix]:
    """The user's own marts set the order. What harms only the others is still wrong in the data, and comes next.

    What Tuva repairs by itself comes last.
    """
    first = fixes([(source, [each for each in own if each.mart in listed]) for source, own in by_source])
    fault = attrgetter("data_source", "input_table_name", "check_name", "column_name", "finding")
    ranked = set(map(fault, first))
    rest = (each for each in fixes(by_source) if fault(each) not in ranked)
    rows = list(first)
    for later in (rest, repaired(source for source, _ in by_source)):
        after = max((each.place + 1 for each in rows), default=0)
        rows += [replace(each, place=after + each.place) for each in later]
    return rows


def _rows(judgements: Sequence[Judgement], marts: Mapping[str, Installation]) -> Contents:
    named = [(each, marts[each.mart].tuva_name) for each in judgements]
    return {
        FITNESS: [
            replace(each.fitness(), tuva_name=name, installed=marts[each.mart].installed) for each, name in named
        ],
        MONTHS: [replace(row, tuva_name=name) for each, name in named for row in each.by_month()],
        REASONS: [replace(row, tuva_name=name) for each, name in named for row in each.reasons()],
    }
