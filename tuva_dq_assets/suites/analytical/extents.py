"""How far each finding, and each doubt, reaches."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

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

_OF_STAYS = {"drg_code", "drg_code_type", "admission_date", "discharge_date"}
"""Few rows have these columns, and all stays."""
_RIVAL = "These months differ from the others, and it may be they that are wrong."
_FRINGE = "This month is next to a fault, and leans the same way."
_SHARED = "All other sources have the same change, so it is taken to be real."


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
    blank, findings = Extent(source, analysis.counts.table, "", "", ""), analysis.found()
    findings = [each for each in findings if not _adds_nothing(each, findings)]
    doubts = [each for each in analysis.doubts if not any(_covers(found, each) for found in findings)]
    for found in (*findings, *doubts):
        is_doubt = found in doubts or found.kind in skip
        told = _as_a_doubt(found) if found in doubts else found
        shown = published(told, analysis.cells)
        shown = replace(shown, paid_impact=None) if is_doubt else shown
        impact = float(round(shown.paid_impact)) if shown.paid_impact else None
        fault = replace(blank, check_name=found.kind, message=shown.message, paid_impact=impact, is_doubt=is_doubt)
        fault = replace(fault, finding=shown.id_in(source, blank.input_table_name), measure=found.measure)
        fault = replace(fault, is_of_few_people=is_of_few_people(found, analysis.cells) and not impact)
        yield from _reaches(fault, found, analysis)
        for span, why in [(found.rival, _RIVAL), *((month, _FRINGE) for month in found.fringe)]:
            if span:
                other = replace(fault, message=f"{why} {shown.message}", paid_impact=None, is_doubt=True, finding=None)
                yield from _reaches(other, replace(found, span=span, paid_impact=None, harms=()), analysis)
        for symptom in (each for cause, each in analysis.symptoms if cause is found):
            own = replace(fault, is_symptom=True, is_of_few_people=is_of_few_people(symptom, analysis.cells))
            yield from _reaches(replace(own, input_table_name=symptom.table or own.input_table_name), symptom, analysis)
    for found in analysis.shared:
        shown = replace(published(found, analysis.cells), paid_impact=None, cause=_SHARED)
        yield replace(
            blank,
            check_name=found.kind,
            column_names=" ".join(sorted(found.touched)),
            message=shown.message,
            worst=Fit.USABLE,
        )
    yield from reservations(blank, analysis)


def _covers(found: Finding, doubt: Finding) -> bool:
    """Says whether the doubt is only the same fault, as a second measure shows it."""
    is_of_the_same_claims = None in (found.segment, doubt.segment) or found.segment == doubt.segment
    return doubt.is_leading and found.kind is doubt.kind and doubt.lies_in(found) and is_of_the_same_claims


def _as_a_doubt(found: Finding) -> Finding:
    is_level = found.kind is FindingKind.IMPLAUSIBLE_LEVEL
    return replace(found, cause=f"{found.cause} It may be so for this population." if is_level else "It may be chance.")


def _reaches(fault: Extent, found: Finding, analysis: Analysis) -> Iterator[Extent]:
    is_mild = fault.is_doubt or found.severity == 3 or found.is_mild or found.kind is FindingKind.RESTATED
    fault = replace(fault, column_names=found.touches or found.column or RECORDS, marts=" ".join(found.marts) or None)
    fault, roster = replace(fault, worst=Fit.CAUTION if is_mild else Fit.NOT_USABLE), analysis.counts.roster
    if found.kind is FindingKind.SOURCE_OVERLAP:
        # Each source is right alone.
        yield replace(within(fault, found.span), worst=Fit.USABLE)
    elif found.kind is FindingKind.AFTER_DEATH and roster and analysis.period:
        yield from monthly(fault, analysis.period, ratio(roster.overrun, roster.members))
    elif found.marts:
        # Whoever named the marts has said that they rest on the measure, however few records it is about.
        yield within(fault, found.span)
    else:
        yield _sized(within(fault, found.span), found, analysis.counts)
    if found.is_always_felt:
        yield replace(within(fault, found.span), worst=Fit.CAUTION, is_symptom=True)
    if found.harms:
        size = round(found.size, 3)
        own = replace(fault, marts=" ".join(found.harms), measure=found.measure, is_symptom=True)
        yield replace(within(own, found.span), row_share=size, paid_share=size, stay_share=size)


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
    paid = thresholds("reservations").stays_paid if found.is_of_stays and not found.is_leading else paid
    paid_share, stays = found.size * paid, rows if part else float(found.segment != "professional")
    if found.weight is not None:
        rows = paid = stays = found.weight
        paid_share, stays = found.size * paid, 1 if _OF_STAYS & found.touched else stays
    if found.paid_impact and found.span and counts.claims and found.kind is not FindingKind.LINKAGE_DROP:
        truth = found.span.sum(counts.whole["paid"]) - found.paid_impact
        by_dollars = abs(found.paid_impact / truth) if truth > 0 else 1
        # One huge claim can make up for what all the others lack, and the month is wrong all the same.
        paid_share = max(by_dollars, paid_share) if found.kind is FindingKind.AMOUNT_SHIFT else by_dollars
    if found.kind is FindingKind.REVERSALS:
        paid_share = min(paid_share, thresholds("reservations").netted_share)
    rows, paid, stays = (round(float(each), 3) for each in (found.size * rows, paid_share, found.size * stays))
    return replace(fault, row_share=rows, paid_share=paid, stay_share=stays)
