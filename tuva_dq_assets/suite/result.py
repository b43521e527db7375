"""A check's result. Its suite judges it, and every output takes it as it is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Protocol

from more_itertools import map_reduce

from tuva_dq_assets.results.causes import Failure
from tuva_dq_assets.results.checks import CheckResult, Kind
from tuva_dq_assets.results.vocabulary import Record, Relation, RunStatus, Severity, State, Status

NOT_RUN = "it was not run on this build"
GATE_IS_CLOSED = "the gate is closed"
RELEASE_IS_HELD = "the release is held"


class Read(Protocol):
    def __call__(self, relation: Relation[Record], /) -> Sequence[Record]: ...


@dataclass(frozen=True, kw_only=True)
class Result(CheckResult):
    """`observed` is the reason, if it did not pass. With a `failed_count`, the report lists it among the failures."""

    is_required: bool = False
    """Whether the release needs it to pass."""
    asset_check: str = ""
    """The one that it counts towards, if that is not named as it is."""
    description: str = ""
    tuva_severity: int | None = None
    months: tuple[date, date] | None = None
    """The first and the last that it is about, for a waiver to cover."""
    finding: str = ""
    """Its id, if the check may have several findings in one table."""
    our_parts: Mapping[str, str | None] = field(default_factory=dict)
    """By the id of each gap to the control totals that it tells of, why that is the mapping's, if it is."""
    measure: str | None = None
    note: str = ""
    """Follows its name among what holds the release."""
    warning: str = ""
    """What the terminal's warnings say, if it fails."""
    loaded_at: datetime | None = None
    """When its source's table was last loaded, from which the time to detect counts."""
    columns: Sequence[str] = ()
    """Those that a failure is laid at, so that it can be told whether they are mapped."""
    is_about_nulls: bool = False
    is_routine: bool = False
    """One of thousands of passes, which can close an incident but is not stored or listed."""

    @property
    def blocks(self) -> bool:
        return self.is_required and self.status is not Status.PASS

    @property
    def failure(self) -> Failure:
        return Failure(self.data_source, self.table_name, self.check_name, self.finding)

    @property
    def hold(self) -> str:
        return f"{self.check_name} ({self.note})" if self.note else self.check_name

    @property
    def rate(self) -> float:
        return (self.failed_count or 0) / self.tested_count if self.tested_count else 0

    @property
    def count_in_words(self) -> str:
        return f"{self.failed_count:,} of {self.tested_count:,}"

    @property
    def level(self) -> int:
        """On Tuva's scale, where 1 is the worst."""
        return self.tuva_severity or 3 - self.severity.rank


def run_result(run: RunStatus) -> Result:
    status = Status.FAIL if run.state is State.ERROR else Status.PASS
    return Result(Kind.RUN, "could_evaluate", None, None, status, Severity.ERROR, run.message, "A verdict.")


def evaluation(name: str, results: Sequence[Result]) -> Result:
    """A required check that cannot run holds the release, so that is an incident of its own."""
    obstacle = next((each.observed for each in results if each.status is Status.NOT_EVALUATED), None)
    status, first = Status.FAIL if obstacle else Status.PASS, results[0]
    result = Result(Kind.EVALUATION, name, first.table_name, None, status, Severity.ERROR, obstacle)
    return replace(result, expected="It can be evaluated.", owner=first.owner, runbook=first.runbook)


def evaluation_of_each(results: Sequence[Result]) -> list[Result]:
    checks = map_reduce((each for each in results if each.is_required), lambda each: (each.check_name, each.table_name))
    return [evaluation(name, own) for (name, _), own in checks.items()]


def worst_first(results: Iterable[Result]) -> list[Result]:
    """A waived failure comes after any that is not."""
    return sorted(
        results, key=lambda each: (each.status is Status.PASS, -each.severity.rank, each.status is not Status.FAIL)
    )
