"""Finds the same services in two sources, whatever their ids. One pass over all claims serves any number of sources.

Two are the same if the patient's birth date and sex, the day, the codes and the dollars agree. So are all of a
person's services of one day if their sums nearly do, since feeds cut claims differently, and some are net of small
withholdings. A second payer pays quite another amount, and so is no overlap. No message names the other source.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sqlglot import exp

from tuva_dq_assets.counting.need import Grain
from tuva_dq_assets.engine.view import (
    ENCOUNTER,
    MEDICAL,
    PHARMACY,
    SERVICE_TABLES,
    View,
    month_number,
    roster_of_table,
    sql,
)
from tuva_dq_assets.results.extents import COPIES
from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.results.wording import dollars
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.catalog import parsed
from tuva_dq_assets.suites.analytical.counts import tabulated
from tuva_dq_assets.suites.analytical.facts import bound, person_key
from tuva_dq_assets.suites.analytical.finding import Finding, claims_in_words, percent
from tuva_dq_assets.suites.analytical.lookalikes import JANUARY_FIRST, MONTH, YEAR, Pairs, traits
from tuva_dq_assets.suites.analytical.probe import Probe, Views
from tuva_dq_assets.suites.analytical.records import AnalyticalFinding
from tuva_dq_assets.suites.analytical.series import Series, Span, ratio
from tuva_dq_assets.suites.analytical.spans import high_rate_spans
from tuva_dq_assets.suites.analytical.thresholds import thresholds
from tuva_dq_assets.warehouse.sql import Expression, literal

_KIND, _MEASURE = FindingKind.SOURCE_OVERLAP, "services_in_two_sources"
_TUNED = thresholds("source_overlap")
_CAUSE = "Each source is right alone, but their sum counts these twice. Does one feed include members of another?"

_SERVICES = """
    SELECT {source}, person_id, service_id, MIN(service_day) AS service_day, MIN(service_month) AS service_month,
        MIN(code) AS code, MIN(diagnosis) AS diagnosis, MIN(provider) AS provider, SUM(paid) AS paid
    FROM input_rows GROUP BY {source}, person_id, service_id
"""
_PEOPLE = f"""
    SELECT {{source}}, person_id, MIN(birth) AS birth, (MIN(birth) - {JANUARY_FIRST}) % {YEAR} AS in_year,
        (MIN(birth) - {JANUARY_FIRST}) % {YEAR} % {MONTH} AS in_month, COALESCE(MIN(sex), -1) AS sex
    FROM traits WHERE birth IS NOT NULL GROUP BY {{source}}, person_id
"""
# A date that is cut to its month (1) or year (2) is set to one day, which need not be the first.
_MANY = "GREATEST(:share * COUNT(*) OVER (PARTITION BY {source}), :least)"
_CUT = f"""
    SELECT people.*, CASE WHEN COUNT(*) OVER (PARTITION BY {{source}}, in_year) >= {_MANY} THEN 2
        WHEN COUNT(*) OVER (PARTITION BY {{source}}, in_month) >= {_MANY} THEN 1 ELSE 0 END AS own_cut
    FROM people
"""
# A person is compared at each coarser cut that anyone has. Many then agree by chance, and so do the two controls.
_BIRTHS = f"""
    SELECT {{source}}, person_id, sex, own_cut, cut, shift, CASE WHEN cut > 0 OR in_month = 0 THEN 1 END AS is_common,
        birth + shift * {YEAR} - CASE cut WHEN 2 THEN in_year WHEN 1 THEN in_month ELSE 0 END AS birth
    FROM (
        SELECT cut_people.*, MAX(own_cut) OVER () AS coarsest, MAX(own_cut % 2) OVER () AS has_months FROM cut_people
    ) AS known CROSS JOIN (VALUES (0, 0), (1, 0), (1, 1), (1, -1), (2, 0), (2, 1), (2, -1)) AS cuts(cut, shift)
    WHERE cut >= own_cut AND cut IN (0, has_months, coarsest)
"""
# A birth date that is cut is many people's, and the provider must then agree too.
_TELLING = """
    SELECT services.*, birth, sex, own_cut, cut, shift, CASE WHEN is_common = 1 THEN provider END AS needed_provider
    FROM services JOIN people ON {same_source} AND services.person_id = people.person_id
    WHERE service_day IS NOT NULL AND {is_telling}
