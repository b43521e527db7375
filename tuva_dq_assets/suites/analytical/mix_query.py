"""The one query on all watched columns. Of a value it returns a bin, a rank or a code's first characters."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from tuva_dq_assets.engine.view import ELIGIBILITY, EVENT_DATES, OTHER, View, month_number, sql
from tuva_dq_assets.suites.analytical.catalog import parsed
from tuva_dq_assets.suites.analytical.counts import Mix
from tuva_dq_assets.suites.analytical.facts import bound, person_key
from tuva_dq_assets.suites.analytical.roster_query import roster_rows
from tuva_dq_assets.suites.analytical.series import Packed
from tuva_dq_assets.suites.analytical.thresholds import thresholds
from tuva_dq_assets.suites.analytical.watched import Watch, families_of, left_out_of
from tuva_dq_assets.warehouse.sql import Expression, literal

_TUNED, _PILES = thresholds("mixes"), thresholds("piles")
BINS_PER_E = 4
"""So many bins of numbers span a factor of e."""

# One drug at one price has several packages, so a drug stands for its maker.
_SERVICE = "COALESCE(drg_code, hcpcs_code, revenue_center_code, SUBSTRING(ndc_code, 1, 5))"
_VALUE = "{source}, segment, place, first_month, last_month, word, hundredths"
# People are counted by grouping twice. For a COUNT(DISTINCT) beside other aggregates, DuckDB would copy all the cells.
_VALUES = f"""
    SELECT {_VALUE}, COUNT(person_id) AS people, SUM(row_count) AS row_count, SUM(paid) AS paid,
        MIN(least_service) AS least_service, MAX(greatest_service) AS greatest_service
    FROM (
        SELECT {_VALUE}, person_id, COUNT(*) AS row_count, SUM(paid) AS paid,
            MIN(service) AS least_service, MAX(service) AS greatest_service
        FROM cells WHERE first_month <= last_month AND (word IS NOT NULL OR hundredths IS NOT NULL)
        GROUP BY {_VALUE}, person_id
    ) AS by_person GROUP BY {_VALUE}
"""
_ALIKE = "OVER (PARTITION BY {source}, segment, place, word, hundredths)"
_COMPARED = f"""
    SELECT counted.*, MAX(people) {_ALIKE} AS most_people,
        CASE WHEN MIN(least_service) {_ALIKE} <> MAX(greatest_service) {_ALIKE} THEN 1 ELSE 0 END AS is_varied,
        RANK() OVER (PARTITION BY {{source}}, segment, place, first_month ORDER BY hundredths DESC) AS from_the_top
    FROM counted
"""
# A pile below the greatest amount must have more people than there are amounts above it.
_ON_TOP = "CASE WHEN is_varied = 1 AND from_the_top <= :values_tried AND people >= from_the_top THEN people END"
_RANKED = f"""
    SELECT compared.*,
        CASE WHEN {_ON_TOP} > 0 AND MAX({_ON_TOP}) {_ALIKE} >= :least_at_once THEN SUM({_ON_TOP}) {_ALIKE} END
            AS people_on_top,
        DENSE_RANK() OVER (PARTITION BY {{source}}, segment, place ORDER BY most_people DESC, word) AS size_rank
    FROM compared
"""
_FAMILIES = """
    SELECT source_0, segment, place, first_month, last_month, family, MIN(prefix),
        SUM(people), SUM(row_count), SUM(paid),
        MAX(CASE WHEN hundredths > 0 THEN people * is_varied END),
        SUM(CASE WHEN people_on_top >= :least_on_top THEN people END),
        SUM(CASE WHEN people_on_top >= :least_on_top THEN paid END)
    FROM (
        SELECT ranked.*, CASE WHEN size_rank <= :most_families AND :is_named THEN word END AS prefix,
            CASE
                WHEN word IS NULL THEN SIGN(hundredths) * CEIL(:bins * LN(1 + ABS(hundredths) / 100.0))
                WHEN size_rank <= :most_families THEN size_rank ELSE 0
            END AS family
        FROM ranked
    ) AS families GROUP BY {source}, segment, place, first_month, last_month, family
