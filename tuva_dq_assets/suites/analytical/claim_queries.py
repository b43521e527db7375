"""The queries on claims and clinical events. Each returns counts by source and month."""

from collections.abc import Sequence

from sqlglot import exp

from tuva_dq_assets.engine.view import MEDICAL, View, month_number, sql
from tuva_dq_assets.suites.analytical.counts import AMOUNT_BINS
from tuva_dq_assets.suites.analytical.roster_query import roster_rows, spans_of
from tuva_dq_assets.warehouse.sql import Expression

_CAP = 30_000

_CLAIMS = """
    SELECT {source}, segment, service_month, person_id, claim_id,
        MIN(service_day) AS service_day, MIN(provider) AS provider,
        MIN(code) AS low_code, MAX(code) AS high_code, COUNT(*) AS line_count, COALESCE(SUM(paid), 0) AS paid,
        CASE WHEN COUNT(paid) > 1 AND MIN(paid) = MAX(paid) AND MAX(paid) <> 0 THEN 1 ELSE 0 END AS is_even,
        CASE WHEN MIN(code) <> MAX(code) OR MIN(charge) <> MAX(charge) THEN
            CASE WHEN COUNT(*) > 5 THEN 5 ELSE COUNT(*) END ELSE 0 END AS varied_lines,
        MAX(is_admission) AS is_admission, CASE WHEN COUNT(paid) = 0 THEN 1 ELSE 0 END AS is_unpriced,
        CASE WHEN SUM(allowed) > 0 AND COUNT(allowed) >= COUNT(paid) THEN SUM(paid) - SUM(allowed) END AS excess
    FROM claim_lines WHERE service_month IS NOT NULL
    GROUP BY {source}, segment, service_month, person_id, claim_id
"""
SERVICE = "{source}, segment, service_month, person_id, service_day, provider, low_code, high_code, line_count"
"""Claims that differ in nothing but their id and amount are for one service."""
_MEMBERS = f"""
    SELECT {{source}}, segment, service_month, CAST(COUNT(*) AS DOUBLE) AS claim_count,
        CAST(COUNT(CASE WHEN paid > 0.005 THEN 1 END) AS DOUBLE) AS positives,
        SUM(CASE WHEN paid > 0.005 THEN LN(paid) ELSE 0 END) AS log_paid, MAX(is_admission) AS is_admission,
        SUM(paid) AS paid, MAX(varied_lines * is_even) AS repeated_lines,
        (CAST(FLOOR(ABS(SUM(paid)) * 100 + 0.5) AS BIGINT) + COUNT(*)) % {AMOUNT_BINS} AS amount_bin
    FROM claims GROUP BY {{source}}, segment, service_month, person_id
"""
_REPEATED_SERVICES = f"""
    SELECT {{source}}, segment, service_month, person_id, low_code, SUM(paid) AS paid,
        MAX(ABS(paid)) - MIN(ABS(paid)) AS spread, COUNT(CASE WHEN paid > 0.005 THEN 1 END) AS positives,
        COUNT(CASE WHEN paid < -0.005 THEN 1 END) AS negatives, MAX(is_admission) AS is_admission
    FROM claims GROUP BY {SERVICE} HAVING COUNT(*) > 1
"""
# Few days have a negative line, so the join spares most lines the grouping.
_NEGATIVE_SERVICES = """
    SELECT {source}, segment, service_month, person_id, SUM(paid) AS net_paid
    FROM claim_lines JOIN (
        SELECT DISTINCT person_id AS negative_person, service_day AS negative_day FROM claim_lines WHERE paid < 0
    ) AS negative_days ON person_id = negative_person AND service_day = negative_day
    GROUP BY {source}, segment, service_month, person_id, service_day, code HAVING SUM(paid) < -0.005
"""
_IS_COPIED = "positives - negatives > 1 AND person_id IS NOT NULL AND (spread < 0.005 OR low_code IS NOT NULL)"
_IS_TWIN = "varied_lines = 0 AND line_count <= 3 AND is_even = 1"
_PAID_PEOPLE = "COUNT(CASE WHEN ABS(paid) > 0.005 THEN 1 END)"
BIN_FIELDS = [f"bin_{place}" for place in range(AMOUNT_BINS)]
# The fields of `ClaimCounts`, by what they are summed over. One chain of groups would carry them all through each.
_COUNTS = {
    "claims": {
        "claim_count": "COUNT(*)",
        "row_count": "SUM(line_count)",
        "paid": "SUM(paid)",
        "paid_squared": "SUM(paid * paid)",
        "negative_count": "COUNT(CASE WHEN paid < -0.005 THEN 1 END)",
        "varied_count": "SUM(CASE WHEN paid <> 0 THEN varied_lines END)",
        "repeated_count": "SUM(varied_lines * is_even)",
        "repeated_excess": "SUM(is_even * (paid - paid / line_count))",
        "admission_paid": "SUM(is_admission * paid)",
        "unpriced_count": "SUM(is_unpriced)",
        "unpriced_stay_count": "SUM(is_admission * is_unpriced)",
        "excess_paid": "SUM(CASE WHEN excess > 0.005 THEN excess END)",
        "unpaid_stay_count": "COUNT(CASE WHEN is_admission = 1 AND paid = 0 THEN 1 END)",
        "single_count": "COUNT(CASE WHEN line_count = 1 THEN 1 END)",
        "twin_count": f"COUNT(CASE WHEN {_IS_TWIN} THEN 1 END)",
        "twin_row_count": f"SUM(CASE WHEN {_IS_TWIN} THEN line_count END)",
    },
    "members": {
        "person_count": "COUNT(*)",
        "claims_squared": "SUM(claim_count * claim_count)",
        "positive_count": "SUM(positives)",
        "log_paid": "SUM(log_paid)",
        "log_paid_squared": "SUM(log_paid * log_paid)",
        "log_paid_by_count": "SUM(log_paid * positives)",
        "positives_squared": "SUM(positives * positives)",
        "admission_count": "SUM(is_admission)",
        "paid_person_count": _PAID_PEOPLE,
        "repeated_person_count": "COUNT(CASE WHEN repeated_lines > 0 THEN 1 END)",
        **{name: f"COUNT(CASE WHEN amount_bin = {place} THEN 1 END)" for place, name in enumerate(BIN_FIELDS)},
    },
    "services": {
        "copy_count": f"SUM(CASE WHEN {_IS_COPIED} THEN positives - negatives - 1 END)",
        "copy_paid": f"SUM(CASE WHEN {_IS_COPIED} THEN paid - paid / (positives - negatives) END)",
        "exact_copy_count": f"SUM(CASE WHEN {_IS_COPIED} AND spread < 0.005 THEN positives - negatives - 1 END)",
        "copied_person_count": f"COUNT(DISTINCT CASE WHEN {_IS_COPIED} THEN person_id END)",
        "reversal_count": "SUM(CASE WHEN positives < negatives THEN positives ELSE negatives END)",
        "admission_copy_count": f"SUM(CASE WHEN {_IS_COPIED} THEN is_admission * (positives - negatives - 1) END)",
    },
    "negative_services": {"negative_paid": "-SUM(net_paid)", "negative_person_count": "COUNT(DISTINCT person_id)"},
}
_PEOPLE = """
    SELECT {source}, service_month, person_id, CAST(COUNT(*) AS DOUBLE) AS row_count, SUM(paid) AS paid
    FROM events GROUP BY {source}, service_month, person_id
"""
_IS_DEAD = "people.service_month > deaths.death_month + 1"
_IS_UNLINKED = "spans.person_id IS NULL AND (deaths.death_month IS NULL OR people.service_month <= deaths.death_month)"
_PEOPLE_COUNTS = f"""
    SELECT people.source_0, people.service_month, COUNT(*), SUM(row_count), SUM(row_count * row_count),
        SUM(CASE WHEN {_IS_UNLINKED} THEN 1 ELSE 0 END), SUM(CASE WHEN {_IS_UNLINKED} THEN paid ELSE 0 END),
        SUM(CASE WHEN {_IS_DEAD} THEN 1 ELSE 0 END), SUM(CASE WHEN {_IS_DEAD} THEN paid ELSE 0 END), {_PAID_PEOPLE}
    FROM people
    LEFT JOIN spans ON {{same_span}} AND people.service_month BETWEEN spans.first_new_month AND spans.last_month
    LEFT JOIN deaths ON {{same_death}}
    GROUP BY {{people_source}}, people.service_month
"""
_DEATHS = """
    SELECT {source}, person_id, MAX(death_month) AS death_month FROM roster WHERE death_month IS NOT NULL
    GROUP BY {source}, person_id
"""
_LAGS = f"""
    SELECT source_0, segment, service_month, paid_month, COUNT(*),
        SUM(CASE WHEN ABS(paid) > {_CAP} THEN {_CAP} ELSE ABS(paid) END)
    FROM claim_lines WHERE paid_month >= service_month GROUP BY {{source}}, segment, service_month, paid_month
"""


