"""Opens one file with DuckDB's readers. Their messages quote lines, so none is passed on."""

import csv
import glob
import gzip
import logging
import shutil
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.statements import run
from tuva_dq_assets.paths import create_local_state
from tuva_dq_assets.warehouse.sql import Expression, literal

MAX_LINE_BYTES = 2_000_000
MAX_TITLE_LINES = 20

_CSV = {
    "auto_detect": False,
    "hive_partitioning": False,
    "quote": '"',
    "escape": '"',
    "comment": "",
    "max_line_size": MAX_LINE_BYTES,
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenFile:
    rows: Expression
    """A call of one of DuckDB's table functions."""
    columns: Sequence[str]
    lenient_rows: Expression | None = None
    """Of a CSV: the same, without keeping the lines that it rejects."""

    @property
    def is_text(self) -> bool:
        return self.lenient_rows is not None


def open_data_file(database: duckdb.DuckDBPyConnection, name: str, path: Path, known: Collection[str]) -> OpenFile:
    """A CSV's header is the line that names the `known` columns."""
    return (_parquet if path.suffix.lower() == ".parquet" else _csv)(database, name, path, known)


def unreadable(name: str, error: duckdb.Error) -> TuvaDqError:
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
    return TuvaDqError(
        f"{name} cannot be read as CSV.",
        "Check that it is whole, that its quotes are closed, and that its lines all end the same way.",
    )


def not_in_encoding(name: str, encoding: str) -> TuvaDqError:
    return TuvaDqError(
        f"{name} is not {encoding} text.",
        "Save it as UTF-8, or set `files.encoding` to what it is, such as windows-1252 or utf-16.",
    )


@contextmanager
def as_utf8(name: str, path: Path, encoding: str) -> Iterator[Path]:
    """DuckDB would download an extension for most other encodings, so such a file is copied while it is read."""
    if encoding in ("utf-8", "utf-8-sig") or path.suffix.lower() == ".parquet":
        yield path
        return
    with TemporaryDirectory(dir=create_local_state()) as folder:
        copy = Path(folder, "copy.csv")
        with _open(path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
            try:
                shutil.copyfileobj(text, out)
            except UnicodeError:
                raise not_in_encoding(name, encoding) from None
        yield copy


def _parquet(database: duckdb.DuckDBPyConnection, name: str, path: Path, known: Collection[str]) -> OpenFile:
    schema = database.execute("SELECT name, num_children FROM parquet_schema(?)", [_escaped(path)]).fetchall()
    columns, nested = [], 0
    for column, children in schema[1:]:
        columns += [] if nested else [column]
        nested += (children or 0) - bool(nested)
    _refuse_repeated(name, columns, known)
    return OpenFile(_call("read_parquet", path, hive_partitioning=False), columns)


def _csv(database: duckdb.DuckDBPyConnection, name: str, path: Path, known: Collection[str]) -> OpenFile:
    """DuckDB's sniffer gives up at one misplaced quote, so the delimiter is the one under which there is a header."""
    lines = _first_lines(name, path)
    tops = {each: [[cell.strip() for cell in row] for row in _split(lines, each)] for each in ",|\t;"}
    headers = [
        (skip, -sum(cell.lower() in known for cell in row), delimiter)
        for delimiter, rows in tops.items()
        for skip, row in enumerate(rows)
        if _is_header(row, known)
    ]
    if not headers:
        raise TuvaDqError(
            f"{name} has no header that names the columns of its table.",
            f"Start it with a line of column names, such as `{next(iter(known))}`, "
            "separated by commas, pipes, tabs or semicolons.",
        )
    skip, _, delimiter = min(headers)
    *above, header = tops[delimiter][: skip + 1]
    if any(sum(map(bool, row)) > max(1, len(header) / 2) for row in above):
        raise TuvaDqError(
            f"{name} has records above its header.", "Give it one header, and every row the same number of fields."
        )
    if skip:
        log.warning("%s: skipped the title above the header.", name)
    columns = [cell or f"unnamed_{position}" for position, cell in enumerate(header, start=1)]
    _refuse_repeated(name, columns, known)
    types = exp.Struct(
        expressions=[exp.PropertyEQ(this=literal(each), expression=literal("VARCHAR")) for each in columns]
    )
    read = partial(_call, "read_csv", path, delim=delimiter, skip=skip, columns=types, **_CSV)
    # Were the title's lines counted otherwise by DuckDB, it would drop a record as the header.
    if skip and header != [(cell or "").strip() for row in _first_row(database, read) for cell in row]:
        raise TuvaDqError(f"The title of {name} cannot be told from its header.", "Take the title out.")
    return OpenFile(read(header=True, store_rejects=True), columns, read(header=True, ignore_errors=True))


def _first_lines(name: str, path: Path) -> list[str]:
    try:
        with _open(path, "utf-8-sig") as text:
            return list(islice(iter(partial(text.readline, MAX_LINE_BYTES), ""), MAX_TITLE_LINES + 1))
    except UnicodeError:
        raise not_in_encoding(name, "UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise TuvaDqError(f"{name} is not a whole gzip file.", "Compress or copy it again.") from None


def _split(lines: Sequence[str], delimiter: str) -> Iterator[list[str]]:
    # A field too long for Python's reader is no header's, and is DuckDB's to judge.
    with suppress(csv.Error):
        yield from csv.reader(lines, delimiter=delimiter)


def _first_row(database: duckdb.DuckDBPyConnection, read: Callable[..., exp.Table]) -> list[tuple[str | None, ...]]:
    return run(database, exp.select("*").from_(read(header=False, ignore_errors=True)).limit(1))


def _open(path: Path, encoding: str) -> IO[str]:
    opener: Callable[..., IO[str]] = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding=encoding, newline="")


def _is_header(cells: Sequence[str], known: Collection[str]) -> bool:
    """A record can hold a word such as `plan`. Taken for the header, its values would be shown as names."""
    named = sum(cell.lower() in known for cell in cells)
    if DATA_SOURCE not in known:
        return named > 0
    return 2 * named > len(cells) or (named > 1 and not any(cell[:1].isdigit() for cell in cells))


def _refuse_repeated(name: str, columns: Sequence[str], known: Collection[str]) -> None:
    """DuckDB would rename the second of two such columns, and the first would pass for the only one."""
    if repeated := [each for each, count in Counter(map(str.lower, columns)).items() if count > 1]:
        names = ", ".join(each for each in repeated if each in known) or "the same"
        raise TuvaDqError(f"{name} has more than one column named {names}.", "Keep one of each.")


def _call(function: str, path: Path, **options: object) -> exp.Table:
    # DuckDB itself knows only the lower-case suffix.
    options |= {"compression": "gzip"} if path.suffix.lower() == ".gz" else {}
    named = [exp.EQ(this=exp.var(name), expression=literal(value)) for name, value in options.items()]
    return exp.Table(this=exp.Anonymous(this=function, expressions=[literal(_escaped(path)), *named]))


def _escaped(path: Path) -> str:
    return glob.escape(str(path))
