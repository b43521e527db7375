"""Takes off show whatever a step measured on another build."""

from collections.abc import Collection, Sequence
from typing import Any

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE
from tuva_dq_assets.logical.measuring import counts_relation
from tuva_dq_assets.logical.relations import nothing_evaluated
from tuva_dq_assets.pipeline.ledger import EVIDENCE
from tuva_dq_assets.pipeline.rule_steps import DOWNSTREAM_RULES, rules_withdrawn
from tuva_dq_assets.pipeline.step import Contents
from tuva_dq_assets.results import (
    ALARMS,
    COLUMN_PROFILES,
    DBT_TESTS,
    LOGICAL_RESULTS,
    MONITOR_RESULTS,
    RELEASE,
    TABLE_HEALTH,
    Gate,
    Relation,
)
from tuva_dq_assets.rules.planning import PlannedRule
from tuva_dq_assets.warehouse.store import Store

GATE_IS_CLOSED = "the gate is closed"

_MONITORS: tuple[Relation[Any], ...] = (MONITOR_RESULTS, TABLE_HEALTH, COLUMN_PROFILES, ALARMS)
_INTERNAL: tuple[Relation[Any], ...] = (DBT_TESTS, RELEASE, DOWNSTREAM_RULES, *map(counts_relation, DOMAIN_OF_TABLE))


def withdrawn(
    store: Store, done: Collection[str], gate: Gate, tables: Sequence[str], rules: Sequence[PlannedRule] = ()
) -> Contents:
    """New contents for the relations of the gated steps that are not `done`."""
    outdated = {evidence.step for evidence in store.read(EVIDENCE)} - set(done)
    reason = GATE_IS_CLOSED if gate is Gate.CLOSED else "it was not run on this build"
    is_held = RELEASE.name in done and not all(release.released for release in store.read(RELEASE))
    return {
        **{relation: [] for relation in _INTERNAL if relation.name in outdated},
        **({} if LOGICAL_RESULTS.name in done else nothing_evaluated(tables, reason)),
        **({} if MONITOR_RESULTS.name in done else {relation: [] for relation in _MONITORS}),
        **rules_withdrawn(rules, store, done, "the release is held" if is_held else reason),
    }
