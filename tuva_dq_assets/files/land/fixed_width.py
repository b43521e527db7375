"""Rewrites a file of fixed width as a delimited one, line for line, so that one reader and its guards serve both."""

import logging
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat, takewhile
from operator import itemgetter
from pathlib import Path

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.land import control_records
from tuva_dq_assets.files.land.control_records import DAY, HEADER_LABELS, HEADER_WORDS, TRAILER_LABELS, TRAILER_WORDS
from tuva_dq_assets.files.land.footers import NO_RECORD
from tuva_dq_assets.files.land.layouts import FILLER, Layout, read_layout
from tuva_dq_assets.files.land.text import DELIMITERS, opened
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.names import some
from tuva_dq_assets.paths import StateDir
from tuva_dq_assets.settings import Series

DELIMITER = "\x1f"
"""ASCII's unit separator, which no field holds, so that none needs quotes."""

_SAMPLE_LINES = 1_000
_EDGE_LINES = 3
"""So many lines at either end of a file may be header records, column names or trailers."""
_FIGURES = r"[\d .,$/:+-]+"
_FIGURE, _ITS_REST = r" *[$+-]*[\d.,]+", r"[\d.,{}-].*|(CR|DB|[A-R]) *"
"""A letter from A to R may be a last digit that is overpunched with the sign."""
_OF_NO_AMOUNT = {"date", "number", "id", "npi", "code"}
_NAMED = 5

log = logging.getLogger(__name__)


@contextmanager
def as_delimited(name: str, path: Path, series: Series, state: StateDir) -> Iterator[Path]:
    """Yields the UTF-8 file at `path`, or for as long as it is read, a delimited copy if it is of fixed width."""
    layout = read_layout(series.layout) if series.layout and path.suffix.lower() != ".parquet" else None
    if not layout or not layout.spans:
        yield path
        return
    with state.scratch() as folder:
        with (copy := Path(folder, "fields.txt")).open("w", encoding="utf-8", newline="") as out:
            out.writelines(f"{line}\n" for line in _FixedWidth(name, path, layout, series.encoding).delimited())
        yield copy


