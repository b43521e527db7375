"""A valid code is neither a null nor malformed, wherever the product looks at it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from tuva_dq_assets_tests.generators import feeds
from tuva_dq_assets_tests.generators.deliveries import MEDICARE, check
from tuva_dq_assets_tests.proposal.test_map import propose
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.extracts import send


@pytest.mark.slow
def test_non_medicaid_is_no_placeholder_and_qa0_is_a_diagnosis_that_an_old_set_lacks():
    faults = {
        "valid": "UPDATE eligibility SET dual_status_code = 'NA'",
        "invalid": "UPDATE eligibility SET medicare_status_code = 'NA'",
        "new": "UPDATE medical_claim SET diagnosis_code_1 = 'QA00101' WHERE hash(claim_id) % 20 = 0",
    }
    feeds.deliver(faults, replace(MEDICARE, member_count=70, months=14))
    findings = check("--json").json["analytical_findings"]
    assert {
        (each["data_source"], each["column_name"])
        for each in findings
        if each["kind"] in ("placeholder_values", "code_format")
    } == {("invalid", "medicare_status_code")}
    causes = feeds.causes("medical_claim__diagnosis_code_1_invalid", "--source", "new")
    assert causes[0]["kind"] == "code set"


def test_the_loader_does_not_advise_making_non_medicaid_null():
    Path("in").mkdir()
    Path("in/eligibility.csv").write_text("person_id,dual_status_code,medicare_status_code\np1,NA,NA\np2,02,10\n")
    said = tuva_dq("check", "--files", "in", "--structural-only").stderr
    assert re.findall(r"some values of (.*) are words", " ".join(said.split())) == ["medicare_status_code"]


def test_map_does_not_take_a_column_of_non_medicaid_for_empty():
    lines = (f"M{number:04},2024-01-01,2024-12-31,NA" for number in range(30))
    send("ELIG.csv", *lines, header="MBR_ID,ELIG_START_DT,ELIG_END_DT,DUAL_CD")
    assert tuva_dq("map", "in", "--source", "Acme").status == 0
    (line,) = re.findall(r"dual_status_code: .*", Path("tuva_dq.yml").read_text())
    assert "DUAL_CD" in line and "empty" not in line


@pytest.mark.parametrize("codes", [["QA00101", "QA0.0102", "QA08"], ["U071", "C4A0", "O9A111", "Z3A.08"]])
def test_map_knows_a_diagnosis_of_every_form(codes):
    lines, _ = propose(ZZ7=codes)
    assert "100% of its values look like ICD" in lines["diagnosis_code_1"]
