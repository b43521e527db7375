"""Judges one source. The plainest causes are sought first, and what they explain is not told again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from operator import add

import numpy as np

from tuva_dq_assets.engine.view import ELIGIBILITY, MEDICAL, OTHER, PATIENT, PHARMACY
from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.admissions import missing_admissions, stay_prices
from tuva_dq_assets.suites.analytical.amounts import amount_shifts, merged, usual_price
from tuva_dq_assets.suites.analytical.analysis import LEAST_MONTHS, Analysis
from tuva_dq_assets.suites.analytical.claims import (
    LEAST_VARIED,
    doubled,
    duplicates,
    fanned_out,
    repeated_headers,
    reversals,
)
from tuva_dq_assets.suites.analytical.columns import LEAST_ROWS, completeness_shifts, malformed_codes, placeholders
from tuva_dq_assets.suites.analytical.counts import ClaimCounts, Roster, TableCounts
from tuva_dq_assets.suites.analytical.enrollment import (
    enrolled_period,
    enrollment_after_death,
    enrollment_shifts,
    is_of_strangers,
    linkage_drops,
    services_after_death,
    usual_members,
    without_claims,
    without_enrollment,
)
from tuva_dq_assets.suites.analytical.finding import Found
from tuva_dq_assets.suites.analytical.levels import LEAST_MEMBER_MONTHS, implausible_levels, unexplained_entitlement
from tuva_dq_assets.suites.analytical.runout import Runout, from_paid_dates, from_the_tail
from tuva_dq_assets.suites.analytical.segments import judge_segments
from tuva_dq_assets.suites.analytical.series import Series, Span, lengths, months_of, ratio
from tuva_dq_assets.suites.analytical.volume import unpaid_months, volume_findings, volume_of

LEAST_RECORDS = 100
MOST_MONTHS = 180

_NO_ROSTER = "there is no enrollment to compare with"


def analyse(tables: Mapping[str, TableCounts]) -> dict[str, Analysis]:
    """A kind that is not among a table's verdicts had too little data."""
    analyses = {name: Analysis(counts) for name, counts in tables.items()}
    roster = tables[ELIGIBILITY].roster if ELIGIBILITY in tables else None
    for name, each in analyses.items():
        each.members = roster.members if roster and name in (ELIGIBILITY, MEDICAL, PHARMACY) else None
        each.period = _period(each.counts.people.row_count, each.members) if each.counts.people else None
    claims = [analyses[name] for name in (MEDICAL, PHARMACY) if name in analyses and analyses[name].period]
    members = _judge_roster(analyses[ELIGIBILITY], roster, claims) if roster else None
    for each in claims:
        _judge_claims(each, analyses.get(ELIGIBILITY), members)
    _tell_shared_causes_once(analyses)
    for name, each in analyses.items():
        if each.period and name not in (MEDICAL, PHARMACY):
            _judge_events(each, tables.get(PATIENT))
        _judge_columns(each)
    return analyses


def _period(counts: Series, members: Series | None) -> Span | None:
    """Without the stragglers that lie far before or after the rest."""
    if not counts.any():
        return None
    months = np.arange(len(counts))
    typical = np.quantile(np.repeat(counts, np.ceil(200 * counts / counts.sum()).astype(int)), 0.3)
    is_dense = counts >= 0.15 * typical
    if members is not None:
        # A month is not thin for having had fewer members.
        rate = counts[is_dense].sum() / (members[is_dense].sum() or np.inf)
        is_dense |= (members >= 0.05 * members.max()) & (counts >= np.maximum(0.25 * rate * members, 1))
    dense = Span.around(is_dense)
    assert dense
    # Runout is thin too, and so is a feed that has collapsed, but they follow without a gap.
    follows = counts > np.where(months <= dense.last + 3, 0, max(0.02 * typical, 3))
    last = dense.last + int(np.argmin(np.append(follows[dense.last + 1 :], False)))
    return Span.around((months >= max(dense.first, last - MOST_MONTHS)) & (months <= last))


def _judge_roster(analysis: Analysis, roster: Roster, claims: Sequence[Analysis]) -> Series | None:
    period = analysis.period = enrolled_period(
        roster, max((each.period.last for each in claims if each.period), default=None)
    )
    medical = claims[0].counts.people if claims else None
    if not period:
        if medical and claims[0].period and not roster.members.any():
            nobody = Span(claims[0].period.last + 1, claims[0].period.last + 1)
            if found := without_enrollment(nobody, claims[0].period, medical, claims[0].counts.whole.paid):
                analysis.add(found, FindingKind.COVERAGE_MISMATCH)
        return None
    shifts = enrollment_shifts(roster, period, medical) if len(period) >= 3 else []
    if len(period) >= 3 and roster.members.max() >= MIN_PEOPLE:
        analysis.add(shifts, FindingKind.ENROLLMENT_SHIFT)
    analysis.verdicts[FindingKind.AFTER_DEATH] = (
        enrollment_after_death(roster, period) if roster.dead_count else "no member has a death date"
    )
    analysis.add(unexplained_entitlement(roster), FindingKind.IMPLAUSIBLE_LEVEL)
    if claims and medical and claims[0].period:
        paid = claims[0].counts.whole.paid
        analysis.add(without_enrollment(period, claims[0].period, medical, paid), FindingKind.COVERAGE_MISMATCH)
    return usual_members(roster, shifts) * period.mask(len(roster.members))


