"""Which loads a check with the scope `latest_load` has still to test. A load is a day of load times."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from sqlglot import exp

from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.sql import Expression, count_rows, literal

EARLIEST_LOAD = date(1900, 1, 1)
"""An earlier time stands for an unknown one."""


@dataclass(frozen=True)
class LoadWindow:
    """The loads of one source that were last tested together. Its digests tell whether any records have changed."""

    data_source: str | None
    subject: str
    """A table for the Logical tests, or a rule's name."""
    first_day: date
    last_day: date
    before_first_day: str
    before_last_day: str
    through_last_day: str
    is_settled: bool
    """False if a failure held the release, or if nothing was judged. The same loads are then tested again."""
    checks: str = ""
    """A digest of what they were tested for."""
    apart_from: date | None = None
    """From this day on, a tolerance applies to each load. Older ones were there before the first run."""


@dataclass(frozen=True)
class Loads:
    """One source's records, as a count and a checksum for each day."""

    days: Mapping[date, tuple[int, int]]
    undated_count: int

    def count_before(self, day: date) -> int:
        return sum(count for each, (count, _) in self.days.items() if each < day)

    @property
    def row_count(self) -> int:
        return self.count_before(date.max) + self.undated_count

    def has_changed_before(self, last: LoadWindow) -> bool:
        """Says whether records were added, changed or removed in the loads before the window."""
        return self._digest(each for each in self.days if each < last.first_day) != last.before_first_day

    def first_untested_day(self, last: LoadWindow) -> date:
        """With nothing new it is the same window again, so that running twice gives one result."""
        newest, later = max(self.days), [each for each in self.days if each > last.last_day]
        if last.is_settled and self._digest(self.days.keys() - later) == last.through_last_day:
            return min(later, default=min(last.first_day, newest))
        # A load that went on after it was tested has changed its last day alone.
        if last.is_settled and self._digest(each for each in self.days if each < last.last_day) == last.before_last_day:
            return min(last.last_day, newest)
        return min(last.first_day, newest)

    def days_from(self, first_day: date) -> list[date]:
        return sorted(day for day in self.days if day >= first_day)

    def window(
        self, source: str | None, subject: str, first_day: date, *, is_settled: bool, checks: str = ""
    ) -> LoadWindow:
        last_day = max(self.days)
        before = [self._digest(each for each in self.days if each < day) for day in (first_day, last_day)]
        return LoadWindow(
            source, subject, first_day, last_day, before[0], before[1], self._digest(self.days), is_settled, checks
        )

    def _digest(self, days: Iterable[date]) -> str:
        return digest([(day, self.days[day]) for day in sorted(days)])


def loads_by_source(
    warehouse: Warehouse,
    rows: exp.Table | exp.Query,
    source: list[Expression],
    load_time: Expression,
    today: date,
    checksum: Expression | None = None,
) -> dict[str | None, Loads]:
    """Leaves out a source with no real load time. A null or future one is of no load, and is always tested."""
    day = exp.cast(load_time, "date")
    named = source[0] if source else exp.null()
    query = exp.select(named, day, count_rows(), checksum or literal(0))
    query = query.from_(rows if isinstance(rows, exp.Table) else rows.subquery("whole")).group_by(*source, day)
    days, undated = dict[str | None, dict[date, tuple[int, int]]](), dict[str | None, int]()
    for name, loaded, count, total in warehouse.fetch(query):
        # As text, which is in order for the years 1 to 9999, and takes what a date cannot hold.
        if (
            len(text := str(loaded)) == len(today.isoformat())
            and EARLIEST_LOAD.isoformat() <= text <= today.isoformat()
        ):
            days.setdefault(name, {})[date.fromisoformat(text)] = int(count), int(total or 0)
        else:
            undated[name] = undated.get(name, 0) + int(count)
    return {name: Loads(own, undated.get(name, 0)) for name, own in days.items()}


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
