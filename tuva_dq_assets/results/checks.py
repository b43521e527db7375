"""A check's result as the history keeps it, and the incidents that it opens and closes."""

from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum

from tuva_dq_assets.results.vocabulary import RunStatus, Severity, Status


class Kind(StrEnum):
    """The kinds of check that every run has. Each suite adds its own."""

    RUN = "run"
    STRUCTURAL = "structural"
    SOURCE = "source"
    EVALUATION = "evaluation"
    NOTED = "noted"
    """Something to fix that no check fails for. It has an incident only once it has been acknowledged."""


@dataclass(frozen=True)
class Subject:
    """One check, of one table and source."""

    kind: str
    check_name: str
    table_name: str | None
    data_source: str | None

    @property
    def key(self) -> tuple[str, str, str | None, str | None]:
        return self.kind, *self.place

    @property
    def place(self) -> tuple[str, str | None, str | None]:
        """The check, the table and the source, which are the same whatever kind of incident they have."""
        return self.check_name, self.table_name, self.data_source


@dataclass(frozen=True)
class CheckResult(Subject):
    status: Status
    severity: Severity
    observed: str | None = None
    expected: str | None = None
    tested_count: int | None = None
    failed_count: int | None = None
    owner: str | None = None
    runbook: str | None = None
    run_id: str | None = None
    as_of: datetime | None = None

    def stamped(self, run: RunStatus) -> "CheckResult":
        """Without what a subclass adds, which the history has no columns for."""
        own = {each.name: getattr(self, each.name) for each in fields(CheckResult)}
        return CheckResult(**own | {"run_id": run.run_id, "as_of": run.as_of})


@dataclass(frozen=True)
class Incident(Subject):
    severity: Severity
    worst_severity: Severity
    opened_at: datetime
    opened_run_id: str
    seconds_to_detect: int | None
    observed: str | None = None
    expected: str | None = None
    owner: str | None = None
    runbook: str | None = None
    escalated_run_id: str | None = None
    closed_at: datetime | None = None
    closed_run_id: str | None = None
    seconds_to_fix: int | None = None
    is_screened: bool | None = None
    """Whether the rule on small cells was applied to what it observed, which earlier releases did only in part."""
    note: str | None = None
    acknowledged_at: datetime | None = None

    def seconds_open(self, now: datetime) -> int:
        return seconds_between(self.opened_at, self.closed_at or now)


def seconds_between(start: datetime, end: datetime) -> int:
    return max(0, round((end - start).total_seconds()))


class Turn(StrEnum):
    NEW = "new"
    ESCALATED = "escalated"
    RECOVERED = "recovered"
    RETIRED = "retired"
    """Closed without a pass: the settings no longer have its check, or what was noted is no longer to fix."""

    @property
    def closes(self) -> bool:
        return self in (Turn.RECOVERED, Turn.RETIRED)


@dataclass(frozen=True)
class Change:
    turn: Turn
    incident: Incident
