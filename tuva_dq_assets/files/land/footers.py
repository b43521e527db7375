"""The lines that exports add to their records: totals, trailers, row counts, and the dashes under a header."""

import re
from collections.abc import Collection, Sequence

from sqlglot import exp

from tuva_dq_assets.files.land.control_records import TRAILER_WORDS
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.warehouse.sql import Expression

FOOTER = "it is no record"
"""This stands for the faults of such a row until it is dropped."""

_FEWEST_FIELDS, _MOST_FIELDS = 3, 8
"""A trailer may fill half of a row's fields, within these bounds."""
_FIGURE = r"[\d\s,.$()+-]*( ?(rows|records))?|na|n/a|nan|null"
_LABEL = r"(.* )?(sub-?)?totals?( (rows|records|count|paid|amount))?:?"
_FILLING = r'[\s,;|"\x1a]|NULL|\\N'
_GAP = r'[\s,;|"]'
_TRAILER_WORDS = (*TRAILER_WORDS, "TR")
_COUNT_WORDS = (
    r"((trailer|total)[ _:]*)?((records?|rows?|recs?|lines?)[ _]?(count|cnt)|(number of |total[ _]?)(records|rows))"
)
COUNTING = (
    rf"(?i){_GAP}*(({'|'.join(_TRAILER_WORDS)})(({_GAP}|[:=]).*|\d.*)?|t({_GAP}+\d[\d.$/:-]*)+"
    rf"|{_COUNT_WORDS}({_GAP}|[:=])+\d[\d,]*|\(\d+ row(s|\(s\))?( affected)?\)|\d+ rows selected\.?){_GAP}*"
)
"""This matches a line that may count the records. `Total` alone may as well sum an amount."""
_NOTE = rf"{COUNTING.removeprefix('(?i)')}|completion time: [\dT:.+-]+|--[\s,;|+-]*"
NO_RECORD = rf'(?i){_GAP}*({_NOTE}|(grand |sub-? ?)?totals?( paid| amount)?:?({_GAP}[\s\d,;|".$()+-]*)?){_GAP}*'
"""This matches a footer that has too few or too many fields to be a row."""

# Beside its label a total has figures, and perhaps its source. A date counts as a word.
_IS_TOTAL = "len($words) <= 2 AND list_bool_or(list_transform($words, lambda word: regexp_full_match(word, $label)))"
_WORDS = r"""list_filter(list_transform($cells, lambda cell: lower(trim(cell))),
    lambda cell: regexp_matches(cell, '\d[-/]\d+[-/]\d') OR NOT regexp_full_match(cell, $figure))"""
_IS_FOOTER = """IF($lacks_key OR regexp_matches($first, $labels),
    regexp_full_match(array_to_string($cells, '|'), $no_record) AND $is_sparse OR $lacks_key AND $is_total, FALSE)"""
# Trimming is slow, and the first character nearly always settles it.
_IS_GAP = "IF($key >= '.', FALSE, COALESCE(ltrim($key, ' -'), '') = '')"
_IS_SPARSE = r"len(list_filter($cells, lambda cell: regexp_matches(cell, '[^\s-]'))) <= $most"


def is_one_of(line: Expression, trailers: Collection[str]) -> Expression:
    """Says whether a line is one of the trailers, however its fields are divided, padded or quoted."""
    if not trailers:
        return exp.false()
    bare = sorted({re.sub(_FILLING, "", each) for each in trailers})
    return filled(
        "list_contains($bare, regexp_replace($line, $filling, '', 'g'))", bare=bare, line=line, filling=_FILLING
    )


def is_footer(cells: Sequence[Expression], keys: Sequence[Expression], *, is_mapped: bool = False) -> Expression:
    """A row with its whole key is a record, unless that is a trailer's label and count, with little beside them."""
    gaps = [filled(_IS_GAP, key=key) for key in keys]
    if is_mapped:
        # The mapping adds the source, so a total's label, and perhaps a sum, would be a whole key.
        gaps += [filled("regexp_full_match(lower(trim($key)), $label)", key=key, label=_LABEL) for key in keys]
    listed = exp.array(*cells)
    is_total = filled(_IS_TOTAL, words=filled(_WORDS, cells=listed, figure=_FIGURE), label=_LABEL)
    return filled(
        _IS_FOOTER,
        lacks_key=exp.paren(exp.or_(*gaps)) if gaps else exp.false(),
        first=cells[0],
        labels=f"(?i)^ *({'|'.join(_TRAILER_WORDS)}|T) *$",
        cells=listed,
        no_record=NO_RECORD,
        is_sparse=filled(_IS_SPARSE, cells=listed, most=min(max(_FEWEST_FIELDS, len(cells) // 2), _MOST_FIELDS)),
        is_total=exp.paren(is_total),
    )
