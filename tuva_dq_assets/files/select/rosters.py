"""`repeats: roster`: each file lists everybody who is enrolled on its date."""

from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.select.mapping import BoundEntry
from tuva_dq_assets.files.select.months import END, SHRINKING, START, day_before
from tuva_dq_assets.files.select.repeats import source_of
from tuva_dq_assets.files.select.steps import DELIVERY, Doubt, Steps, comparable, flag, joined_by
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.warehouse.sql import is_null, quoted

_THIN = Doubt(
    "are followed by a file with less than half of their rows, and most members would be dropped.",
    "If the later file holds only changes, set `repeats: latest`. If it is cut short, ask for it again. "
    "If those members have really left, set `may_shrink: true`.",
)
_UNDATED = Doubt(
    "are of a file whose name has no date, so `repeats: roster` cannot tell when a member was dropped.",
    "Put each roster's month in its name, as in MEMBERS_2024-01.txt.",
)

_ROSTERS = """
    SELECT tuva_dq_source AS source_name, tuva_dq_sent_on AS sent_on, COUNT(*) AS row_count,
        LEAD(tuva_dq_sent_on) OVER (PARTITION BY tuva_dq_source ORDER BY tuva_dq_sent_on) AS next_roster,
        LEAD(COUNT(*)) OVER (PARTITION BY tuva_dq_source ORDER BY tuva_dq_sent_on) AS next_row_count
    FROM listed WHERE $stands GROUP BY tuva_dq_source, tuva_dq_sent_on
"""
_LISTINGS = """
    SELECT tuva_dq_member AS member_key, tuva_dq_sent_on AS listed_on,
        LEAD(tuva_dq_sent_on) OVER (PARTITION BY tuva_dq_member ORDER BY tuva_dq_sent_on) AS next_listing,
        MIN(MIN($start)) OVER (PARTITION BY tuva_dq_member ORDER BY tuva_dq_sent_on DESC
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS later_start
    FROM listed WHERE $stands GROUP BY tuva_dq_member, tuva_dq_sent_on
"""
# Where rosters come weekly, a member who was on one of a month keeps that month.
_FOLLOWED = """
    SELECT listed.*, later_start AS tuva_dq_later_start,
        CASE WHEN next_listing = next_roster THEN NULL WHEN $next_month <= sent_on THEN next_roster ELSE $next_month END
            AS tuva_dq_dropped_on,
        CASE WHEN row_count >= $many AND next_row_count * $shrinking < row_count THEN 1 ELSE 0 END AS tuva_dq_thin
    FROM listed
    LEFT JOIN rosters ON source_name = tuva_dq_source AND sent_on = tuva_dq_sent_on
    LEFT JOIN listings ON member_key = tuva_dq_member AND listed_on = tuva_dq_sent_on
"""
_CUT = """
    CASE WHEN tuva_dq_dropped_on < tuva_dq_later_start THEN tuva_dq_dropped_on
        ELSE COALESCE(tuva_dq_later_start, tuva_dq_dropped_on) END
"""


def end_dropped_spans(steps: Steps, bound: BoundEntry) -> None:
    """A span ends where a later roster's spans of its member begin, or before the first roster without the member."""
    values = steps.values
    if START not in values:
        raise TuvaDqError(
            f"{bound.batch.label}: `repeats: roster` is for eligibility, and needs its {START}.",
            "Map that column. In another table, set `repeats: all` or `latest`.",
        )
    start, end = values[START], values.get(END, exp.cast(exp.null(), "date"))
    key = (
        comparable(values[each.name])
        for each in bound.table.columns
        if each.is_primary_key and each.name in {*values} - {START, END}
    )
    day = filled("CAST(CASE WHEN $delivery LIKE '____-__-__' THEN $delivery END AS DATE)", delivery=quoted(DELIVERY))
    *_, sent_on = steps.adding("listed", source=source_of(steps), member=joined_by("|", key), sent_on=day)
    for name, template in {"rosters": _ROSTERS, "listings": _LISTINGS}.items():
        steps.beside(name, filled(template, stands=steps.stands, start=start))
    next_month = filled("CAST(DATE_TRUNC('month', next_roster) AS DATE)")
    steps.then("followed", filled(_FOLLOWED, next_month=next_month, **SHRINKING))
    cut, is_replaced = steps.adding("repeats", cut=filled(_CUT), resent=flag(filled(_CUT) <= start))
    steps.doubts[_UNDATED] = is_null(sent_on)
    if not bound.entry.may_shrink:
        steps.doubts[_THIN] = quoted("tuva_dq_thin").eq(1)
    steps.replaced.append(is_replaced)
    values[END] = exp.case().when(exp.or_(is_null(end), cut <= end), day_before(cut)).else_(end)
