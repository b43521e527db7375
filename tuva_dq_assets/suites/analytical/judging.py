"""Judges one source. The plainest causes are sought first, and what they explain is not reported again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from more_itertools import partition

from tuva_dq_assets.engine.view import ELIGIBILITY, ENCOUNTER, MEDICAL, OTHER, PATIENT
from tuva_dq_assets.results.extents import COPIES, RECORDS
from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.catalog import known, numerator, scan_of, shipped_measures
from tuva_dq_assets.suites.analytical.counts import Roster, TableCounts, Totals
from tuva_dq_assets.suites.analytical.entries import CLAIM_TABLES, Measure
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.kinds.ceilings import judge_ceiling
from tuva_dq_assets.suites.analytical.kinds.columns import completeness_shifts, judge_columns
from tuva_dq_assets.suites.analytical.kinds.deaths import services_after_death
from tuva_dq_assets.suites.analytical.kinds.enrollment import judge_roster, without_claims
from tuva_dq_assets.suites.analytical.kinds.levels import judge_level
from tuva_dq_assets.suites.analytical.kinds.mixes import judge_mixes
from tuva_dq_assets.suites.analytical.kinds.paid_months import unpaid_months
from tuva_dq_assets.suites.analytical.kinds.shifts import judge_shifts
from tuva_dq_assets.suites.analytical.overlaps import (
    report_encounter_faults_once,
    report_once,
    report_people_faults_once,
    report_roster_faults_once,
)
from tuva_dq_assets.suites.analytical.probes import PROBES
from tuva_dq_assets.suites.analytical.readings import Reading
from tuva_dq_assets.suites.analytical.runout import SETTLED, period_of, runout_of
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span
from tuva_dq_assets.suites.analytical.spans import Deviations
from tuva_dq_assets.suites.analytical.symptoms import gather_symptoms
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("judging")
_OF_FEW = "some months stand out, but a few people could account for it, so fitness takes it as a doubt"
_NO_ROSTER = "there is no enrollment to compare with"


def analyse(tables: Mapping[str, TableCounts], measures: Sequence[Measure] = ()) -> dict[str, Analysis]:
    """A kind that is not among a table's verdicts had too little data. By default the measures are the catalog's."""
    analyses = {
        name: Analysis(counts, [each for each in measures or shipped_measures() if name in each.tables])
        for name, counts in tables.items()
    }
    eligibility = analyses.get(ELIGIBILITY)
    roster = eligibility.counts.roster if eligibility else None
    for name, each in analyses.items():
        each.members = roster.members if roster and name in (ELIGIBILITY, *CLAIM_TABLES) else None
        each.period = period_of(each.counts.people["records"], each.members) if each.counts.people else None
    # A source's vital signs and mixes share one allowance of false alarms.
    series = {
        name: len(each.counts.mixes) + sum(not own.is_leading for own in each.measures)
        for name, each in analyses.items()
    }
    deviations = Deviations.shared_by(sum(series[name] * len(each.period or ()) for name, each in analyses.items()))
    for each in analyses.values():
        each.deviations = deviations
    claims = [analyses[name] for name in CLAIM_TABLES if name in analyses and analyses[name].period]
    members = judge_roster(eligibility, roster, claims) if eligibility and roster else None
    if eligibility and roster and eligibility.period:
        _judge_members(eligibility, roster, eligibility.period)
    # The other clinical tables are judged per encounter.
    for name, each in sorted(analyses.items(), key=lambda each: each[0] != ENCOUNTER):
        emptied: Sequence[Finding] | None = None
        if each.period and each.counts.people:
            enrolled = eligibility if eligibility and eligibility.period and name in CLAIM_TABLES else None
            has_deaths = bool(
                roster and roster.dead_count if enrolled else PATIENT in tables and tables[PATIENT].fills("death_date")
            )
            judge = _TableJudge(each, each.period, enrolled, members if enrolled else None, analyses.get(ENCOUNTER))
            emptied = judge.judge(has_deaths)
        judge_columns(each, emptied)
        for probe in PROBES:
            if probe.judge and probe.name in each.counts.probed:
                probe.judge(each, each.counts.probed[probe.name])
        if each.period and each.counts.people:
            report_once(each, each.period)
    report_roster_faults_once(analyses)
    report_encounter_faults_once(analyses)
    report_people_faults_once(analyses)
    return analyses


def _judge_members(analysis: Analysis, roster: Roster, period: Span) -> None:
    """Who the members are hardly changes by the month, so the measures are held to their ranges alone."""
    totals, months = analysis.counts.members, period.mask(analysis.counts.month_count)
    for measure in (each for each in analysis.measures if each.of == "member" and totals):
        assert totals
        reading = Reading(measure, analysis, totals, None, np.ones(len(months)), months)
        analysis.graded.append(reading.graded)
        if measure.range and reading.observed.people.max() >= _TUNED.least_members:
            _add_levels(reading, judge_level(reading, measure.range, months, period, roster))
    judge_mixes(analysis, period)
    gather_symptoms(analysis, period)


def _add_levels(reading: Reading, found: Iterable[Finding]) -> None:
    findings, doubts = partition(lambda each: each.severity == 3, found)
    reading.analysis.add(_of_many(reading, findings), FindingKind.IMPLAUSIBLE_LEVEL)
    reading.analysis.doubts += doubts


def _of_many(whole: Reading, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yields the findings that a few people cannot account for, and leaves a doubt for each of the others."""
    for found in findings:
        if found.span and whole.rests_on_few(found):
            whole.by_type.get(str(found.segment), whole).unmark(found.span)
            whole.analysis.doubts.append(found)
            whole.analysis.remarks.setdefault(found.kind, _OF_FEW)
        else:
            yield found


