"""One check of many sources, each a copy of a clean feed with one fault. Expected months come from the fault's SQL."""

from contextlib import chdir

import pytest

from tuva_dq_assets_tests.generators.deliveries import check, deliver
from tuva_dq_assets_tests.suites.fitness.reading import Fitness, months

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("fitness")]

MAY = "claim_start_date BETWEEN '2024-05-01' AND '2024-05-31'"
FAULTS = {
    "clean": None,
    "month missing": f"DELETE FROM medical_claim WHERE {MAY}",
    "three bad rows": "UPDATE medical_claim SET diagnosis_code_type = 'x', paid_amount = NULL WHERE rowid IN (7, 700, 7000)",
    "no pharmacy": "DELETE FROM pharmacy_claim",
    "no days supply": "UPDATE pharmacy_claim SET days_supply = NULL",
    "code type in May": f"UPDATE medical_claim SET diagnosis_code_type = 'ICD10' WHERE {MAY}",
    "professional diagnoses": "UPDATE medical_claim SET diagnosis_code_1 = NULL WHERE claim_type = 'professional'",
    "no DRG in 2023": "UPDATE medical_claim SET drg_code = NULL, drg_code_type = NULL WHERE year(claim_start_date) = 2023",
    "cents in May": f"UPDATE medical_claim SET paid_amount = 100 * paid_amount WHERE {MAY}",
    "plan respelled": "UPDATE medical_claim SET plan = 'GOLD'",
    "no entitlement": "UPDATE eligibility SET original_reason_entitlement_code = NULL, medicare_status_code = NULL",
    "paid on one line": "UPDATE medical_claim SET paid_amount = NULL WHERE bill_type_code = '111' AND claim_line_number > 1",
    "stays unpriced": "UPDATE medical_claim SET paid_amount = NULL WHERE bill_type_code = '111'",
    "no discharge status": "UPDATE medical_claim SET discharge_disposition_code = NULL",
    "undated": "UPDATE medical_claim SET claim_start_date = NULL, claim_line_start_date = NULL, claim_end_date = NULL WHERE hash(claim_id) % 6 = 0",
    "no dates": "UPDATE medical_claim SET claim_start_date = NULL, claim_line_start_date = NULL, claim_end_date = NULL",
    "claims stop": "DELETE FROM medical_claim WHERE paid_date >= '2024-04-01'",
    "births in 2024": "UPDATE eligibility SET birth_date = NULL WHERE enrollment_start_date >= '2024-01-01' OR enrollment_end_date >= '2024-01-01' AND hash(person_id) % 2 = 0",
    "tiny": "DELETE FROM medical_claim WHERE rowid > 40; DELETE FROM pharmacy_claim WHERE rowid > 40",
    "excused": f"DELETE FROM medical_claim WHERE {MAY}",
    "tolerated": "UPDATE pharmacy_claim SET days_supply = NULL WHERE hash(claim_id) % 4 = 0",
    "ruled": None,
    "sentinel": f"UPDATE medical_claim SET paid_amount = 9999999.99 WHERE rowid = (SELECT min(rowid) FROM medical_claim WHERE {MAY})",
    "signs flipped": f"UPDATE medical_claim SET paid_amount = -paid_amount WHERE {MAY} AND hash(claim_id) % 8 = 0",
    "cheap stays": "UPDATE medical_claim SET paid_amount = paid_amount / 4 WHERE bill_type_code = '111' AND claim_start_date >= '2024-02-01'",
}  # fmt: skip
ABSENT = {
    "source": "no pharmacy",
    "tables": ["pharmacy_claim"],
    "check": "table_populated",
    "reason": "r",
    "owner": "o",
}
EXCUSED = {"source": "excused", "check": "volume_drop", "months": ["2024-05", "2024-05"], "reason": "To be resent."}
RULE = {
    "table": "pharmacy_claim",
    "type": "range",
    "sources": ["ruled"],
    "max": 0,
    "where": "dispensing_date < DATE '2023-03-01'",
}
SETTINGS = {
    "waivers": [ABSENT, EXCUSED],
    "logical": {"tolerances": [{"test": "pharmacy_claim__days_*", "source": "tolerated", "max_rate": 0.3}]},
    "rules": [
        RULE | {"name": "hard", "column": "quantity", "severity": "error"},
        RULE | {"name": "soft", "column": "days_supply", "where": "month(dispensing_date) = 6"},
    ],
}
COMPLETE = months("2023-01", "2024-08")


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("fitness")):
        deliver(FAULTS)
        return check("--json", **SETTINGS)


@pytest.fixture
def of(checked):
    return lambda source: Fitness(checked, source)


@pytest.mark.parametrize("source", ["clean", "three bad rows", "paid on one line", "tolerated"])
def test_what_is_normal_or_slight_leaves_every_mart_usable(of, source):
    assert (len(of(source).statuses), set(of(source).statuses.values())) == (17, {"usable"})
    assert [mart for mart in of(source).statuses if of(source).unusable(mart, COMPLETE)] == []


def test_runout_is_never_usable_and_bounds_the_usable_months(of, checked):
    (through,) = (
        each["complete_through"][:7]
        for each in checked.json["analytical_periods"]
        if (each["data_source"], each["input_table_name"]) == ("clean", "medical_claim")
    )
    assert of("clean").usable("financial_pmpm") == ("2023-01", through)
    assert list(of("clean").unusable("financial_pmpm")) == months(through, "2024-12")[1:]
    assert of("clean").unusable("financial_pmpm")["2024-12"] == "not usable"
    assert of("clean").usable("claims_enrollment") == ("2023-01", "2024-12")


