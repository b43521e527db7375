"""Lands an entry's files, and runs its SELECT on DuckDB."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import duckdb
from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE, LOAD_TIMES, Column, Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.casting import Casting
from tuva_dq_assets.files.compiling import DOUBT, FILTERING, MAPPED, Compiled
from tuva_dq_assets.files.dates import slash_formats, with_birth_years
from tuva_dq_assets.files.discovery import Batch
from tuva_dq_assets.files.joining import of_side
from tuva_dq_assets.files.landing import LandedFile, Landing, Mapped
from tuva_dq_assets.files.mapping import MAIN, BoundEntry, names_in, names_read
from tuva_dq_assets.files.name_dates import delivery_of
from tuva_dq_assets.files.nulls import NULLS, PADDING
from tuva_dq_assets.files.quarantine import FAULTS, FILE, POSITION, RECORD, ROWS_BEFORE, Quarantine
from tuva_dq_assets.files.reading import loaded_name, unreadable
from tuva_dq_assets.files.rows import is_dated
from tuva_dq_assets.files.statements import call, drop, filled, run
from tuva_dq_assets.files.steps import FILE_ORDER
from tuva_dq_assets.paths import StateDir
from tuva_dq_assets.settings import Entry
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted

STAGED = "__staged"
"""The end of the name of every table that is dropped after a load."""

_IN_MEMORY_BYTES = 1_000_000_000
"""Larger series land on disk, where they are compressed. In memory, text takes three times the size of its file."""
_OF_THE_SQL = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError)
# Trimming is slow, and most cells do not need it.
_TRIMMED = "IF(regexp_matches($text, '^[^!-~]|[^!-~]$'), trim($text, $padding), $text)"
_DESCRIBED = """
    SELECT * EXCLUDE (tuva_dq_rows_before, tuva_dq_record), text.rowid - tuva_dq_rows_before + 1 AS tuva_dq_position,
        $record AS tuva_dq_record
    FROM $text AS text JOIN (
        SELECT unnest($names) AS tuva_dq_file, unnest($orders) AS tuva_dq_file_order,
            unnest($deliveries) AS tuva_dq_delivery, CAST(unnest($times) AS TIMESTAMP) AS tuva_dq_arrived_at
    ) USING (tuva_dq_file)
"""


def cleaned(text: Expression, null_values: Sequence[str]) -> Expression:
    """Returns what a mapping sees of a cell. Were it padded, no `CASE` would know it."""
    trimmed = filled(_TRIMMED, text=text, padding=PADDING)
    return filled("IF($text IN $nulls, NULL, $text)", text=trimmed, nulls=exp.convert((*NULLS, *null_values)))


@dataclass(frozen=True)
class DuckDbCasts:
    """The loader's own `Casts`. Files may differ in how they write dates and numbers."""

    files: Mapping[Casting, Sequence[str]]

    def cleaned(self, text: Expression, null_values: Sequence[str]) -> Expression:
        return cleaned(text, null_values)

    def value(self, text: Expression, column: Column) -> Expression:
        *others, usual = self.files
        value = usual.value(text, column)
        for casting in others:
            value = exp.case().when(quoted(FILE).isin(*self.files[casting]), casting.value(text, column)).else_(value)
        return value

    def fault(self, text: Expression, value: Expression, reason: str) -> Expression:
        return next(iter(self.files)).fault(text, value, reason)


