"""What every output leads with, after the verdict: what each source is fit for, and what to fix first."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

from more_itertools import map_reduce

from tuva_dq_assets.names import counted, some, source_name
from tuva_dq_assets.results.causes import Cause, Failure, as_one
from tuva_dq_assets.results.gate import Fix
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.suite.result import Result

FIRST = 3


class Urgency(IntEnum):
    HOLDS = 0
    """The gate or the release."""
    HARMS = 1
    """A mart."""
    OTHER = 2
    REPAIRED = 3
    """By Tuva itself."""


@dataclass(frozen=True)
class Headline:
    """What one source is fit for, in words and as the marts that the verdict must mention."""

    data_source: str | None
    text: str
    unusable: Sequence[str] = ()
    unusable_at_times: Sequence[str] = ()
    unevaluated: Sequence[str] = ()
    """Of the marts that the source has the tables for."""
    is_judged: bool = True
    """Whether any mart was."""


@dataclass(frozen=True)
class Priority:
    """One thing to fix."""

    urgency: Urgency
    data_source: str | None
    table_name: str | None
    check_name: str
    problem: str
    stakes: str = ""
    """The marts and the dollars that it affects, if it has been weighed."""
    months: str = ""
    """Empty if they are not known, or are all."""
    resend: str = "the failing records, corrected."
    """What to ask of the source, if anything."""
    paid_amount: float | None = None
    fix: Fix | None = None
    cause: str = ""
    columns: Sequence[str] = ()
    """As a result's, if it has none."""
    our_part: str = ""
    """Why it is the mapping's fault, and not the payer's."""
    finding: str = ""
    """As a result's."""

    @classmethod
    def of(cls, result: Result) -> Self:
        counts = f"{result.count_in_words} fail." if result.failed_count and result.tested_count else result.observed
        problem = f"{result.description} {counts}".strip()
        problem += "" if problem.endswith((".", "?")) else "."
        urgency = Urgency.HOLDS if result.blocks else Urgency.OTHER
        priority = cls(
            urgency, result.data_source, result.table_name, result.check_name, problem, finding=result.finding
        )
        return priority if result.status is Status.FAIL else replace(priority, resend="")

    @property
    def failure(self) -> Failure:
        return Failure(self.data_source, self.table_name, self.check_name, self.finding)

    @property
    def subject(self) -> str:
        table = None if self.check_name.startswith(f"{self.table_name}__") else self.table_name
        source = None if self.data_source is None else source_name(self.data_source)
        return ", ".join(filter(None, [source, table, self.check_name]))

    def __str__(self) -> str:
        holds = "It holds the release." if self.urgency is Urgency.HOLDS else ""
        cause = self.cause and f"Cause: {self.cause}"
        return (
            self.fix.problem
            if self.fix
            else " ".join(filter(None, [f"{self.subject}:", self.problem, self.our_part, self.stakes, holds, cause]))
        )


def together(headlines: Iterable[Headline], most: int) -> list[str]:
    """Sources of which the same is said share a line."""
    alike = list(map_reduce(headlines, lambda each: each.text, lambda each: source_name(each.data_source)).items())
    rest = sum(len(sources) for _, sources in alike[most:])
    more = [f"And {counted(rest, 'more source')}, which may have faults too."] if rest else []
    return [*(f"{some(sources, FIRST)}: {text}" for text, sources in alike[:most]), *more]


def in_lines(headlines: Iterable[Headline], priorities: Sequence[Priority]) -> list[str]:
    fixes = (f"Fix {number}: {each}" for number, each in enumerate(priorities[:FIRST], start=1))
    return [*together(headlines, FIRST), *fixes]


def ranked(priorities: Iterable[Priority]) -> list[Priority]:
    """Each suite gives its own in order. Where one has weighed another's failure, its account is kept."""
    listed = list(priorities)
    alike = map_reduce(listed, lambda each: (each.data_source, each.table_name, each.check_name))
    kept = [
        replace(each, urgency=Urgency.HOLDS)
        if any(other.urgency is Urgency.HOLDS and not other.stakes for other in twins)
        else each
        for each in listed
        for same in [alike[each.data_source, each.table_name, each.check_name]]
        for twins in [[other for other in same if _is_one_failure(each, other)]]
        if each.stakes or not any(other.stakes for other in twins)
    ]
    return sorted(kept, key=lambda each: each.urgency)


def _is_one_failure(one: Priority, other: Priority) -> bool:
    """Of one check. That Tuva repairs one of its findings says nothing of the others."""
    return Urgency.REPAIRED not in (one.urgency, other.urgency) or one.finding == other.finding


def with_causes(priorities: Iterable[Priority], causes: Sequence[Cause]) -> Iterator[Priority]:
    """Those that one repair fixes are one thing to fix."""
    main = sorted((each for each in causes if each.is_main), key=lambda each: each.place)
    already_reported = set[object]()
    for priority in priorities:
        cause = next((each for each in main if each.failure == priority.failure), None)
        # Without counts it only repeats the finding's months.
        if cause is None or cause.failed_count is None:
            yield priority
        elif not (cause.fix and cause.key in already_reported):
            already_reported.add(cause.key)
            alike = [replace(each, place=int(each is not cause)) for each in main if each.key == cause.key]
            yield replace(priority, cause=as_one(alike)[0].message)
