"""One thing to fix, and its words."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum
from typing import Self

from tuva_dq_assets.names import counted, source_name
from tuva_dq_assets.results.causes import Cause, Failure
from tuva_dq_assets.results.gate import Fix
from tuva_dq_assets.results.months import months_between
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.results.wording import dollars, sentence, sentences_of, share
from tuva_dq_assets.suite.result import Result

COUNTS = re.compile(r" ?([\d,]+) of ([\d,]+) fail(?:ed)?(?: \([^)]*\))?(?: after Tuva[^.]*)?\.")
"""The sentence in which a weighed test's message, or an incident, gives its failing and its tested records."""


class Urgency(IntEnum):
    HOLDS = 0
    """The gate or the release."""
    HARMS = 1
    """A mart."""
    OWN_RULE = 2
    UNMAPPED = 3
    OTHER = 4
    REPAIRED = 5
    """By Tuva itself."""


@dataclass(frozen=True)
class Priority:
    urgency: Urgency
    data_source: str | None
    table_name: str | None
    check_name: str
    problem: str
    _: KW_ONLY
    stakes: str = ""
    """The marts that it affects, as a sentence, if it has been weighed."""
    marts: Sequence[str] = ()
    """By the names that `explain` takes."""
    months: frozenset[int] = frozenset()
    """It is empty if they are not known, or are all."""
    paid_amount: float | None = None
    record_count: int | None = None
    """It is an estimate, unless there is a `tested_count`."""
    tested_count: int | None = None
    columns: Sequence[str] = ()
    aspect: str = ""
    """One of `NO_COLUMNS`, if it is about what no column holds."""
    file_columns: Sequence[str] = ()
    """The payer's names for the `columns`."""
    places: Sequence[str] = ()
    """The files and the lines in them, where they are known."""
    is_asked: bool = True
    """Whether there is anything to ask of the source."""
    our_part: str = ""
    """Why it is the mapping's fault, and not the payer's."""
    filtered_table: str = ""
    """If records are missing, the table whose filter in our mapping may have left them out."""
    fix: Fix | None = None
    causes: Sequence[Cause] = ()
    """The one that explains most of it comes first."""
    finding: str = ""
    """As a result's."""
    anchor: str = ""
    """By which the reasons of the marts that it affects refer to it."""
    result: Result | None = None

    @classmethod
    def of(cls, result: Result, urgency: Urgency = Urgency.OTHER) -> Self:
        is_counted = bool(result.failed_count and result.tested_count)
        observed = f"{result.count_in_words} fail." if is_counted else result.observed
        return cls(
            Urgency.HOLDS if result.blocks else urgency,
            *(result.data_source, result.table_name, result.check_name),
            (is_counted and result.description) or sentence(f"{result.description} {observed}".strip()),
            record_count=result.failed_count if is_counted else None,
            tested_count=result.tested_count if is_counted else None,
            months=frozenset(months_between(*result.months) if result.months else ()),
            is_asked=result.status is Status.FAIL,
            finding=result.finding,
            result=result,
        )

    @property
    def failure(self) -> Failure:
        return Failure(self.data_source, self.table_name, self.check_name, self.finding)

    @property
    def place(self) -> tuple[str, str | None, str | None]:
        """It is that of its incident."""
        return self.check_name, self.table_name, self.data_source

    @property
    def is_a_test(self) -> bool:
        """Whether it is a Logical test, whose name begins with its table's."""
        return self.check_name.startswith(f"{self.table_name}__")

    @property
    def subject(self) -> str:
        table = None if self.is_a_test else self.table_name
        source = None if self.data_source is None else source_name(self.data_source)
        return ", ".join(filter(None, [source, table, self.check_name]))

    @property
    def sentences(self) -> list[str]:
        """Those of the problem, without the figures that `size` gives."""
        text = COUNTS.sub("", self.problem) if self.tested_count else self.problem
        text = text.replace(f", about {dollars(self.paid_amount)}.", ".") if self.paid_amount else text
        return sentences_of(text.strip() or self.problem)

    @property
    def headline(self) -> str:
        if self.fix:
            return self.fix.problem
        source = None if self.data_source is None else source_name(self.data_source)
        return ": ".join(filter(None, [", ".join(filter(None, [source, self.table_name])), self.sentences[0]]))

    @property
    def detail(self) -> str:
        ours = self.our_part or self.filter_in_words
        return "" if self.fix else " ".join(filter(None, [*self.sentences[1:], self._in_the_file, ours]))

    @property
    def filter_in_words(self) -> str:
        table = self.filtered_table
        return table and f"The mapping's filter leaves out rows of {table}, which may be the reason."

    @property
    def whose(self) -> str:
        if self.our_part:
            return "Ours, in the mapping."
        if self.filtered_table:
            return "Perhaps ours. Check the mapping's filter before you ask the payer."
        return "The payer's, in what it sent." if self.is_asked else ""

    @property
    def size(self) -> str:
        """It is a sentence. The estimate of its records stands in only where nothing better is known."""
        paid = f"about {dollars(self.paid_amount)} of claims" if self.paid_amount else ""
        failed = next((each.failed_count for each in self.causes if each.is_main and each.failed_count), None)
        if self.record_count and self.tested_count:
            rate = share(self.record_count / self.tested_count)
            records = f"{self.record_count:,} of {counted(self.tested_count, 'record')} ({rate})"
        elif failed:
            records = counted(failed, "record")
        else:
            records = f"up to about {counted(self.record_count, 'record')}" if self.record_count and not paid else ""
        words = ", ".join(filter(None, [records, paid])) or (counted(len(self.months), "month") if self.months else "")
        return words and sentence(words[0].upper() + words[1:])

    @property
    def consequence(self) -> str:
        holds = "It holds the release." if self.urgency is Urgency.HOLDS and not self.fix else ""
        return f"{self.stakes} {holds}".strip()

    @property
    def cause(self) -> str:
        # Without counts it only repeats the finding's months.
        return next((each.message for each in self.causes if each.is_main and each.failed_count is not None), "")

    @property
    def explained_by(self) -> list[str]:
        """Returns the arguments of `explain` that tell more of it."""
        is_a_check = self.is_a_test or self.finding or (self.result and not self.fix and self.result.tested_count != 0)
        name = self.check_name if is_a_check else self.marts[0] if self.marts else str(self.table_name or "")
        # A name that would be shown with escapes could not be typed.
        source = ["--source", self.data_source] if self.data_source and self.data_source.isprintable() else []
        is_typed = name and name.isprintable() and not name.startswith("-") and ", " not in name
        return [*([name] if is_typed else []), *source]

    @property
    def _in_the_file(self) -> str:
        unsaid = [name for name in self.file_columns if name not in self.problem]
        return f"In the file: {', '.join(unsaid)}." if unsaid else ""

    def __str__(self) -> str:
        if self.fix:
            return self.fix.problem
        facts = [self.sentences[0], self.detail, self.size, self.consequence]
        return " ".join(filter(None, [f"{self.subject}:", *facts, self.cause and f"Cause: {self.cause}"]))
