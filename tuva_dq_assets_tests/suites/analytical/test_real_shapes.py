"""Shapes that real claims have, and faults that hide among them. The sources are judged without a whole check."""

from dataclasses import replace
from datetime import date

import pytest

from tuva_dq_assets_tests.generators.deliveries import MEDICARE
from tuva_dq_assets_tests.generators.judging import analysed

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("real shapes")]

LARGE = replace(MEDICARE, member_count=1500)
OF_2020 = replace(LARGE, first_month=date(2019, 1, 1), open_end=date(2020, 12, 31))
DAYS = {"medical_claim": "claim_start_date", "pharmacy_claim": "dispensing_date"}
CUT_SHORT = "DELETE FROM medical_claim WHERE paid_date > '2024-12-10'"
COPIES = "INSERT INTO medical_claim SELECT * REPLACE (claim_id || 'x' AS claim_id) FROM medical_claim WHERE {}".format


def lockdown(depth):
    """Medicaid's claims per member from March 2020 on, as a share of 2019's, to some power."""
    kept = "[0.88, 0.62, 0.71, 0.86, 0.91, 0.90, 0.95][datediff('month', DATE '2020-02-01', claim_start_date)]"
    return f"""DELETE FROM medical_claim
        WHERE claim_start_date BETWEEN '2020-03-01' AND '2020-09-30' AND hash(claim_id) % 1000 >= 1000 * {kept} ** {depth}"""


def deductible(table, dollars, first_month=1):
    year = f"year({DAYS[table]} - INTERVAL {first_month - 1} MONTH)"
    spent = (
        f"sum(paid_amount) OVER (PARTITION BY person_id, {year} ORDER BY {DAYS[table]}, claim_id, claim_line_number)"
    )
    return f"""CREATE OR REPLACE TABLE {table} AS SELECT * REPLACE (
        IF(paid_amount > 0, greatest(least(paid_amount, {spent} - {dollars}), 0), paid_amount) AS paid_amount) FROM {table}"""


def found(rows):
    own = (each for table in rows for each in table.findings() if each.severity < 3)
    return [(each.kind, each.segment, f"{each.first_month:%Y-%m}", f"{each.last_month:%Y-%m}") for each in own]


@pytest.fixture(scope="module")
def in_2020():
    april = "DELETE FROM medical_claim WHERE claim_start_date BETWEEN '2020-04-01' AND '2020-04-30' AND hash(claim_id) % 10 > 0"
    sources = {"as Medicaid": lockdown(1), "deeper": lockdown(1.6), "none": "", "April lost": f"{lockdown(1)}; {april}"}
    return analysed(OF_2020, sources, date(2021, 2, 1))


@pytest.fixture(scope="module")
def judged():
    deductibles = f"{deductible('pharmacy_claim', 545)}; {deductible('medical_claim', 1600)}"
    newest = "DELETE FROM medical_claim WHERE claim_type = 'institutional' AND paid_date >= (SELECT date_trunc('month', max(paid_date)) FROM medical_claim)"
    sources = {
        "deductibles": deductibles,
        "deductibles and an unpaid month": f"{deductibles}; UPDATE pharmacy_claim SET paid_amount = 0 WHERE date_trunc('month', dispensing_date) = '2024-08-01'",
        "doubled quarter": COPIES("claim_start_date BETWEEN '2024-04-01' AND '2024-06-30'"),
        "newest delivery": newest,
        "most of the newest delivery": f"{newest} AND hash(claim_id) % 4 > 0",
        "cut short": CUT_SHORT,
        "newest delivery, cut short": f"{CUT_SHORT}; {newest}",
        "tripled prices": "UPDATE medical_claim SET paid_amount = 3 * paid_amount WHERE date_trunc('month', claim_start_date) = '2024-05-01'",
        "small claims dearer": "UPDATE medical_claim SET paid_amount = 13 * paid_amount WHERE paid_amount < 150 AND date_trunc('month', claim_start_date) = '2024-05-01'",
    }
    return analysed(LARGE, sources, date(2025, 2, 1))


@pytest.mark.parametrize("source", ["as Medicaid", "deeper", "none"])
def test_the_lockdown_is_normal_and_so_is_its_absence(in_2020, source):
    assert found(in_2020[source]) == []


def test_a_month_that_is_lost_in_the_lockdown_is_found(in_2020):
    assert found(in_2020["April lost"]) == [("volume_drop", None, "2020-04", "2020-04")]


def test_one_cheap_claim_alone_in_its_month_is_chance_but_a_tiny_sources_scaled_amounts_are_found():
    of_may = "claim_type = 'institutional' AND date_trunc('month', claim_start_date) = '2024-05-01'"
    sources = {
        "one claim": f"""DELETE FROM medical_claim
                WHERE {of_may} AND claim_id > (SELECT min(claim_id) FROM medical_claim WHERE {of_may});
            UPDATE medical_claim SET paid_amount = IF(claim_line_number = 1, 26, 0) WHERE {of_may}""",
        "scaled": "UPDATE medical_claim SET paid_amount = paid_amount / 1000 WHERE claim_type = 'institutional'",
    }
    tiny = analysed(replace(MEDICARE, member_count=20), sources, date(2025, 2, 1))
    measures = {name: {each.measure for table in rows for each in table.findings()} for name, rows in tiny.items()}
    assert [name for name in sources if "paid_per_institutional_claim" in measures[name]] == ["scaled"]


