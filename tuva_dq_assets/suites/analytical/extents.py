"""How far each finding, and each doubt, reaches."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from tuva_dq_assets.engine.view import OTHER
from tuva_dq_assets.engine.weights import LEAST_PAID, LEAST_ROWS, STAY_ROWS
from tuva_dq_assets.results.extents import RECORDS, Extent, Fit
from tuva_dq_assets.results.small_cells import rounded_up
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.counts import TableCounts
from tuva_dq_assets.suites.analytical.disclosure import is_of_few_people, published
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.reservations import monthly, reservations, within
from tuva_dq_assets.suites.analytical.series import ratio
from tuva_dq_assets.suites.analytical.thresholds import thresholds


def extents_of(source: str | None, analysis: Analysis, skip: Collection[FindingKind]) -> Iterator[Extent]:
    """The exact shares of a few people, times their months' published totals, would give their figures."""
    for each in _exact_extents(source, analysis, skip):
        if each.is_of_few_people:
            rows, paid, stays = map(rounded_up, (each.row_share, each.paid_share, each.stay_share))
            yield replace(each, row_share=rows, paid_share=paid, stay_share=stays)
        else:
            yield each


def _exact_extents(source: str | None, analysis: Analysis, skip: Collection[FindingKind]) -> Iterator[Extent]:
    """A kind that is skipped raises no alarm, but what it finds is still there."""
    counts, about = analysis.counts, partial(Extent, source, analysis.counts.table)
    findings = analysis.found()
    findings = [each for each in findings if not _adds_nothing(each, findings)]
    doubts = [
        replace(each, severity=3, cause="It may be chance.")
        for each in analysis.doubts
        if not any(found.kind is each.kind and found.overlaps(each) for found in findings)
    ]
    for found in (*findings, *doubts):
        shown, is_doubt = published(found, analysis.cells), found in doubts or found.kind in skip
        shown = replace(shown, paid_impact=None) if is_doubt else shown
        worst = Fit.CAUTION if is_doubt or found.severity == 3 or found.kind is FindingKind.RESTATED else Fit.NOT_USABLE
        impact = float(round(shown.paid_impact)) if shown.paid_impact else None
        fault = about(found.kind, found.touches or found.column or RECORDS, shown.message, worst, paid_impact=impact)
        fault = replace(fault, finding=shown.id_in(source, counts.table), measure=found.measure, is_doubt=is_doubt)
        fault = replace(fault, marts=" ".join(found.marts) or None)
        fault = replace(fault, is_of_few_people=is_of_few_people(found, analysis.cells) and not impact)
        if found.kind is FindingKind.AFTER_DEATH and counts.roster and analysis.period:
            yield from monthly(fault, analysis.period, ratio(counts.roster.overrun, counts.roster.members))
        elif found.marts:
            # Whoever named the marts has said that they rest on the measure, however few records it is about.
            yield within(fault, found.span)
        else:
            yield _sized(within(fault, found.span), found, counts)
    yield from reservations(about("", "", ""), analysis)


def _adds_nothing(found: Finding, findings: Iterable[Finding]) -> bool:
    """A restatement that mends a fault leaves nothing to fix, and one that makes a fault is fixed with it."""
    faults = (each.span for each in findings if each.spoils_totals and each.span)
    return found.kind is FindingKind.RESTATED and (
        found.is_correction or any(found.span and found.span.lies_in(span) for span in faults)
    )


def _sized(fault: Extent, found: Finding, counts: TableCounts) -> Extent:
    segment = str(found.segment)
    part, rows, paid = counts.parts.get((str(found.column), segment)), 1.0, 1.0
    if found.segment and counts.claims:
        own = part.claims[OTHER] if part else counts.claims.get(segment)
        weight = own["claims"].sum() / counts.whole["claims"].sum() if own else 0
        rows, paid = max(weight, LEAST_ROWS.get(segment, 0)), LEAST_PAID.get(segment, weight)
    rows = STAY_ROWS if found.is_of_stays else rows
    paid_share, stays = found.size * paid, rows if part else float(found.segment != "professional")
    if found.paid_impact and found.span and counts.claims and found.kind is not FindingKind.LINKAGE_DROP:
        truth = found.span.sum(counts.whole["paid"]) - found.paid_impact
        by_dollars = abs(found.paid_impact / truth) if truth > 0 else 1
        # One huge claim can make up for what all the others lack, and the month is wrong all the same.
        paid_share = max(by_dollars, paid_share) if found.kind is FindingKind.AMOUNT_SHIFT else by_dollars
    if found.kind is FindingKind.REVERSALS:
        paid_share = min(paid_share, thresholds("reservations").netted_share)
    rows, paid, stays = (round(float(each), 3) for each in (found.size * rows, paid_share, found.size * stays))
    return replace(fault, row_share=rows, paid_share=paid, stay_share=stays)
