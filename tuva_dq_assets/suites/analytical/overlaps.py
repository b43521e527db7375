"""One cause gives one finding. Here those are withdrawn that another accounts for."""

from collections.abc import Mapping
from dataclasses import replace

from tuva_dq_assets.engine.view import MEDICAL, PHARMACY
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.finding import Finding, against_normal, claims_in_words
from tuva_dq_assets.suites.analytical.series import Span
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("overlaps")


def report_once(analysis: Analysis, period: Span) -> None:
    for copies in analysis.found(FindingKind.DUPLICATE_CLAIMS):
        if copies.size >= _TUNED.doubled_share and copies.span and len(copies.span) <= len(period) / 2:
            analysis.withdraw([copies], f"of {FindingKind.VOLUME_SPIKE}")
            analysis.add([_as_repeated_file(copies, analysis.counts.table)])
    if analysis.found(FindingKind.LINKAGE_DROP):
        spikes = analysis.found(FindingKind.VOLUME_SPIKE)
        analysis.withdraw(
            (each for each in spikes if _is_of_strangers(each, analysis)), f"of {FindingKind.LINKAGE_DROP}"
        )
    rates = {each.name for each in analysis.measures if each.is_rate}
    others = [each for each in analysis.found() if each.kind is not FindingKind.MEASURE_SHIFT and each.span != period]
    for shift in analysis.found(FindingKind.MEASURE_SHIFT):
        causes = [each for each in others if each.severity < 3 and _may_move(each, shift, shift.measure in rates)]
        if shift.span and not shift.marts and shift.span.sum(analysis.months_of(causes)) == len(shift.span):
            analysis.withdraw([shift], f"of {next(each.kind for each in causes if each.overlaps(shift))}")


def report_roster_faults_once(analyses: Mapping[str, Analysis]) -> None:
    """What is wrong with the roster shows in each table that is compared with it."""
    if MEDICAL in analyses and PHARMACY in analyses:
        for kind in (FindingKind.COVERAGE_MISMATCH, FindingKind.LINKAGE_DROP, FindingKind.AFTER_DEATH):
            reported, own = analyses[MEDICAL].found(kind), analyses[PHARMACY].found(kind)
            again = (each for each in own if any(each.span is None or each.lies_in(other) for other in reported))
            analyses[PHARMACY].withdraw(again, f"on {MEDICAL}")


def _as_repeated_file(copies: Finding, table: str) -> Finding:
    """When all of a few months' claims are there twice, it is the file that was repeated."""
    factor, claims = 1 / (1 - copies.size), claims_in_words(table, copies.segment)
    words = {"what": f"{claims} are {against_normal(factor)}", "without_figures": f"there are too many {claims}"}
    spike = replace(copies, kind=FindingKind.VOLUME_SPIKE, observed=factor, expected=1, size=factor - 1, column=None)
    return replace(
        spike, what=words["what"], without_figures=words["without_figures"], cause="Was a file loaded twice?"
    )


def _is_of_strangers(spike: Finding, analysis: Analysis) -> bool:
    """Claims per member are raised by the claims of people who are not among the members."""
    people = analysis.counts.people
    assert spike.span and people
    linked = 1 - spike.span.sum(people["unlinked"]) / spike.span.sum(people["people"])
    return bool(linked < _TUNED.most_linked and linked * (1 + spike.size) < _TUNED.most_left)


def _may_move(cause: Finding, shift: Finding, is_rate: bool) -> bool:
    """Says whether a finding can account for a measure's shift, and then spoils whatever that would."""
    shares_a_column = bool({*str(cause.touches or cause.column).split()} & {*str(shift.touches).split()})
    moves_rates = cause.spoils_totals or cause.kind is FindingKind.LINKAGE_DROP
    return shares_a_column or (is_rate and moves_rates)
