"""Ready or not, in one line."""

from collections.abc import Collection, Sequence

from tuva_dq_assets.engine.evaluation import QUERY_FAILED
from tuva_dq_assets.pipeline.gated_steps import RELEASE
from tuva_dq_assets.pipeline.rule_steps import DOWNSTREAM_RULES
from tuva_dq_assets.pipeline.step import Step
from tuva_dq_assets.pipeline.structural_steps import structural
from tuva_dq_assets.report.text import some
from tuva_dq_assets.results import LOGICAL_NOT_EVALUATED, MATRIX, RULE_RESULTS, State
from tuva_dq_assets.rules.judging import blocking_rules
from tuva_dq_assets.warehouse.store import Store

_NAMED_HOLDS = 3


def verdict(steps: Sequence[Step], done: Collection[str], store: Store) -> tuple[State, str]:
    rows = store.read(MATRIX) if structural.name in done else []
    if unready := sum(not row.ready for row in rows):
        return (
            State.NOT_READY,
            f"{unready:,} of {len(rows):,} source and table pairs do not pass the structural checks.",
        )
    if holds := [
        name for release in store.read(RELEASE) if RELEASE.name in done for name in release.held_by.splitlines()
    ]:
        return State.NOT_READY, f"The release is held by {some(holds, _NAMED_HOLDS)}."
    if waiting := [step.name for step in steps if step.name not in done]:
        return State.NOT_READY, f"{waiting[0]} has not run on this build of the input layer."
    if DOWNSTREAM_RULES.name in done and (holds := blocking_rules(store.read(RULE_RESULTS))):
        return State.NOT_READY, f"A downstream model does not pass {some(holds, _NAMED_HOLDS)}."
    broken = sum(test.reason.startswith(QUERY_FAILED) for test in store.read(LOGICAL_NOT_EVALUATED))
    warning = f" The queries of {broken} Logical test(s) failed." if broken else ""
    return State.READY, f"All {len(rows):,} source and table pairs pass the structural checks.{warning}"
