"""What a file's dates do not say one by one: whether the month or the day comes first, and a birth's century."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from duckdb import DuckDBPyConnection
from sqlglot import exp

from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.casting import BIRTH_DATE, Casting
from tuva_dq_assets.files.statements import call, filled, run
from tuva_dq_assets.warehouse.sql import Expression, quoted

MONTH_FIRST, DAY_FIRST = "%m/%d/%Y", "%d/%m/%Y"

# Of each distinct date, so that the parsing costs little.
_EVIDENCE = r"""
    SELECT
        file,
        SUM(copies) FILTER (WHERE day_first IS NULL AND month_first IS NOT NULL),
        SUM(copies) FILTER (WHERE month_first IS NULL AND day_first IS NOT NULL),
        SUM(copies) FILTER (WHERE month_first <> day_first),
        SUM(copies) FILTER (WHERE regexp_full_match(written, '\d\d?/\d\d?/\d\d')),
        SUM(copies)
    FROM (
        SELECT file, written, copies, try_strptime(whole, '%m/%d/%Y') AS month_first,
            try_strptime(whole, '%d/%m/%Y') AS day_first
        FROM (
            SELECT file, written, IF(regexp_matches(written, '\d{4}$'), written, NULL) AS whole, COUNT(*) AS copies
            FROM (SELECT file, split_part(trim(cell), ' ', 1) AS written
                  FROM (SELECT $file AS file, unnest($cells) AS cell FROM $rows) WHERE contains(cell, '/'))
            GROUP BY file, written
        )
    )
    GROUP BY file ORDER BY file
"""
_NEXT_STEP = f'Set `files.date_format`, for example to "{MONTH_FIRST}" or "{DAY_FIRST}".'
# Fewer dates than this share, in another form than the rest, are mistakes and not a second form.
_STRAYS = 0.01

_OLDEST_AGE, _VERY_OLD_AGE, _ADULT_AGE = 110, 90, 18
# `young` and `old` differ for a birth that may be a child's or a centenarian's. Newborns are enrolled at birth, or
# from the start of their family's plan year.
_BIRTHS = """
    SELECT
        COUNT(*) FILTER (WHERE young <> old),
        COUNT(*) FILTER (WHERE young <> old AND earliest < young - INTERVAL 1 YEAR),
        COUNT(*) FILTER (WHERE young = old AND year(old) <= $very_old),
        COUNT(*) FILTER (WHERE IF(young = old, year(old) > $adult, date_diff('month', young, earliest) IN (0, 1)))
    FROM (SELECT $young AS young, $old AS old, $earliest AS earliest FROM $rows)
"""


def slash_formats(
    database: DuckDBPyConnection, rows: Expression, columns: Sequence[str], file: Expression
) -> dict[str, str]:
    """Returns the format of each file whose date `columns` have slashes. `file` gives a row's file name."""
    if not columns:
        return {}
    evidence = run(database, filled(_EVIDENCE, cells=exp.array(*map(quoted, columns)), rows=rows, file=file))
    return {name: _slash_format(name, [count or 0 for count in counts]) for name, *counts in evidence}


def _slash_format(name: str, counts: Sequence[int]) -> str:
    """A day above 12 in any date decides it."""
    month_first, day_first, either, short_years, slashed = counts
    if short_years > _STRAYS * slashed:
        raise TuvaDqError(
            f"{name} has dates with two-digit years, so that year, month and day could be in any order.",
            'Set `files.date_format`, for example to "%m/%d/%y".',
        )
    if min(month_first, day_first) > _STRAYS * (month_first + day_first):
        raise TuvaDqError(f"{name} has some dates with the month first, and others with the day first.", _NEXT_STEP)
    if either and max(month_first, day_first) <= _STRAYS * slashed:
        raise TuvaDqError(f"In the dates of {name}, day and month could be swapped, and too few decide it.", _NEXT_STEP)
    return DAY_FIRST if day_first > month_first else MONTH_FIRST


def with_birth_years(
    database: DuckDBPyConnection, name: str, rows: Expression, columns: Mapping[str, Column], casting: Casting
) -> Casting:
    """Settles whether two-digit births that may be children's or centenarians' are the one or the other, or refuses.

    `columns` has the date columns by their names in `rows`, where they are text. `name` is for the message.
    """
    texts = {column.name: (quoted(text), column) for text, column in columns.items()}
    if casting.first_birth_year or not casting.has_short_years or BIRTH_DATE not in texts:
        return casting
    assert isinstance(casting.today, date)
    year = casting.today.year
    aged = replace(casting, first_birth_year=year - _OLDEST_AGE)
    after_birth = (casting.value(*texts[each]) for each in ("enrollment_start_date", "death_date") if each in texts)
    query = filled(
        _BIRTHS,
        rows=rows,
        young=casting.value(*texts[BIRTH_DATE]),
        old=aged.value(*texts[BIRTH_DATE]),
        earliest=call("least", filled("CAST(NULL AS DATE)"), *after_birth),
        very_old=year - _VERY_OLD_AGE,
        adult=year - _ADULT_AGE,
    )
    ((doubtful, proven_old, very_old, children),) = run(database, query)
    if not doubtful or (children and not proven_old and not very_old):
        return casting
    if not children and (very_old or proven_old == doubtful):
        return aged
    raise TuvaDqError(
        f"{name} has two-digit birth years, and {doubtful:,} row(s) may be of a child or of someone over 100.",
        f"Set `files.first_birth_year` to the earliest year of birth: {year - 99} makes them children, "
        f"and {year - _OLDEST_AGE} makes them over 100. If there are both, ask for four-digit years.",
    )
