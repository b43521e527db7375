"""`repeats: months` and `all`: a later file replaces whole periods."""

from datetime import date

from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.select.mapping import BoundEntry
from tuva_dq_assets.files.select.repeats import source_of
from tuva_dq_assets.files.select.steps import FILE_ORDER, Doubt, Steps
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted

START, END = "enrollment_start_date", "enrollment_end_date"
_DATED_BY = (START, "claim_start_date", "dispensing_date", "claim_line_start_date", "claim_end_date")
_NEVER = date(9999, 1, 1)
"""The month after an open end. No warehouse has a month after 9999-12."""

SHRINKING = {"many": 50, "shrinking": 2}
"""A period of so many rows seldom loses half of them. The later file has strays from it, or only the changes."""
_THIN = Doubt(
    "are of a later file that would replace a period with less than half of its rows.",
    "If it holds only changes, set `repeats: claim` or `latest`. If the files go by another date, name it, as in "
    "`month: paid_date`. If those rows are really gone, set `may_shrink: true`.",
)

_COVERS = """
    SELECT tuva_dq_source AS source_name, $file_order AS file_order, tuva_dq_since AS since, tuva_dq_until AS until_day,
        COUNT(*) AS row_count
    FROM $rows WHERE $counts AND tuva_dq_since IS NOT NULL
    GROUP BY tuva_dq_source, $file_order, tuva_dq_since, tuva_dq_until
"""
_CLAIMANTS = """
    SELECT bounds.source_name, bound, file_order, SUM(row_count) AS covered,
        MAX(SUM(row_count)) OVER (PARTITION BY bounds.source_name, bound) AS most,
        ROW_NUMBER() OVER (PARTITION BY bounds.source_name, bound ORDER BY file_order DESC) AS recency
    FROM (SELECT source_name, since AS bound FROM covers UNION SELECT source_name, until_day FROM covers) AS bounds
    LEFT JOIN covers ON covers.source_name = bounds.source_name AND since <= bound AND bound < until_day
    GROUP BY bounds.source_name, bound, file_order
"""
_OWNERS = """
    SELECT source_name, bound, file_order, LAG(file_order) OVER (PARTITION BY source_name ORDER BY bound) AS previous,
        MAX(CASE WHEN most >= $many AND covered * $shrinking < most THEN 1 ELSE 0 END)
            OVER (PARTITION BY source_name, file_order) AS is_thin
    FROM claimants WHERE recency = 1
"""
# Neighbouring months of one file are one period, so that a span is cut only where another file takes over.
_PERIODS = """
    SELECT source_name, file_order, is_thin, bound AS since,
        LEAD(bound) OVER (PARTITION BY source_name ORDER BY bound) AS until_day
    FROM owners WHERE file_order IS NULL OR previous IS NULL OR file_order <> previous
"""
_WITHIN_PERIODS = """
    SELECT dated.*, periods.since AS tuva_dq_kept_since, periods.until_day AS tuva_dq_kept_until,
        is_thin AS tuva_dq_thin,
        CASE WHEN periods.since IS NULL AND tuva_dq_since IS NOT NULL THEN 1 ELSE 0 END AS tuva_dq_resent
    FROM dated LEFT JOIN periods ON source_name = tuva_dq_source AND file_order = $file_order
        AND periods.since < tuva_dq_until AND tuva_dq_since < periods.until_day
"""


def replace_periods(steps: Steps, bound: BoundEntry) -> None:
    """A month belongs to the last file that has a row in it. Under `all`, every row is of one and the same period."""
    values = steps.values
    since, until = literal(date.min), literal(_NEVER)
    dated_by = None if bound.entry.repeats == "all" else _dated_by(steps, bound)
    if dated_by:
        start = values[dated_by]
        end = values.get(END, exp.cast(exp.null(), "date")) if dated_by == START else start
        since = filled("CAST(DATE_TRUNC('month', $start) AS DATE)", start=start)
        last = filled("CASE WHEN $end < $start THEN $start ELSE $end END", start=start, end=end)
        month_after = filled("CAST(DATE_TRUNC('month', $last) AS DATE)", last=last)
        month_after = exp.cast(exp.DateAdd(this=month_after, expression=literal(1), unit=exp.var("MONTH")), "date")
        until = filled(
            "CASE WHEN $last < $never THEN $after ELSE $never END", last=last, never=_NEVER, after=month_after
        )
    steps.adding("dated", source=source_of(steps), since=since, until=until)
    given = {"rows": steps.last, "counts": steps.counts, "file_order": quoted(FILE_ORDER)}
    for name, template in {"covers": _COVERS, "claimants": _CLAIMANTS, "owners": _OWNERS, "periods": _PERIODS}.items():
        steps.beside(name, filled(template, **given, **SHRINKING))
    steps.then("repeats", filled(_WITHIN_PERIODS, **given))
    steps.replaced.append(quoted("tuva_dq_resent"))
    if not bound.entry.may_shrink:
        steps.doubts[_THIN] = quoted("tuva_dq_thin").eq(1)
    if dated_by == START:
        kept_since, kept_until = quoted("tuva_dq_kept_since"), quoted("tuva_dq_kept_until")
        values[START] = exp.case().when(kept_since > start, kept_since).else_(start)
        values[END] = exp.case().when(kept_until < quoted("tuva_dq_until"), day_before(kept_until)).else_(end)


def day_before(day: Expression) -> Expression:
    return exp.cast(exp.DateAdd(this=day.copy(), expression=literal(-1), unit=exp.var("DAY")), "date")


def _dated_by(steps: Steps, bound: BoundEntry) -> str:
    for name in [bound.entry.month] if bound.entry.month else _DATED_BY:
        if name in steps.values:
            return name
    raise TuvaDqError(
        f"{bound.batch.label}: `repeats: months` needs a date that says which month a row is of.",
        "Map one, and name its contract column with `month`, as in `month: paid_date`.",
    )
