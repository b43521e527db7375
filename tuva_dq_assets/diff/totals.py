"""What each side counts and sums on its own."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.diff.records import MonthDiff, PaidYear
from tuva_dq_assets.diff.tables import Half, Pair
from tuva_dq_assets.engine.queries import source_of
from tuva_dq_assets.engine.view import CLAIM_TYPES, OTHER, month_number, sql
from tuva_dq_assets.results.months import first_day
from tuva_dq_assets.results.small_cells import cells_to_hide, is_small, people_behind, people_changed
from tuva_dq_assets.structural.values import Form
from tuva_dq_assets.warehouse.sql import Expression, is_among, is_null

PAID = "paid_amount"
_FIRST_ROWS = 10_000

# Whole numbers add up to the same in any order, which fractions do not.
_TEN_THOUSANDTHS = "CASE WHEN ABS(:amount) < 1e12 THEN CAST(FLOOR(:amount * 1e4 + 0.5) AS DOUBLE) END"
_CLAIM_TYPES = (*CLAIM_TYPES, OTHER)
_BY_TYPE = ", ".join(f"COUNT(CASE WHEN claim_type = '{name}' THEN 1 END) AS {name}_count" for name in _CLAIM_TYPES)
_PEOPLE = f"""
    SELECT {{source}}, month_number, person, SUM(paid) AS paid, {_BY_TYPE} FROM records
    GROUP BY {{source}}, month_number, person
"""
_MONTHS = f"""
    SELECT source_0, month_number, SUM(paid), COUNT(person), COUNT(CASE WHEN paid <> 0 THEN person END),
        {", ".join(f"SUM({name}_count)" for name in _CLAIM_TYPES)}
    FROM people GROUP BY {{source}}, month_number
"""
_BINS = 4093
"""People are counted by the remainder of their total. With so many bins, two of a few seldom share one."""
_BIN = f"CAST(ABS(paid) - {_BINS} * FLOOR(ABS(paid) / {_BINS}) AS INT) * CASE WHEN paid < 0 THEN -1 ELSE 1 END"
# Each record counts once for its month and once for its year, so that one scan serves both.
_HISTOGRAMS = f"""
    SELECT source_0, is_year, span, amount_bin, COUNT(*) FROM (
        SELECT {{source}}, is_year, span, {_BIN} AS amount_bin FROM (
            SELECT {{source}}, is_year, span, SUM(paid) AS paid FROM (
                SELECT {{source}}, person, paid, is_year,
                    CASE WHEN is_year = 1 THEN year_number ELSE month_number END AS span
                FROM records CROSS JOIN (SELECT 0 AS is_year UNION ALL SELECT 1 AS is_year) AS grains
            ) AS spread GROUP BY {{source}}, is_year, span, person
        ) AS summed WHERE paid <> 0
    ) AS binned GROUP BY {{source}}, is_year, span, amount_bin
"""

Month = tuple[str | None, int | None]
"""A source and a month's number. The records without a plausible date have no month."""
Span = tuple[str | None, bool, int | None]
"""A source, whether a year or a month follows, and its number."""


