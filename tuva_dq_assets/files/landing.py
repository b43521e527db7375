"""Lays a series of files in one table, and holds each file to its own counts."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.model import Column, Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.arrivals import Arrival, arrival_of
from tuva_dq_assets.files.headers import Header
from tuva_dq_assets.files.parts import Part, readable
from tuva_dq_assets.files.quarantine import FAULTS, FILE, RECORD, ROWS_BEFORE, TOO_FEW, WRONG_LENGTH, Quarantine
from tuva_dq_assets.files.reading import Csv, Parquet, loaded_name, open_file, unreadable
from tuva_dq_assets.files.rows import CsvRows
from tuva_dq_assets.files.statements import count, create, run
from tuva_dq_assets.files.text import is_empty
from tuva_dq_assets.files.trailers import reconcile
from tuva_dq_assets.paths import StateDir
from tuva_dq_assets.settings import Series
from tuva_dq_assets.warehouse.sql import literal, quoted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LandedFile:
    part: Part
    columns: Sequence[str]
    """As the file spells them."""
    header: Header | None
    """None unless it is a delimited file."""
    rows_before: int
    """The `rowid` of its first row, from which its rows follow in their order."""
    records: int
    """Those that were landed and those that could not be parsed, but no footers."""
    arrival: Arrival | None
    """None unless it is mapped."""


@dataclass(frozen=True)
class Mapped:
    """What a mapping reads of its files, by their names in lower case."""

    names: Collection[str]
    """The header is found by these. Some may be of the other files of a join."""
    keys: Collection[str]
    """Those that the table's key is made of, by which a footer is told from a record."""


@dataclass
class Landing:
    """The rows go to `quarantine.staged`, and the lines that cannot be parsed to `quarantine.rejected`.

    The table has the files' columns under their `loaded_name`, and FAULTS, RECORD, FILE and ROWS_BEFORE. A footer is
    a row whose fault is FOOTER. Files that are mapped land as text, and may differ in their columns. Files in the
    contract's columns are cast as they land.
    """

    quarantine: Quarantine
    table: Table
    state: StateDir
    mapped: Mapped | None = None
    files: list[LandedFile] = field(default_factory=list)

    def land(self, series: Series, parts: Sequence[Part], *, may_be_empty: bool = False) -> None:
        """The table is created with the first file."""
        for part in parts:
            try:
                self._land(series, part, may_be_empty)
            except duckdb.Error as error:
                raise unreadable(part.name, error) from None

    def _land(self, series: Series, part: Part, may_be_empty: bool) -> None:
        database, staged = self.quarantine.database, self.quarantine.staged
        known = self.mapped.names if self.mapped else [column.name for column in self.table.columns]
        start = count(database, staged) if self.files else 0
        with readable(part, series, self.state) as path:
            # Spark writes a part for a partition that has no rows, and gives it no header.
            if may_be_empty and "/" in part.name and is_empty(part.name, path):
                return
            log.info("Loading %s", part.name)
            file = open_file(database, part, path, series, known, is_mapped=bool(self.mapped))
            arrival = arrival_of(database, part, path) if self.mapped else None
            origin = literal(part.name).as_(FILE), exp.cast(literal(start), "bigint").as_(ROWS_BEFORE)
            self._add(part, self._rows(series, part, file).select(*origin, copy=False))
        records = count(database, staged) - start
        if isinstance(file, Csv):
            too_few = WRONG_LENGTH if file.header.is_fixed_width else TOO_FEW
            unparsed, short_footers = self.quarantine.take_unparsed(part.name, too_few)
            self.quarantine.refuse_swallowing()
            footers = self.quarantine.footers(part.name, start)
            records += unparsed - len(footers)
            reconcile(part.name, [*footers, *short_footers], records, series.trailer)
        header = file.header if isinstance(file, Csv) else None
        self.files.append(LandedFile(part, file.columns, header, start, records, arrival))

    def _rows(self, series: Series, part: Part, file: Csv | Parquet) -> exp.Select:
        if isinstance(file, Parquet):
            cells = {name: exp.cast(quoted(name), "text") if self.mapped else quoted(name) for name in file.columns}
            columns = (cell.as_(loaded_name(name), quoted=True) for name, cell in cells.items())
            faultless = literal("").as_(FAULTS), exp.cast(exp.null(), "text").as_(RECORD)
            return exp.select(*columns, *faultless).from_(file.rows)
        # No quote is astray in the copy of a sheet.
        series = series.model_copy(update={"quoted": True}) if part.suffix == ".xlsx" else series
        today = self.quarantine.time.date()
        return CsvRows(self.quarantine.database, file, self._declared, series, today, bool(self.mapped)).query()

    @property
    def _declared(self) -> Mapping[str, Column]:
        if self.mapped:
            return {name: Column(name, "varchar", True) for name in self.mapped.keys}
        return {column.name: column for column in self.table.columns}

    def _add(self, part: Part, rows: exp.Select) -> None:
        database, staged = self.quarantine.database, self.quarantine.staged
        if not self.files:
            create(database, staged, rows, temporary=staged.catalog == "temp")
            return
        ours, theirs = ({row[:2] for row in run(database, exp.Describe(this=each))} for each in (staged.copy(), rows))
        if self.mapped:
            for name, _ in sorted(theirs - ours):
                column = exp.ColumnDef(this=quoted(name).this, kind=exp.DataType.build("text"))
                run(database, exp.Alter(this=staged.copy(), kind="TABLE", actions=[column]))
        else:
            refuse_other_columns(self.table, self.files[0].part.name, part.name, {name for name, _ in ours ^ theirs})
        run(database, exp.Insert(this=staged.copy(), expression=rows, by_name=True))


def refuse_other_columns(table: Table, first: str, other: str, differing: Collection[str]) -> None:
    """Filling with nulls would hide that one part lacks a column, and casting could round its values."""
    if differing:
        named = ", ".join(column.name for column in table.columns if column.name in differing)
        raise TuvaDqError(
            f"{first} and {other} differ in their columns or types: {named or 'those outside the contract'}.",
            "Give every part of a table the same columns.",
        )