class _TableJudge:
    """Judges a table of claims or events by its measures, and against its roster."""

    def __init__(
        self,
        analysis: Analysis,
        period: Span,
        eligibility: Analysis | None,
        members: Series | None,
        encounters: Analysis | None,
    ) -> None:
        self.encounters = encounters if encounters and encounters.period else None
        self.analysis, self.counts, self.period, self.eligibility = analysis, analysis.counts, period, eligibility
        self.members = members if members is not None and 2 * period.sum(members > 0) >= len(period) else None
        self.runout = analysis.runout = runout_of(self.counts, self.members, period)
        self.emptied = completeness_shifts(self.counts, period, self.runout.paid)
        self.enrolled = self.months = period.mask(self.counts.month_count)
        if eligibility and eligibility.period:
            shifted = eligibility.months_of(eligibility.found(FindingKind.ENROLLMENT_SHIFT))
            self.enrolled = self.months & eligibility.period.mask(len(shifted)) & ~shifted

    def judge(self, has_deaths: bool) -> Sequence[Finding] | None:
        """Returns the columns that have filled or emptied, of which some may follow from the findings."""
        analysis, people = self.analysis, self.counts.people
        assert people
        is_enough = (
            self.counts.whole["claims"] if self.counts.claims else people["records"]
        ).sum() >= _TUNED.least_records
        readings = [self._reading(each) for each in analysis.measures if self._applies(each)]
        for reading in readings:
            self._judge_months(reading, is_enough)
        if not is_enough:
            return self.emptied
        if self.counts.claims and not self.eligibility:
            kinds = (FindingKind.COVERAGE_MISMATCH, FindingKind.LINKAGE_DROP, FindingKind.IMPLAUSIBLE_LEVEL)
            analysis.verdicts |= dict.fromkeys((*kinds, FindingKind.AFTER_DEATH), _NO_ROSTER)
        else:
            dead, whom = services_after_death(people, self.counts.table), "member" if self.eligibility else "patient"
            analysis.verdicts[FindingKind.AFTER_DEATH] = dead if dead or has_deaths else f"no {whom} has a death date"
        if self.eligibility:
            analysis.add(without_claims(self.eligibility, analysis), FindingKind.COVERAGE_MISMATCH)
        self._judge_levels(readings)
        judge_mixes(analysis, self.period)
        for reading in self._of_segments():
            found, *_ = judge_shifts(reading, self.period)
            own = [each for each in found if not any(_repeats(each, other) for other in analysis.found())]
            analysis.add(_of_many(reading, own))
        return self.emptied

    def _applies(self, measure: Measure) -> bool:
        """A rate is per member where there are members, and else per month."""
        totals = self._totals(measure)
        # What is null everywhere adds up to a steady nothing, which can fail a minimum but must not pass for sound.
        is_null = known(measure) in totals and not totals[known(measure)].any()
        is_measured = numerator(measure) in totals and (not is_null or bool(measure.range and measure.range.min))
        exposures = ("month" if self.members is None else "member_month", *["encounter"] * bool(self.encounters))
        has_its_exposure = not measure.is_rate or measure.per in exposures
        return is_measured and has_its_exposure and (bool(self.eligibility) or not measure.needs_roster)

    def _totals(self, measure: Measure) -> Totals:
        assert self.counts.people
        if measure.of == "member":
            return (self.eligibility and self.eligibility.counts.members) or Totals.of()
        return self.counts.whole if self.counts.claims and measure.of != "person" else self.counts.people

    def _reading(self, measure: Measure) -> Reading:
        runout, totals = self.runout, self._totals(measure)
        emptied = (each for each in self.emptied or () if each.column == measure.needs)
        judged = (
            self.enrolled if measure.needs_roster or measure.of == "member" else self.months
        ) & ~self.analysis.months_of(emptied)
        completion = (
            runout.stays
            if measure.is_of_stays
            else runout.paid
            if measure.unit == "$" and measure.is_rate
            else runout.claims[None]
        )
        if measure.per == "encounter":
            return self._per_encounter(measure, totals, judged & (completion >= SETTLED))
        whole = Reading(measure, self.analysis, totals, self.members, completion, judged)
        if measure.segment or not measure.is_by_type or scan_of(measure) != "claim" or len(self.counts.claims) < 2:
            return whole
        by_type = {
            name: replace(
                whole, totals=own, segment=name, completion=completion if measure.is_of_stays else runout.claims[name]
            )
            for name, own in self.counts.claims.items()
        }
        return replace(whole, by_type=by_type)

    def _per_encounter(self, measure: Measure, totals: Totals, judged: Mask) -> Reading:
        """It is not judged in months in which the encounters themselves are too few, too many, or a filler id's."""
        own = self.encounters
        assert own and own.period and own.runout and own.counts.people
        miscounted = own.months_of(
            each for each in own.found() if {RECORDS, COPIES} & each.touched or each.column == "person_id"
        )
        # A campaign of vaccines brings encounters that have no other records.
        miscounted |= own.months_of(each for each in own.doubts if COPIES in each.touched)
        encounters = own.counts.people["first_records"]
        judged = judged & own.period.mask(len(judged)) & (own.runout.paid >= SETTLED) & (encounters > 0) & ~miscounted
        return Reading(measure, self.analysis, totals, encounters, np.ones(len(judged)), judged)

    def _judge_months(self, reading: Reading, is_enough: bool) -> None:
        analysis, measure = self.analysis, reading.measure
        for each in (reading, *reading.by_type.values()):
            analysis.graded.append(each.graded)
        ceiling = measure.ceiling
        if ceiling and (is_enough or ceiling.in_any_table) and (found := judge_ceiling(reading, ceiling)) is not None:
            # That a few codes fit their people must not pass for a judgement of all the claims' levels.
            is_whole = not (ceiling.kind is FindingKind.IMPLAUSIBLE_LEVEL and self.counts.claims)
            # A few people may all be under their deductible. What the other ceilings count is a fault in anyone.
            analysis.add(_of_many(reading, found) if measure.priors.benefit_year else found, *[ceiling.kind] * is_whole)
        if is_enough and (measure.falls or measure.rises):
            found, doubts, kinds = judge_shifts(reading, self.period)
            analysis.add(_of_many(reading, found), *kinds)
            analysis.doubts += doubts
            if measure.by_paid_month and kinds and self.counts.table == MEDICAL and self.runout.last_paid_month:
                for hole, dents in unpaid_months(reading, self.period, self.runout.last_paid_month):
                    analysis.add([replace(hole, measure=measure.name)])
                    analysis.withdraw(dents, "")

    def _judge_levels(self, readings: Sequence[Reading]) -> None:
        """They are judged on complete months that no grave finding is about."""
        analysis, kind = self.analysis, FindingKind.IMPLAUSIBLE_LEVEL
        faulty = analysis.months_of(each for each in analysis.found() if each.severity == 1)
        complete = self.runout.paid >= SETTLED
        sound, roster = self.enrolled & complete & ~faulty, self.eligibility.counts.roster if self.eligibility else None
        assert self.counts.people
        exposure = self.members if self.counts.table in CLAIM_TABLES else self.counts.people["people"]
        is_sizeable = exposure is not None and exposure[sound].sum() >= _TUNED.least_member_months
        for reading in readings:
            test, is_users = reading.measure.range, reading.measure.is_users
            months: Mask = reading.judged & (sound if not is_users else complete if reading.measure.is_rate else True)
            has_enough = reading.measure.of != "member" or reading.observed.people.max() >= _TUNED.least_members
            if test and months.any() and (is_users or (is_sizeable and has_enough)):
                _add_levels(reading, judge_level(reading, test, months, self.period, roster))
        if faulty.any() and self.counts.claims:
            analysis.verdicts.setdefault(kind, "another finding leaves too few sound months")

    def _of_segments(self) -> Iterator[Reading]:
        """Each value of the `analytical.segments` is judged by its own members, if eligibility has the column."""
        for key, part in self.counts.parts.items():
            totals, own = part.claims[OTHER], self.eligibility.counts.parts.get(key) if self.eligibility else None
            members = own.roster.members if own and own.roster and self.members is not None else self.members
            for measure in (
                self.analysis.measures if key[1] is not None and totals.people("claims").max() >= MIN_PEOPLE else ()
            ):
                is_by_type = (
                    measure.is_leading and measure.of != "person" and not (measure.segment or measure.is_of_stays)
                )
                if is_by_type and (measure.falls or measure.rises) and self._applies(measure):
                    reading = Reading(
                        measure, self.analysis, totals, members, self.runout.claims[None], self.months, key
                    )
                    self.analysis.graded.append(reading.graded)
                    yield reading


def _repeats(own: Finding, reported: Finding) -> bool:
    """Says whether the whole table has it in the same months, and is not much nearer to normal."""
    is_of_the_whole = reported.column != own.column and reported.kind is own.kind
    return is_of_the_whole and own.lies_in(reported) and bool(own.size <= _TUNED.segment_ratio * reported.size)
