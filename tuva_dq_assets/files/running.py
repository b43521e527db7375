"""Lands an entry's files, and runs its SELECT on DuckDB."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar

import duckdb
from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE, LOAD_TIMES, Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.casting import Casting
from tuva_dq_assets.files.dates import slash_formats, with_birth_years
from tuva_dq_assets.files.discovery import Batch
from tuva_dq_assets.files.duckdb_casts import (
    CLEAN,
    TIDY,
    DuckDbCasts,
    cell_forms,
    families_to_probe,
    inlined,
    unusual_readings,
)
from tuva_dq_assets.files.forms import forms_of
from tuva_dq_assets.files.land.landing import LandedFile, Landing, Mapped
from tuva_dq_assets.files.land.reading import loaded_name, unreadable
from tuva_dq_assets.files.land.rows import is_dated
from tuva_dq_assets.files.name_dates import delivery_of
from tuva_dq_assets.files.quarantine import FAULTS, FILE, POSITION, RECORD, ROWS_BEFORE, Quarantine
from tuva_dq_assets.files.select.compiling import DOUBT, FILTERING, MAPPED, Compiled
from tuva_dq_assets.files.select.joining import of_side
from tuva_dq_assets.files.select.mapping import MAIN, BoundEntry, names_in, names_read
from tuva_dq_assets.files.select.steps import FILE_ORDER, Reading, Steps
from tuva_dq_assets.files.statements import call, create, drop, filled, run
from tuva_dq_assets.paths import StateDir
from tuva_dq_assets.settings import Entry
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted

_Result = TypeVar("_Result")

STAGED = "__staged"
"""The end of the name of every table that is dropped after a load."""

_IN_MEMORY_BYTES = 1_000_000_000
"""Larger series land on disk, where they are compressed. In memory, text takes three times the size of its file."""
_OF_THE_SQL = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError)
_DESCRIBED = """
    SELECT * EXCLUDE (tuva_dq_rows_before, tuva_dq_record), text.rowid - tuva_dq_rows_before + 1 AS tuva_dq_position,
        $record AS tuva_dq_record
    FROM $text AS text JOIN (
        SELECT unnest($names) AS tuva_dq_file, unnest($orders) AS tuva_dq_file_order,
            unnest($deliveries) AS tuva_dq_delivery, CAST(unnest($times) AS TIMESTAMP) AS tuva_dq_arrived_at
    ) USING (tuva_dq_file)
