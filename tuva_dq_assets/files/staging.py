"""Reads a table's files into a staged table, and sets aside the rows that cannot be read."""

import logging
from collections.abc import Mapping
from pathlib import Path

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import Column, Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.casting import TYPES, typed
from tuva_dq_assets.files.dates import slash_format
from tuva_dq_assets.files.quarantine import FAULTS, FILE, RECORD, ROWS_BEFORE, SEPARATOR, Quarantine
from tuva_dq_assets.files.reading import OpenFile, as_utf8, open_data_file, unreadable
from tuva_dq_assets.files.statements import count, create, filled, run
from tuva_dq_assets.settings import FilesSettings
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted

log = logging.getLogger(__name__)


def stage(quarantine: Quarantine, table: Table, parts: Mapping[str, Path], settings: FilesSettings) -> int:
    """Returns the number of rows read. Those that can be loaded are left in `quarantine.staged`."""
    database, staged = quarantine.database, quarantine.staged
    nulls = [exp.cast(exp.null(), TYPES[column.family]).as_(column.name, quoted=True) for column in table.columns]
    create(database, staged, _with_origin(exp.select(*nulls, *_no_faults()), "", 0).limit(0))
    first, unparsed = next(iter(parts), ""), 0
    for name, path in parts.items():
        log.info("Loading %s", name)
        try:
            with as_utf8(name, path, settings.encoding) as readable:
                file = open_data_file(database, name, readable, [column.name for column in table.columns])
                rows = _cast_to_contract(database, name, file, table, settings) if file.is_text else _as_typed(file)
                rows = _with_origin(rows, name, count(database, staged))
                if name == first:
                    create(database, staged, rows)
                else:
                    _refuse_other_columns(database, (first, exp.select("*").from_(staged)), (name, rows), table)
                    run(database, exp.Insert(this=staged.copy(), expression=rows, by_name=True))
            unparsed += quarantine.take_unparsed(name) if file.is_text else 0
        except duckdb.Error as error:
            raise unreadable(name, error) from None
    rows_read = count(database, staged) + unparsed
    quarantine.take_faulty()
    return rows_read


def _as_typed(file: OpenFile) -> exp.Select:
    columns = (quoted(name).as_(_loaded_name(name), quoted=True) for name in file.columns)
    return exp.select(*columns, *_no_faults()).from_(file.rows)


def _loaded_name(name: str) -> str:
    """An export's own `rowid` would hide DuckDB's, which gives each row's position."""
    return "rowid_in_file" if name.lower() == "rowid" else name.lower()


def _no_faults() -> list[Expression]:
    return [literal("").as_(FAULTS), exp.cast(exp.null(), "text").as_(RECORD)]


def _with_origin(rows: exp.Select, name: str, rows_before: int) -> exp.Select:
    return rows.select(literal(name).as_(FILE), exp.cast(literal(rows_before), "bigint").as_(ROWS_BEFORE), copy=False)


def _cast_to_contract(
    database: duckdb.DuckDBPyConnection, name: str, file: OpenFile, table: Table, settings: FilesSettings
) -> exp.Select:
    """The file's own columns, what is wrong with each row, and the text of a row that has something wrong."""
    declared = {column.name: column for column in table.columns}
    columns = {text: declared.get(text.lower(), Column(text.lower(), "varchar")) for text in file.columns}
    dated = [text for text, column in columns.items() if column.family in (Family.DATE, Family.TIMESTAMP)]
    assert file.lenient_rows
    date_format = settings.date_format or slash_format(database, name, file.lenient_rows, dated)

    casts, values, faults = [], [], [literal(None)]
    for position, (text, column) in enumerate(columns.items()):
        value = quoted(text)
        if column.family is not Family.STRING:
            value = quoted(f"tuva_dq_{position}")
            casts.append(typed(quoted(text), column.family, date_format).as_(value.name))
            fault = f"{column.name} cannot be cast to {column.data_type}"
            faults.append(filled(_FAULT, value=value, text=quoted(text), fault=fault))
        elif column.is_primary_key:
            faults.append(filled(_SWALLOWED, text=value, fault=f"{column.name} holds a line break"))
        values.append(value.as_(_loaded_name(text), quoted=True))
    cells = [quoted(text) for text in columns]
    is_filled = filled(_IS_FILLED, first=cells[0], all=exp.Anonymous(this="concat", expressions=cells))
    cast = exp.select("*", *casts).from_(file.rows, copy=False).where(is_filled, copy=False)
    joined = exp.Anonymous(this="concat_ws", expressions=[literal(SEPARATOR), *faults]).as_(FAULTS)
    judged = exp.select("*", joined).from_(cast.subquery(copy=False), copy=False)
    texts = exp.Struct(expressions=[exp.PropertyEQ(this=literal(text), expression=quoted(text)) for text in columns])
    record = filled("IF($faults <> '', CAST(to_json($texts) AS VARCHAR), NULL)", faults=quoted(FAULTS), texts=texts)
    return exp.select(*values, FAULTS, record.as_(RECORD)).from_(judged.subquery(copy=False), copy=False)


_FAULT = "IF($value IS NULL AND trim($text) <> '', $fault, NULL)"
# Two stray quotes make one field of all the lines between them.
_SWALLOWED = "IF(contains($text, chr(10)), $fault, NULL)"
# The first cell usually settles it.
_IS_FILLED = "IF(trim($first) <> '', TRUE, trim($all) <> '')"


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