def test_a_missing_month_reaches_as_far_as_each_mart_looks(of):
    fitness = of("month missing")
    assert fitness.unusable("financial_pmpm", COMPLETE) == {"2024-05": "not usable"}
    assert list(fitness.unusable("readmissions", COMPLETE)) == ["2024-04", "2024-05", "2024-06"]
    assert list(fitness.unusable("cms_hccs", COMPLETE)) == months("2024-05", "2024-08")
    assert list(fitness.unusable("quality_measures", COMPLETE)) == months("2024-01", "2024-08")
    assert list(fitness.unusable("cms_chronic_conditions", COMPLETE)) == months("2024-05", "2024-08")
    assert (fitness.statuses["financial_pmpm"], fitness.usable("financial_pmpm")[0]) == ("not usable", "2024-06")
    assert (fitness.statuses["pharmacy"], fitness.statuses["claims_enrollment"]) == ("usable", "usable")
    assert fitness.reasons("financial_pmpm")[0] == (
        "volume_drop",
        "medical_claim",
        None,
        "2024-05",
        "2024-05",
        "not usable",
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("no pharmacy", {"pharmacy": "not evaluated", "readmissions": "usable", "financial_pmpm": "usable"}),
        ("no days supply", {"pharmacy": "not usable", "quality_measures": "caution", "financial_pmpm": "usable"}),
        ("professional diagnoses", {"cms_hccs": "not usable", "readmissions": "usable", "financial_pmpm": "usable"}),
        ("cents in May", {"financial_pmpm": "not usable", "cms_hccs": "usable", "readmissions": "usable"}),
        ("plan respelled", {"financial_pmpm": "not usable", "claims_enrollment": "not usable", "ccsr": "usable"}),
        ("no entitlement", {"cms_hccs": "caution", "financial_pmpm": "usable"}),
        ("stays unpriced", {"cms_hccs": "usable", "readmissions": "usable"}),
        ("no discharge status", {"readmissions": "not usable", "financial_pmpm": "usable"}),
        ("undated", {"financial_pmpm": "not usable", "pharmacy": "usable"}),
        ("claims stop", {"financial_pmpm": "not usable", "pharmacy": "usable"}),
        ("births in 2024", {"cms_hccs": "not usable", "financial_pmpm": "usable"}),
    ],
)
def test_a_fault_counts_against_the_marts_that_read_what_it_touches(of, source, expected):
    assert {mart: of(source).statuses[mart] for mart in expected} == expected


def test_stays_without_any_amount_are_not_passed_as_payment_on_one_line(of):
    assert of("stays unpriced").statuses["financial_pmpm"] == "not usable"


@pytest.mark.parametrize("source", ["sentinel", "signs flipped", "cheap stays"])
def test_amounts_that_are_no_finding_can_still_be_doubted(of, source):
    assert "2024-05" in of(source).unusable("financial_pmpm")
    assert of(source).statuses["cms_hccs"] == "usable"


def test_a_source_without_dates_is_told_so(of):
    assert of("no dates").statuses["financial_pmpm"] == "not usable"
    assert "neither a start nor an end date" in of("no dates").rows["financial_pmpm"]["reason"]
    assert "medical_claim__claim_start_date_null" in [name for name, *_ in of("no dates").reasons("financial_pmpm")]


def test_logical_failures_count_against_their_own_months(of):
    assert of("code type in May").unusable("ed_classification", COMPLETE) == {"2024-05": "not usable"}
    assert ("medical_claim__diagnosis_code_type_invalid", "medical_claim", "diagnosis_code_type", "2024-05", "2024-05", "not usable") in of("code type in May").reasons("ed_classification")  # fmt: skip
    assert of("code type in May").statuses["financial_pmpm"] == "usable"
    assert list(of("no DRG in 2023").unusable("readmissions", COMPLETE)) == months("2023-01", "2024-01")


def test_too_little_data_is_not_evaluated_and_says_why(of):
    assert of("tiny").statuses["financial_pmpm"] == "not evaluated"
    assert of("tiny").rows["financial_pmpm"]["reason"] == "medical_claim has too few records to judge"
    assert of("no pharmacy").rows["pharmacy"]["reason"] == "pharmacy_claim has no records"
    assert ("table_populated", "pharmacy_claim", None, None, None, "usable") in of("no pharmacy").reasons(
        "financial_pmpm"
    )


def test_a_waived_finding_still_shows(of):
    assert of("excused").unusable("financial_pmpm", COMPLETE) == {"2024-05": "caution"}
    assert "To be resent." in of("excused").rows["financial_pmpm"]["reason"]


def test_a_rule_counts_by_its_size_and_no_more_than_its_severity(of):
    assert of("ruled").unusable("pharmacy", COMPLETE) == {
        **dict.fromkeys(["2023-01", "2023-02"], "not usable"),
        **dict.fromkeys(["2023-06", "2024-06"], "caution"),
    }


def test_every_month_that_is_not_usable_has_a_reason(checked):
    for source in FAULTS:
        fitness = Fitness(checked, source)
        for mart, status in fitness.statuses.items():
            reasons = fitness.reasons(mart)
            assert bool(fitness.rows[mart]["reason"]) == (status != "usable")
            for month in fitness.unusable(mart):
                assert any((first or month) <= month <= (last or month) for *_, first, last, _ in reasons), (
                    source,
                    mart,
                )