"""


class EntryRun:
    """One entry's files, landed and bound to its SQL. `first_order` is the FILE_ORDER of its first file with rows."""

    def __init__(
        self, quarantine: Quarantine, table: Table, batch: Batch, state: StateDir, now: datetime, first_order: int = 0
    ) -> None:
        self.database, self.table, self.batch, self.now = quarantine.database, table, batch, now
        self._first_order, self._stored = first_order, list[exp.Table]()
        self.landings = [self._landed(quarantine, place, state) for place, _ in enumerate(batch.series)]
        self.bound = self._bound()

    def with_entry(self, entry: Entry) -> "EntryRun":
        """Returns the same landed files under other SQL and settings, as `map` tries them."""
        other = copy(self)
        for name in ("compiled", "_plain", "_forms"):
            vars(other).pop(name, None)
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

    @property
    def casts(self) -> DuckDbCasts:
        """How each of the entry's files is read."""
        assert isinstance(self.compiled.casts, DuckDbCasts)
        return self.compiled.casts

    @cached_property
    def compiled(self) -> Compiled:
        cells = [(loaded_name(name), alias) for side in self.bound.sides for name, alias in side.cells.items()]
        clean = {name for name, _ in cells} - {name for name, alias in cells if CLEAN not in self._forms.get(alias, ())}
        casts = DuckDbCasts({self._plain: ()}, clean=clean)
        return self.attempt(lambda: Compiled(self.bound, self.texts, casts, has_records=True, fitted=self._fitted))

    @property
    def tidy_columns(self) -> set[str]:
        """The contract's columns that take a cell as it is, in which there is nothing to tidy."""
        return {name for name in self.bound.columns if TIDY in self._forms_of(name)}

    def _forms_of(self, column: str) -> Collection[str]:
        source = self.bound.columns.get(column)
        return self._forms.get(source.sql.name, ()) if source and isinstance(source.sql, exp.Column) else ()

    @cached_property
    def _forms(self) -> dict[str, set[str]]:
        """By its alias, the forms that all the values of each mapped cell have."""
        forms: dict[str, set[str]] = {}
        for side, landing in zip(self.bound.sides, self.landings, strict=True):
            if landing.mapped and landing.files:
                new, tests = (
                    {*map(loaded_name, side.cells)} - {*landing.forms},
                    cell_forms(side.series.null_values or ()),
                )
                landing.forms |= forms_of(self.database, landing.quarantine.staged, new, tests)
                forms |= {alias: landing.forms[loaded_name(name)] for name, alias in side.cells.items()}
        return forms

    @cached_property
    def _plain(self) -> Casting:
        """How the files are read, as far as that is known without looking at their dates."""
        entry, files = self.batch.entry, (each for landing in self.landings for each in landing.files)
        grouped = all(map(_has_grouped_numbers, files))
        return Casting(entry.date_format, entry.null_values or (), grouped, self.now.date(), entry.first_birth_year)

    def _fitted(self, steps: Steps, step: exp.Table, readings: Sequence[Reading]) -> DuckDbCasts:
        """The step is that of the mapped rows, or that of a join's cells, which are to be sorted."""
        is_mapped, plain, formats = step.name == MAPPED, self._plain, {}
        if is_mapped and self.batch.entry.join:
            self._store(steps, step)
        # A joined cell is cleaned of its own `null_values`, and the entry's may still be in it.
        known = families_to_probe(plain) if is_mapped and not (plain.null_values and self.batch.entry.join) else set()
        unknown = [each for each in readings if each[1].family not in known & {*self._forms_of(each[0].name)}]
        unusual = unusual_readings(self.database, steps, step, unknown, plain)
        dated = {f"text_{place}": each for place, each in enumerate(unusual) if is_dated(each[1])}
        if dated:
            file = quoted(FILE) if is_mapped else literal(f"A join of {self.batch.label}")
            texts = (text.as_(name) for name, (text, _) in dated.items())
            rows = inlined(steps.select(exp.select(file.as_(FILE), *texts).from_(step))).subquery(copy=False)
            columns = {name: column for name, (_, column) in dated.items()}
            plain = with_birth_years(self.database, self.batch.label, rows, columns, plain)
            formats = {} if plain.date_format else slash_formats(self.database, rows, [*dated], quoted(FILE))
        common = next(iter(formats.values()), plain.date_format)

        def casting_of(file: LandedFile) -> Casting:
            grouped = plain.grouped if self.batch.entry.join else _has_grouped_numbers(file)
            return replace(plain, date_format=formats.get(file.part.name, common), grouped=grouped)

        files = map_reduce(self.landings[0].files, casting_of, lambda each: each.part.name)
        return DuckDbCasts(files, usual={*readings} - {*unusual})

    def _store(self, steps: Steps, step: exp.Table) -> None:
        """Joins cost much to plan and to run, and several steps read what they give."""
        table = self.landings[0].quarantine.staged.copy()
        table.set("this", exp.to_identifier(f"tuva_dq_mapped_{len(self._stored)}{STAGED}"))
        rows = inlined(steps.select(exp.select("*").from_(step)))
        create(self.database, table, rows, temporary=table.catalog == "temp")
        self._stored.append(table)
        steps.beside(step.name, exp.select("*").from_(table))

    def rows(self) -> exp.Select:
        """Returns the rows as a staged table has them, with OUTCOME and DOUBT."""
        compiled = self.compiled
        record: Expression = quoted(RECORD)
        if self.batch.entry.columns:
            record = filled("IF($faults <> '', $record, NULL)", faults=quoted(FAULTS), record=self._record())
        rest = exp.Star(except_=[*map(quoted, compiled.records), quoted(FILE_ORDER)])
        added = record.as_(RECORD), exp.cast(quoted(FILE_ORDER), "bigint").as_(ROWS_BEFORE)
        return exp.select(rest, *added).from_(inlined(compiled.select).subquery(copy=False), copy=False)

    def attempt(self, action: Callable[[], _Result]) -> _Result:
        """Runs what may fail on the user's SQL. DuckDB's message about a record quotes it, and is not passed on."""
        try:
            return action()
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
        for table in (*(each.quarantine.staged for each in self.landings), *self._stored):
            drop(self.database, table)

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

    def _mistakes(self) -> Iterator[str]:
        """Runs each expression alone."""
        draft = Compiled(self.bound, self.texts, DuckDbCasts({Casting(None, (), True, self.now.date()): ()}))
        sources = [(name, each) for name, own in self.bound.settings.items() for each in own]
        for name, source in [*sources, *self.bound.columns.items()]:
            is_filter = name == "where"
            sql = draft.finished(source, is_filter=is_filter)
            value = exp.cast(sql, "boolean" if is_filter or name == "void" else "text").as_("value")
            rows = exp.select(value, POSITION).from_(draft.joined if is_filter else FILTERING)
            rows = draft.steps.select(rows)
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


def _has_grouped_numbers(file: LandedFile) -> bool:
    """A semicolon is the delimiter where the comma is the decimal mark."""
    return not (file.header and file.header.delimiter == ";")
