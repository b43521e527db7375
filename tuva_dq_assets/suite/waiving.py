"""Waivers of the checks behind the gate. A waived failure is still a failure, but only of interest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from more_itertools import map_reduce

from tuva_dq_assets.results.gate import WAIVERS, WaiverState, WaiverUse
from tuva_dq_assets.results.vocabulary import Severity, Status
from tuva_dq_assets.results.wording import waiver_in_words
from tuva_dq_assets.settings import Waiver
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.result import Result


def uses_of_waivers(context: Context, names: Collection[str], results: Iterable[Result]) -> Iterator[WaiverUse]:
    """The stored ones, with those of the checks `names` made anew."""
    yield from (each for each in context.read(WAIVERS) if each.check_name not in names)
    failures = [each for each in results if each.status is Status.FAIL]
    for waiver in (each for each in context.plan.request.waivers if each.check in names):
        used = {each.table_name for each in failures if _covers(waiver, each)}
        tables: list[str | None] = [table for table in context.plan.tables if table in (waiver.tables or used)]
        for table in tables or ([] if waiver.tables else [None]):
            yield waiver.use(table, WaiverState.APPLIED if table in used else WaiverState.UNUSED, context.as_of.date())


def waived(results: Iterable[Result], waivers: Sequence[Waiver], uses: Collection[WaiverUse]) -> list[Result]:
    """A check's failures in different months become one result, of the worst that no waiver covers."""

    def under_waivers(result: Result) -> Result:
        about = (result.data_source, result.table_name, result.check_name, result.months)
        if result.status is Status.FAIL and (use := applied_waiver(*about, waivers, uses, result.measure)):
            observed = f"{result.observed} ({waiver_in_words(use)})"
            return replace(result, severity=Severity.INFO, is_required=False, observed=observed, owner=use.owner)
        return result

    def together(own: list[Result]) -> Result:
        if len(own) == 1:
            return own[0]
        own = sorted(own, key=lambda each: (-each.severity.rank, each.level))
        our_parts = {finding: part for each in own for finding, part in each.our_parts.items()}
        return replace(own[0], observed=" ".join(str(each.observed) for each in own), our_parts=our_parts)

    return [together(own) for own in map_reduce(map(under_waivers, results), lambda each: each.key).values()]


def applied_waiver(
    source: str | None,
    table: str | None,
    check: str,
    months: tuple[date, date] | None,
    waivers: Iterable[Waiver],
    uses: Collection[WaiverUse],
    measure: str | None = None,
) -> WaiverUse | None:
    """The stored use says that it had not expired on that run."""
    named = (
        each for each in waivers if (each.source, each.check) == (source, check) and each.covers(table, months, measure)
    )
    return next((use for each in named if (use := each.use(table, WaiverState.APPLIED, date.min)) in uses), None)


def _covers(waiver: Waiver, result: Result) -> bool:
    is_named = (waiver.source, waiver.check) == (result.data_source, result.check_name)
    return is_named and waiver.covers(result.table_name, result.months, result.measure)
