"""Opens files for DuckDB's readers. Their messages quote lines, so none is passed on."""

import glob
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import duckdb
from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError, sanitize_error
from tuva_dq_assets.files.land import fixed_width
from tuva_dq_assets.files.land.control_records import TRAILER_LABELS, is_control_record
from tuva_dq_assets.files.land.footers import NO_RECORD
from tuva_dq_assets.files.land.headers import Header, header_from_layout, read_header, refuse_repeated, split_lines
from tuva_dq_assets.files.land.layouts import read_layout, refuse_too_wide
from tuva_dq_assets.files.land.text import DELIMITERS, MAX_LINE_BYTES, Survey, not_in_encoding, survey
from tuva_dq_assets.files.nulls import NULLS
from tuva_dq_assets.files.parts import Part
from tuva_dq_assets.files.quarantine import FILE
from tuva_dq_assets.files.statements import call, filled, run
from tuva_dq_assets.settings import Series
from tuva_dq_assets.warehouse.sql import literal, quoted

FILE_INDEX = "file_index"
"""DuckDB numbers the files that it reads in this column, unless they have one of that name."""
CLOSE_QUOTES = (
    'Close it; inside a quoted field, write a quote twice: "". '
    "If the file is written without quoting, set `files.quoted: false`."
)


@dataclass(frozen=True)
class Parquet:
    name: str
    path: Path
    columns: Sequence[str]
    schema: Sequence[object]

    @property
    def form(self) -> object:
        """Files of one form can be read together."""
        return self.schema

    @property
    def rows(self) -> exp.Subquery:
        return read_parquet([self])


@dataclass(frozen=True)
class Csv:
    name: str
    path: Path
    header: Header
    is_quoted: bool

    @property
    def columns(self) -> Sequence[str]:
        return self.header.names

    @property
    def form(self) -> object:
        """Files of one form can be read together."""
        return replace(self.header, title=[""] * self.header.title_lines), self.is_quoted, _is_gzip(self.path)

    @cached_property
    def survey(self) -> Survey:
        return survey(self.path, self.header.delimiter, len(self.header.columns))

    @cached_property
    def trailer(self) -> str | None:
        """The last line but for notes such as `EOF`, if it has a trailer's label and is unlike the records."""
        if self.header.is_fixed_width:
            return None
        lines = list(self.survey.last_lines)
        while lines:
            *rows, last = [*split_lines(lines, self.header.delimiter, self.is_quoted)] or [[]]
            records = [row for row in rows if len(row) >= len(self.columns)] or [[*self.columns]]
            if is_control_record(last, records, TRAILER_LABELS) and any(last[1:]):
                return lines[-1]
            if not re.fullmatch(NO_RECORD, lines.pop()):
                break
        return None

    @property
    def lenient_rows(self) -> exp.Subquery:
        return read_csv([self], ignore_errors=True)


def read_parquet(files: Sequence[Parquet]) -> exp.Subquery:
    """Returns the rows of files of one form, in their order, each with its FILE."""
    return _read("read_parquet", files)


def read_csv(files: Sequence[Csv], columns: Sequence[str] = (), **options: object) -> exp.Subquery:
    """Returns the rows of files of one form as text, in their order, each with its FILE."""
    header, quote = files[0].header, '"' if files[0].is_quoted else ""
    types = [exp.PropertyEQ(this=literal(each), expression=literal("VARCHAR")) for each in columns or header.columns]
    dialect = {"delim": header.delimiter, "quote": quote, "escape": quote, "comment": "", "header": header.is_in_file}
    return _read(
        "read_csv",
        files,
        auto_detect=False,
        columns=exp.Struct(expressions=types),
        skip=header.title_lines,
        nullstr=list(NULLS),
        allow_quoted_nulls=False,
        max_line_size=MAX_LINE_BYTES,
        **dialect | options,
    )


