"""Finds the columns of text that need no trimming, tidying or careful casting, which is most of them.

Each test is made on a column's distinct values, so that it costs little however many rows there are.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from duckdb import DuckDBPyConnection
from more_itertools import chunked
from sqlglot import exp

from tuva_dq_assets.files.nulls import MARKERS
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.warehouse.sql import Expression, quoted

_Form = TypeVar("_Form")

TEXT = quoted("text")
"""What a form's test calls the value."""

# By its statistics, DuckDB skips a column that is never filled, as most of a claim's are.
_VALUES = "SELECT $place AS place, text FROM (SELECT DISTINCT $column AS text FROM $table WHERE $column IS NOT NULL)"
_COLUMNS_AT_ONCE = 200
"""DuckDB limits how deeply a union may be nested."""


def forms_of(
    database: DuckDBPyConnection, table: exp.Table, columns: Collection[str], tests: Mapping[_Form, Expression]
) -> dict[str, set[_Form]]:
    """Returns for each column the forms whose test on TEXT is true of all its values. Nulls are of every form."""
    forms = {name: {*tests} for name in columns}
    holds = [filled("bool_and($test IS TRUE)", test=exp.paren(test)) for test in tests.values()]
    for names in chunked(columns, _COLUMNS_AT_ONCE):
        values = [filled(_VALUES, place=place, column=quoted(name), table=table) for place, name in enumerate(names)]
        rows = exp.union(*values, distinct=False, copy=False) if values[1:] else values[0]
        query = exp.select("place", *holds).from_(exp.Subquery(this=rows), copy=False).group_by("place", copy=False)
        for place, *results in run(database, query):
            forms[names[place]] = {form for form, is_met in zip(tests, results, strict=True) if is_met}
    return forms


def is_tidy(null_values: Sequence[str]) -> Expression:
    """Says whether TEXT is free of padding, of words for null, and of what a spreadsheet does to a number."""
    words = "|".join(map(re.escape, [*MARKERS, *null_values]))
    return filled("NOT regexp_matches($text, $odd)", text=TEXT, odd=rf"^[^!-~]|[^!-~]$|^$|\.0$|E\+\d\d$|^({words})$")