def _judge_claims(analysis: Analysis, eligibility: Analysis | None, members: Series | None) -> None:
    counts, period, table = analysis.counts, analysis.period, analysis.counts.table
    assert period and counts.people
    claims, whole, count = counts.claims, counts.whole, len(counts.people.row_count)
    if members is not None and period.sum(members > 0) < len(period) / 2:
        members = None
    exposure = lengths(count) * (1 if members is None else members)
    runout = analysis.runout = from_paid_dates(counts, period) or from_the_tail(
        whole.net_count, exposure, period, claims, is_slow=table == MEDICAL
    )

    def of_each(kind: FindingKind, judge: Callable[[str, str, ClaimCounts], Iterable[Found]]) -> list[Found]:
        analysis.add(
            found := merged([each for name in claims for each in judge(table, name, claims[name])], claims, table), kind
        )
        return found

    if table == MEDICAL and whole.varied_count.sum() >= LEAST_VARIED:
        of_each(FindingKind.HEADER_AMOUNT_REPEATED, repeated_headers)
    if whole.claim_count.sum() < LEAST_RECORDS:
        return
    copies = of_each(FindingKind.DUPLICATE_CLAIMS, duplicates)
    of_each(FindingKind.REVERSALS, reversals)
    if len(period) >= LEAST_MONTHS:
        analysis.add(merged(list(fanned_out(counts, period)), claims, table), FindingKind.VOLUME_SPIKE)
    told = analysis.found(FindingKind.HEADER_AMOUNT_REPEATED, FindingKind.VOLUME_SPIKE)
    analysis.add(amount_shifts(counts, runout, period, told), FindingKind.AMOUNT_SHIFT)
    analysis.doubts += amount_shifts(counts, runout, period, told, doubting=True)
    analysis.doubts += stay_prices(whole, runout.paid, period)
    if len(period) >= LEAST_MONTHS:
        analysis.add((each for copy in copies for each in doubled(table, copy, period)), FindingKind.VOLUME_SPIKE)
        _judge_volume(analysis, members, runout, period)
    if eligibility and eligibility.counts.roster and eligibility.period:
        _judge_against_roster(analysis, eligibility, members)
        judge_segments(analysis, eligibility.counts, runout, period)
    else:
        analysis.verdicts |= dict.fromkeys(
            (FindingKind.COVERAGE_MISMATCH, FindingKind.LINKAGE_DROP, FindingKind.IMPLAUSIBLE_LEVEL), _NO_ROSTER
        )


def _judge_volume(analysis: Analysis, members: Series | None, runout: Runout, period: Span) -> None:
    counts, settled = analysis.counts, period.mask(len(runout.paid)) & (runout.paid >= 0.8)
    volumes = {
        name: volume_of(
            each.net_count,
            each.claims_squared * ratio(each.net_count, each.claim_count) ** 2,
            members,
            runout.claims[name],
            period,
        )
        for name, each in counts.claims.items()
    }
    analysis.volume, analysis.volumes = reduce(add, volumes.values()), volumes
    if not analysis.volume.is_enough(period):
        return
    prices = {name: usual_price(each, settled) for name, each in counts.claims.items()}
    found = volume_findings(counts.table, volumes, prices, members, period)
    analysis.doubts += volume_findings(counts.table, volumes, prices, members, period, doubting=True)
    if runout.last_paid_month and counts.table == MEDICAL:
        for hole in unpaid_months(counts, analysis.volume, period, runout.last_paid_month):
            found = [*(each for each in found if not (each.span and hole.span and each.span.lies_in(hole.span))), hole]
    if members is not None and counts.table == MEDICAL:
        told = months_of((each.span for each in found if each.kind is FindingKind.VOLUME_DROP), len(members))
        found += missing_admissions(counts.whole, members * ~told, runout.paid, period)
        analysis.doubts += missing_admissions(counts.whole, members * ~told, runout.paid, period, doubting=True)
    analysis.add(found, FindingKind.VOLUME_DROP, FindingKind.VOLUME_SPIKE)


