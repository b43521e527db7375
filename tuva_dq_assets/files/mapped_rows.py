"""A payer's file in the contract's columns: its text is laid in a table, mapped, and then cast as any file's is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE, FILE_NAME, INGEST_DATETIME, LOAD_TIMES, Column, Table
from tuva_dq_assets.files.arrivals import Arrival
from tuva_dq_assets.files.casting import TYPES
from tuva_dq_assets.files.dates import slash_format
from tuva_dq_assets.files.discovery import Batch
from tuva_dq_assets.files.mapping import Source, mistaken, sources_of
from tuva_dq_assets.files.nulls import NULLS, PADDING
from tuva_dq_assets.files.parts import Part
from tuva_dq_assets.files.quarantine import FAULTS, FILE, NULLED, POSITION, RECORD, SEPARATOR
from tuva_dq_assets.files.reading import Csv, Parquet, loaded_name
from tuva_dq_assets.files.rows import Casting, as_record, has_grouped_numbers, is_dated, is_typed, uncast
from tuva_dq_assets.files.statements import call, create, filled, run
from tuva_dq_assets.warehouse.sql import Expression, is_null, literal, quoted

_CELLS = "tuva_dq_cells"
_OF_THE_SQL = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError)
# Trimming is slow, and most cells do not need it.
_TRIMMED = "IF(regexp_matches($text, '^[^!-~]|[^!-~]$'), trim($text, $padding), $text)"


def cleaned(text: Expression, null_values: Sequence[str]) -> Expression:
    """What a mapping sees of a cell. Were it padded, no `CASE` would know it."""
    trimmed = filled(_TRIMMED, text=text, padding=PADDING)
    return filled("IF($text IN $nulls, NULL, $text)", text=trimmed, nulls=exp.convert((*NULLS, *null_values)))


@dataclass(frozen=True)
class MappedRows:
    database: duckdb.DuckDBPyConnection
    batch: Batch
    part: Part
    file: Csv | Parquet
    table: Table
    text: exp.Table
    """Where the file's text is to be laid."""
    now: datetime
    arrival: Arrival

    @cached_property
    def sources(self) -> dict[str, Source]:
        return sources_of(self.batch, self.part.name, self.file.columns)

    @property
    def keys(self) -> dict[str, Column]:
        """The file's columns that the key is made of."""
        own = (
            self.sources[each.name] for each in self.table.columns if each.is_primary_key and each.name in self.sources
        )
        return {name.lower(): Column(name, "varchar", True) for source in own for name in source.file_columns}

    @cached_property
    def casting(self) -> Casting:
        entry = self.batch.entry
        dated = [column.name for column in self._mapped if is_dated(column)]
        date_format = entry.date_format or slash_format(self.database, self.part.name, self._texts, dated)
        grouped = not isinstance(self.file, Csv) or has_grouped_numbers(self.file)
        return Casting(date_format, entry.null_values or (), grouped, self.now.date())

    @property
    def arrived_at(self) -> datetime:
        """The time of the run would make every file look new, and no check of freshness could fail."""
        return min(self.arrival.first_seen_at, self.now.replace(microsecond=0))

    @property
    def is_dated_by_arrival(self) -> bool:
        """Says whether the table has a load time that the mapping leaves to the loader."""
        return INGEST_DATETIME not in self.sources and any(each.name == INGEST_DATETIME for each in self.table.columns)

    def refuse_mistakes(self) -> None:
        """After the query has failed. DuckDB's message about a record quotes its value, so it is not passed on."""
        mistakes = []
        for name, source in self.sources.items():
            value = exp.select(exp.cast(source.sql, "text").as_("value"), POSITION).from_(self._cleaned([source]))
            try:
                run(self.database, exp.Describe(this=value))
            except _OF_THE_SQL as error:
                mistakes.append(f"{name}: {_of_binding(error)}")
                continue
            try:
                run(self.database, exp.select("count(value)").from_(value.subquery()))
            except _OF_THE_SQL:
                mistakes.append(f"{name}: it fails on some value. Use `try_cast` or `try_strptime`, which give null.")
        if mistakes:
            raise mistaken(self.batch, self.part.name, self.file.columns, mistakes) from None

    def query(self) -> exp.Select:
        """The contract's columns, and the bookkeeping but for the file's name and the rows before it."""
        typed = {each: quoted(f"tuva_dq_{place}") for place, each in enumerate(filter(is_typed, self._mapped))}
        casts = (self.casting.value(quoted(each.name), each).as_(value.name) for each, value in typed.items())
        rows = exp.select("*", *casts, copy=False).from_(self._texts, copy=False)
        faults = (self.casting.fault(quoted(each.name), value, uncast(each)) for each, value in typed.items())
        of_line = exp.func("nullif", quoted(FAULTS), literal(""))
        all_faults = call("concat_ws", literal(SEPARATOR), of_line, *faults).as_(FAULTS)
        rows = exp.select(exp.Star(replace=[all_faults])).from_(rows.subquery(copy=False), copy=False)
        values = (typed.get(each, self._value(each)).as_(each.name, quoted=True) for each in self.table.columns)
        return exp.select(*values, FAULTS, as_record(dict(self._record())).as_(RECORD), POSITION, NULLED).from_(
            rows.subquery(copy=False), copy=False
        )

    def _value(self, column: Column) -> Expression:
        if column.name in self.sources:
            return quoted(column.name)
        fillings = {FILE_NAME: self.part.name, INGEST_DATETIME: self.arrived_at}
        return exp.cast(literal(fillings.get(column.name)), TYPES[column.family], dialect="duckdb")

    def _record(self) -> Iterator[tuple[str, Expression]]:
        """The file's own cells, after what tells whose row it is and of which load."""
        ours = [each for each in self.table.columns if each.name in (DATA_SOURCE, *LOAD_TIMES)]
        yield from ((each.name, self._value(each)) for each in ours)
        taken = {each.name for each in ours}
        for name in self.file.columns:
            cell = call("struct_extract", quoted(_CELLS), literal(loaded_name(name)))
            yield (f"{name} (in the file)" if name.lower() in taken else name), cell

    @cached_property
    def _texts(self) -> exp.Table:
        """A view of the mapped columns, as text."""
        texts = (exp.cast(source.sql, "text").as_(name, quoted=True) for name, source in self.sources.items())
        losses = (
            exp.case().when(exp.and_(is_null(exp.paren(source.sql)), _has_any(source.file_columns)), literal(name))
            for name, source in self.sources.items()
            if source.file_columns and not isinstance(source.sql, exp.Column)
        )
        nulled = call("concat_ws", literal(" "), exp.null(), *losses).as_(NULLED)
        rows = exp.select(*texts, FAULTS, POSITION, _CELLS, nulled, copy=False)
        view = exp.table_("tuva_dq_mapped", "main", "temp")
        create(
            self.database, view, rows.from_(self._cleaned(self.sources.values()), copy=False), "VIEW", temporary=True
        )
        return view

    def _cleaned(self, sources: Iterable[Source]) -> exp.Subquery:
        """The cells that they read, and the whole row as it was."""
        read = sorted({loaded_name(name) for source in sources for name in source.file_columns})
        each = exp.cast(exp.Columns(this=literal(read)), "text")
        texts = [cleaned(each, self.batch.entry.null_values or ())] if read else []
        row = exp.column(self.text.name).as_(_CELLS)
        return exp.select(*texts, FAULTS, FILE, filled("rowid + 1").as_(POSITION), row).from_(self.text).subquery()

    @property
    def _mapped(self) -> list[Column]:
        return [column for column in self.table.columns if column.name in self.sources]


def _has_any(file_columns: Sequence[str]) -> Expression:
    return exp.or_(*(exp.not_(is_null(quoted(loaded_name(name)))) for name in file_columns))


def _of_binding(error: duckdb.Error) -> str:
    said = str(error).splitlines()[0].partition(": ")[2]
    if POSITION in said:
        return "it sums up several rows. Give it an `over (partition by ...)`."
    return f"{said.rstrip('.')}. The file's columns are text."