@dataclass
class _FixedWidth:
    name: str
    path: Path
    layout: Layout
    encoding: str

    def __post_init__(self) -> None:
        self._cut = itemgetter(*self.layout.spans)
        self._width = max(span.stop for span in self.layout.spans)
        self._inside = {place: span for span in self.layout.spans for place in range(span.start + 1, span.stop)}
        self._is_in_bytes = False
        self._sample = list(islice(filter(_is_filled, self._lines()), _SAMPLE_LINES))
        self._last = deque(filter(_is_filled, self._lines()), maxlen=_EDGE_LINES)
        ends = (takewhile(self._edge, lines) for lines in (self._sample[:_EDGE_LINES], reversed(self._last)))
        self._edges = {line: self._edge(line) or "" for lines in ends for line in lines}
        self._sample = [line for line in self._sample if line not in self._edges]
        self._is_in_bytes = self.encoding.startswith("utf-8") and self._fits_better_in_bytes()

    def delimited(self) -> Iterator[str]:
        """A line that is too long or was cut stays as it is, and the reader rejects it for its number of fields."""
        usual = self._usual_length()
        # A writer that keeps trailing blanks makes all its lines equally long.
        alike = [line for line in self._sample if self._length(line) == usual]
        is_padded = 2 * len(alike) > len(self._sample) and any(line.endswith(" ") for line in alike)
        shortest, longest = (usual, usual) if is_padded else (1, max(usual, self._width))
        for line in self._lines():
            length = self._length(line)
            if line in self._edges or not _is_filled(line):
                yield self._edges.get(line, "")
            elif shortest <= length <= longest and not (length < self._width and self._is_cut(line)):
                yield DELIMITER.join(self._cells(line))
            else:
                yield line

    def _lines(self) -> Iterator[str]:
        with opened(self.name, self.path) as text:
            yield from map(str.rstrip, text, repeat("\n\x1a"))

    def _length(self, line: str) -> int:
        return len(line.encode() if self._is_in_bytes else line)

    def _cells(self, line: str) -> list[str]:
        if self._is_in_bytes and not line.isascii():
            return [cell.decode(errors="ignore").strip() for cell in self._cut(line.encode())]
        return list(map(str.strip, self._cut(line)))

    def _fits_better_in_bytes(self) -> bool:
        """Some writers count a letter such as é as the two bytes that it is in UTF-8, which shifts what follows."""
        plain = Counter(len(line) for line in self._sample if line.isascii())
        usual = max(plain, key=lambda length: (plain[length], length), default=self._width)
        others = (line for line in self._lines() if not line.isascii())
        return sum((len(line.encode()) == usual) - (len(line) == usual) for line in others) > 0

    def _usual_length(self) -> int:
        """Returns the commonest length of a line, and tells how the lines differ from the layout."""
        lengths = Counter(map(self._length, self._sample))
        usual = max(lengths, key=lambda length: (lengths[length], length == self._width), default=self._width)
        if len(self._sample) == 1 and usual >= 2 * self._width:
            raise TuvaDqError(
                f"{self.name} is one line of {usual:,} characters, and {self.layout.title} has {self._width:,}.",
                "Ask for it with a line end after each record. If it is one record, end the layout with a FILLER.",
            )
        for delimiter in DELIMITERS:
            is_delimited = {line.count(delimiter) for line in self._sample} == {len(self.layout.names) - 1}
            if (
                is_delimited
                and self._sample[1:]
                and self.layout.names[2:]
                and delimiter in "".join(self._cut(self._sample[0]))
            ):
                raise TuvaDqError(
                    f"{self.name} is delimited, but {self.layout.title} is for fixed width.",
                    "Take the column `start` out of the layout.",
                )
        if usual > self._width and any(line[self._width :].strip() for line in self._sample):
            self._refuse_cut_figure()
            log.warning("%s: the lines go on after the last column of %s.", self.name, self.layout.title)
        longest, columns = max(lengths, default=self._width), zip(self.layout.names, self.layout.spans, strict=True)
        if beyond := [name for name, span in columns if span.start >= longest]:
            log.warning("%s: the lines end before these columns, which are null: %s.", self.name, some(beyond, _NAMED))
        return usual

    def _refuse_cut_figure(self) -> None:
        """An amount that is wider than the layout says, or has been shifted, would lose its last digits or its sign."""
        name, last = max(zip(self.layout.names, self.layout.spans, strict=True), key=lambda each: each[1].stop)
        words = name_of(name).words
        may_be_an_amount = not name.lower().startswith(FILLER) and ("amount" in words or not words & _OF_NO_AMOUNT)
        ends = ((line[last], line[last.stop :]) for line in self._sample if line.isascii())
        if may_be_an_amount and any(re.fullmatch(_FIGURE, own) and re.fullmatch(_ITS_REST, rest) for own, rest in ends):
            raise TuvaDqError(
                f"In {self.name}, a figure seems to run on beyond {name}, the last column of {self.layout.title}.",
                "Correct the layout's `start` and `length`. If another column follows, end the layout with a FILLER.",
            )

    def _is_cut(self, line: str) -> bool:
        """Says whether a short line lost more than its trailing blanks."""
        length = self._length(line)
        if line == self._last[-1] and self._lacks_line_end:
            others = [self._length(each) for each in self._sample if each != line]
            if others and length not in others:
                return True
        # It may end inside a figure that is set to the right, or that fills its field in the other lines.
        span = self._inside.get(length)
        is_figure = span and re.fullmatch(r" *[\d.,/:+-]+", line[span])
        return bool(span and is_figure and (line[span.start] == " " or span in self._always_full))

    @cached_property
    def _lacks_line_end(self) -> bool:
        with opened(self.name, self.path) as text:
            return deque(text, maxlen=1)[0] == self._last[-1]

    @cached_property
    def _always_full(self) -> list[slice]:
        """The fields whose values reach their end, in all lines but one in a hundred."""
        full = []
        for span in self.layout.spans:
            ends = Counter(bool(line[span.stop - 1 : span.stop].strip()) for line in self._sample if line[span].strip())
            full += [span] if ends[True] > 1 and ends[False] <= max(1, ends[True] / 100) else []
        return full

    @cached_property
    def _records(self) -> list[str]:
        """These lines are the likeliest to be records, even in a file that has few."""
        return self._sample[_EDGE_LINES:-_EDGE_LINES] or self._sample[1:-1] or self._sample

    def _edge(self, line: str) -> str | None:
        """Returns a line that is no record as the reader of delimited files knows it."""
        names = self.layout.names
        cut_short = sum(
            len(cell) > 1 and name.lower().startswith(cell.lower())
            for name, cell in zip(names, self._cells(line), strict=True)
        )
        if 2 * max(cut_short, len({*line.lower().split()} & {*map(str.lower, names)})) > len(names):
            return DELIMITER.join(names)
        if line == self._sample[0] and (rest := self._after_label(line, HEADER_LABELS)) is not None:
            return f"HEADER {rest}"
        if line in self._last and (rest := self._after_label(line, TRAILER_LABELS)) is not None:
            return f"TRAILER {rest}"
        is_labelled = line.upper().startswith(TRAILER_LABELS) and not line.upper().startswith("TOTAL")
        return line if re.fullmatch(NO_RECORD, line) and not is_labelled else None

    def _after_label(self, line: str, labels: Sequence[str]) -> str | None:
        """Returns the rest of a header record or trailer. A record's id may start as a label does."""
        label = next(filter(line.upper().startswith, labels), None)
        if label is None:
            return None
        rest, records = line[len(label) :].rstrip(), [each for each in self._records if each != line]
        is_word = label in (*HEADER_WORDS, *TRAILER_WORDS)
        if is_word and not rest[:1].isalpha() and not any(each.upper().startswith(label) for each in records):
            return rest
        is_header = labels is HEADER_LABELS
        if control_records.ends_early(self._cells(line), [*map(self._cells, records)]):
            return rest if is_word or re.fullmatch(f".*{DAY}.*" if is_header else _FIGURES, rest) else None
        # Long figures may reach into most of the fields.
        is_unlike = all(len(each.rstrip()) > len(line.rstrip()) and not each.startswith(label) for each in records)
        is_figures = re.fullmatch(rf" *{DAY}[\d ]*" if is_header else r" *[\d.+-]+", rest)
        return rest if records and is_unlike and is_figures else None


def _is_filled(line: str) -> bool:
    return bool(line) and not line.isspace()
