"""Narrows results to what may be sent to one source."""

from dataclasses import replace
from typing import Any

from tuva_dq_assets.history.past import Past
from tuva_dq_assets.names import counted
from tuva_dq_assets.results import (
    ABSENT_SOURCES,
    FINDINGS,
    FIXES,
    LOGICAL_NOT_EVALUATED,
    MATRIX,
    RULE_RESULTS,
    WAIVERS,
    Check,
    Fix,
    Outcome,
    Relation,
    State,
    waived_cells,
)
from tuva_dq_assets.rules.judging import NO_ROW, blocking_rules


def outcome_of(source: str, outcome: Outcome) -> Outcome:
    """Only rows that name the source are kept, but for two kinds that are about its tables and no source."""
    kept: dict[Relation[Any], list[Any]] = {
        relation: [row for row in rows if getattr(row, "data_source", None) == source]
        for relation, rows in outcome.results.items()
    }
    tables = {row.input_table_name for row in kept[MATRIX]}
    kept[LOGICAL_NOT_EVALUATED] = [
        each for each in outcome.rows(LOGICAL_NOT_EVALUATED) if each.input_table_name in tables
    ]
    kept[FIXES] = [_for_outsiders(fix) for fix in outcome.rows(FIXES) if _concerns(fix, source, tables)]
    # Such a rule is usually another source's, and may be named after it.
    kept[RULE_RESULTS] = [each for each in kept[RULE_RESULTS] if each.reason != NO_ROW]
    narrowed = Outcome(outcome.status, kept)
    state, message = _verdict(narrowed)
    if outcome.status.state in (State.ERROR, State.RUNNING):
        state, message = outcome.status.state, ""
    return replace(narrowed, status=replace(outcome.status, state=state, message=message))


def past_of(source: str, past: Past) -> Past:
    return replace(
        past,
        incidents=[each for each in past.incidents if each.data_source == source],
        changes=[each for each in past.changes if each.incident.data_source == source],
        growth=[each for each in past.growth if each.data_source == source],
    )


def _concerns(fix: Fix, source: str, tables: set[str]) -> bool:
    is_shared = fix.check_name in (Check.COLUMNS_EXIST, Check.DATA_TYPES_CORRECT) and fix.table_names in tables
    return fix.data_source == source or is_shared


def _for_outsiders(fix: Fix) -> Fix:
    """The advice is for the team, and names its files and perhaps other sources."""
    return replace(fix, advice="", paste=None)


def _verdict(outcome: Outcome) -> tuple[State, str]:
    waived = waived_cells(outcome.rows(WAIVERS))
    tables = {
        each.input_table_name
        for each in outcome.rows(FINDINGS)
        if (each.data_source, each.input_table_name, each.check_name) not in waived
    }
    if outcome.rows(ABSENT_SOURCES) or not outcome.rows(MATRIX):
        return State.NOT_READY, "There are no records of this source."
    if tables:
        return (
            State.NOT_READY,
            f"{len(tables)} of {len(outcome.rows(MATRIX))} tables do not pass the structural checks.",
        )
    if rules := blocking_rules(outcome.rows(RULE_RESULTS)):
        return State.NOT_READY, f"The structure is sound, but {counted(len(rules), 'blocking rule')} did not pass."
    return State.READY, "Every table passes the structural checks or is waived. Findings in the records are below."
