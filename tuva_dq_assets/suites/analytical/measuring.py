"""Asks for one table's counts, and puts the answers together. The queries' number depends on no source or month."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from more_itertools import map_reduce

from tuva_dq_assets.counting.need import Answer, Ask, Grain, Need, Rows
from tuva_dq_assets.engine.view import ELIGIBILITY, EVENT_DATES, OTHER, View, roster_of_table
from tuva_dq_assets.errors import QueryError
from tuva_dq_assets.results.months import month_of
from tuva_dq_assets.results.small_cells import people_behind
from tuva_dq_assets.results.vocabulary import QUERY_FAILED
from tuva_dq_assets.suites.analytical.catalog import (
    Scan,
    Total,
    denominator,
    named_totals,
    numerator,
    shipped_measures,
    totals_of,
)
from tuva_dq_assets.suites.analytical.column_queries import ColumnScan, sample, sample_of_each
from tuva_dq_assets.suites.analytical.counts import (
    MAX_LAG,
    Lags,
    TableCounts,
    Totals,
    people_of,
    roster_of,
    tabulated,
    totals_from,
)
from tuva_dq_assets.suites.analytical.entries import CLAIM_TABLES, Measure
from tuva_dq_assets.suites.analytical.facts import lags_query, on_row, sums_queries
from tuva_dq_assets.suites.analytical.member_query import BUCKETS, TRAITS, fingerprints_query, members_query
from tuva_dq_assets.suites.analytical.mix_query import mix_of, mix_query
from tuva_dq_assets.suites.analytical.probe import Probe, Views
from tuva_dq_assets.suites.analytical.probes import PROBES
from tuva_dq_assets.suites.analytical.roster_query import roster_query
from tuva_dq_assets.suites.analytical.series import Packed
from tuva_dq_assets.suites.analytical.thresholds import thresholds
from tuva_dq_assets.suites.analytical.watched import watched_in
from tuva_dq_assets.warehouse.engines.base import Fetch
from tuva_dq_assets.warehouse.sql import Expression, literal

BySource = dict[str | None, TableCounts]

_Group = tuple[TableCounts, str, list[Sequence[Any]]]
"""One source's counts so far, a segment, and the rest of its rows."""
_Groups = Callable[[], Iterator[_Group]]
_Sums = Callable[[], tuple[list[_Group], dict[str, int]]]
"""Gives the groups, and by name the place of each sum in their rows."""
_Reader = Callable[[], None]
"""Puts an answer into the sources' counts."""
_TUNED = thresholds("judging")
_KEY_COLUMNS = 9
"""No query groups by more than its first so many columns."""

log = logging.getLogger(__name__)


def ask_for_table(
    ask: Ask,
    view: View,
    views: Views,
    row_counts: Mapping[str | None, int],
    segments: Iterable[str],
    measures: Sequence[Measure] = (),
    probes: Sequence[Probe] = PROBES,
    *,
    watches: bool = True,
) -> Callable[[], BySource]:
    """`views` are the tables that it is compared with. By default the measures are the catalog's.

    Unless it `watches`, it counts no mixes.
    """
    table = _Table(ask, view, views, row_counts, list(filter(view.has, segments)), measures or shipped_measures())
    is_dated = view.has("person_id") and any(map(view.has, EVENT_DATES.get(view.table, ())))
    readers = [table.columns()]
    if view.table == ELIGIBILITY and view.has("enrollment_start_date"):
        readers += [table.roster(), *([table.members()] if table.most_rows >= _TUNED.least_members else [])]
    if watches and not table.is_small and (is_dated or view.table == ELIGIBILITY):
        readers.append(table.mixes())
    if is_dated:
        readers += [table.people(), *([table.claims()] if view.table in CLAIM_TABLES else [])]
    readers += [
        table.probed(each) for each in probes if view.table in each.tables and (each.judge or len(row_counts) > 1)
    ]

    def counts() -> BySource:
        log.info("Analysing %s", view.table)
        for read in readers:
            read()
        return table.counts

    return counts


def measure_table(fetch: Fetch, *arguments: Any, **options: Any) -> BySource:
    """Takes the arguments of `ask_for_table`, and runs each query by itself."""
    return ask_for_table(lambda need: partial(fetch, need.query), *arguments, **options)()