class EntryRun:
    """One entry's files, landed and bound to its SQL. `first_order` is the FILE_ORDER of its first file with rows."""

    def __init__(
        self, quarantine: Quarantine, table: Table, batch: Batch, state: StateDir, now: datetime, first_order: int = 0
    ) -> None:
        self.database, self.table, self.batch, self.now = quarantine.database, table, batch, now
        self._first_order = first_order
        self.landings = [self._landed(quarantine, place, state) for place, _ in enumerate(batch.series)]
        self.bound = self._bound()

    def with_entry(self, entry: Entry) -> "EntryRun":
        """Returns the same landed files under other SQL and settings, as `map` tries them."""
        other = copy(self)
        vars(other).pop("compiled", None)
        other.batch = replace(self.batch, entry=entry)
        other.bound = other._bound()
        return other

    def _bound(self) -> BoundEntry:
        files = [{file.part.name: file.columns for file in each.files} for each in self.landings]
        return BoundEntry(self.batch, self.table, files)

    @cached_property
    def files(self) -> dict[int, LandedFile]:
        """The entry's own files that have records, by FILE_ORDER."""
        files = [each for each in self.landings[0].files if each.records]
        if self.batch.entry.file_order == "date":
            files.sort(key=lambda each: delivery_of(each.part))
        return dict(enumerate(files, start=self._first_order))

    def arrived_at(self, file: LandedFile) -> datetime:
        """The time of the run would make every file look new, and no check of freshness could fail."""
        now = self.now.replace(microsecond=0)
        return min(file.arrival.first_seen_at, now) if file.arrival else now

    @cached_property
    def texts(self) -> list[Expression | None]:
        """For each series, the landed text as the SELECT reads it, or None if it has no files."""
        return [self._described(each).subquery() if each.files else None for each in self.landings]

    @cached_property
    def casts(self) -> DuckDbCasts:
        entry, files = self.batch.entry, self.landings[0].files
        # A semicolon is the delimiter where the comma is the decimal mark.
        joined = [each for landing in self.landings[1:] for each in landing.files]
        has_commas = {each.part.name: not (each.header and each.header.delimiter == ";") for each in (*files, *joined)}
        nulls, grouped = entry.null_values or (), all(has_commas.values())
        plain = Casting(entry.date_format, nulls, grouped, self.now.date(), entry.first_birth_year)
        formats = {}
        if not entry.date_format:
            rows, dated = self._dates(plain)
            formats = slash_formats(self.database, rows, list(dated), quoted(FILE))
        elif plain.has_short_years:
            plain = with_birth_years(self.database, self.batch.label, *self._dates(plain), plain)
        usual = next(iter(formats.values()), entry.date_format)

        def casting_of(name: str) -> Casting:
            grouped = plain.grouped if joined else has_commas[name]
            return replace(plain, date_format=formats.get(name, usual), grouped=grouped)

        return DuckDbCasts(map_reduce((each.part.name for each in files), casting_of))

    @cached_property
    def compiled(self) -> Compiled:
        return Compiled(self.bound, self.texts, self.casts, has_records=True)

    def rows(self) -> exp.Select:
        """Returns the rows as a staged table has them, with OUTCOME and DOUBT."""
        compiled = self.compiled
        record: Expression = quoted(RECORD)
        if self.batch.entry.columns:
            record = filled("IF($faults <> '', $record, NULL)", faults=quoted(FAULTS), record=self._record())
        rest = exp.Star(except_=[*map(quoted, compiled.records), quoted(FILE_ORDER)])
        added = record.as_(RECORD), exp.cast(quoted(FILE_ORDER), "bigint").as_(ROWS_BEFORE)
        return exp.select(rest, *added).from_(inlined(compiled.select).subquery(copy=False), copy=False)

    def attempt(self, action: Callable[[], object]) -> None:
        """Runs what may fail on the user's SQL. DuckDB's message about a record quotes it, and is not passed on."""
        try:
            action()
        except duckdb.Error as error:
            if isinstance(error, _OF_THE_SQL) and (mistakes := list(self._mistakes())):
                raise self.bound.mistaken(mistakes) from None
            if isinstance(error, _OF_THE_SQL):
                raise TuvaDqError(
                    f"{self.batch.label}: its `join`, `versions` or `repeats` fails on some value of the files.",
                    "Check the SQL in them, and that no amount or date in the files is of another type.",
                ) from None
            raise unreadable(self.batch.parts[0].name, error) from None

    def refuse_doubts(self, staged: exp.Table) -> None:
        doubts = {each.cause: each for each in self.compiled.steps.doubts}
        query = "SELECT $doubt, COUNT(*), min($file) FROM $staged WHERE $doubt IS NOT NULL GROUP BY 1 ORDER BY 2 DESC"
        for cause, rows, file in run(
            self.database, filled(query, doubt=quoted(DOUBT), file=quoted(FILE), staged=staged)
        ):
            raise TuvaDqError(
                f"{self.batch.label}: {rows:,} row(s), the first in {file}, {cause}", doubts[cause].next_step
            )

    def drop_text(self) -> None:
        for landing in self.landings:
            drop(self.database, landing.quarantine.staged)

    def _landed(self, quarantine: Quarantine, place: int, state: StateDir) -> Landing:
        entry, (series, parts) = self.batch.entry, self.batch.series[place]
        name = f"tuva_dq_text_{place}{STAGED}"
        is_large = sum(part.size for part in parts) > _IN_MEMORY_BYTES
        text = exp.table_(name, *((quarantine.staged.db, quarantine.staged.catalog) if is_large else ("main", "temp")))
        mapped = None
        if entry.columns:
            key = (entry.columns.get(each.name) for each in self.table.columns if each.is_primary_key)
            keys: Collection[str] = {*map(str.lower, entry.join[place - 1].using.values())} if place else ()
            mapped = Mapped(names_read(entry), keys or names_in(filter(None, key)))
        landing = Landing(replace(quarantine, staged=text), self.table, state, mapped)
        landing.land(series, parts)
        if landing.files:
            landing.quarantine.drop_footers()
        return landing

    def _described(self, landing: Landing) -> exp.Select:
        orders = {file.part.name: order for order, file in self.files.items()}
        names = [file.part.name for file in landing.files]
        spelled = {loaded_name(name): name for file in landing.files for name in file.columns}
        cells = [exp.PropertyEQ(this=literal(name), expression=quoted(cell)) for cell, name in spelled.items()]
        rows = filled(
            _DESCRIBED,
            text=landing.quarantine.staged,
            record=exp.Struct(expressions=cells) if landing.mapped else quoted(RECORD),
            names=names,
            orders=[orders.get(name, -1) for name in names],
            deliveries=[delivery_of(file.part) for file in landing.files],
            times=exp.array(*(literal(self.arrived_at(file)) for file in landing.files)),
        )
        assert isinstance(rows, exp.Select)
        return rows

    def _record(self) -> Expression:
        """Returns, as JSON, what tells whose row it is and of which load, and then the files' own cells."""
        ours = [each.name for each in self.table.columns if each.name in (DATA_SOURCE, *LOAD_TIMES)]
        cells: dict[str, Expression] = {name: quoted(name) for name in ours}
        sides = (side for side in self.bound.sides if of_side(side, RECORD) in self.compiled.records)
        for side in sides:
            for name in side.spelled.values():
                is_taken = name.lower() in map(str.lower, cells)
                label = f"{name} (in {'the file' if side.name == MAIN else side.name})" if is_taken else name
                cells[label] = call("struct_extract", quoted(of_side(side, RECORD)), literal(name))
        pairs = [exp.PropertyEQ(this=literal(name), expression=cell) for name, cell in cells.items()]
        return filled("CAST(to_json($cells) AS VARCHAR)", cells=exp.Struct(expressions=pairs))

    def _dates(self, plain: Casting) -> tuple[exp.Subquery, dict[str, Column]]:
        """Returns the mapped rows before they are cast, and those of their columns that may be dates."""
        draft = Compiled(self.bound, self.texts, DuckDbCasts({plain: ()}))
        mapped = (each for each in self.table.columns if is_dated(each) and each.name in self.bound.columns)
        dated = {each.name: each for each in mapped if self.batch.entry.columns}
        dated |= {each.name: Column(each.name, "date") for each in draft.order}
        return inlined(draft.steps.select(exp.select(FILE, *map(quoted, dated)).from_(MAPPED))).subquery(), dated

    def _mistakes(self) -> Iterator[str]:
        """Runs each expression alone."""
        draft = Compiled(self.bound, self.texts, DuckDbCasts({Casting(None, (), True, self.now.date()): ()}))
        sources = [(name, each) for name, own in self.bound.settings.items() for each in own]
        for name, source in [*sources, *self.bound.columns.items()]:
            is_filter = name == "where"
            sql = draft.finished(source, is_filter=is_filter)
            value = exp.cast(sql, "boolean" if is_filter or name == "void" else "text").as_("value")
            rows = exp.select(value, POSITION).from_(draft.joined if is_filter else FILTERING)
            rows = draft.steps.select(rows, through=draft.joined.name if is_filter else FILTERING)
            try:
                run(self.database, exp.Describe(this=rows))
            except _OF_THE_SQL as error:
                said = str(error).splitlines()[0].partition(": ")[2].rstrip(".")
                several = "it sums up several rows. Give it an `over (partition by ...)`."
                yield f"{name}: " + (several if POSITION in said else f"{said}. The file's columns are text.")
            else:
                try:
                    run(self.database, exp.select("count(value)").from_(rows.subquery()))
                    continue
                except _OF_THE_SQL:
                    yield f"{name}: it fails on some value. Use `try_cast` or `try_strptime`, which give null."
            if is_filter:
                return


def inlined(query: exp.Select) -> exp.Select:
    """DuckDB would store a step that is read twice, with all its columns, although one reading needs only the key."""
    for step in query.ctes:
        step.set("materialized", False)
    return query
