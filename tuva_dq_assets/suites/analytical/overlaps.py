"""One cause gives one finding. Here those are withdrawn that another accounts for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from more_itertools import map_reduce

from tuva_dq_assets.engine.view import (
    ELIGIBILITY,
    ENCOUNTER,
    EVENT_DATES,
    MEDICAL,
    PATIENT,
    PHARMACY,
    SERVICE_TABLES,
    roster_of_table,
)
from tuva_dq_assets.results.extents import COPIES, RECORDS
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.finding import Finding, against_normal, claims_in_words
from tuva_dq_assets.suites.analytical.kinds.filler_ids import FILLER_IDS
from tuva_dq_assets.suites.analytical.runout import SETTLED
from tuva_dq_assets.suites.analytical.series import Span
from tuva_dq_assets.suites.analytical.symptoms import gather_symptoms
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
    if any(each.column == "person_id" for each in analysis.found(FindingKind.PLACEHOLDER_VALUES)):
        fillers = (each for each in analysis.found(FindingKind.SHARED_IDENTITY) if each.measure in FILLER_IDS.measures)
        analysis.withdraw(fillers, f"of {FindingKind.PLACEHOLDER_VALUES}")
    regrouped = {each.name: each.regroups for each in analysis.measures if each.regroups}
    for lines in (each for each in analysis.found() if each.measure in regrouped):
        _report_regrouping(lines, regrouped[str(lines.measure)], analysis, period)
    gather_symptoms(analysis, period)
    for place, (cause, symptom) in enumerate(analysis.symptoms):
        # Lines that were only regrouped have been counted, so a sign that they are lost or copied is mistaken.
        if cause.is_mild and cause.measure in regrouped and symptom.touched <= cause.touched:
            analysis.symptoms[place] = cause, replace(symptom, is_mild=True)


def _report_regrouping(lines: Finding, of_claims: str, analysis: Analysis, period: Span) -> None:
    """Lines that get other claim ids move claims per member against lines per claim, and none is lost or added."""
    claims = (each for each in analysis.found() if (each.measure, each.segment) == (of_claims, lines.segment))
    pair = [lines, *(each for each in claims if _keeps_its_lines(each, analysis, period))]
    if pair[1:] and _keeps_its_lines(lines, analysis, period):
        analysis.withdraw(pair, f"of {FindingKind.MEASURE_SHIFT}")
        cause = "Members have as many lines as in other months. Has the way in which claim ids are made changed?"
        regrouped = replace(lines, kind=FindingKind.MEASURE_SHIFT, severity=2, cause=cause, paid_impact=None)
        regrouped = replace(regrouped, column="claim_id", touches=f"{RECORDS} {COPIES}", is_mild=True)
        # The volume was judged, and has passed.
        analysis.add([regrouped], *(each.kind for each in pair))
        # Two like lines of one claim have become two like claims.
        for copies in analysis.found(FindingKind.DUPLICATE_CLAIMS):
            if copies.lies_in(lines) and lines.segment in (None, copies.segment):
                analysis.excuse(copies, is_sure=False)


def _keeps_its_lines(found: Finding, analysis: Analysis, period: Span) -> bool:
    """Says whether its months have as many lines and dollars for each member as the others."""
    counts, members, runout = analysis.counts, analysis.members, analysis.runout
    if not (found.span and runout and members is not None):
        return False
    totals = counts.claims[found.segment] if found.segment else counts.whole
    settled, own = period.mask(len(members)) & (runout.paid >= SETTLED) & (members > 0), found.span.mask(len(members))
    if not all(map(np.any, sides := (settled & own, settled & ~own))):
        return False
    rates = ([np.median(totals[name][side] / members[side]) for side in sides] for name in ("lines", "paid"))
    most = _TUNED.most_regrouped * min(found.size, 1)
    return all(abs(inside - outside) <= most * outside for inside, outside in rates)


def report_roster_faults_once(analyses: Mapping[str, Analysis]) -> None:
    """What is wrong with the roster shows in each table that is compared with it."""
    for cause in analyses[ELIGIBILITY].found(FindingKind.MIX_SHIFT) if ELIGIBILITY in analyses else ():
        for analysis in (analyses[name] for name in (MEDICAL, PHARMACY) if name in analyses):
            shifts = (each for each in analysis.found(FindingKind.MEASURE_SHIFT) if not each.is_leading)
            echoes = (each for each in shifts if each.lies_in(cause) and cause.column in each.touched)
            analysis.withdraw(echoes, f"on {ELIGIBILITY}")
    # A member's second id has none of the claims.
    splits = analyses[ELIGIBILITY].found(FindingKind.SPLIT_IDENTITY) if ELIGIBILITY in analyses else ()
    for cause in (each for each in splits if "person_id" in each.touched):
        for analysis in (analyses[name] for name in (MEDICAL, PHARMACY) if name in analyses):
            rates = (each for each in analysis.found() if not each.is_leading and RECORDS in each.touched)
            lacking = [each for each in rates if each.lies_in(cause)]
            analysis.withdraw(lacking, f"on {ELIGIBILITY}")
            _adopt(analyses[ELIGIBILITY], cause, analysis, lacking)
    if MEDICAL in analyses and PHARMACY in analyses:
        for kind in (FindingKind.COVERAGE_MISMATCH, FindingKind.LINKAGE_DROP, FindingKind.AFTER_DEATH):
            reported, own = analyses[MEDICAL].found(kind), analyses[PHARMACY].found(kind)
            again = (each for each in own if any(each.span is None or each.lies_in(other) for other in reported))
            analyses[PHARMACY].withdraw(again, f"on {MEDICAL}")


def report_encounter_faults_once(analyses: Mapping[str, Analysis]) -> None:
    """Encounters that are lost or copied take their conditions, results and medications along."""
    encounters = analyses.get(ENCOUNTER)
    for cause in (each for each in encounters.found() if each.severity < 3) if encounters else ():
        assert encounters
        if cause.kind is FindingKind.VOLUME_SPIKE and _is_of_vaccines(cause, encounters, analyses.get("immunization")):
            encounters.excuse(cause, is_sure=False)
            continue
        spoiled = cause.touched & {RECORDS, COPIES}
        for table in sorted({*EVENT_DATES} & {*analyses} - {*SERVICE_TABLES}):
            own = analyses[table]
            echoes = [each for each in own.found() if each.lies_in(cause) and each.touched & spoiled]
            own.withdraw(echoes, f"on {ENCOUNTER}")
            _adopt(encounters, cause, own, echoes)


def _is_of_vaccines(spike: Finding, encounters: Analysis, vaccines: Analysis | None) -> bool:
    """A visit for a vaccine may have no code that says so. The extra visits then match the extra people vaccinated."""
    if not (spike.span and encounters.period and encounters.counts.people and vaccines and vaccines.counts.people):
        return False
    others = encounters.period.mask(encounters.counts.month_count) & ~spike.span.mask(encounters.counts.month_count)
    seen, vaccinated = (
        spike.span.sum(each - np.median(each[others]))
        for each in (encounters.counts.people["records"], vaccines.counts.people["people"])
    )
    return bool(vaccinated >= _TUNED.vaccinated_share * seen > 0)


def report_people_faults_once(analyses: Mapping[str, Analysis]) -> None:
    """A wrong birth date, sex or death shows in each table that is joined to the roster, and plainest in the roster."""
    for roster, tables in map_reduce(sorted({*EVENT_DATES} & {*analyses}), roster_of_table).items():
        own = analyses.get(roster)
        causes = [(own, each) for each in own.found() if _spoils_traits(each)] if own else []
        for table in sorted(tables, key=lambda name: name != ENCOUNTER):
            analysis = analyses[table]
            for found in analysis.found(
                FindingKind.IMPLAUSIBLE_LEVEL, *[FindingKind.AFTER_DEATH] * (roster == PATIENT)
            ):
                if found.kind is FindingKind.AFTER_DEATH or found.touches == "person_id":
                    _fold(found, analysis, causes)


def _spoils_traits(found: Finding) -> bool:
    is_filler = found.kind is FindingKind.PLACEHOLDER_VALUES and found.column == "birth_date"
    return found.severity < 3 and (is_filler or found.kind is FindingKind.SHARED_IDENTITY)


def _fold(found: Finding, analysis: Analysis, causes: list[tuple[Analysis, Finding]]) -> None:
    """Makes it a symptom of one of the `causes`, or else one of them."""
    for owner, cause in causes:
        is_alike = cause.kind is found.kind and not (cause.span and found.span and not found.lies_in(cause))
        is_of_death = found.kind is FindingKind.AFTER_DEATH
        if is_alike or (_spoils_traits(cause) and not (is_of_death and cause.column == "birth_date")):
            analysis.withdraw([found], f"on {owner.counts.table}")
            _adopt(owner, cause, analysis, [found])
            return
    causes.append((analysis, found))


def _adopt(owner: Analysis, cause: Finding, analysis: Analysis, echoes: Sequence[Finding]) -> None:
    further = [each for echo, each in analysis.symptoms if echo in echoes]
    owner.symptoms += [(cause, replace(each, table=analysis.counts.table)) for each in (*echoes, *further)]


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