@dataclass
class _Table:
    ask: Ask
    view: View
    views: Views
    row_counts: Mapping[str | None, int]
    segments: Sequence[str]
    measures: Sequence[Measure]
    counts: BySource = field(init=False)

    def __post_init__(self) -> None:
        self.month_count, self.most_rows = month_of(self.view.today) + 1, max(self.row_counts.values(), default=0)
        self.is_small = self.most_rows < _TUNED.least_records
        self.counts = {source: TableCounts(self.view.table, self.month_count) for source in self.row_counts}

    def columns(self) -> _Reader:
        scan = ColumnScan(self.view, sample(self.view, self.row_counts))
        shares = self._grouped((Grain.LINE, scan.query()))
        commonest = self._grouped(*([(Grain.LINE, scan.commonest_query())] if scan.varied_columns else []))

        def read() -> None:
            for table, segment, rows in shares():
                table.columns[segment] = scan.counts(rows, self.month_count)
            for table, place, (figures,) in commonest():
                table.commonest[scan.varied_columns[int(place)]] = tuple(map(float, figures))

        return read

    def roster(self) -> _Reader:
        view, count = self.view, self.month_count
        whole = self._grouped((Grain.PERSON, roster_query(view)))
        parts = {name: self._grouped((Grain.PERSON, roster_query(view, view.column(name)))) for name in self.segments}

        def read() -> None:
            # A source with no span in the calendar has no rows.
            for table in self.counts.values():
                table.roster = roster_of((), count)
            for table, _, rows in whole():
                table.roster = roster_of(rows, count)
            for column, groups in parts.items():
                for table, value, rows in groups():
                    table.parts[column, value] = TableCounts(view.table, count, roster=roster_of(rows, count))

        return read

    def members(self) -> _Reader:
        claims = [self.views[name] for name in CLAIM_TABLES if name in self.views]
        own = [each for each in self.measures if each.of == "member"]
        query, places = members_query(self.view, claims, *_wanted("member", own))
        # The claims are the largest table that it reads.
        sums = self._grouped((Grain.PERSON, query), table=claims[0].table if claims else None)
        fingerprints = self._grouped((Grain.PERSON, fingerprints_query(self.view)))

        def read() -> None:
            for table, _, rows in sums():
                steps = totals_from(rows, places, self.month_count)
                table.members = Totals(places, Packed.of(steps.table().cumsum(axis=1)))
            for table, _, rows in fingerprints():
                table.fingerprints = tabulated(rows, len(TRAITS), BUCKETS)[:, :-1]

        return read

    def mixes(self) -> _Reader:
        view = self.view
        watched = watched_in(view, lambda name: not view.readable.fields[name].is_null)
        queries = [(Grain.LINE, mix_query(view, watched, sample_of_each(view, self.row_counts)))] if watched else []
        groups = self._grouped(*queries)

        def read() -> None:
            # A column that the sample of `columns` found empty has too few values to be judged.
            is_filled = [any(map(self._is_filled, each.columns)) for each in watched]
            for table, segment, rows in groups():
                for at, own in map_reduce(rows, lambda row: int(row[0]), lambda row: row[1:]).items():
                    if is_filled[at]:
                        table.mixes[watched[at].name, segment] = mix_of(watched[at], own, self.month_count)

        return read

    def people(self) -> _Reader:
        sums = self._summed(literal(OTHER), of_people=True)

        def read() -> None:
            groups, names = sums()
            for table, _, rows in groups:
                table.people = totals_from(rows, names, self.month_count)
                undated = ({name: own[place] for name, place in names.items()} for month, *own in rows if month is None)
                behind = (people_behind(each["people"], each[people_of("paid")]) for each in undated)
                table.undated_people = float(sum(behind))

        return read

    def claims(self) -> _Reader:
        view, count = self.view, self.month_count
        by_type, lags = self._summed(view.claim_type, of_people=False), self._grouped((Grain.LINE, lags_query(view)))
        parts = {name: self._summed(view.column(name), of_people=False, has_signs=False) for name in self.segments}

        def read() -> None:
            groups, names = by_type()
            for table, claim_type, rows in groups:
                if any(month is not None for month, *_ in rows):
                    table.claims[claim_type] = totals_from(rows, names, count)
            for table, claim_type, rows in lags():
                table.lags[claim_type] = _lags(rows, count)
                if claim_type == "institutional":
                    table.stay_lags = _lags([row for row in rows if row[0]], count)
            for column, sums in parts.items():
                groups, names = sums()
                for table, value, rows in groups:
                    totals = {OTHER: totals_from(rows, names, count)}
                    table.parts[column, value] = TableCounts(view.table, count, claims=totals)

        return read

    def probed(self, probe: Probe) -> _Reader:
        if not (query := probe.query(self.view, self.views)):
            return lambda: None
        answer = self.ask(Need(query, self.view.table, probe.grain, probe.is_by_source))

        def read() -> None:
            rows = map_reduce(_in_order([answer]), itemgetter(0), lambda row: row[1:])
            for source, table in self.counts.items():
                table.probed[probe.name] = rows.get(source, [])

        return read

    def _is_filled(self, column: str) -> bool:
        return any(each.fills(column) for each in self.counts.values())

    def _grouped(self, *queries: tuple[Grain, Expression], table: str | None = None) -> _Groups:
        """Each query selects the source, a segment, and then the same columns."""
        answers = [self.ask(Need(query, table or self.view.table, grain, True)) for grain, query in queries]

        def groups() -> Iterator[_Group]:
            rows = map_reduce(_in_order(answers), itemgetter(0, 1), lambda row: row[2:])
            return ((self.counts[source], name, own) for (source, name), own in rows.items() if source in self.counts)

        return groups

    def _summed(self, segment: Expression, *, of_people: bool, has_signs: bool = True) -> _Sums:
        """A mistake in the user's SQL must not keep the other measures from being judged."""
        view = self.view
        wanted = [
            each
            for each in self.measures
            if view.table in each.tables and each.of != "member"
            if (each.of == "person" or view.table not in CLAIM_TABLES) == of_people
            # What could not be judged is not worth its SQL.
            if each.is_leading or (has_signs and not self.is_small)
        ]
        roster = self.views.get(roster_of_table(view.table), view) if of_people else None
        queries, names = sums_queries(view, segment, *_wanted("person" if of_people else "claim", wanted), roster)
        groups = self._grouped(*queries.items())

        def sums() -> tuple[list[_Group], dict[str, int]]:
            try:
                return list(groups()), names
            except QueryError as error:
                error.raise_if_fatal()
                if not (refused := dict(self._refused(wanted))):
                    raise
            self.measures = [each for each in self.measures if each.name not in refused]
            for table in self.counts.values():
                table.failures |= refused
            return self._summed(segment, of_people=of_people, has_signs=has_signs)()

        return sums

    def _refused(self, measures: Iterable[Measure]) -> Iterator[tuple[str, str]]:
        """Tries each of the user's measures alone, and yields the names of those that fail, with the reason."""
        for measure in (each for each in measures if each.is_users):
            rows = self.view.rows(own_value=on_row(self.view, totals_of(measure)[measure.name]))
            try:
                self.ask(Need(self.view.query("SELECT SUM(own_value) FROM own_rows", own_rows=rows)))()
            except QueryError as error:
                error.raise_if_fatal()
                if measure in self.measures:
                    log.warning("The measure %s could not be measured. %s", measure.name, error.cause)
                yield measure.name, f"{QUERY_FAILED} for the measure {measure.name}. {error.cause}"


def _in_order(answers: Iterable[Answer]) -> Rows:
    """A warehouse returns rows in any order, which would decide between findings that are equally large."""
    return sorted((row for answer in answers for row in answer()), key=lambda row: repr(row[:_KEY_COLUMNS]))


def _wanted(scan: Scan, measures: Sequence[Measure]) -> tuple[dict[str, Total], list[tuple[str, str]]]:
    """Returns the totals that a scan must sum, and the pairs whose ratio is judged."""
    totals = named_totals(scan) | {name: each for own in measures for name, each in totals_of(own).items()}
    pairs = [(numerator(each), denominator(each)) for each in measures] + [("records", "people")] * (scan == "person")
    return totals, list(dict.fromkeys(pairs))


def _lags(rows: Iterable[Sequence[Any]], month_count: int) -> Lags:
    cells, last_days = np.zeros((3, month_count, MAX_LAG + 1)), np.zeros(month_count)
    for _, month, paid_month, *figures, last_day in rows:
        cells[:, int(month), min(int(paid_month - month), MAX_LAG)] += [float(each or 0) for each in figures]
        last_days[int(paid_month)] = max(last_days[int(paid_month)], int(last_day))
    return Lags.of(cells, last_days)
