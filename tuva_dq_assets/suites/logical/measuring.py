"""Runs one table's Logical tests."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from more_itertools import partition

from tuva_dq_assets.contract.model import INGEST_DATETIME
from tuva_dq_assets.engine.evaluation import evaluate
from tuva_dq_assets.engine.extents import extents_of
from tuva_dq_assets.engine.people import failures_of_many_people, with_people
from tuva_dq_assets.engine.rule import Counts, NotEvaluated, Readable, Readables
from tuva_dq_assets.engine.view import View
from tuva_dq_assets.engine.worst_load import by_worst_load
from tuva_dq_assets.errors import ChangedError
from tuva_dq_assets.results.extents import Extent
from tuva_dq_assets.results.vocabulary import QUERY_FAILED, Exposure, Relation
from tuva_dq_assets.results.wording import share
from tuva_dq_assets.settings import LogicalSettings
from tuva_dq_assets.suites.logical.catalog import LogicalTest, tests_of
from tuva_dq_assets.suites.logical.coding import rule_of, unjudged
from tuva_dq_assets.suites.logical.loads import Load, doubt, is_of_one_record, is_scoped, of_loads
from tuva_dq_assets.warehouse.connection import Warehouse

SKIPPED = "it is in logical.skip"
LOGICAL_EXTENTS = Relation("logical_extents", Extent, Exposure.INTERNAL)

# A facility's amounts may rightly stand on one line of its claim.
_PAID_ON_ONE_LINE = ("medical_claim__paid_amount_null", "medical_claim__allowed_amount_null")


@dataclass(frozen=True)
class LogicalCount:
    """A test's counts for one source, or else the reason that it has none."""

    test_name: str
    data_source: str | None = None
    total_row_count: int = 0
    tested_count: int = 0
    failed_count: int = 0
    not_evaluated_reason: str | None = None
    loaded_on: date | None = None
    """The day of the one load that the counts are of, if that exceeds a tolerance that all together do not."""


def counts_relation(table: str) -> Relation[LogicalCount]:
    return Relation(f"logical_{table}", LogicalCount, Exposure.INTERNAL)


def measure_table(
    warehouse: Warehouse,
    table: str,
    readables: Readables,
    today: date,
    settings: LogicalSettings,
    loads: Sequence[Load] = (),
    days: Mapping[str | None, Sequence[date]] | None = None,
) -> tuple[list[LogicalCount], list[Extent]]:
    """Of a source that is among `loads`, the tests of single records read only those.

    A tolerance applies to each of a source's `days` too.
    """
    tests, skip, readable = tests_of(table), settings.skip, readables[table]
    view = View(table, readable, warehouse.engine, today) if isinstance(readable, Readable) else None
    extents, by_name = list(map(doubt, loads)), {test.name: test for test in tests}
    rows = [LogicalCount(test.name, not_evaluated_reason=SKIPPED) for test in tests if test.name in skip]
    running = [test for test in tests if test.name not in skip]
    rules, notes = [rule_of(test, today, readables) for test in running], list(unjudged(running, today, readables))
    scanned = [*rules, *(note.rule for note in notes)]
    whole, scoped = map(list, partition(lambda rule: bool(loads) and is_of_one_record(rule), scanned))
    measured = evaluate(warehouse, whole, readables, view=view)
    part = of_loads(view, loads) if view and loads else None
    measured |= evaluate(warehouse, scoped, readables, view=view, part=part)
    for note in notes:
        if isinstance(noted := measured[note.rule.name], list):
            extents += [extent for each in noted for extent in note.extents(each)]
    faults = list[Extent]()
    for rule in rules:
        name, counts = rule.name, measured[rule.name]
        if days and isinstance(counts, list) and is_of_one_record(rule):
            tolerates = partial(_tolerates, name, settings)
            counts = by_worst_load(warehouse, rule, counts, readables, INGEST_DATETIME, days, tolerates, part)
        if isinstance(counts, NotEvaluated):
            rows.append(LogicalCount(name, not_evaluated_reason=counts.reason))
            continue
        for each in counts:
            rows.append(
                LogicalCount(name, each.data_source, each.total, each.tested, each.failed, None, each.loaded_on)
            )
            faults += _extents(by_name[name], each, settings)
    failing = {each.check_name for each in faults}
    of_many = failures_of_many_people(warehouse, [each for each in whole if each.name in failing], readables)
    of_many |= failures_of_many_people(warehouse, [each for each in scoped if each.name in failing], readables, part)
    return rows, [*extents, *with_people(faults, of_many)]


def unsettled_sources(
    table: str, counts: Sequence[LogicalCount], sources: Collection[str | None], settings: LogicalSettings
) -> set[str | None]:
    """Returns the sources whose loads must be tested again: a blocking test failed in them, or a query did."""
    if any(str(each.not_evaluated_reason).startswith(QUERY_FAILED) for each in counts):
        return set(sources)
    severities = {test.name: test.severity for test in tests_of(table)}
    return {
        each.data_source
        for each in counts
        if each.failed_count
        and is_scoped(each.test_name, table)
        and settings.blocks(each.test_name, severities[each.test_name], each.data_source)
        and not _is_tolerated(each.test_name, each.data_source, each.failed_count, each.tested_count, settings)
    }


def _tolerates(test: str, settings: LogicalSettings, counts: Counts) -> bool:
    return _is_tolerated(test, counts.data_source, counts.failed, counts.tested, settings)


def _is_tolerated(test: str, source: str | None, failed: int, tested: int, settings: LogicalSettings) -> bool:
    tolerance = settings.tolerance(test, source)
    return bool(tolerance and tolerance.allows(failed, tested))


def _extents(test: LogicalTest, counts: Counts, settings: LogicalSettings) -> Iterator[Extent]:
    if counts.failed and not _is_tolerated(test.name, counts.data_source, counts.failed, counts.tested, settings):
        message = (
            f"{test.description} {counts.failed:,} of {counts.tested:,} fail ({share(counts.failed / counts.tested)})."
        )
        fault = Extent(counts.data_source, test.table, test.name, " ".join(test.input_columns), message)
        yield from extents_of(fault, counts, spares_facilities=test.name in _PAID_ON_ONE_LINE)


def require_whole(
    table: str, counts: Sequence[LogicalCount], row_counts: Mapping[str | None, int], loads: Sequence[Load]
) -> None:
    """Every test that ran must have seen the records that passed the gate: an emptied table fails no test."""
    totals: dict[str, dict[str | None, int]] = defaultdict(dict)
    for count in counts:
        totals[count.test_name][count.data_source] = count.total_row_count
    in_scope = {**row_counts, **{each.data_source: each.row_count for each in loads}}
    unknown = {count.test_name for count in counts if count.not_evaluated_reason}
    for test in tests_of(table):
        seen = totals[test.name]
        if test.name not in unknown and (
            seen.keys() != row_counts.keys() or not (test.grain.grouped or seen in (row_counts, in_scope))
        ):
            raise ChangedError(f"{table} changed after it passed the gate: {test.name} counted other records.")