def test_deductibles_are_normal_and_hide_no_unpaid_month(judged):
    assert found(judged["deductibles"]) == []
    assert found(judged["deductibles and an unpaid month"]) == [("amount_shift", None, "2024-08", "2024-08")]


@pytest.fixture(scope="module")
def from_july():
    """The feed has one January, and two benefit years that begin in July."""
    unpaid = "UPDATE pharmacy_claim SET paid_amount = 0 WHERE dispensing_date BETWEEN '{}' AND '{}' AND hash(claim_id) % 10 < {}".format
    sources = {
        "January": unpaid("2024-01-01", "2024-01-31", 9),
        "first quarter": unpaid("2024-01-01", "2024-03-31", 6),
        "first July": unpaid("2023-07-01", "2023-07-31", 9),
        "deductibles": f"{deductible('pharmacy_claim', 545, 7)}; {deductible('medical_claim', 1600, 7)}",
    }
    return analysed(replace(LARGE, first_month=date(2023, 7, 1), months=18), sources, date(2025, 2, 1))


@pytest.mark.parametrize(
    ("source", "months"),
    [
        ("January", ("2024-01", "2024-01")),
        ("first quarter", ("2024-01", "2024-03")),
        ("first July", ("2023-07", "2023-07")),
    ],
)
def test_unpaid_claims_that_end_at_a_cliff_are_no_deductible(from_july, source, months):
    assert found(from_july[source]) == [("amount_shift", None, *months)]


def test_a_benefit_year_may_begin_in_july(from_july):
    assert found(from_july["deductibles"]) == []


def test_an_extract_that_is_cut_within_a_month_is_normal(judged):
    assert found(judged["cut short"]) == []


def test_no_month_passes_outside_its_band(judged):
    passed = [each for rows in judged.values() for table in rows for each in table.measures() if each.status == "pass"]
    assert [each for each in passed if each.value is not None and each.low is not None and each.value < each.low] == []
    assert [
        each for each in passed if each.value is not None and each.high is not None and each.value > each.high
    ] == []


def test_a_doubled_quarter_is_reported_once(judged):
    assert found(judged["doubled quarter"]) == [("volume_spike", None, "2024-04", "2024-06")]


@pytest.mark.parametrize("source", ["newest delivery", "most of the newest delivery", "newest delivery, cut short"])
def test_a_newest_delivery_without_institutional_claims_is_no_runout(judged, source):
    assert [(kind, segment, last) for kind, segment, _, last in found(judged[source])] == [
        ("volume_drop", "institutional", "2024-12")
    ]


@pytest.mark.parametrize("source", ["tripled prices", "small claims dearer"])
def test_an_amount_shift_gives_the_mean_that_the_months_rows_have(judged, source):
    medical = next(each for each in judged[source] if each.analysis.counts.table == "medical_claim")
    (finding,) = medical.findings()
    (may,) = (each for each in medical.months() if (each.segment, each.month) == (finding.segment, date(2024, 5, 1)))
    assert finding.observed == pytest.approx(may.paid_amount / may.claim_count)
    assert finding.paid_impact == pytest.approx(may.paid_amount - finding.expected * may.claim_count, abs=1)


def test_a_decline_years_ago_is_no_runout_and_nine_peoples_long_claims_are_no_fan_out():
    kept = "1 - 0.075 * datediff('month', DATE '2010-02-01', claim_start_date)"
    nine = "SELECT DISTINCT person_id FROM medical_claim WHERE claim_type = 'institutional' AND date_trunc('month', claim_start_date) = '2009-06-01' ORDER BY 1 LIMIT 9"
    sources = {
        "decline": f"UPDATE medical_claim SET paid_date = NULL; DELETE FROM medical_claim WHERE hash(claim_id) % 1000 >= 1000 * ({kept})",
        "long claims": f"""INSERT INTO medical_claim SELECT claims.* REPLACE (100 + more AS claim_line_number, '0' || (250 + more) AS revenue_center_code, 0 AS paid_amount)
            FROM medical_claim AS claims, range(40) AS lines(more)
            WHERE claim_line_number = 1 AND claim_type = 'institutional' AND date_trunc('month', claim_start_date) = '2009-06-01' AND person_id IN ({nine})""",
    }
    # The months after 2010 are cut off, so that none is truly in runout.
    sources = {
        name: f"{sql}; DELETE FROM medical_claim WHERE claim_start_date >= '2011-01-01'"
        for name, sql in sources.items()
    }
    judged = analysed(
        replace(MEDICARE, first_month=date(2008, 1, 1), months=42, open_end=date(2010, 12, 31)),
        sources,
        date(2025, 2, 1),
    )
    ((first, last),) = (each[2:] for each in found(judged["decline"]) if each[0] == "volume_drop")
    assert "2010-03" <= first <= "2010-08" < "2010-11" <= last
    assert "volume_spike" not in [kind for kind, *_ in found(judged["long claims"])]
