"""Finds a CSV's header. DuckDB's sniffer gives up at one misplaced quote, so the header decides the delimiter."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.land import fixed_width
from tuva_dq_assets.files.land.control_records import HEADER_LABELS, is_control_record
from tuva_dq_assets.files.land.footers import NO_RECORD
from tuva_dq_assets.files.land.layouts import FILLER, Layout, refuse_too_wide
from tuva_dq_assets.files.land.text import DELIMITERS, MAX_LINE_BYTES, opened
from tuva_dq_assets.names import counted

MAX_TITLE_LINES = 20
TRAILING = "tuva_dq_trailing"
"""The empty field after a delimiter that ends every row, but not the header."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Header:
    cells: Sequence[str]
    delimiter: str
    title: Sequence[str]
    """The lines above it, with pipes between their fields."""
    has_trailing: bool
    is_in_file: bool = True
    """False if the names are a layout's, and the records follow the title at once."""

    @property
    def title_lines(self) -> int:
        return len(self.title)

    @property
    def is_fixed_width(self) -> bool:
        return self.delimiter == fixed_width.DELIMITER

    @property
    def names(self) -> list[str]:
        return [cell or f"unnamed_{position}" for position, cell in enumerate(self.cells, start=1)]

    @property
    def columns(self) -> list[str]:
        return [*self.names, TRAILING] if self.has_trailing else self.names


def read_header(name: str, path: Path, known: Collection[str], *, quoted: bool, is_mapped: bool = False) -> Header:
    """Returns the line that names the `known` columns or, in a file that `is_mapped`, one that reads as names."""
    tops, known = _first_rows(name, path, DELIMITERS, quoted), dict.fromkeys(known)
    headers = [
        (skip, -sum(cell.lower() in known for cell in row), delimiter)
        for delimiter, rows in tops.items()
        for skip, row in enumerate(rows)
        if (_names_most(row, known) if is_mapped else _is_header(row, known))
    ]
    if is_mapped and not headers:
        headers = [_first_names(name, tops)]
    if not headers:
        raise _no_header(name, [rows[0] for rows in tops.values() if rows], known)
    skip, _, delimiter = min(headers)
    (*above, cells), below = tops[delimiter][: skip + 1], [row for row in tops[delimiter][skip + 1 :] if len(row) > 1]
    if _first_full(above, len(cells)) is not None:
        raise TuvaDqError(
            f"{name} has records above its header.", "Give it one header, and every row the same number of fields."
        )
    if skip and not (skip == 1 and above[0] and above[0][0].upper() in HEADER_LABELS):
        log.warning("%s: skipped the title above the header.", name)
    refuse_too_wide(name, len(cells))
    header = Header(cells, delimiter, _joined(above), _has_trailing(below, len(cells), delimiter))
    refuse_repeated(name, header.names, [each.lower() for each in cells] if is_mapped else known)
    return header


def header_from_layout(name: str, path: Path, layout: Layout, delimiters: str, *, quoted: bool) -> Header:
    """The file may start with a header record, or with the layout's names after all."""
    names, width = [each.lower() for each in layout.names], len(layout.names)
    tops = _first_rows(name, path, delimiters, quoted)
    delimiter = max(tops, key=lambda each: (sum(_fits(row, width) for row in tops[each]), _usual_width(tops[each])))
    rows = tops[delimiter]
    for skip, row in enumerate(rows):
        if _names_most(row, names) and _first_full(rows[:skip], width) is None:
            pairs = zip_longest(row, names, fillvalue="")
            if any(cell.lower() != each and not each.startswith(FILLER) for cell, each in pairs):
                raise _other_header(name, layout)
            has_trailing = _has_trailing(rows[skip + 1 :], width, delimiter)
            return Header(layout.names, delimiter, _joined(rows[:skip]), has_trailing)
    if not any(map(any, rows)):
        log.warning("%s is empty.", name)
    first, *others = rows or [[]]
    records = [row for row in others if len(row) >= width]
    if delimiter == fixed_width.DELIMITER:
        title = first if len(first) == 1 and first[0].startswith("HEADER") else []
        return Header(layout.names, delimiter, title, has_trailing=False, is_in_file=False)
    skip = int(is_control_record(first, records or [names], HEADER_LABELS))
    below = [row for row in rows[skip:] if any(row) and not re.fullmatch(NO_RECORD, delimiter.join(row))]
    if below and not any(_fits(row, width) for row in below):
        fields = _usual_width(below)[1] or 1
        raise TuvaDqError(
            f"The lines of {name} have {counted(fields, 'field')}, but {layout.title} has {width:,} columns.",
            "Give the layout a row for each field, in their order. For fixed width, add `start` and `length`.",
        )
    if below[1:] and _reads_as_names(below[0], [row for row in below[1:] if len(row) >= len(below[0])]):
        raise _other_header(name, layout)
    has_trailing = delimiter != "," and 2 * sum(len(row) > width for row in below) > len(below)
    return Header(layout.names, delimiter, _joined(rows[:skip]), has_trailing, is_in_file=False)


