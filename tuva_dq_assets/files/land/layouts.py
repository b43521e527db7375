"""The file that names the columns of files without a header, and gives their places if they are of fixed width."""

import csv
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.land.text import DELIMITERS, MAX_LINE_BYTES, opened

MAX_COLUMNS = 2_000
FILLER = "filler"
"""Record layouts give this name to all the space that is not in use."""

_FORM = "A layout is a CSV with the column `name` and, for fixed width, `start` (from 1) and `length`."


@dataclass(frozen=True)
class Layout:
    title: str
    """As messages call it."""
    names: Sequence[str]
    spans: Sequence[slice]
    """The columns' places in a line. Delimited files have none."""


def read_layout(path: Path) -> Layout:
    title = f"the layout {path.name}"
    rows = _rows(title, path)
    if len(rows) < 2:
        raise TuvaDqError(f"The layout {path.name} names fewer than two columns.", "Give it a row for each column.")
    refuse_too_wide(f"The layout {path.name}", len(rows))
    if unnamed := [line for line, row in rows.items() if not row.get("name") or "\0" in row["name"]]:
        raise TuvaDqError(
            f"Line {unnamed[0]} of {title} has no `name`, or a NUL in it.", "Name that column, or call it FILLER."
        )
    names = [f"{row['name']}_{line}" if row["name"].lower() == FILLER else row["name"] for line, row in rows.items()]
    if repeated := [name for name, count in Counter(map(str.lower, names)).items() if count > 1]:
        lines = ", ".join(str(line) for line, name in zip(rows, names, strict=True) if name.lower() == repeated[0])
        raise TuvaDqError(f"Lines {lines} of {title} have the same `name`.", "Give each column a name of its own.")
    # A data dictionary of a delimited file often gives each column's greatest length, but no start.
    is_fixed = any(row.get("start") for row in rows.values())
    return Layout(title, names, _spans(title, rows) if is_fixed else ())


def refuse_too_wide(name: str, columns: int) -> None:
    """DuckDB's memory grows with the number of columns, however few the rows are."""
    if columns > MAX_COLUMNS:
        raise TuvaDqError(
            f"{name} has {columns:,} columns, which is over the limit of {MAX_COLUMNS:,}.",
            "Leave out the columns that are not needed. If it should have far fewer, check its line ends.",
        )


def _rows(title: str, path: Path) -> dict[int, dict[str, str]]:
    """Returns the rows below the header, by their line numbers."""
    if not path.is_file():
        raise TuvaDqError(f"There is no layout file {path}.", "Correct `layout`. It is relative to the settings file.")
    try:
        with opened(title, path) as text:
            lines = text.readlines()
        for delimiter in DELIMITERS:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
            for place, (_, cells) in enumerate(rows):
                if "name" in (header := [cell.lower() for cell in cells]):
                    return {line: dict(zip(header, row, strict=False)) for line, row in rows[place + 1 :]}
    except (TuvaDqError, csv.Error):
        raise TuvaDqError(f"The layout {path.name} is not a CSV in UTF-8.", "Save it as one.") from None
    raise TuvaDqError(f"The layout {path.name} has no column `name`.", _FORM)


def _spans(title: str, rows: Mapping[int, Mapping[str, str]]) -> list[slice]:
    def number(line: int, column: str) -> int:
        written = re.fullmatch(r"([0-9]{1,9})(\.0*)?", rows[line].get(column, ""))
        if not written or not 1 <= int(written[1]) <= MAX_LINE_BYTES:
            raise TuvaDqError(
                f"In line {line} of {title}, `{column}` is not a whole number from 1 to {MAX_LINE_BYTES:,}.", _FORM
            )
        return int(written[1])

    spans = {line: slice(start := number(line, "start") - 1, start + number(line, "length")) for line in rows}
    # A field may lie within another, as a date's year does. One that runs on into the next is a mistake.
    for line, span in spans.items():
        for other, later in spans.items():
            if span.start < later.start < span.stop < later.stop:
                raise TuvaDqError(
                    f"The columns in lines {line} and {other} of {title} overlap.",
                    "Correct their `start` or `length`. The length is a number of characters, not the last position.",
                )
    return list(spans.values())
