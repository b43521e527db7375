"""A file's rows in the contract's types, each with what is wrong with it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.files.casting import not_after, typed
from tuva_dq_assets.files.dates import slash_format
from tuva_dq_assets.files.footers import FOOTER, is_footer
from tuva_dq_assets.files.headers import TRAILING
from tuva_dq_assets.files.nulls import MARKERS, PADDING
from tuva_dq_assets.files.quarantine import FAULTS, RECORD, SEPARATOR, SWALLOWS, TOO_MANY
from tuva_dq_assets.files.reading import Csv, loaded_name
from tuva_dq_assets.files.statements import call, count, filled
from tuva_dq_assets.settings import Series
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted

_UNCAST = """IF($value IS NULL AND $text IS NOT NULL,
    IF(list_contains($nulls, trim($text, $padding)), NULL, $fault), NULL)"""
# Two stray quotes in one column make one field of all that lies between them: a row's worth of delimiters, or more.
_HAS_ROWS = "IF(contains($text, chr(10)), len(string_split($text, $delimiter)) >= $width, FALSE)"
# The first cell usually settles it.
_IS_FILLED = "IF($first >= '!', TRUE, trim($all, $padding) <> '')"


@dataclass(frozen=True)
class Casting:
    """How one file's text is read."""

    date_format: str | None
    null_values: Collection[str]
    grouped: bool
    today: Expression | date

    def value(self, text: Expression, column: Column) -> Expression:
        value = typed(text, column.family, self.date_format, grouped=self.grouped)
        if self.is_born_early(column):
            has_century = filled(r"regexp_matches($text, '^ *\d{4}[-/]|^ *\d{8}')", text=text)
            value = exp.case().when(has_century, value).else_(not_after(value, self.today))
        if self.null_values:
            is_null = exp.Trim(this=text.copy()).isin(*self.null_values)
            value = exp.case().when(is_null, exp.null()).else_(value, copy=False)
        return value

    def is_born_early(self, column: Column) -> bool:
        return column.name == "birth_date" and "%y" in (self.date_format or "")

    def fault(self, text: Expression, value: Expression, fault: str | Expression) -> Expression:
        nulls = ["", *MARKERS, *self.null_values]
        return filled(_UNCAST, value=value, text=text, nulls=nulls, padding=PADDING, fault=fault)


@dataclass(frozen=True)
class CsvRows:
    database: duckdb.DuckDBPyConnection
    file: Csv
    declared: Mapping[str, Column]
    """By their names in the file, in lower case. Any other column is text."""
    entry: Series
    today: date
    is_mapped: bool

    def query(self) -> exp.Select:
        """The file's own columns, the row's faults, and the text of a row that has any."""
        typed_ones = {text: column for text, column in self._columns.items() if is_typed(column)}
        casts = {text: self._casting.value(quoted(text), column) for text, column in typed_ones.items()}
        values = {text: quoted(f"tuva_dq_{position}") for position, text in enumerate(casts)}
        rows = exp.select("*", *(cast.as_(values[text].name, copy=False) for text, cast in casts.items()), copy=False)
        rows = rows.from_(self.file.rows, copy=False).where(is_filled(self._cells), copy=False)

        keys = [quoted(text) for text, column in self._columns.items() if column.is_primary_key]
        is_no_record = is_footer(self._cells, keys, is_mapped=self.is_mapped)
        faults = exp.case().when(is_no_record, literal(FOOTER), copy=False)
        faults = faults.else_(call("concat_ws", literal(SEPARATOR), exp.null(), *self._faults(values)), copy=False)
        rows = exp.select("*", faults.as_(FAULTS, copy=False), copy=False).from_(rows.subquery(copy=False), copy=False)

        return exp.select(
            *(values.get(text, quoted(text)).as_(loaded_name(text), quoted=True) for text in self._columns),
            FAULTS,
            as_record({text: quoted(text) for text in self._columns}).as_(RECORD),
        ).from_(rows.subquery(copy=False), copy=False)

    def _faults(self, values: Mapping[str, Expression]) -> Iterator[Expression]:
        header = self.file.header
        if self.entry.quoted is None and self.file.may_have_line_breaks:
            width = max(len(header.columns), 2)
            tests = (filled(_HAS_ROWS, text=cell, delimiter=header.delimiter, width=width) for cell in self._cells)
            yield _where(call("greatest", *tests), SWALLOWS)
        if header.has_trailing:
            yield _where(quoted(TRAILING).neq(""), TOO_MANY)
        if self.file.may_be_overlong and count(self.database, self.file.overlong_rows):
            row = call("row", *self._cells)
            overlong = exp.select(call("hash", row)).from_(self.file.overlong_rows)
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
                yield self._casting.fault(quoted(text), values[text], uncast(column))
            elif column.is_primary_key:
                yield _where(filled("contains($text, chr(10))", text=quoted(text)), f"{column.name} holds a line break")

    @cached_property
    def _columns(self) -> dict[str, Column]:
        """By their names in the file."""
        return {text: self.declared.get(text.lower(), Column(text.lower(), "varchar")) for text in self.file.columns}

    @property
    def _cells(self) -> list[Expression]:
        return [quoted(text) for text in self._columns]

    @cached_property
    def _casting(self) -> Casting:
        file = self.file
        dated = [text for text, column in self._columns.items() if is_dated(column) and file.survey.has_slash]
        date_format = self.entry.date_format or slash_format(self.database, file.name, file.lenient_rows, dated)
        return Casting(date_format, self.entry.null_values or (), has_grouped_numbers(file), self.today)


def is_filled(cells: list[Expression]) -> Expression:
    return filled(_IS_FILLED, first=cells[0], all=call("concat", *cells), padding=PADDING)


def as_record(cells: Mapping[str, Expression]) -> Expression:
    """Null for a row without faults."""
    pairs = [exp.PropertyEQ(this=literal(name), expression=cell) for name, cell in cells.items()]
    record = "IF($faults <> '', CAST(to_json($cells) AS VARCHAR), NULL)"
    return filled(record, faults=quoted(FAULTS), cells=exp.Struct(expressions=pairs))


def has_grouped_numbers(file: Csv) -> bool:
    """A semicolon is the delimiter where the comma is the decimal mark."""
    return file.header.delimiter != ";"


def is_typed(column: Column) -> bool:
    return column.family is not Family.STRING


def is_dated(column: Column) -> bool:
    return column.family in (Family.DATE, Family.TIMESTAMP)


def uncast(column: Column) -> str:
    return f"{column.name} cannot be cast to {column.data_type}"


def _where(condition: Expression, fault: str) -> Expression:
    return exp.case().when(condition, literal(fault), copy=False)
