"""Whether the matrix, with the waivers, the declared sources and the holds of the load, opens the gate."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE, roster_domain
from tuva_dq_assets.results.gate import WAIVABLE, AbsentSource, WaiverState, WaiverUse, waived_cells
from tuva_dq_assets.results.mapping import LoadHold
from tuva_dq_assets.results.structural import Check, MatrixRow, PrimaryKeyFailureCount
from tuva_dq_assets.results.vocabulary import Domain, Gate, Status
from tuva_dq_assets.settings import DeclaredSource, Settings, Waiver


@dataclass(frozen=True)
class Decision:
    gate: Gate = Gate.CLOSED
    ready_sources: frozenset[str] = frozenset()
    unready: Sequence[MatrixRow] = ()
    absent: Sequence[AbsentSource] = ()
    waivers: Sequence[WaiverUse] = ()
    holds: Sequence[LoadHold] = ()


def decide(
    matrix: Sequence[MatrixRow],
    key_failures: Sequence[PrimaryKeyFailureCount],
    settings: Settings,
    today: date,
    holds: Sequence[LoadHold] = (),
) -> Decision:
    waivers = list(waiver_uses(settings.waivers, matrix, key_failures, today))
    waived = waived_cells(waivers)
    unready = [
        row
        for row in matrix
        if any(
            row.status(check) is not Status.PASS and (row.data_source, row.input_table_name, check) not in waived
            for check in Check
        )
    ]
    absent = list(absent_sources(settings.sources, matrix))
    held = {each.data_source for each in unready} | {each.data_source for each in absent}
    held |= {each.data_source for each in holds}
    ready = frozenset(row.data_source for row in matrix if row.data_source is not None and row.data_source not in held)
    if not ready or (held and settings.gate == "all"):
        return Decision(Gate.CLOSED, frozenset(), unready, absent, waivers, holds)
    return Decision(Gate.PARTIAL if held else Gate.OPEN, ready, unready, absent, waivers, holds)


def holds_by_source(holds: Sequence[LoadHold], matrix: Sequence[MatrixRow], only: Collection[str]) -> list[LoadHold]:
    """A hold that names no source holds each source of its table. `only` are the checked sources, unless all are."""
    named = (
        replace(hold, data_source=source)
        for hold in holds
        for sources in [[row.data_source for row in matrix if row.input_table_name == hold.input_table_name]]
        for source in (sources if hold.data_source is None else [hold.data_source])
    )
    return [each for each in dict.fromkeys(named) if not only or each.data_source in only]


def waiver_uses(
    waivers: Sequence[Waiver], matrix: Sequence[MatrixRow], key_failures: Sequence[PrimaryKeyFailureCount], today: date
) -> Iterator[WaiverUse]:
    """One for each enabled table of each waiver. A record with two faults in its key counts twice."""
    rows = {(row.data_source, row.input_table_name): row for row in matrix}
    enabled = {row.input_table_name for row in matrix}
    failed = Counter[tuple[str | None, str]]()
    for each in key_failures:
        failed[each.data_source, each.input_table_name] += each.failed_record_count

    def state(waiver: Waiver, table: str) -> WaiverState:
        row = rows.get((waiver.source, table))
        if row is None or row.status(Check(waiver.check)) is not Status.FAIL:
            return WaiverState.UNUSED
        if waiver.max_failed is not None and not 0 < failed[waiver.source, table] <= waiver.max_failed:
            return WaiverState.EXCEEDED
        return WaiverState.APPLIED

    for waiver in waivers:
        for table in filter(enabled.__contains__, waiver.tables if waiver.check in WAIVABLE else ()):
            yield waiver.use(table, state(waiver, table), today)


def absent_sources(declared: Collection[DeclaredSource], matrix: Sequence[MatrixRow]) -> Iterator[AbsentSource]:
    """A source of a domain that is not checked is not looked for."""
    domains = {DOMAIN_OF_TABLE[row.input_table_name] for row in matrix}
    present = rosters(matrix)
    for source in declared:
        among = domains if source.domain is None else domains & {source.domain}
        if among and not any((roster_domain(domain), source.name) in present for domain in among):
            yield AbsentSource(source.name, source.domain)


def rosters(matrix: Sequence[MatrixRow]) -> set[tuple[Domain, str]]:
    return {
        (roster_domain(DOMAIN_OF_TABLE[row.input_table_name]), row.data_source)
        for row in matrix
        if row.data_source is not None and row.row_count
    }