def refuse_repeated(name: str, columns: Sequence[str], known: Collection[str]) -> None:
    """DuckDB would rename the second of two such columns, and the first would pass for the only one."""
    if repeated := [each for each, count in Counter(map(str.lower, columns)).items() if count > 1]:
        names = ", ".join(each for each in repeated if each in known) or "the same"
        raise TuvaDqError(f"{name} has more than one column named {names}.", "Keep one of each.")


def _first_rows(name: str, path: Path, delimiters: str, quoted: bool) -> dict[str, list[list[str]]]:
    """Returns the file's first lines as each of the delimiters splits them."""
    with opened(name, path) as text:
        lines = list(islice(iter(partial(text.readline, MAX_LINE_BYTES), ""), MAX_TITLE_LINES + 1))
    return {each: list(split_lines(lines, each, quoted)) for each in delimiters}


def _joined(rows: Sequence[Sequence[str]]) -> list[str]:
    return ["|".join(row) for row in rows]


def _fits(row: Sequence[str], width: int) -> bool:
    return len(row) >= width and list(row[width:]) in ([], [""])


def _has_trailing(rows: Sequence[Sequence[str]], width: int, delimiter: str) -> bool:
    # With commas it could as well be a name such as `Doe, Jo` in every row, before a column that is always empty.
    return delimiter != "," and 2 * sum(row[width:] == [""] for row in rows) > max(len(rows), 2)


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """Returns how many cells the rows of the commonest width have in all, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count * width, width) for width, count in widths.items()), default=(0, 0))


def _other_header(name: str, layout: Layout) -> TuvaDqError:
    return TuvaDqError(
        f"{name} starts with column names, which are not those of {layout.title} in their order.",
        "Take `layout` out of its entry, or make the layout agree with the file.",
    )


def split_lines(lines: Sequence[str], delimiter: str, quoted: bool) -> Iterator[list[str]]:
    # A field too long for Python's reader is no header's, and is DuckDB's to judge.
    with suppress(csv.Error):
        for row in csv.reader(
            lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, skipinitialspace=True
        ):
            yield [cell.strip() for cell in row]


def _is_header(cells: Sequence[str], known: Collection[str]) -> bool:
    """A record can hold a word such as `plan`. Taken for the header, its values would be shown as names."""
    named = sum(cell.lower() in known for cell in cells)
    if DATA_SOURCE not in known:
        return named > 0
    return 2 * named > len(cells) or (named > 1 and not any(cell[:1].isdigit() for cell in cells))


def _first_full(rows: Sequence[Sequence[str]], width: int) -> int | None:
    """Returns the place of the first row that is no title. A header record may have as many fields as any other."""
    for place, row in enumerate(rows):
        is_header_record = place == 0 and row and row[0].upper() in HEADER_LABELS
        if sum(map(bool, row)) > max(1, width / 2) and not is_header_record:
            return place
    return None


def _names_most(cells: Sequence[str], known: Collection[str]) -> bool:
    return 2 * len({cell.lower() for cell in cells} & {*known}) > max(len(known), 2)


def _first_names(name: str, tops: Mapping[str, Sequence[Sequence[str]]]) -> tuple[int, int, str]:
    """Finds the first full row that is unlike those below it, by the delimiter that gives most rows one width."""
    delimiter = max(tops, key=lambda each: _usual_width(tops[each]))
    rows, (_, width) = tops[delimiter], _usual_width(tops[delimiter])
    if (skip := _first_full(rows, width)) is not None:
        row, *below = rows[skip:]
        if _reads_as_names(row, [each for each in below if len(each) >= len(row)]):
            return skip, 0, delimiter
    raise TuvaDqError(
        f"{name} has no header, or none that can be told from a record.",
        "Ask for it with a line of column names, separated by commas, pipes, tabs or semicolons.",
    )


def _reads_as_names(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Names are shown, so every doubt counts against them."""

    def shape(cell: str) -> str:
        return re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "a", cell))

    def is_value(cell: str) -> bool:
        return not re.search(r"[^\W\d_]", cell) or bool(
            re.search(r"\d{5}|@|^\d\d?\W?[^\W\d]{3}\W?\d\d|\d[-/:]\d+[-/:]\d", cell)
        )

    named = {place: cell for place, cell in enumerate(cells) if cell}
    if any(map(is_value, named.values())) or 10 * (len(cells) - len(named)) > len(cells) + 10:
        return False
    alike = sum(any(shape(cell) == shape(row[place]) for row in below) for place, cell in named.items())
    if not below:
        return 2 * sum("_" in cell for cell in named.values()) > len(named)
    return 2 * alike < len(named) and any(is_value(cell) for row in below for cell in row if cell)


def _no_header(name: str, first_rows: Sequence[Sequence[str]], known: Collection[str]) -> TuvaDqError:
    """The line is not shown, since it may be a record after all."""
    examples = ", ".join(f"`{each}`" for each in islice(known, 3))
    if any(len(row) > 1 and all(re.search(r"[^\W\d]", cell) for cell in row) for row in first_rows):
        return TuvaDqError(
            f"The first line of {name} reads as a header, but its names are not those of its table's columns.",
            f"Run `tuva-dq map` on its folder, or rename them to the contract's: {examples} and so on.",
        )
    return TuvaDqError(
        f"{name} has no header.",
        f"Start it with a line of column names ({examples} and so on), separated by commas, pipes, tabs or semicolons.",
    )
