"""A CSV's bytes, as text that DuckDB's reader can be trusted with."""

import gzip
import shutil
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.paths import StateDir

DELIMITERS = ",|\t;"
MAX_LINE_BYTES = 2_000_000
_CHUNK = 2**20
_LAST_LINES = 20


@dataclass(frozen=True)
class Survey:
    """What one quick pass shows of a file. What it cannot hold need not be looked for with DuckDB's reader."""

    may_enclose: bool
    """False if no quotes can enclose a delimiter or a line break, so that each line is a row."""
    has_slash: bool
    has_wider_line: bool
    last_lines: Sequence[str]
    """The last of those that are not blank."""


def survey(path: Path, delimiter: str, width: int) -> Survey:
    """Surveys a file in UTF-8 whose lines should have `width` fields."""
    too_many, others = delimiter.encode() * width, bytes({*range(256)} - {*f'{delimiter}"\r\n'.encode()})
    may_enclose, has_slash, has_wider_line, marks, end = False, False, False, b"", deque[bytes](maxlen=2)
    for chunk in chunks(path):
        before, marks = marks[-width:], chunk.translate(None, others)
        # What is left is a quote that is not closed before the next delimiter or line end.
        if b'"' in marks and b'"' in (marks := marks.replace(b'""', b"")):
            may_enclose, marks = True, marks.replace(b'"', b"")
        has_slash, has_wider_line = has_slash or b"/" in chunk, has_wider_line or too_many in before + marks
        end.append(chunk)
    lines = [line for line in b"".join(end).splitlines() if line.strip(b" \t,;|\x1a")][-_LAST_LINES:]
    return Survey(
        may_enclose, has_slash, has_wider_line, [line.decode(errors="ignore").strip("\x1a") for line in lines]
    )


def chunks(path: Path) -> Iterator[bytes]:
    """Yields the file's bytes, uncompressed. A chunk ends with a line, unless that is over the limit."""
    with _opener(path)(path, "rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk + file.readline(MAX_LINE_BYTES)


def not_in_encoding(name: str, encoding: str) -> TuvaDqError:
    return TuvaDqError(
        f"{name} is not {encoding} text.",
        "Save it as UTF-8, or set `files.encoding` to what it is, such as windows-1252 or utf-16.",
    )


@contextmanager
def opened(name: str, path: Path, encoding: str = "utf-8-sig") -> Iterator[TextIO]:
    """Every line end reads as a line feed."""
    try:
        with _opener(path)(path, "rt", encoding=encoding) as text:
            yield text
    except UnicodeError:
        raise not_in_encoding(name, "UTF-8" if encoding.startswith("utf-8") else encoding) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise TuvaDqError(f"{name} is a damaged or incomplete gzip file.", "Compress or copy it again.") from None


@contextmanager
def as_utf8(name: str, path: Path, encoding: str, state: StateDir) -> Iterator[Path]:
    """The file itself, or for as long as it is read, a copy.

    DuckDB would download an extension for most other encodings, stops at mixed line ends, and verifies no checksum.
    """
    if path.suffix.lower() == ".parquet" or (encoding.startswith("utf-8") and _has_one_line_end(name, path)):
        yield path
        return
    with state.scratch() as folder:
        copy = Path(folder, "copy.csv")
        with opened(name, path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
            shutil.copyfileobj(text, out)
        yield copy


def is_empty(name: str, path: Path) -> bool:
    if path.suffix.lower() == ".parquet":
        return not path.stat().st_size
    with opened(name, path) as text:
        return not text.read(_CHUNK).strip("\ufeff\n") and not text.read(1)


def _opener(path: Path) -> Callable[..., Any]:
    return gzip.open if path.suffix.lower() == ".gz" else open


def _has_one_line_end(name: str, path: Path) -> bool:
    with opened(name, path) as text:
        while text.read(_CHUNK):
            pass
        return not isinstance(text.newlines, tuple)
