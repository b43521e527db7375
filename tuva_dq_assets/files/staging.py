"""Reads a table's files into a staged table, and sets aside the rows that cannot be read."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.model import Column, Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.arrivals import arrival_of
from tuva_dq_assets.files.casting import TYPES
from tuva_dq_assets.files.discovery import Batch
from tuva_dq_assets.files.mapped_rows import MappedRows
from tuva_dq_assets.files.mapping import names_read, refuse_unknown_columns
from tuva_dq_assets.files.parts import Part, readable
from tuva_dq_assets.files.quarantine import FAULTS, FILE, NULLED, POSITION, RECORD, ROWS_BEFORE, Quarantine
from tuva_dq_assets.files.reading import Csv, Parquet, loaded_name, open_file, unreadable
from tuva_dq_assets.files.repeats import replace_earlier, tell_of_doubtful_order
from tuva_dq_assets.files.rows import CsvRows
from tuva_dq_assets.files.statements import count, create, run
from tuva_dq_assets.files.text import is_empty
from tuva_dq_assets.files.tidying import Tidied, tidy
from tuva_dq_assets.files.trailers import reconcile
from tuva_dq_assets.paths import StateDir
from tuva_dq_assets.results.mapping import ReplacedRows
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted

OnText = Callable[[MappedRows, int], None]
"""Called while a mapped file's text is there, with the rows before it."""

log = logging.getLogger(__name__)


