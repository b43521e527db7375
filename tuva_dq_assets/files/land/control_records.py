"""Tells a header record or a trailer from the records, where its label alone does not: `99` may be a claim's id."""

import re
from collections.abc import Sequence

DAY = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
DATE = rf"{DAY}|\d+[-/]\d+[-/]\d+"
HEADER_WORDS = ("HEADER RECORD", "HEADER", "HDR")
HEADER_LABELS = (*HEADER_WORDS, "HD", "H", "000", "00", "01")
TRAILER_WORDS = ("TRAILER RECORD", "TRAILER", "TRLR", "TRL", "TLR", "FOOTER", "FTR", "EOF", "END OF FILE")
TRAILER_LABELS = (*TRAILER_WORDS, "TR", "T", "ZZZ", "ZZ", "Z", "98", "90", "09", *("9" * n for n in range(10, 0, -1)))
"""Of two labels that start alike, the longer comes first."""

_UNLIKE_FIELDS = 3
"""A row is no record if so many of its values, and half of them, are of a kind that no record has there."""


def ends_early(cells: Sequence[str], records: Sequence[Sequence[str]]) -> bool:
    """Says whether a row stops before two, or a third, of the fields that all the records fill."""
    always = [place for place, column in enumerate(zip(*records, strict=False)) if all(column)]
    missing = sum(not any(cells[place:]) for place in always)
    return missing >= 2 or 3 * missing >= len(always) > 0


def is_control_record(cells: Sequence[str], records: Sequence[Sequence[str]], labels: Sequence[str]) -> bool:
    """Says whether the first or last row of a delimited file has a label, and is unlike the `records` next to it."""
    label = cells[0].upper() if cells else ""
    if label not in labels:
        return False
    if label in (*HEADER_WORDS, *TRAILER_WORDS):
        return all(row[0].upper() != label for row in records) or ends_early(cells, records)
    # Records may be numbered from 1, or up to 99.
    ids = {row[0] for row in records}
    neighbours = {str(int(label) + step).zfill(len(label)) for step in (-1, 0, 1)} if label.isdigit() else set()
    is_in_sequence = len(ids) > 1 and bool(ids & neighbours)
    # A trailer that is none fails its count. A header record that is none would be lost, so it must have a date.
    has_figure = any(re.match(DATE if label in HEADER_LABELS else r"[$+-]*\d", cell) for cell in cells[1:])
    kinds = [{*map(_kind, column)} for column in zip(*records, strict=False)]
    unlike = [_kind(cell) not in usual for cell, usual in zip(cells, kinds, strict=False) if cell]
    is_unlike = sum(unlike) >= max(_UNLIKE_FIELDS, len(unlike) / 2)
    return has_figure and not is_in_sequence and (ends_early(cells, records) or is_unlike)


def _kind(cell: str) -> str:
    return cell and ("date" if re.match(DATE, cell) else "word" if re.search(r"[^\W\d]", cell) else "number")