def claims_query(view: View, segment: Expression, fields: Sequence[str]) -> Expression:
    """Selects the source, the segment, the month, and then the `fields`, in up to four rows that are to be added."""

    def branch(rows: str) -> str:
        figures = ", ".join(f"CAST({_COUNTS[rows].get(name, 0)} AS DOUBLE) AS sum_{name}" for name in fields)
        place = "segment, service_month"
        return f"SELECT source_0, {place}, {figures} FROM {rows} GROUP BY {{source}}, {place}"

    grouped = {"members": view.query(_MEMBERS), "services": view.query(_REPEATED_SERVICES)}
    grouped["negative_services"] = view.query(_NEGATIVE_SERVICES, claim_lines=_lines_of(view, segment))
    query = view.query(" UNION ALL ".join(map(branch, _COUNTS)), **grouped)
    assert isinstance(query, exp.Query)
    return query.with_("claims", claims_of(view, segment), copy=False)


def claims_of(view: View, segment: Expression) -> Expression:
    return view.query(_CLAIMS, claim_lines=_lines_of(view, segment))


def _lines_of(view: View, segment: Expression) -> Expression:
    is_medical = view.table == MEDICAL
    codes = ("hcpcs_code", "revenue_center_code") if is_medical else ("ndc_code", "ndc_code")
    providers = ("rendering_npi", "billing_npi") if is_medical else ("dispensing_provider_npi",) * 2
    return view.rows(
        segment=segment,
        service_month=month_number(view.event_day),
        service_day=view.event_day,
        person_id=view.column("person_id"),
        claim_id=view.column("claim_id"),
        provider=view.engine.compact(exp.func("coalesce", *map(view.column, providers))),
        code=view.engine.compact(exp.func("coalesce", *map(view.column, codes))),
        charge=view.amount("charge_amount"),
        paid=view.amount("paid_amount"),
        allowed=view.amount("allowed_amount"),
        is_admission=exp.case().when(view.is_inpatient, "1").else_("0"),
    )


def people_query(view: View, roster: View) -> Expression:
    """Selects the source, the month, and then the fields of `PeopleCounts`."""
    person, keys = view.engine.exact(view.column("person_id"))[0], view.source_keys.split(", ")
    events = view.rows(service_month=month_number(view.event_day), person_id=person, paid=view.amount("paid_amount"))

    def same(other: str) -> str:
        return " AND ".join(f"people.{key} = {other}.{key}" for key in (*keys, "person_id"))

    people_source = ", ".join(f"people.{key}" for key in keys)
    return sql(
        _PEOPLE_COUNTS.format(same_span=same("spans"), same_death=same("deaths"), people_source=people_source),
        people=view.query(_PEOPLE, events=events),
        spans=spans_of(roster),
        deaths=roster.query(_DEATHS, roster=roster_rows(roster)),
    )


def lags_query(view: View) -> Expression:
    """Selects the source, the claim type, the months of service and of payment, and the fields of `Lags`."""
    months = {"service_month": month_number(view.event_day), "paid_month": month_number(view.day("paid_date"))}
    lines = view.rows(segment=view.claim_type, paid=view.amount("paid_amount"), **months)
    return view.query(_LAGS, claim_lines=lines)
