"""Judges each value of the `analytical.segments`, by its own members if eligibility has the column."""

from dataclasses import replace

from tuva_dq_assets.engine.view import OTHER
from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.suites.analytical.amounts import amount_shifts, usual_price
from tuva_dq_assets.suites.analytical.analysis import LEAST_MONTHS, Analysis
from tuva_dq_assets.suites.analytical.counts import TableCounts
from tuva_dq_assets.suites.analytical.finding import Found
from tuva_dq_assets.suites.analytical.runout import Runout
from tuva_dq_assets.suites.analytical.series import Span
from tuva_dq_assets.suites.analytical.volume import volume_findings, volume_of


def judge_segments(analysis: Analysis, eligibility: TableCounts, runout: Runout, period: Span) -> None:
    told, table = analysis.found(), analysis.counts.table
    assert eligibility.roster
    completion = analysis.volume.completion if analysis.volume else runout.paid
    for (column, value), part in analysis.counts.parts.items():
        counts, own = part.claims[OTHER], eligibility.parts.get((column, value))
        members = own.roster.members if own and own.roster else eligibility.roster.members
        if value is None or counts.person_count.max() < MIN_PEOPLE or len(period) < LEAST_MONTHS:
            continue
        volume = volume_of(counts.net_count, counts.claims_squared, members, completion, period)
        price = usual_price(counts, completion >= 0.8)
        found = volume_findings(table, {OTHER: volume}, {OTHER: price}, members, period)
        found += amount_shifts(part, Runout({OTHER: completion}, runout.paid), period, ())
        for each in found:
            if not any(_repeats(each, other) for other in told):
                named = replace(each, segment=value, column=column, what=f"where {column} is {value}, {each.what}")
                analysis.add([named], each.kind)


def _repeats(own: Found, told: Found) -> bool:
    """The whole table has it in the same months, and is not much nearer to normal."""
    if told.kind is not own.kind or not (own.span and told.span and own.span.lies_in(told.span)):
        return False
    return (told.observed or 0) * (own.expected or 0) <= 1.3 * (own.observed or 0) * (told.expected or 0) + 1e-9
