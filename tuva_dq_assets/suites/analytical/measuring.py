"""Runs one table's queries. Their number depends on neither the sources nor the months."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from more_itertools import map_reduce

from tuva_dq_assets.engine.view import ELIGIBILITY, EVENT_DATES, MEDICAL, OTHER, PHARMACY, View
from tuva_dq_assets.results.months import month_of
from tuva_dq_assets.results.small_cells import people_behind
from tuva_dq_assets.suites.analytical.claim_queries import BIN_FIELDS, claims_query, lags_query, people_query
from tuva_dq_assets.suites.analytical.column_queries import ColumnScan, sample
from tuva_dq_assets.suites.analytical.counts import (
    MAX_LAG,
    ClaimCounts,
    Lags,
    PeopleCounts,
    TableCounts,
    counts_of,
    roster_of,
    tabulated,
)
from tuva_dq_assets.suites.analytical.roster_query import roster_query
from tuva_dq_assets.warehouse.engines.base import Fetch
from tuva_dq_assets.warehouse.sql import Expression

_FIELDS = [each.name for each in fields(ClaimCounts)]

log = logging.getLogger(__name__)


def measure_table(
    fetch: Fetch, view: View, roster: View | None, row_counts: Mapping[str | None, int], segments: Iterable[str]
) -> dict[str | None, TableCounts]:
    """`roster` is the table that says who the people are."""
    log.info("Analysing %s", view.table)
    count, tables = month_of(view.today) + 1, {source: TableCounts(view.table) for source in row_counts}

    def grouped(query: Expression) -> Iterator[tuple[TableCounts, str, list[Sequence[Any]]]]:
        groups = map_reduce(fetch(query), lambda row: tuple(row[:2]), lambda row: row[2:])
        return (
            (tables[source], name, rows)
            for (source, name), rows in sorted(groups.items(), key=repr)
            if source in tables
        )

    scan = ColumnScan(view, sample(view, row_counts))
    for table, segment, rows in grouped(scan.query()):
        table.columns[segment] = scan.counts(rows, count)
    for table, place, ((most, filled),) in grouped(scan.commonest_query()) if scan.varied_columns else ():
        table.commonest[scan.varied_columns[int(place)]] = float(most), float(filled)
    if view.table == ELIGIBILITY and view.has("enrollment_start_date"):
        # A source with no span in the calendar has no rows.
        for table in tables.values():
            table.roster = roster_of((), count)
        for table, _, rows in grouped(roster_query(view)):
            table.roster = roster_of(rows, count)
        for column in filter(view.has, segments):
            for table, value, rows in grouped(roster_query(view, view.column(column))):
                table.parts[column, value] = TableCounts(view.table, roster=roster_of(rows, count))
    if not (view.has("person_id") and any(map(view.has, EVENT_DATES.get(view.table, ())))):
        return tables
    for source, rows in map_reduce(fetch(people_query(view, roster or view)), lambda row: row[0]).items():
        if source in tables:
            tables[source].people = counts_of(PeopleCounts, (row[1:] for row in rows), count)
            undated = (people_behind(people, paid) for _, month, people, *_, paid in rows if month is None)
            tables[source].undated_people = float(sum(undated))
    if view.table in (MEDICAL, PHARMACY):
        for table, segment, rows in grouped(claims_query(view, view.claim_type, [*_FIELDS, *BIN_FIELDS])):
            figures = tabulated(rows, len(_FIELDS) + len(BIN_FIELDS), count)[:, :-1]
            table.claims[segment] = ClaimCounts(*figures[: len(_FIELDS)])
            table.amount_bins[segment] = figures[len(_FIELDS) :]
        for table, segment, rows in grouped(lags_query(view)):
            table.lags[segment] = _lags(rows, count)
        for column in filter(view.has, segments):
            for table, value, rows in grouped(claims_query(view, view.column(column), _FIELDS)):
                table.parts[column, value] = TableCounts(
                    view.table, claims={OTHER: counts_of(ClaimCounts, rows, count)}
                )
    return tables


def _lags(rows: Iterable[Sequence[Any]], month_count: int) -> Lags:
    cells = np.zeros((2, month_count, MAX_LAG + 1))
    for month, paid_month, row_count, paid in rows:
        cells[:, int(month), min(int(paid_month - month), MAX_LAG)] += float(row_count), float(paid or 0)
    return Lags(*cells)
