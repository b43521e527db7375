"""What the gate publishes beside the matrix, and the release."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from tuva_dq_assets.results.mapping import LoadHold
from tuva_dq_assets.results.structural import Check
from tuva_dq_assets.results.vocabulary import Domain, Exposure, Relation, State

WAIVABLE = (Check.TABLE_POPULATED, Check.PRIMARY_KEY_CORRECT)
MAPPING_SETTLED = "mapping_settled"
"""The name of the check that a hold of the load fails."""


@dataclass(frozen=True)
class Fix:
    """What to do about one cause of a closed gate. A column's fault has no source."""

    data_source: str | None
    table_names: str
    check_name: Check
    problem: str
    advice: str
    paste: str | None = None
    column_name: str | None = None
    names_other_sources: bool = False
    place: int = 0
    """Root causes come first, and a table keeps no order."""


class WaiverState(StrEnum):
    APPLIED = "applied"
    UNUSED = "unused"
    EXPIRED = "expired"
    EXCEEDED = "exceeded"


@dataclass(frozen=True)
class WaiverUse:
    data_source: str
    input_table_name: str | None
    check_name: str
    state: WaiverState
    max_failed: int | None
    reason: str
    owner: str | None
    expires: str | None

    @property
    def cell(self) -> tuple[str | None, str | None, str]:
        return self.data_source, self.input_table_name, self.check_name


def waived_cells(waivers: Sequence[WaiverUse]) -> dict[tuple[str | None, str | None, str], WaiverUse]:
    """A waived empty table also waives the key check that it leaves not evaluated."""
    return {
        (each.data_source, each.input_table_name, check): each
        for each in waivers
        if each.state is WaiverState.APPLIED and each.check_name in WAIVABLE
        for check in (each.check_name, Check.PRIMARY_KEY_CORRECT)
    }


@dataclass(frozen=True)
class AbsentSource:
    data_source: str
    domain: Domain | None


@dataclass(frozen=True)
class Release:
    released: bool
    held_by: str
    """The names of the checks, one per line."""


@dataclass(frozen=True)
class SourceStatus:
    data_source: str | None
    state: State
    reason: str | None


SOURCE_STATUS = Relation("source_status", SourceStatus, Exposure.PUBLIC)
RELEASE = Relation("release", Release, Exposure.INTERNAL)
FIXES = Relation("structural_fixes", Fix, Exposure.INTERNAL)
WAIVERS = Relation("waivers", WaiverUse, Exposure.PUBLIC)
GATE_HOLDS = Relation("gate_holds", LoadHold, Exposure.INTERNAL)
"""The holds of the load, for each checked source that they concern."""
ABSENT_SOURCES = Relation("absent_sources", AbsentSource, Exposure.PUBLIC)
