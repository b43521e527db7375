"""Opens one file with DuckDB's readers. Their messages quote lines, so none is passed on."""

import glob
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb
from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError, sanitize_error
from tuva_dq_assets.files import fixed_width
from tuva_dq_assets.files.headers import Header, header_from_layout, read_header, refuse_repeated
from tuva_dq_assets.files.layouts import read_layout, refuse_too_wide
from tuva_dq_assets.files.nulls import NULLS
from tuva_dq_assets.files.parts import Part
from tuva_dq_assets.files.statements import run
from tuva_dq_assets.files.text import DELIMITERS, MAX_LINE_BYTES, Survey, not_in_encoding, survey
from tuva_dq_assets.settings import Series
from tuva_dq_assets.warehouse.sql import literal

SURPLUS = "tuva_dq_surplus"
CLOSE_QUOTES = (
    'Close it; inside a quoted field, write a quote twice: "". '
    "If the file is written without quoting, set `files.quoted: false`."
)


@dataclass(frozen=True)
class Parquet:
    rows: exp.Table
    columns: Sequence[str]


@dataclass(frozen=True)
class Csv:
    name: str
    path: Path
    header: Header
    is_quoted: bool

    @property
    def columns(self) -> Sequence[str]:
        return self.header.names

    @cached_property
    def survey(self) -> Survey:
        return survey(self.path, self.header.delimiter, len(self.header.columns))

    @property
    def may_have_line_breaks(self) -> bool:
        return self.is_quoted and self.survey.has_quote

    @property
    def may_be_overlong(self) -> bool:
        return self.may_have_line_breaks or self.survey.has_wider_line

    @property
    def rows(self) -> exp.Table:
        """The lines that it rejects are kept in `reject_errors`."""
        return self.read(self.header.columns, store_rejects=True)

    @property
    def lenient_rows(self) -> exp.Table:
        return self.read(self.header.columns, ignore_errors=True)

    @property
    def overlong_rows(self) -> exp.Table:
        """Those with a field too many. If that field is null, `rows` has them as well, shifted and with no word."""
        return self.read([*self.header.columns, SURPLUS], ignore_errors=True)

    def read(self, columns: Sequence[str], **options: object) -> exp.Table:
        types = [exp.PropertyEQ(this=literal(each), expression=literal("VARCHAR")) for each in columns]
        quote = '"' if self.is_quoted else ""
        dialect: dict[str, object] = {"delim": self.header.delimiter, "quote": quote, "escape": quote, "comment": ""}
        dialect |= {"header": self.header.is_in_file}
        return _call(
            "read_csv",
            self.path,
            auto_detect=False,
            columns=exp.Struct(expressions=types),
            skip=self.header.title_lines,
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
    name, quoted = part.name, entry.quoted is not False or part.suffix == ".xlsx"
    if not entry.layout:
        header = read_header(name, path, known, quoted=quoted, is_mapped=is_mapped)
    elif (layout := read_layout(entry.layout)).spans and part.suffix != ".xlsx":
        header = header_from_layout(name, path, layout, fixed_width.DELIMITER, quoted=(quoted := False))
    else:
        header = header_from_layout(name, path, layout, DELIMITERS, quoted=quoted)
    file = Csv(name, path, header, quoted)
    if header.title_lines and header.is_in_file:
        # Were the title's lines counted otherwise by DuckDB, it would drop a record as the header.
        first = exp.select("*").from_(file.read(header.columns[: len(header.cells)], header=False, ignore_errors=True))
        cells = [(cell or "").strip().lower() for row in run(database, first.limit(1)) for cell in row]
        if cells != [cell.lower() for cell in header.cells]:
            raise TuvaDqError(f"The title of {name} cannot be told from its header.", "Take the title out.")
    return file


def _open_parquet(database: duckdb.DuckDBPyConnection, name: str, path: Path, known: Collection[str]) -> Parquet:
    schema = database.execute("SELECT name, num_children FROM parquet_schema(?)", [_escaped(path)]).fetchall()
    columns, nested = [], 0
    for column, children in schema[1:]:
        columns += [] if nested else [column]
        nested += (children or 0) - bool(nested)
    refuse_too_wide(name, len(columns))
    refuse_repeated(name, columns, known)
    return Parquet(_call("read_parquet", path), columns)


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


def _call(function: str, path: Path, **options: object) -> exp.Table:
    # DuckDB itself knows only the lower-case suffix.
    options |= {"hive_partitioning": False} | ({"compression": "gzip"} if path.suffix.lower() == ".gz" else {})
    named = [exp.EQ(this=exp.var(name), expression=literal(value)) for name, value in options.items()]
    return exp.Table(this=exp.Anonymous(this=function, expressions=[literal(_escaped(path)), *named]))


def _escaped(path: Path) -> str:
    return glob.escape(str(path))