"""
_OF_THE_DAY = "OVER (PARTITION BY source_0, person_id, service_day, cut, shift)"
# Either likeness needs two services that agree in these. Few do, so the join spares most of them three sorts.
_DAYS = f"""
    SELECT telling.*, SUM(paid) {_OF_THE_DAY} AS day_paid, MIN(code) {_OF_THE_DAY} AS day_code,
        MIN(diagnosis) {_OF_THE_DAY} AS day_diagnosis, MIN(needed_provider) {_OF_THE_DAY} AS day_provider
    FROM telling JOIN (
        SELECT DISTINCT birth AS shared_birth, sex AS shared_sex, service_day AS shared_day FROM telling
        GROUP BY cut, birth, sex, service_day, diagnosis HAVING COUNT(*) > 1
    ) AS shared_days ON birth = shared_birth AND sex = shared_sex AND service_day = shared_day
"""
_ALIKE = """OVER (
    PARTITION BY cut, birth, sex, service_day, code, diagnosis, needed_provider,
        CAST(FLOOR(COALESCE(paid, 0) + 0.5) AS BIGINT)
)"""
_ALIKE_DAYS = "OVER (PARTITION BY cut, birth, sex, service_day, day_code, day_diagnosis, day_provider)"
# A control is nobody's match, and two whole dates must agree in full.
_IS_ELSEWHERE = """
    (source_0 <> MIN(CASE WHEN shift = 0 THEN source_0 END) {0}
        OR source_0 <> MAX(CASE WHEN shift = 0 THEN source_0 END) {0})
    AND cut IN (own_cut, MAX(CASE WHEN shift = 0 THEN own_cut END) {0})
"""
_MARKED = f"""
    SELECT service_days.*, CASE WHEN {_IS_ELSEWHERE.format(_ALIKE)} THEN 1
        WHEN {_IS_ELSEWHERE.format(_ALIKE_DAYS)}
            AND LEAST(day_paid, MIN(CASE WHEN shift = 0 THEN day_paid END) {_ALIKE_DAYS})
                >= :nearly * GREATEST(day_paid, MAX(CASE WHEN shift = 0 THEN day_paid END) {_ALIKE_DAYS})
        THEN 1 ELSE 0 END AS is_twice
    FROM service_days
"""
_TWICE = "SELECT service_id FROM marked WHERE source_0 = :source AND is_twice = 1 AND shift = 0"
_COUNTS = """
    SELECT source_0, service_month, 0, COUNT(person), SUM(paid), COUNT(DISTINCT person),
        SUM(is_sure), SUM(controls * (1 - is_sure))
    FROM (
        SELECT {source}, service_month, MAX(CASE WHEN shift = 0 THEN person_id END) AS person,
            MAX(CASE WHEN shift = 0 THEN paid END) AS paid, MAX(CASE WHEN cut = 0 THEN 1 ELSE 0 END) AS is_sure,
            COUNT(DISTINCT NULLIF(shift, 0)) AS controls
        FROM marked WHERE is_twice = 1 GROUP BY {source}, service_month, person_id, service_id
    ) AS matched GROUP BY {source}, service_month
    UNION ALL
    SELECT source_0, service_month, COUNT(*), 0, 0, 0, 0, 0 FROM telling
    WHERE cut = own_cut AND shift = 0 GROUP BY {source}, service_month