def _judge_against_roster(analysis: Analysis, eligibility: Analysis, members: Series | None) -> None:
    counts, period, runout = analysis.counts, analysis.period, analysis.runout
    roster, enrolled = eligibility.counts.roster, eligibility.period
    assert period and runout and roster and enrolled and counts.people
    count, rate = (
        len(runout.paid),
        counts.whole.claim_count.sum() / (period.sum(roster.members) or np.inf),
    )
    analysis.add(without_claims(roster, enrolled, period, runout, rate, counts.table), FindingKind.COVERAGE_MISMATCH)
    judged = (
        enrolled.mask(count)
        & period.mask(count)
        & ~months_of((each.span for each in eligibility.found(FindingKind.ENROLLMENT_SHIFT)), count)
    )
    analysis.add(linkage_drops(counts.people, judged, counts.table), FindingKind.LINKAGE_DROP)
    if analysis.found(FindingKind.LINKAGE_DROP) and (spikes := analysis.found(FindingKind.VOLUME_SPIKE)):
        own = [each for each in spikes if not is_of_strangers(each, counts.people)]
        analysis.verdicts[FindingKind.VOLUME_SPIKE] = own or f"the finding of {FindingKind.LINKAGE_DROP} covers it"
    if roster.dead_count:
        analysis.add(services_after_death(counts.people, counts.table), FindingKind.AFTER_DEATH)
    else:
        analysis.verdicts[FindingKind.AFTER_DEATH] = "no member has a death date"
    faulty = months_of((each.span for each in analysis.found() if each.severity == 1), count)
    sound = judged & (runout.paid >= 0.85) & ~faulty
    if members is not None and members[sound].sum() >= LEAST_MEMBER_MONTHS:
        analysis.add(
            implausible_levels(counts, roster, members, period, sound),
            FindingKind.IMPLAUSIBLE_LEVEL,
        )
    elif faulty.any():
        analysis.verdicts[FindingKind.IMPLAUSIBLE_LEVEL] = "another finding leaves too few sound months"


def _tell_shared_causes_once(analyses: Mapping[str, Analysis]) -> None:
    """What is wrong with the roster shows in each table that is compared with it."""
    for kind in (FindingKind.COVERAGE_MISMATCH, FindingKind.LINKAGE_DROP, FindingKind.AFTER_DEATH):
        first, second = (analyses.get(name) for name in (MEDICAL, PHARMACY))
        if first and second and (told := first.found(kind)) and (own := second.found(kind)):
            rest = [
                each
                for each in own
                if not any(each.span is None or (other.span and each.span.lies_in(other.span)) for other in told)
            ]
            second.verdicts[kind] = rest or f"the finding on {MEDICAL} covers it"


def _judge_events(analysis: Analysis, patient: TableCounts | None) -> None:
    people, period, table = analysis.counts.people, analysis.period, analysis.counts.table
    if not people or not period:
        return
    analysis.runout = from_the_tail(people.row_count, lengths(len(people.row_count)), period, (), is_slow=False)
    if people.row_count.sum() >= LEAST_RECORDS:
        has_deaths = patient and patient.fills("death_date")
        deaths = services_after_death(people, table)
        analysis.verdicts[FindingKind.AFTER_DEATH] = deaths if deaths or has_deaths else "no patient has a death date"
        analysis.volume = volume_of(people.row_count, people.rows_squared, None, analysis.runout.paid, period)
        if len(period) >= LEAST_MONTHS and analysis.volume.is_enough(period):
            analysis.add(
                volume_findings(table, {OTHER: analysis.volume}, {}, None, period),
                FindingKind.VOLUME_DROP,
                FindingKind.VOLUME_SPIKE,
            )


def _judge_columns(analysis: Analysis) -> None:
    counts, period = analysis.counts, analysis.period if analysis.counts.people else None
    if sum(each.row_count.sum() for each in counts.columns.values()) < LEAST_ROWS:
        return
    if any(each.filled[name].any() for each in counts.columns.values() for name in each.malformed):
        analysis.add(malformed_codes(counts, period), FindingKind.CODE_FORMAT)
    else:
        analysis.verdicts[FindingKind.CODE_FORMAT] = "no column of a known code system is filled"
    analysis.add(placeholders(counts, period), FindingKind.PLACEHOLDER_VALUES)
    if (
        period
        and analysis.runout
        and len(period) >= LEAST_MONTHS
        and counts.people
        and period.sum(counts.people.person_count) >= 10 * len(period)
    ):
        told = analysis.found(FindingKind.VOLUME_DROP, FindingKind.VOLUME_SPIKE, FindingKind.AMOUNT_SHIFT)
        analysis.add(completeness_shifts(counts, period, analysis.runout.paid, told), FindingKind.COMPLETENESS_SHIFT)
