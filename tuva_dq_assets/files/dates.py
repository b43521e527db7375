"""Which comes first in a file's slash dates, the month or the day."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection
from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.warehouse.sql import Expression, quoted

MONTH_FIRST, DAY_FIRST = "%m/%d/%Y", "%d/%m/%Y"

# Of each distinct date, so that the parsing costs little.
_EVIDENCE = r"""
    SELECT
        SUM(copies) FILTER (WHERE day_first IS NULL AND month_first IS NOT NULL),
        SUM(copies) FILTER (WHERE month_first IS NULL AND day_first IS NOT NULL),
        SUM(copies) FILTER (WHERE month_first <> day_first),
        SUM(copies) FILTER (WHERE regexp_full_match(written, '\d\d?/\d\d?/\d\d')),
        SUM(copies)
    FROM (
        SELECT written, copies, try_strptime(whole, '%m/%d/%Y') AS month_first,
            try_strptime(whole, '%d/%m/%Y') AS day_first
        FROM (
            SELECT written, IF(regexp_matches(written, '\d{4}$'), written, NULL) AS whole, COUNT(*) AS copies
            FROM (SELECT split_part(trim(cell), ' ', 1) AS written FROM (SELECT unnest($cells) AS cell FROM $rows)
                  WHERE contains(cell, '/'))
            GROUP BY written
        )
    )
"""
_NEXT_STEP = f'Set `files.date_format`, for example to "{MONTH_FIRST}" or "{DAY_FIRST}".'
# Fewer dates than this share, in another form than the rest, are mistakes and not a second form.
_STRAYS = 0.01


def slash_format(database: DuckDBPyConnection, name: str, rows: Expression, columns: Sequence[str]) -> str | None:
    """A day above 12 in any of the date `columns` decides it. None if the file has no such dates."""
    if not columns:
        return None
    ((*counts,),) = run(database, filled(_EVIDENCE, cells=exp.array(*map(quoted, columns)), rows=rows))
    month_first, day_first, either, short_years, slashed = (count or 0 for count in counts)
    if short_years > _STRAYS * slashed:
        raise TuvaDqError(f"{name} has dates with two-digit years, whose century it does not say.", _NEXT_STEP)
    if min(month_first, day_first) > _STRAYS * (month_first + day_first):
        raise TuvaDqError(f"{name} has some dates with the month first, and others with the day first.", _NEXT_STEP)
    if either and max(month_first, day_first) <= _STRAYS * slashed:
        raise TuvaDqError(f"In the dates of {name}, day and month could be swapped, and too few decide it.", _NEXT_STEP)
    return DAY_FIRST if day_first > month_first else MONTH_FIRST if slashed else None
