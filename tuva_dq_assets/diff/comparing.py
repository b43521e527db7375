"""The whole comparison: both sides' checks, and then each table."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping

from tuva_dq_assets.contract.model import DATA_SOURCE, DOMAIN_OF_TABLE
from tuva_dq_assets.diff.by_buckets import tallies_by_buckets
from tuva_dq_assets.diff.checks import differing_checks
from tuva_dq_assets.diff.connections import Connection, connected
from tuva_dq_assets.diff.digests import Digests
from tuva_dq_assets.diff.in_warehouse import tallies_in_warehouse
from tuva_dq_assets.diff.records import ColumnDiff, Comparison, TableDiff, Tally
from tuva_dq_assets.diff.requests import Base
from tuva_dq_assets.diff.sides import Side, checked_sides
from tuva_dq_assets.diff.tables import NO_CHANGES, Half, Pair
from tuva_dq_assets.diff.totals import (
    Totals,
    filled_columns,
    filled_counts,
    has_amounts,
    paid_by_month_and_year,
    totals_of,
)
from tuva_dq_assets.errors import ChangedError, QueryError, TuvaDqError
from tuva_dq_assets.names import counted
from tuva_dq_assets.paths.scratch import scratch_folder
from tuva_dq_assets.results.structural import FILE_LOADS, MATRIX
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.settings import Request
from tuva_dq_assets.structural.columns import ACTUAL_COLUMNS, columns_by_name

log = logging.getLogger(__name__)


def compare(request: Request, base: Base) -> Comparison:
    with scratch_folder() as scratch:
        sides = before, after = checked_sides(request, base, scratch)
        notes = ["The connector's dbt tests are not compared."] if request.dbt.test else []
        notes += [*_quarantined("the base", before), *_quarantined("this input layer", after)]
        checks = differing_checks(before.outcome, after.outcome)
        comparison = Comparison(before.outcome.status, after.outcome.status, checks, notes)
        with connected(before.plan.location, after.plan.location) as connections:
            for table in DOMAIN_OF_TABLE:
                if any(table in side.plan.wrappers for side in sides):
                    log.info("Comparing %s", table)
                    try:
                        _compare_table(comparison, table, sides, connections)
                    except QueryError as error:
                        raise TuvaDqError(f"{table} cannot be compared. {error.cause}", error.next_step) from None
        return comparison


def _quarantined(name: str, side: Side) -> Iterator[str]:
    for each in side.outcome.rows(FILE_LOADS):
        if each.rows_quarantined:
            rows = counted(each.rows_quarantined, "row")
            yield f"Not compared: {rows} of {each.input_table_name} that {name} has in quarantine."


def _compare_table(
    comparison: Comparison, table: str, sides: tuple[Side, Side], connections: tuple[Connection, Connection]
) -> None:
    base, this = (_half(table, side, connection) for side, connection in zip(sides, connections, strict=True))
    halves = [half for half in (base, this) if half]
    before, after = totals = [totals_of(half, halves) if half else Totals() for half in (base, this)]
    for side, own in zip(sides, totals, strict=True):
        _require_unchanged(table, side, own)
    tallies: Mapping[str | None, Tally]
    if base and this:
        (contract,) = (each for each in sides[1].plan.contract.tables if each.name == table)
        pair = Pair.of(base, this, [column.name for column in contract.columns if column.is_primary_key])
        pair = pair.only(filled_columns(pair))
        tallies = _tallies(pair, is_one_for_one=_is_one_for_one(pair, sides, before, after))
        comparison.layout.extend(pair.layout(is_loaded=any(side.plan.location.files for side in sides)))
        comparison.columns.extend([*_changed_columns(pair, tallies), *_one_sided_columns(pair)])
    else:
        comparison.notes.append(f"{'This input layer' if base else 'The base'} has no {table}.")
        tallies = {source: Tally(added=counts.total()) for source, counts in after.counts.items()}
        tallies |= {source: Tally(removed=counts.total()) for source, counts in before.counts.items()}
    comparison.tables.extend(_table_rows(table, before, after, tallies))
    if any(map(has_amounts, halves)):
        months, years = paid_by_month_and_year(table, before, after, halves)
        comparison.months.extend(months)
        comparison.years.extend(years)


def _half(table: str, side: Side, connection: Connection) -> Half | None:
    if table not in side.plan.wrappers:
        return None
    columns, today = columns_by_name(side.outcome.rows(ACTUAL_COLUMNS), table), side.outcome.status.as_of.date()
    return Half(table, connection.warehouse, connection.table(side.plan.wrappers[table]), columns, today)


def _tallies(pair: Pair, *, is_one_for_one: bool) -> dict[str | None, Tally]:
    if is_one_for_one and Digests(pair).is_native:
        # Most changes touch few columns. The source stands in for a key that changed when no other column did.
        differing = Digests(pair.only([*pair.values, DATA_SOURCE])).differing_columns()
        if not differing:
            return {}
        pair = pair.only([name for name in differing if name != DATA_SOURCE])
    return (tallies_in_warehouse if pair.fits_one_query else tallies_by_buckets)(Digests(pair))


def _is_one_for_one(pair: Pair, sides: tuple[Side, Side], before: Totals, after: Totals) -> bool:
    """Whether a column whose checksum is the same can be left out. Records with one key could swap its values."""
    rows = (row for side in sides for row in side.outcome.rows(MATRIX) if row.input_table_name == pair.this.name)
    is_unique = all(row.primary_key_correct is Status.PASS for row in rows if row.row_count)
    return is_unique and _row_counts(before) == _row_counts(after) and pair.this.view.has(DATA_SOURCE)


def _require_unchanged(table: str, side: Side, totals: Totals) -> None:
    rows = (row for row in side.outcome.rows(MATRIX) if row.input_table_name == table and row.row_count)
    if {row.data_source: row.row_count for row in rows} != _row_counts(totals):
        raise ChangedError(f"{table} changed between its checks and its comparison.")


def _row_counts(totals: Totals) -> dict[str | None, int]:
    return {source: counts.total() for source, counts in totals.counts.items()}


def _table_rows(table: str, before: Totals, after: Totals, tallies: Mapping[str | None, Tally]) -> Iterator[TableDiff]:
    for source in sorted({*before.counts, *after.counts}, key=str):
        base, this = (side.counts.get(source, Counter()) for side in (before, after))
        tally = tallies.get(source, Tally())
        if this.total() - base.total() != tally.added - tally.removed:
            raise ChangedError(f"{table} changed while it was being compared.")
        counts = (base.total(), this.total(), tally.added, tally.removed, tally.changed)
        yield TableDiff(source, table, *counts, count_by_claim_type=this)


def _changed_columns(pair: Pair, tallies: Mapping[str | None, Tally]) -> Iterator[ColumnDiff]:
    for source in sorted(tallies, key=str):
        for name in pair.values:
            counts = {kind: count for (column, kind), count in tallies[source].columns.items() if column == name}
            if counts:
                yield ColumnDiff(source, pair.this.name, name, sum(counts.values()), changed_by_claim_type=counts)


def _one_sided_columns(pair: Pair) -> Iterator[ColumnDiff]:
    for half, other in (pair.halves, pair.halves[::-1]):
        own = [name for name in half.columns if name not in (*other.columns, *NO_CHANGES)]
        for name, counts in filled_counts(half, own).items():
            for source in sorted(counts, key=str):
                yield ColumnDiff(source, half.name, name, counts[source], changed_by_claim_type={})
