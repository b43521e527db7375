"""The loader's own `Casts`, which spend on a column's text only what that text needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from duckdb import DuckDBPyConnection
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.files.casting import TYPES, USUAL, Casting, may_fit_iso
from tuva_dq_assets.files.forms import TEXT, is_tidy
from tuva_dq_assets.files.nulls import NULLS, PADDING
from tuva_dq_assets.files.quarantine import FILE
from tuva_dq_assets.files.select.steps import AS_NUMBER, AS_TIME, Reading, Steps
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.warehouse.sql import Expression, quoted

# Trimming is slow, and most cells do not need it. DuckDB would make a join of each long IN.
_CLEANED = """CASE WHEN $text IS NULL THEN NULL
    WHEN $text >= '!' AND $text < '~' AND right($text, 1) BETWEEN '!' AND '~' AND NOT list_contains($nulls, $text)
        THEN $text
    WHEN NOT list_contains($nulls, trim($text, $padding)) THEN trim($text, $padding) END"""

CLEAN, TIDY = "clean", "tidy"
"""Beside the families' usual forms, a cell may be what `cleaned` leaves alone, and what `tidy` does."""
# Whatever is sorted is read both as a time and as a number. Where one of these holds, `Casting` gives null too.
_OF_ANOTHER_TYPE = {
    AS_NUMBER: "$text LIKE '____-__-__%'",
    AS_TIME: "ltrim($text, '0123456789') = '' AND strlen($text) NOT IN (8, 14)",
}
_ANY_UNUSUAL = """bool_or(CASE WHEN $text IS NULL THEN FALSE WHEN list_contains($nulls, $text) THEN TRUE
    WHEN $value IS NULL THEN NOT ($is_of_another_type) END)"""


def cleaned(text: Expression, null_values: Sequence[str]) -> Expression:
    """Returns what a mapping sees of a cell. Were it padded, no `CASE` would know it."""
    return filled(_CLEANED, text=text, nulls=[*NULLS, *null_values], padding=PADDING)


def cell_forms(null_values: Sequence[str]) -> dict[str, Expression]:
    """Returns the test of each form that a landed cell may have."""
    text = exp.paren(cleaned(TEXT, null_values))
    usual = (
        filled("$text IS NULL OR $value IS NOT NULL", text=text, value=filled(each, text=text))
        for each in USUAL.values()
    )
    return {CLEAN: text.eq(TEXT), TIDY: is_tidy(null_values), **dict(zip(USUAL, usual, strict=True))}


def families_to_probe(casting: Casting) -> set[Family]:
    """Returns those whose usual form is read in the usual way."""
    return {Family.INTEGER, Family.NUMERIC} if may_fit_iso(casting.date_format) else {*USUAL}


@dataclass(frozen=True)
class DuckDbCasts:
    """Files may differ in how they write dates and numbers."""

    files: Mapping[Casting, Sequence[str]]
    usual: Collection[Reading] = ()
    """The readings of which every text is known to have the usual form of its type."""
    clean: Collection[str] = ()
    """The landed columns that are known to have no padding and no word for null."""

    def cleaned(self, text: Expression, null_values: Sequence[str]) -> Expression:
        return text if text.name in self.clean else cleaned(text, null_values)

    def value(self, text: Expression, column: Column) -> Expression:
        if (text, column) in self.usual:
            return exp.TryCast(this=text.copy(), to=exp.DataType.build(TYPES[column.family], dialect="duckdb"))
        *others, last = self.files
        value = last.value(text, column)
        for casting in others:
            value = exp.case().when(quoted(FILE).isin(*self.files[casting]), casting.value(text, column)).else_(value)
        return value

    def fault(self, text: Expression, value: Expression, reason: str) -> Expression:
        if any(text == usual for usual, _ in self.usual):
            return exp.cast(exp.null(), "text")
        return next(iter(self.files)).fault(text, value, reason)


def unusual_readings(
    database: DuckDBPyConnection, steps: Steps, step: exp.Table, readings: Sequence[Reading], casting: Casting
) -> list[Reading]:
    """Returns those for which some row of the step has a text that is not in the usual form of the type."""
    probed = [(text, column) for text, column in readings if column.family in families_to_probe(casting)]
    if not probed:
        return [*readings]
    names = [f"text_{place}" for place, _ in enumerate(probed)]
    texts = exp.select(*(text.as_(name) for name, (text, _) in zip(names, probed, strict=True))).from_(step)
    tests = (
        filled(
            _ANY_UNUSUAL,
            text=(text := exp.column(name)),
            nulls=["", *casting.null_values],
            value=filled(USUAL[column.family], text=text),
            is_of_another_type=filled(_OF_ANOTHER_TYPE.get(column, "FALSE"), text=text),
        )
        for name, (_, column) in zip(names, probed, strict=True)
    )
    (found,) = run(database, inlined(steps.select(exp.select(*tests, copy=False).from_(texts.subquery(), copy=False))))
    usual = {reading for reading, is_unusual in zip(probed, found, strict=True) if not is_unusual}
    return [each for each in readings if each not in usual]


def inlined(query: exp.Select) -> exp.Select:
    """DuckDB would store a step that is read twice, with all its columns, although one reading needs only the key."""
    for step in query.ctes:
        step.set("materialized", False)
    return query
