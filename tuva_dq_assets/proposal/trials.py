"""Lands all the files of an entry once, and runs the loader's own SELECT on them under each answer that is tried."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.model import Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.discovery import Batch
from tuva_dq_assets.files.quarantine import Quarantine
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.months import START
from tuva_dq_assets.files.statements import create, filled, run
from tuva_dq_assets.files.tracing import traced
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.small_cells import is_small
from tuva_dq_assets.settings import Entry, Request

Answers = Mapping[str, object]
"""Values for an entry's keys and for its columns, by their names."""

_COUNTS = """
    SELECT COUNT(*) FILTER (WHERE is_loaded), COUNT(DISTINCT row_key) FILTER (WHERE is_loaded), mode(doubt) FROM $rows
"""
_AMOUNTS = "SELECT person, SUM(amount) AS total FROM $rows WHERE is_loaded GROUP BY person"
# A month that two spans share counts once, and no month counts before it has begun.
_MONTHS = """
    SELECT person, SUM(greatest(0, last_month - greatest(first_month - 1, counted_until))) AS total FROM (
        SELECT *, max(last_month) OVER (PARTITION BY person ORDER BY first_month
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS counted_until
        FROM (SELECT person, 12 * year(since) + month(since) AS first_month,
                12 * year(least(until_day, $today)) + month(least(until_day, $today)) AS last_month
            FROM $rows WHERE is_loaded AND since IS NOT NULL)
    ) GROUP BY person
"""
_TOTAL = "SELECT SUM(total), COUNT(*) FILTER (WHERE total <> 0) FROM $people"
_DIFFERING = """
    SELECT COUNT(*) FROM $one AS one FULL JOIN $other AS other ON one.person IS NOT DISTINCT FROM other.person
    WHERE COALESCE(one.total, 0) <> COALESCE(other.total, 0)
"""


@dataclass(frozen=True)
class Tried:
    """What one set of answers would load."""

    rows: exp.Table
    """As `traced` gives them."""
    people: exp.Table
    """Each person's total."""
    row_count: int = 0
    repeated_keys: int = 0
    total: Decimal | None = None
    people_count: int = 0
    refusal: str = ""
    error: TuvaDqError | None = None
    """Why there are no tables at all, if the SELECT could not run."""

    def require_rows(self) -> None:
        if self.error:
            raise self.error

    @property
    def is_sound(self) -> bool:
        return not self.refusal and not self.repeated_keys


class Trial:
    """What is `assumed` holds for every try that does not say otherwise."""

    def __init__(self, landed: EntryRun) -> None:
        self.landed, self.table, self.entry = landed, landed.table, landed.batch.entry
        self.assumed: dict[str, object] = {}
        self._tried: dict[str, Tried] = {}

    def has(self, column: str) -> bool:
        return any(each.name == column for each in self.table.columns)

    def fetch(self, template: str, **values: object) -> tuple[Any, ...]:
        """Returns the first row of a query."""
        return run(self.landed.database, filled(template, **values))[0]

    def under(self, answers: Answers) -> EntryRun:
        return self.landed.with_entry(self._entry(answers))

    def glancing(self, answers: Answers, amount: str = "paid_amount") -> Tried:
        """Tries with only the key, the claim's type and one amount mapped, which takes a fraction of the time."""
        needed = {
            "claim_type",
            "bill_type_code",
            amount,
            *(each.name for each in self.table.columns if each.is_primary_key),
        }
        unneeded = dict.fromkeys({*(self.entry.columns or {}), *filter(self.has, self.assumed)} - needed)
        return self.trying({**unneeded, **answers}, amount)

    def _entry(self, answers: Answers) -> Entry:
        given = {**self.assumed, **answers}
        columns = {**(self.entry.columns or {}), **{name: sql for name, sql in given.items() if self.has(name)}}
        keys = {name: value for name, value in given.items() if not self.has(name)}
        changed = Entry.model_validate({"match": "*", **keys})
        update = {name: getattr(changed, name) for name in keys} | {"columns": columns or None}
        return self.entry.model_copy(update=update)

    def trying(self, answers: Answers, amount: str = "paid_amount") -> Tried:
        """`amount` is the column to total, unless the table is of enrollment."""
        name = repr((self._entry(answers), amount))
        if name not in self._tried:
            tried = Tried(exp.table_(f"rows_{len(self._tried)}"), exp.table_(f"people_{len(self._tried)}"))
            try:
                self._tried[name] = self._measured(tried, self.under(answers), amount)
            except TuvaDqError as error:
                self._tried[name] = replace(
                    tried, refusal=" ".join(map(str.strip, error.cause.split("\n  "))).splitlines()[0], error=error
                )
        return self._tried[name]

    def differing(self, one: Tried, other: Tried) -> int:
        """Returns the number of people whose total is not the same under both."""
        return int(self.fetch(_DIFFERING, one=one.people, other=other.people)[0])

    def agree(self, one: Tried, *others: Tried) -> bool:
        """Says whether none is refused, and each person's total is the same under all."""
        return not any(each.refusal for each in (one, *others)) and not any(
            self.differing(one, each) for each in others
        )

    def in_words(self, tries: Sequence[Tried], amount: str = "paid_amount") -> Iterator[str]:
        """No total is given that describes a few people, or that differs from another by the amounts of a few."""
        shown: list[Tried] = []
        for tried in tries:
            if tried.refusal:
                yield f"refused: {tried.refusal.removesuffix('.')}"
                continue
            told = counted(tried.row_count, "row")
            if tried.total is not None:
                if any(map(is_small, [tried.people_count, *(self.differing(tried, each) for each in shown)])):
                    told += ", total withheld as it would tell of fewer than 11 people"
                else:
                    shown.append(tried)
                    dollars = f"{amount.removesuffix('_amount')} {'-' * (tried.total < 0)}${abs(tried.total):,.2f}"
                    told += f", {counted(int(tried.total), 'member month') if self.has(START) else dollars}"
            yield told + (", and the key fails" if tried.repeated_keys else "")

    def _measured(self, tried: Tried, entry: EntryRun, amount: str) -> Tried:
        database, rows = entry.database, traced(entry, amount=amount)
        entry.attempt(lambda: create(database, tried.rows, rows))
        totals = filled(_MONTHS if self.has(START) else _AMOUNTS, rows=tried.rows, today=entry.now.date())
        create(database, tried.people, totals)
        row_count, keys, doubt = self.fetch(_COUNTS, rows=tried.rows)
        total, people = self.fetch(_TOTAL, people=tried.people)
        return Tried(
            tried.rows, tried.people, row_count, row_count - keys, total, people, f"rows {doubt}" if doubt else ""
        )


@contextmanager
def trial_of(table: Table, batch: Batch, request: Request) -> Iterator[Trial]:
    """Trailers are left for `check` to reconcile."""
    now, unchecked = request.as_of or datetime.now(UTC), {"trailer": "unchecked"}
    joins = tuple(each.model_copy(update=unchecked) for each in batch.entry.join)
    batch = replace(batch, entry=batch.entry.model_copy(update=unchecked | {"join": joins}))
    with request.state.scratch() as folder, duckdb.connect(config={"temp_directory": str(folder)}) as database:
        database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        staged, rejected = (exp.table_(name, "main", "memory") for name in ("staged", "rejected"))
        quarantine = Quarantine(database, staged, rejected, "", now)
        quarantine.begin()
        landed = EntryRun(quarantine, table, batch, request.state, now)
        # How the files write their dates is worked out once, for all the tries.
        landed.attempt(lambda: landed.casts)
        yield Trial(landed)