@dataclass
class Totals:
    counts: dict[str | None, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By source and claim type."""
    paid: dict[Month, float] | None = field(default_factory=dict)
    """In ten-thousandths. None if the table is there, and has no amounts that can be summed."""
    people: dict[Month, float] = field(default_factory=dict)
    """The number of people whom each month's amount describes."""


def totals_of(half: Half, halves: Sequence[Half]) -> Totals:
    view, totals, sums = half.view, Totals(), dict[Month, float]()
    month = month_number(view.event_day) if any(map(has_amounts, halves)) else exp.cast(exp.null(), "int")
    person = view.column("person_id") if has_amounts(half) else exp.cast(exp.null(), "int")
    records = view.rows(claim_type=view.claim_type, month_number=month, person=person, paid=_paid(half, halves))
    query = view.query(_MONTHS, people=view.query(_PEOPLE, records=records))
    for source, number, amount, people, paid_people, *counts in half.warehouse.fetch(query):
        totals.counts[source] += Counter(dict(zip(_CLAIM_TYPES, map(int, counts), strict=True)))
        sums[source, number] = amount or 0
        if has_amounts(half):
            # Records that name nobody may all be one person's.
            totals.people[source, number] = people_behind(max(people, 1), max(paid_people, bool(amount)))
    totals.paid = sums if has_amounts(half) else None
    return totals


def filled_counts(half: Half, names: Sequence[str], *, first: int | None = None) -> dict[str, dict[str | None, int]]:
    """By column and source, the values that are not null. Where there are none, there is no entry."""
    if not names:
        return {}
    values = {f"value_{place}": half.value(name)[0] for place, name in enumerate(names)}
    records, filled = half.view.rows(**values), defaultdict[str, dict[str | None, int]](dict)
    if first:
        records.limit(first, copy=False)
    else:
        # A planner that knows these columns to be empty then reads nothing.
        records.where(exp.or_(*(is_null(value).not_() for value in values.values())), copy=False)
    text = f"SELECT source_0, {', '.join(f'COUNT({each})' for each in values)} FROM records GROUP BY {{source}}"
    for source, *counts in half.warehouse.fetch(half.view.query(text, records=records)):
        for name, count in zip(names, counts, strict=True):
            if count:
                filled[name][source] = int(count)
    return dict(filled)


def filled_columns(pair: Pair) -> list[str]:
    """Those with a value on either side. Most feeds leave most columns empty, and the rest show in the first rows."""
    unknown = list(pair.values)
    for first, half in product((_FIRST_ROWS, None), pair.halves):
        filled = filled_counts(half, unknown, first=first)
        unknown = [name for name in unknown if name not in filled]
    return [name for name in pair.values if name not in unknown]


def has_amounts(half: Half) -> bool:
    return PAID in half.columns and half.columns[PAID].actual_type_family in (Family.INTEGER, Family.NUMERIC)


def paid_by_month_and_year(
    table: str, base: Totals, this: Totals, halves: Sequence[Half]
) -> tuple[list[MonthDiff], list[PaidYear]]:
    """Every month, and the years in which any month differs. Amounts that are withheld are None."""
    months = sorted({*(base.paid or ()), *(this.paid or ())}, key=lambda cell: (str(cell[0]), cell[1] is None, cell[1]))
    amounts = {
        cell: [None if side.paid is None else round(side.paid.get(cell, 0) / 1e4, 2) for side in (base, this)]
        for cell in months
    }
    differing = {cell for cell, (before, after) in amounts.items() if None not in (before, after) and before != after}
    histograms = [_histograms(half, halves, {source for source, _ in differing}) for half in halves]

    def people(span: Span, *, differs: bool) -> list[float]:
        """Behind each side's amount, and behind their difference."""
        sides = [each.get(span, Counter()) for each in histograms] + [Counter[int]()]
        before, after = ([side[place] for place in sides[0] | sides[1]] for side in sides[:2])
        return [sum(before), sum(after), max(people_changed(before, after), 1) if differs else 0]

    rows, years = [], []
    for (source, year), own in map_reduce(months, lambda cell: (cell[0], _year(cell[1]))).items():
        changed = {cell: people((source, False, cell[1]), differs=cell in differing)[-1] for cell in own}
        figures = [{cell: side.people.get(cell, 0) for cell in own} for side in (base, this)] + [changed]
        hidden = {cell for each in figures for cell in each if is_small(each[cell])}
        if differing.intersection(own):
            before, after = (round(sum(amounts[cell][side] or 0 for cell in own), 2) for side in (0, 1))
            is_withheld = any(map(is_small, people((source, True, year), differs=True)))
            years.append(PaidYear(source, table, year, before, after, is_withheld))
            hidden = hidden if is_withheld else _with_complements(hidden, figures)
        for cell in own:
            month = None if cell[1] is None else first_day(cell[1])
            rows.append(MonthDiff(source, table, month, *((None, None) if cell in hidden else amounts[cell])))
    return rows, years


def _with_complements(hidden: set[Month], figures: Sequence[Mapping[Month, float]]) -> set[Month]:
    """The months to hide of a year whose total is shown. One that is hidden already is the first choice."""
    for people in figures:
        hidden = hidden | cells_to_hide(dict(sorted(people.items(), key=lambda each: (each[0] not in hidden, each[1]))))
    return hidden


def _year(month: int | None) -> int | None:
    return None if month is None else first_day(month).year


def _histograms(half: Half, halves: Sequence[Half], sources: Collection[str | None]) -> dict[Span, Counter[int]]:
    """The people of each month and year, by the remainder of their total. No id and no amount leaves the warehouse."""
    view, histograms = half.view, defaultdict[Span, Counter[int]](Counter)
    if not sources:
        return histograms
    records = view.rows(
        month_number=month_number(view.event_day),
        year_number=sql("CAST(EXTRACT(YEAR FROM :day) AS INT)", day=view.event_day),
        person=view.column("person_id"),
        paid=_paid(half, halves),
    ).where(is_among(source_of(view.engine, view.readable)[0], sorted(sources, key=str)), copy=False)
    for source, is_year, span, place, count in half.warehouse.fetch(view.query(_HISTOGRAMS, records=records)):
        histograms[source, bool(is_year), span][place] = int(count)
    return histograms


def _paid(half: Half, halves: Sequence[Half]) -> Expression:
    if not has_amounts(half):
        return exp.cast(exp.null(), "double")
    form = Form.of(*((each.warehouse.engine, each.columns[PAID]) for each in halves if has_amounts(each)))
    return sql(_TEN_THOUSANDTHS, amount=form.double(*half.value(PAID)))
