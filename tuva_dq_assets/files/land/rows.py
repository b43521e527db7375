"""A file's rows in the contract's types, each with what is wrong with it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import groupby

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.files.casting import Casting
from tuva_dq_assets.files.dates import slash_formats, with_birth_years
from tuva_dq_assets.files.land.control_records import TRAILER_LABELS
from tuva_dq_assets.files.land.footers import FOOTER, is_footer, is_one_of
from tuva_dq_assets.files.land.headers import TRAILING
from tuva_dq_assets.files.land.reading import Csv, loaded_name, read_csv
from tuva_dq_assets.files.nulls import PADDING
from tuva_dq_assets.files.quarantine import FAULTS, FILE, RECORD, SEPARATOR, SWALLOWS, TOO_MANY
from tuva_dq_assets.files.statements import call, count, filled
from tuva_dq_assets.settings import Series
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted

_SURPLUS, _PLACE = "tuva_dq_surplus", "tuva_dq_place"
# Two stray quotes in one column make one field of all that lies between them: a row's worth of delimiters, or more.
_HAS_ROWS = "IF(contains($text, chr(10)), len(string_split($text, $delimiter)) >= $width, FALSE)"
_IS_TRAILER = "IF(regexp_matches($first, $labels), $is_one, FALSE)"
_LABELS = f"(?i)^ *({'|'.join(TRAILER_LABELS)}) *$"
# The first cell usually settles it.
_IS_FILLED = "IF($first >= '!', TRUE, trim($all, $padding) <> '')"


@dataclass(frozen=True)
class CsvRows:
    """The rows of files of one form."""

    database: duckdb.DuckDBPyConnection
    files: Sequence[Csv]
    declared: Mapping[str, Column]
    """By their names in the file, in lower case. Any other column is text."""
    entry: Series
    today: date
    is_mapped: bool

    def queries(self) -> Iterator[tuple[exp.Select, int]]:
        """Yields a query for each run of files that write their dates alike, with the number of those files."""
        slashed = [each for each in self.files if not self.entry.date_format and self._dated and each.survey.has_slash]
        rows = read_csv(slashed, ignore_errors=True) if slashed else None
        formats = slash_formats(self.database, rows, list(self._dated), quoted(FILE)) if rows else {}
        # A file without slashes reads the same in either format.
        usual = next(iter(formats.values()), self.entry.date_format)
        for date_format, files in groupby(self.files, lambda each: formats.get(each.name, usual)):
            alike = replace(self, files=list(files))
            yield alike._query(alike._casting(date_format)), len(alike.files)

    def _query(self, casting: Casting) -> exp.Select:
        """Returns the files' own columns, each row's faults, the text of a row that has any, and its file."""
        typed_ones = {text: column for text, column in self._columns.items() if is_typed(column)}
        casts = {text: casting.value(quoted(text), column) for text, column in typed_ones.items()}
        values = {text: quoted(f"tuva_dq_{position}") for position, text in enumerate(casts)}
        rows = exp.select("*", *(cast.as_(values[text].name, copy=False) for text, cast in casts.items()), copy=False)
        rows = rows.from_(read_csv(self.files, store_rejects=True), copy=False).where(
            is_filled(self._cells), copy=False
        )
        if self._overlong:
            rows = rows.select(filled("row_number() OVER ()").as_(_PLACE), copy=False)

        keys = [quoted(text) for text, column in self._columns.items() if column.is_primary_key]
        is_no_record = is_footer(self._cells, keys, is_mapped=self.is_mapped)
        faults = exp.case().when(is_no_record, literal(FOOTER), copy=False)
        if trailers := [each.trailer for each in self.files if each.trailer]:
            is_trailer = filled(
                _IS_TRAILER,
                first=self._cells[0],
                is_one=is_one_of(call("concat", *self._cells), trailers),
                labels=_LABELS,
            )
            faults = faults.when(is_trailer, literal(FOOTER), copy=False)
        faults = faults.else_(
            call("concat_ws", literal(SEPARATOR), exp.null(), *self._faults(casting, values)), copy=False
        )
        rows = exp.select("*", faults.as_(FAULTS, copy=False), copy=False).from_(rows.subquery(copy=False), copy=False)

        rows = exp.select(
            *(values.get(text, quoted(text)).as_(loaded_name(text), quoted=True) for text in self._columns),
            FAULTS,
            as_record({text: quoted(text) for text in self._columns}).as_(RECORD),
            FILE,
        ).from_(rows.subquery(copy=False), copy=False)
        # DuckDB keeps the order of rows through anything but a join, such as that with the overlong ones.
        return rows.order_by(_PLACE, copy=False) if self._overlong else rows

    def _faults(self, casting: Casting, values: Mapping[str, Expression]) -> Iterator[Expression]:
        header = self.files[0].header
        if self.entry.quoted is None and self._may_have_line_breaks:
            width = max(len(header.columns), 2)
            tests = (filled(_HAS_ROWS, text=cell, delimiter=header.delimiter, width=width) for cell in self._cells)
            yield _where(call("greatest", *tests), SWALLOWS)
        if header.has_trailing:
            yield _where(quoted(TRAILING).neq(""), TOO_MANY)
        if self._overlong:
            row = call("row", *self._cells, quoted(FILE))
            overlong = exp.select(call("hash", row)).from_(self._overlong)
            # With a line break, the field too many is a quote's doing.
            cause = filled(
                "IF(contains($all, chr(10)), $swallows, $too_many)",
                all=call("concat", *self._cells),
                swallows=SWALLOWS,
                too_many=TOO_MANY,
            )
            yield exp.case().when(call("hash", row).isin(query=overlong), cause, copy=False)
        for text, column in self._columns.items():
            if text in values:
                yield casting.fault(quoted(text), values[text], uncast(column))
            elif column.is_primary_key:
                yield _where(filled("contains($text, chr(10))", text=quoted(text)), f"{column.name} holds a line break")

    @property
    def _may_have_line_breaks(self) -> bool:
        return any(each.is_quoted and each.survey.may_enclose for each in self.files)

    @cached_property
    def _overlong(self) -> exp.Subquery | None:
        """The rows with a field too many, if there are any. If it is null, DuckDB takes them as sound, and shifted."""
        if not self._may_have_line_breaks and not any(each.survey.has_wider_line for each in self.files):
            return None
        rows = read_csv(self.files, [*self.files[0].header.columns, _SURPLUS], ignore_errors=True)
        return rows if count(self.database, rows) else None

    @cached_property
    def _columns(self) -> dict[str, Column]:
        """The columns, by their names in the files."""
        names = self.files[0].columns
        return {text: self.declared.get(text.lower(), Column(text.lower(), "varchar")) for text in names}

    @cached_property
    def _dated(self) -> dict[str, Column]:
        return {text: column for text, column in self._columns.items() if is_dated(column)}

    @property
    def _cells(self) -> list[Expression]:
        return [quoted(text) for text in self._columns]

    def _casting(self, date_format: str | None) -> Casting:
        first, entry = self.files[0], self.entry
        # A semicolon is the delimiter where the comma is the decimal mark.
        grouped = first.header.delimiter != ";"
        casting = Casting(date_format, entry.null_values or (), grouped, self.today, entry.first_birth_year)
        return with_birth_years(
            self.database, first.name, read_csv(self.files, ignore_errors=True), self._dated, casting
        )


@contextmanager
def keeping_order(database: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """A row's place in a table is its position in its file. DuckDB would make a join of a long IN, and lose that."""
    database.execute("SET disabled_optimizers = 'in_clause'")
    try:
        yield
    finally:
        with suppress(duckdb.Error):
            database.execute("RESET disabled_optimizers")


def is_filled(cells: list[Expression]) -> Expression:
    return filled(_IS_FILLED, first=cells[0], all=call("concat", *cells), padding=PADDING)


def as_record(cells: Mapping[str, Expression]) -> Expression:
    """Null for a row without faults."""
    pairs = [exp.PropertyEQ(this=literal(name), expression=cell) for name, cell in cells.items()]
    record = "IF($faults <> '', CAST(to_json($cells) AS VARCHAR), NULL)"
    return filled(record, faults=quoted(FAULTS), cells=exp.Struct(expressions=pairs))


def is_typed(column: Column) -> bool:
    return column.family is not Family.STRING


def is_dated(column: Column) -> bool:
    return column.family in (Family.DATE, Family.TIMESTAMP)


def uncast(column: Column) -> str:
    return f"{column.name} cannot be cast to {column.data_type}"


def _where(condition: Expression, fault: str) -> Expression:
    return exp.case().when(condition, literal(fault), copy=False)
