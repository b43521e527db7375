"""How a plan's steps are laid out in Dagster: what the assets, the resource and the sensors must agree on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from tuva_dq_assets.orchestration.asset_checks import Checks
from tuva_dq_assets.orchestration.names import Names
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.suite.step import Role, Step


@dataclass(frozen=True)
class Layout:
    plan: Plan
    names: Names
    ops: Mapping[str, Sequence[Step]]
    checks: Checks
    built_by_others: Sequence[dg.AssetKey]
    """The input layer's assets that the user defines. Their materializations are its builds."""
    built_by_us: Collection[str]
    """The other dbt models of the input layer, by unique id."""
    settings_file: Path | None


def ops_of(steps: Sequence[Step], names: Names, plan: Plan, *, compact: bool) -> dict[str, Sequence[Step]]:
    """What follows the release cannot share an op with it, since the downstream models come between.

    A failed blocking check skips all that follows its op. So where one source can hold the release, that has a second
    op, and the other sources' assets go on. With rules on downstream models, it would be a fifth.
    """
    shared = [step for step in steps if compact and step.role is not Role.AFTER_RELEASE]
    own = {names.quality_op(step.name): [step] for step in steps if step not in shared}
    deciding = [step for step in shared if step.role is Role.BLOCKS_RELEASE and not _can_fail(step)]
    is_split = not own and (plan.request.gate == "per_source" or any(step.can_hold for step in deciding))
    last = [step for step in shared if is_split and step.role is not Role.GATE and _can_fail(step)]
    ops = {names.quality_op("all"): [step for step in shared if step not in last], names.quality_op("verdict"): last}
    return {name: each for name, each in (ops | own).items() if each}


def _can_fail(step: Step) -> bool:
    return any(check.blocking for check in step.asset_checks)