"""


def mix_query(view: View, watched: Sequence[Watch], sample: Expression | None) -> Expression:
    """Selects the source, the claim type of a number, a place in `watched`, and then a row for `mix_of`."""
    slots = [(place, each, column) for place, each in enumerate(watched) for column in each.columns]
    values = {f"value_{slot}": _value(view, each, column) for slot, (_, each, column) in enumerate(slots)}
    values |= {"paid": view.amount("paid_amount"), "service": view.engine.compact(bound(view, parsed(_SERVICE)))}
    if view.table == ELIGIBILITY:
        rows = roster_rows(view, None, **values)
    else:
        months = dict.fromkeys(("first_month", "last_month"), month_number(view.event_day))
        rows = view.rows(segment=view.claim_type, person_id=person_key(view), **months, **values)
        if left_out := left_out_of(view.table):
            rows = rows.where(bound(view, parsed(f"CASE WHEN {left_out} THEN 1 ELSE 0 END = 0")), copy=False)

    def chosen(*, of_words: bool) -> str:
        own = (slot for slot, (_, each, _) in enumerate(slots) if (each.form == "category") == of_words)
        cases = " ".join(f"WHEN {slot} THEN value_{slot}" for slot in own)
        return f"CASE slot {cases} END" if cases else f"CAST(NULL AS {'VARCHAR' if of_words else 'BIGINT'})"

    listed = ", ".join(
        f"({slot}, {place}, {int(each.form != 'category')})" for slot, (place, each, _) in enumerate(slots)
    )
    query = view.query(
        f"""SELECT {{source}}, CASE WHEN is_number = 1 THEN segment ELSE '{OTHER}' END AS segment, place,
            first_month, last_month, person_id, paid, service,
            {chosen(of_words=True)} AS word, {chosen(of_words=False)} AS hundredths
        FROM input_rows CROSS JOIN (VALUES {listed}) AS slots(slot, place, is_number)""",
        input_rows=view.engine.computed_once(rows.where(sample, copy=False)),
    )
    named = [place for place, each in enumerate(watched) if families_of(view.table, each.name).pattern]
    compared = view.query(_COMPARED, counted=view.query(_VALUES, cells=query))
    piles = {"values_tried": literal(_PILES.values_tried), "least_at_once": literal(_PILES.least_at_once)}
    return view.query(
        _FAMILIES,
        ranked=view.query(_RANKED, compared=compared, **piles),
        is_named=exp.column("place").isin(-1, *named),
        bins=literal(BINS_PER_E),
        most_families=literal(_TUNED.most_families),
        least_on_top=literal(_PILES.least_at_a_ceiling),
    )


def mix_of(watch: Watch, rows: Iterable[Sequence[Any]], month_count: int) -> Mix:
    """A row counts in each month from its first to its last, which differ only for a span of enrollment."""
    firsts, lasts, families, prefixes, *figures = zip(*rows, strict=True)
    prefix_of = dict(zip(map(int, families), prefixes, strict=True))
    known, places = np.unique(np.array(families, float).astype(int), return_inverse=True)
    starts, ends = np.array(firsts, int), np.array(lasts, int) + 1
    months, values = np.arange(starts.min(), ends.max()), np.nan_to_num(np.array(figures, float).T)
    steps = np.zeros((len(months) + 1, len(known), len(figures)))
    np.add.at(steps, (starts - months[0], places), values)
    np.add.at(steps, (ends - months[0], places), -values)
    table = steps.cumsum(0)[:-1].T.round(2)
    by_family, piled = Packed(months, table[:3].copy(), month_count), Packed(months, table[3:], month_count)[:]
    names, is_ordered = [prefix_of[each] for each in known], watch.form != "category"
    return Mix(by_family, known.tolist(), names, is_ordered, piled[0].max(0), *piled[1:].sum(axis=1))


def _value(view: View, watch: Watch, column: str) -> Expression:
    """An amount that is not positive is left to the measures, which know of deductibles and reversals."""
    if watch.form == "category":
        is_repaired = column.endswith("_code")
        text, length = (
            bound(view, exp.column(column)) if is_repaired else view.column(column),
            families_of(view.table, watch.name).length,
        )
        text = sql("UPPER(SUBSTRING(TRIM(:text), 1, :length))", text=text, length=literal(length)) if length else text
        return view.engine.exact(text)[0]
    if watch.form == "days":
        start = view.column(EVENT_DATES[view.table][0], "date")
        value: Expression = exp.DateDiff(this=view.column(column, "date"), expression=start, unit=exp.var("DAY"))
    else:
        value = view.amount(column)
    hundredths = sql("CAST(FLOOR(:value * 100.0 + 0.5) AS BIGINT)", value=exp.cast(value, "double"))
    return exp.case().when(value > 0, hundredths) if column.endswith("_amount") else hundredths