@dataclass
class Staging:
    """Once it has `read`, the rows that can be loaded are in `quarantine.staged`."""

    quarantine: Quarantine
    table: Table
    state: StateDir
    now: datetime
    on_text: OnText | None = None
    file_count: int = 0
    rows_read: int = 0
    mapped: dict[int, MappedRows] = field(default_factory=dict)
    """By the rows before each, which tell two sheets of one workbook apart."""
    replaced: Sequence[ReplacedRows] = ()
    tidied: Tidied = field(default_factory=Tidied)
    _first: str = ""

    def read(self, batches: Sequence[Batch]) -> None:
        database, staged = self.quarantine.database, self.quarantine.staged
        replacing = list[range]()
        nulls = (exp.cast(exp.null(), TYPES[each.family]).as_(each.name, quoted=True) for each in self.table.columns)
        create(database, staged, _with_origin(exp.select(*nulls, *_no_faults(), *_not_mapped()), "", 0).limit(0))
        for batch in batches:
            refuse_unknown_columns(batch, self.table)
            tell_of_doubtful_order(batch)
            first_row = count(database, staged)
            for part in batch.parts:
                try:
                    self._read(batch, part, count(database, staged))
                except duckdb.Error as error:
                    raise unreadable(part.name, error) from None
            if batch.entry.repeats == "latest" and batch.parts[1:]:
                replacing.append(range(first_row, count(database, staged)))
        if texts := [each for each in batches if each.entry.columns or any(map(_is_text, each.parts))]:
            # A mapped file has had its own `null_values` taken out.
            entry = next((each.entry for each in texts if not each.entry.columns), None)
            is_decided = all(each.entry.null_values == () for each in texts)
            self.tidied = tidy(database, staged, self.table, entry.null_values if entry else () if is_decided else None)
        self.quarantine.drop_footers()
        self.quarantine.take_faulty()
        self.replaced = replace_earlier(database, staged, self.table, replacing)

    def in_their_words(self, fault: str) -> str:
        """A fault starts with its column."""
        column = fault.partition(" ")[0]
        sources = (rows.sources[column] for rows in self.mapped.values() if column in rows.sources)
        names = ", ".join(dict.fromkeys(name for source in sources for name in source.file_columns))
        return fault.replace(column, f"{names} ({column})", 1) if names else fault

    def _read(self, batch: Batch, part: Part, start: int) -> None:
        database, entry = self.quarantine.database, batch.entry
        known = names_read(entry) if entry.columns else [column.name for column in self.table.columns]
        self.file_count += 1
        with readable(part, entry, self.state) as path:
            # Spark writes a part for a partition that has no rows, and gives it no header.
            if "/" in part.name and not batch.label and is_empty(part.name, path):
                return
            log.info("Loading %s", part.name)
            file = open_file(database, part, path, entry, known, is_mapped=bool(entry.columns))
            if not entry.columns:
                declared = {column.name: column for column in self.table.columns}
                self._add(part, self._own_rows(batch, part, file, declared), start)
                self._account_for(batch, part, self.quarantine, start)
                return
            text = replace(self.quarantine, staged=exp.table_("tuva_dq_text", "main", "temp"))
            rows = MappedRows(
                database, batch, part, file, self.table, text.staged, self.now, arrival_of(database, part, path)
            )
            self.mapped[start] = rows
            own = _with_origin(self._own_rows(batch, part, file, rows.keys), part.name, 0)
            create(database, text.staged, own, temporary=True)
        self._account_for(batch, part, text, 0)
        text.drop_footers()
        try:
            self._add(part, rows.query(), start)
        except duckdb.Error:
            rows.refuse_mistakes()
            raise
        if self.on_text:
            self.on_text(rows, start)

    def _own_rows(self, batch: Batch, part: Part, file: Csv | Parquet, declared: Mapping[str, Column]) -> exp.Select:
        if isinstance(file, Parquet):
            columns = (quoted(each).as_(loaded_name(each), quoted=True) for each in file.columns)
            return exp.select(*columns, *_no_faults(), *_not_mapped()).from_(file.rows)
        # No quote is astray in the copy of a sheet.
        entry = batch.entry.model_copy(update={"quoted": True}) if part.suffix == ".xlsx" else batch.entry
        rows = CsvRows(
            self.quarantine.database, file, declared, entry, self.quarantine.time.date(), bool(entry.columns)
        )
        return rows.query().select(*_not_mapped(), copy=False)

    def _add(self, part: Part, rows: exp.Select, start: int) -> None:
        database, staged = self.quarantine.database, self.quarantine.staged
        rows = _with_origin(rows, part.name, start)
        if not self._first:
            self._first = part.name
            create(database, staged, rows)
        else:
            _refuse_other_columns(database, (self._first, exp.select("*").from_(staged)), (part.name, rows), self.table)
            run(database, exp.Insert(this=staged.copy(), expression=rows, by_name=True))

    def _account_for(self, batch: Batch, part: Part, laid: Quarantine, start: int) -> None:
        """For the file that has just been `laid`, after `start` rows."""
        records = count(laid.database, laid.staged) - start
        if _is_text(part):
            unparsed, short_footers = laid.take_unparsed(part.name)
            laid.refuse_swallowing()
            footers = laid.footers(part.name, start)
            records += unparsed - len(footers)
            reconcile(part.name, [*footers, *short_footers], records, batch.entry.trailer)
        self.rows_read += records


def _is_text(part: Part) -> bool:
    return part.suffix != ".parquet"


def _no_faults() -> list[Expression]:
    return [literal("").as_(FAULTS), exp.cast(exp.null(), "text").as_(RECORD)]


def _not_mapped() -> list[Expression]:
    return [exp.cast(exp.null(), "bigint").as_(POSITION), exp.cast(exp.null(), "text").as_(NULLED)]


def _with_origin(rows: exp.Select, name: str, rows_before: int) -> exp.Select:
    return rows.select(literal(name).as_(FILE), exp.cast(literal(rows_before), "bigint").as_(ROWS_BEFORE), copy=False)


def _refuse_other_columns(
    database: duckdb.DuckDBPyConnection, first: tuple[str, exp.Select], other: tuple[str, exp.Select], table: Table
) -> None:
    """Filling with nulls would hide that one part lacks a column, and casting could round its values."""
    ours, theirs = ({row[:2] for row in run(database, exp.Describe(this=rows))} for _, rows in (first, other))
    if differing := {name for name, _ in ours ^ theirs}:
        named = ", ".join(column.name for column in table.columns if column.name in differing)
        raise TuvaDqError(
            f"{first[0]} and {other[0]} differ in their columns or types: {named or 'those outside the contract'}.",
            "Give every part of a table the same columns.",
        )