def open_file(
    database: duckdb.DuckDBPyConnection,
    part: Part,
    path: Path,
    entry: Series,
    known: Collection[str],
    *,
    is_mapped: bool,
) -> Csv | Parquet:
    """`path` is the part as it can be read. A CSV's header is its layout, or is found by the `known` columns."""
    if part.suffix == ".parquet":
        return _open_parquet(database, part.name, path, known)
    name, is_quoted = part.name, entry.quoted is not False or part.suffix == ".xlsx"
    if not entry.layout:
        header = read_header(name, path, known, quoted=is_quoted, is_mapped=is_mapped)
    elif (layout := read_layout(entry.layout)).spans and part.suffix != ".xlsx":
        header = header_from_layout(name, path, layout, fixed_width.DELIMITER, quoted=(is_quoted := False))
    else:
        header = header_from_layout(name, path, layout, DELIMITERS, quoted=is_quoted)
    file = Csv(name, path, header, is_quoted)
    if header.is_in_file and header.title and (header.title[1:] or not re.fullmatch(r"[\w|]+", header.title[0])):
        # Were the title's lines counted otherwise by DuckDB, it would drop a record as the header.
        names = header.names
        first = exp.select(*map(quoted, names)).from_(read_csv([file], names, header=False, ignore_errors=True))
        cells = [(cell or "").strip().lower() for row in run(database, first.limit(1)) for cell in row]
        if cells != [cell.lower() for cell in header.cells]:
            raise TuvaDqError(f"The title of {name} cannot be told from its header.", "Take the title out.")
    return file


def _open_parquet(database: duckdb.DuckDBPyConnection, name: str, path: Path, known: Collection[str]) -> Parquet:
    query = "SELECT name, num_children, type, converted_type, scale, precision, logical_type FROM parquet_schema(?)"
    schema = database.execute(query, [glob.escape(str(path))]).fetchall()[1:]
    columns, nested = [], 0
    for column, children, *_ in schema:
        columns += [] if nested else [column]
        nested += (children or 0) - bool(nested)
    refuse_too_wide(name, len(columns))
    refuse_repeated(name, columns, known)
    return Parquet(name, path, columns, schema)


def loaded_name(name: str) -> str:
    """An export's own `rowid` would hide DuckDB's, which gives each row's position."""
    return "rowid_in_file" if name.lower() == "rowid" else name.lower()


def unreadable(name: str, error: duckdb.Error) -> TuvaDqError:
    # A failed commit is the disk's fault, and its text may quote a record.
    if isinstance(error, duckdb.TransactionException | duckdb.FatalException):
        return sanitize_error(error)
    if isinstance(error, duckdb.IOException | duckdb.OutOfMemoryException):
        return TuvaDqError(f"{name} cannot be loaded: {str(error).splitlines()[0]}", "Correct that and run again.")
    if name.lower().endswith(".parquet"):
        return TuvaDqError(f"{name} is not a whole Parquet file.", "Export or copy it again.")
    if "Maximum line size" in str(error):
        return TuvaDqError(
            f"A line of {name} is over the limit of {MAX_LINE_BYTES:,} bytes.", "Check its line ends and quotes."
        )
    if "unicode" in str(error).lower() or "utf-8" in str(error).lower().partition("possible")[0]:
        return not_in_encoding(name, "UTF-8")
    return TuvaDqError(f"{name} cannot be read as CSV: it is cut short, or a quote is not closed.", CLOSE_QUOTES)


def _read(function: str, files: Sequence[Csv | Parquet], **options: object) -> exp.Subquery:
    # DuckDB itself knows only the lower-case suffix.
    options |= {"hive_partitioning": False} | ({"compression": "gzip"} if _is_gzip(files[0].path) else {})
    named = [exp.EQ(this=exp.var(name), expression=literal(value)) for name, value in options.items()]
    paths = literal([glob.escape(str(each.path)) for each in files])
    name = literal(files[0].name)
    if files[1:]:
        name = call(
            "list_extract",
            literal([each.name for each in files]),
            filled("CAST($index AS BIGINT) + 1", index=exp.column(FILE_INDEX)),
        )
    reader = exp.Table(this=exp.Anonymous(this=function, expressions=[paths, *named]))
    return exp.select("*", name.as_(FILE)).from_(reader, copy=False).subquery(copy=False)


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"