"""


def _id_of(view: View) -> Expression:
    return view.engine.exact(view.column("encounter_id" if view.table == ENCOUNTER else "claim_id"))[0]


def _of_marked(text: str, view: View, roster: View, **parameters: Expression) -> exp.Query:
    """Returns a query that reads the services that can be compared as `telling`, and the suspects as `marked`."""
    values = {name: bound(view, parsed(name)) for name in ("code", "provider", "service_day")}
    values["diagnosis"] = view.engine.compact(bound(view, parsed("SUBSTRING(diagnosis, 1, 3)")))
    values |= {"paid": view.amount("paid_amount"), "service_month": month_number(view.event_day)}
    if view.table == ENCOUNTER:
        # Only the system that billed a visit knows what it was paid.
        values["paid"] = exp.cast(exp.null(), "double")
    rows = view.rows(person_id=person_key(view), service_id=_id_of(view), **values)
    # Both payers of one member may deny a claim.
    is_telling = "diagnosis IS NOT NULL" if view.table == ENCOUNTER else "paid >= 0.5"
    many = {"share": literal(_TUNED.cut_share), "least": literal(_TUNED.least)}
    cut_people = view.query(_CUT, people=view.query(_PEOPLE, traits=traits(roster)), **many)
    telling = sql(
        _TELLING.format(same_source=view.same_source("services", "people"), is_telling=is_telling),
        services=view.query(_SERVICES, input_rows=rows),
        people=view.query(_BIRTHS, cut_people=cut_people),
    )
    query = view.query(text, marked=sql(_MARKED, service_days=sql(_DAYS), nearly=literal(_TUNED.nearly)), **parameters)
    assert isinstance(query, exp.Query)
    return query.with_("telling", telling, copy=False)


def _query(view: View, views: Views) -> Expression | None:
    roster = views.get(roster_of_table(view.table))
    return _of_marked(_COUNTS, view, roster) if roster else None


def _fails_when(view: View, views: Views, finding: AnalyticalFinding) -> Expression | None:
    if not (roster := views.get(roster_of_table(view.table))):
        return None
    return _id_of(view).isin(query=_of_marked(_TWICE, view, roster, source=literal(finding.data_source)))


def judge_overlap(sources: Sequence[Mapping[str, Analysis]]) -> None:
    for table in SOURCE_OVERLAP.tables:
        analyses = [own[table] for own in sources if table in own and _MEASURE in own[table].counts.probed]
        counted = [
            _beyond_chance(tabulated(each.counts.probed[_MEASURE], 6, each.counts.month_count)[:, :-1])
            for each in analyses
        ]
        spans = [high_rate_spans(twice, services, _TUNED.share, _TUNED.least) for services, twice, *_ in counted]
        found = [sum(span.sum(each[1]) for span in own) for own, each in zip(spans, counted, strict=True) if own]
        for analysis, own, counts in zip(analyses, spans, counted, strict=True):
            # All of a small source may be next to nothing of a large one.
            if not own and found and counts[1].sum() >= _TUNED.of_the_other_side * min(found):
                own = list(filter(None, [Span.around(counts[1] > 0)]))
            if counts[0].sum() < _TUNED.least:
                analysis.verdicts[_KIND] = "too few of its records have a birth date and a code or amount to compare"
            elif not own and counts[-1].sum() > _TUNED.most_by_chance * counts[0].sum():
                analysis.verdicts[_KIND] = "birth dates are cut so short that too many records look the same by chance"
            else:
                analysis.add((_finding(table, span, counts) for span in own), _KIND)
    for tables in (each for each in sources if MEDICAL in each and PHARMACY in each):
        _fold_fills(tables[MEDICAL], tables[PHARMACY])


def _beyond_chance(counts: Series) -> Series:
    """Returns the services, the real matches with their dollars and people, and the matches by chance."""
    services, seen, paid, people, sure, controls = counts
    by_chance = controls / 2
    is_real = Pairs((seen - sure).sum(), controls.sum()).exceeds(0)
    # A service that is there twice may match by chance as well.
    likely = ratio(np.maximum(seen - sure - by_chance, 0) * (services - sure), services - sure - by_chance)
    kept = ratio(sure + is_real * likely, seen)
    return np.array([services, seen * kept, paid * kept, people * kept, by_chance])


def _finding(table: str, span: Span, counts: Series) -> Finding:
    services, twice, paid, people, _ = counts
    share, what = (
        span.sum(twice) / span.sum(services),
        "encounters" if table == ENCOUNTER else claims_in_words(table, None),
    )
    # A copy that was changed is not recognised.
    least = "at least " * (percent(share) != percent(1))
    return Finding(
        *(_KIND, 2, span, f"{least}{percent(share)} of the {what} are also in another source", _CAUSE, share, 0),
        paid_impact=span.sum(paid) or None,
        measure=_MEASURE,
        touches=COPIES,
        size=share,
        people=span.max(people),
        without_figures=f"some of the {what} are also in another source",
    )


def _fold_fills(medical: Analysis, pharmacy: Analysis) -> None:
    """The same members' fills are the same fault, and their dollars are said with it."""
    findings = medical.found(_KIND)
    for place, found in enumerate(findings):
        if fills := [each for each in pharmacy.found(_KIND) if each.overlaps(found) and each.people >= MIN_PEOPLE]:
            pharmacy.withdraw(fills, f"on {MEDICAL}")
            paid = sum(each.paid_impact or 0 for each in fills)
            findings[place] = replace(found, cause=f"So are fills, of about {dollars(paid)} more. {found.cause}")
            medical.verdicts[_KIND] = findings


SOURCE_OVERLAP = Probe((_MEASURE,), SERVICE_TABLES, _query, None, _fails_when, Grain.CLAIM)
