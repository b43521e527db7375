"""Whether each source would be released if it were the only one."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from more_itertools import map_reduce

from tuva_dq_assets.names import some
from tuva_dq_assets.pipeline.steps import Steps, results_of, silences, steps_of
from tuva_dq_assets.results.gate import SourceStatus
from tuva_dq_assets.results.structural import MATRIX
from tuva_dq_assets.results.vocabulary import Gate, State
from tuva_dq_assets.structural.gate import Decision
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.step import Role

_NAMED = 3


def source_status(steps: Steps, done: Collection[str], context: Context) -> Iterator[SourceStatus]:
    """What holds the release and is no one source's, such as a dbt test, holds every source."""
    if MATRIX.name not in done:
        return
    decision, structural = context.decision, dict(_structural_reasons(context.decision))
    deciding = _deciding(steps, context)
    has_run = all(step.name in done for step in deciding)
    by_suite = results_of(deciding, context, Role.BLOCKS_RELEASE) if has_run else []
    held = defaultdict[str | None, list[str]](list, {None: silences(by_suite)})
    blocking = (each for judged in by_suite for each in judged.results if each.blocks)
    for result in sorted(blocking, key=lambda each: each.level):
        held[result.data_source].append(result.hold)
    for source in dict.fromkeys([*(each.data_source for each in context.read(MATRIX)), *structural]):
        reason = structural.get(source) or (None if has_run else _unrun(decision))
        if not reason and (holds := list(dict.fromkeys(held[source] + held[None]))):
            reason = f"It is held by {some(holds, _NAMED)}."
        yield SourceStatus(source, State.NOT_READY if reason else State.READY, reason)


def _deciding(steps: Steps, context: Context) -> Steps:
    """Also those that `--structural-only` leaves out."""
    if (request := context.plan.request).structural_only:
        steps = steps_of(replace(context.plan, request=request.model_copy(update={"structural_only": False})))
    blocking = {step: suite for step, suite in steps.items() if step.role is Role.BLOCKS_RELEASE}
    return {step: suite for step, suite in blocking.items() if suite and step.can_hold}


def _structural_reasons(decision: Decision) -> Iterator[tuple[str | None, str]]:
    held = map_reduce(decision.holds, lambda each: each.data_source, lambda each: each.input_table_name, set)
    for source, unsettled in held.items():
        yield source, f"The mapping does not settle its totals in {some(sorted(unsettled), _NAMED)}."
    unready = map_reduce(decision.unready, lambda each: each.data_source, lambda each: each.input_table_name)
    for source, tables in unready.items():
        yield source, f"It does not pass the structural checks in {some(tables, _NAMED)}."
    yield from ((each.data_source, "It is declared, but absent.") for each in decision.absent)


def _unrun(decision: Decision) -> str:
    if decision.gate is Gate.CLOSED:
        return "Its blocking checks have not run, since others close the gate. `gate: per_source` would run them."
    return "Its blocking checks have not run on this build of the input layer."
