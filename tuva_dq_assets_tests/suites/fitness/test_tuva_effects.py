"""Fitness against what Tuva's own marts did. `benchmarks/tuva_marts.py` scores the whole table."""

from contextlib import chdir

import pytest

from tuva_dq_assets.contract.marts import catalog, first_among
from tuva_dq_assets_tests.generators.tuva_effects import COMPLETE, OFF, RIGHT, checked, effects

EFFECTS = {each.fault: each for each in effects()}
REPAIRED = [
    "medical_claim.revenue_center_code unpadded",
    "medical_claim.bill_type_code padded",
    "medical_claim.drg_code inconsistent",
    "medical_claim.claim_start_date inconsistent",
    "both stay dates null",
]
HARMFUL = [
    "medical_claim.claim_type misspelt",
    "medical_claim.claim_type undetermined",
    "medical_claim.claim_type swapped",
    "medical_claim.plan null",
    "medical_claim.bill_type_code null",
    "medical_claim.discharge_disposition_code null",
    "medical_claim.hcpcs_code misspelt",
    "medical_claim.diagnosis_code_type wrong",
    "medical_claim.diagnosis_code_1 cut",
    "pharmacy_claim.person_id null",
    "eligibility.payer_type wrong",
    "eligibility.sex capital",
    "eligibility.enrollment_end_date null",
    "eligibility.enrollment_status misspelt",
    "eligibility.original_reason_entitlement_code misspelt",
    "both claim dates null",
    "bill type and DRG null",
    "a second plan",
    "payer renamed for a year",
    "revenue total line included",
]
SUBTLE = [
    "denied first submissions left in",
    "place of service defaulted to office once more",
    "pharmacy amounts in cents for one pay cycle",
    "line number folded into outpatient claim number",
]
# Chance leaves a month of a few stays untouched, or puts its one faulty stay's discharge into the next.
STRAY_MONTHS = 2


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("effects")):
        return checked([EFFECTS[name] for name in (*REPAIRED, *HARMFUL)])


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.xdist_group("effects")
@pytest.mark.parametrize("fault", REPAIRED)
def test_what_tuva_repairs_is_found_and_costs_no_mart_its_status(result, fault):
    assert all(counts == {(RIGHT, "usable"): len(COMPLETE)} for counts in EFFECTS[fault].against(result).values())
    assert {each["status"] for each in result.json["fitness"] if each["data_source"] == fault} == {"usable"}
    said = [each for each in result.json["fitness_reasons"] if each["data_source"] == fault]
    assert any("Tuva repairs it" in each["message"] for each in said)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.xdist_group("effects")
@pytest.mark.parametrize("fault", HARMFUL)
def test_a_mart_that_was_off_is_not_usable_and_one_that_was_right_is_not_failed(result, fault):
    by_mart = EFFECTS[fault].against(result)
    assert {mart for mart, counts in by_mart.items() if counts[OFF, "usable"] > STRAY_MONTHS} == set()
    assert {mart for mart, counts in by_mart.items() if counts[RIGHT, "not usable"] > STRAY_MONTHS} == set()


@pytest.mark.slow
def test_faults_near_the_limits_of_detection_pass_no_wrong_month_and_fail_no_right_one():
    chosen = [EFFECTS[name] for name in SUBTLE]
    result = checked(chosen)
    wrong = {
        (each.fault, mart)
        for each in chosen
        for mart, counts in each.against(result).items()
        if counts[OFF, "usable"] or counts[RIGHT, "not usable"]
    }
    assert wrong == set()


def test_the_catalog_names_every_column_whose_fault_put_a_mart_off():
    """Or else it names what a test of that column stands for, such as `enrolled`."""
    stands_for = {
        **dict.fromkeys(("person_id", "member_id", "plan"), ("enrolled", "records")),
        **dict.fromkeys(("payer", "original_reason_entitlement_code", "enrollment_status"), ("enrolled", "scored")),
        "claim_type": ("records",),
    }
    harms = [
        (mart, *each.fault.split()[0].split("."))
        for each in EFFECTS.values()
        for mart, marks in each.marks.items()
        if each.group == "columns" and "." in each.fault and marks.count(OFF) > len(marks) / 2
    ]
    unnamed = [
        (name, table, column)
        for name, table, column in harms
        for mart in [catalog().marts[name]]
        if not first_among(
            (column, *stands_for.get(column, ())), (*mart.needs.get(table, ()), *mart.falls_back.get(table, ()))
        )
    ]
    assert (len(harms) > 100, unnamed) == (True, [])
