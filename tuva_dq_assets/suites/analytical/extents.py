"""How far each finding, and each doubt, reaches."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from tuva_dq_assets.engine.view import ELIGIBILITY, OTHER
from tuva_dq_assets.results.extents import COPIES, ENROLLED, RECORDS, Extent, Fit
from tuva_dq_assets.results.small_cells import rounded_up
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.counts import TableCounts
from tuva_dq_assets.suites.analytical.disclosure import is_of_few_people, published
from tuva_dq_assets.suites.analytical.finding import Found, spoils_totals
from tuva_dq_assets.suites.analytical.reservations import monthly, reservations, within
from tuva_dq_assets.suites.analytical.series import ratio

_TOUCHES = {
    **dict.fromkeys((FindingKind.VOLUME_DROP, FindingKind.COVERAGE_MISMATCH, FindingKind.ENROLLMENT_SHIFT), RECORDS),
    **dict.fromkeys((FindingKind.VOLUME_SPIKE, FindingKind.DUPLICATE_CLAIMS, FindingKind.REVERSALS), COPIES),
    FindingKind.AMOUNT_SHIFT: "paid_amount",
    FindingKind.LINKAGE_DROP: f"person_id {ENROLLED}",
}
# A claim type that is missing or unpaid no longer shows its own weight.
_LEAST_ROWS = {"institutional": 0.3, "professional": 0.5}
_LEAST_PAID = {"institutional": 0.5, "professional": 0.3}
_STAY_ROWS = 0.08
"""Stays are a few claims in a hundred, but have many lines and diagnoses."""
_NETTED = 0.09
"""Reversals leave the sum of paid amounts in doubt, but no worse."""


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
        replace(each, severity=3, cause="It may be chance.") for each in analysis.doubts if not _is_told(each, findings)
    ]
    for found in (*findings, *doubts):
        shown, is_doubt = published(found, counts.table, analysis.cells), found in doubts or found.kind in skip
        shown = replace(shown, paid_impact=None) if is_doubt else shown
        worst = Fit.CAUTION if is_doubt or found.severity == 3 or found.kind is FindingKind.RESTATED else Fit.NOT_USABLE
        impact = float(round(shown.paid_impact)) if shown.paid_impact else None
        fault = about(found.kind, _columns(found), shown.message, worst, paid_impact=impact, is_doubt=is_doubt)
        fault = replace(fault, is_of_few_people=is_of_few_people(found, analysis.cells) and not impact)
        if found.kind is FindingKind.AFTER_DEATH and counts.roster and analysis.period:
            yield from monthly(fault, analysis.period, ratio(counts.roster.overrun, counts.roster.members))
        else:
            yield _sized(within(fault, found.span), found, counts)
    yield from reservations(about("", "", ""), analysis)


def _adds_nothing(found: Found, findings: Iterable[Found]) -> bool:
    """A restatement that mends a fault leaves nothing to fix, and one that makes a fault is fixed with it."""
    faults = (each.span for each in findings if spoils_totals(each) and each.span)
    return found.kind is FindingKind.RESTATED and (
        found.is_correction or any(found.span and found.span.lies_in(span) for span in faults)
    )


def _is_told(doubt: Found, findings: Iterable[Found]) -> bool:
    return any(
        each.kind is doubt.kind and each.span and doubt.span and each.span.overlaps(doubt.span) for each in findings
    )


def _columns(found: Found) -> str:
    if found.kind is FindingKind.IMPLAUSIBLE_LEVEL and found.column in ("claim_type", "bill_type_code"):
        return f"{found.column} {RECORDS}"
    if found.kind is FindingKind.RESTATED:
        return found.column or RECORDS
    return _TOUCHES.get(found.kind) or " ".join([found.column or "person_id", *found.likewise])


def _size(found: Found, table: str) -> float:
    """The share of its segment that it touches, or the share by which that is off."""
    observed, expected = found.observed, found.expected
    if found.kind is FindingKind.COVERAGE_MISMATCH or (
        found.kind is FindingKind.IMPLAUSIBLE_LEVEL and table != ELIGIBILITY
    ):
        return 1
    if observed is None:
        return 1
    if found.kind is FindingKind.COMPLETENESS_SHIFT and expected:
        return abs(observed - expected) / max(observed, expected)
    if expected:
        return abs(observed / expected - 1)
    return 1 if found.kind is FindingKind.AMOUNT_SHIFT else observed


def _sized(fault: Extent, found: Found, counts: TableCounts) -> Extent:
    size, segment = _size(found, counts.table), str(found.segment)
    part = counts.parts.get((str(found.column), segment))
    rows = paid = 1.0
    if found.segment and counts.claims:
        own = part.claims[OTHER] if part else counts.claims.get(segment)
        weight = own.claim_count.sum() / counts.whole.claim_count.sum() if own else 0
        rows, paid = max(weight, _LEAST_ROWS.get(segment, 0)), _LEAST_PAID.get(segment, weight)
    rows = _STAY_ROWS if found.is_of_stays else rows
    paid_share, stays = size * paid, rows if part else float(found.segment != "professional")
    if found.paid_impact and found.span and counts.claims and found.kind is not FindingKind.LINKAGE_DROP:
        truth = found.span.sum(counts.whole.paid) - found.paid_impact
        paid_share = abs(found.paid_impact / truth) if truth > 0 else 1
    if found.kind is FindingKind.REVERSALS:
        paid_share = min(paid_share, _NETTED)
    row_share, paid_share, stay_share = (round(float(each), 3) for each in (size * rows, paid_share, size * stays))
    return replace(fault, row_share=row_share, paid_share=paid_share, stay_share=stay_share)
