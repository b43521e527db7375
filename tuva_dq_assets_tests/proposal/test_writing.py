"""What `map` writes is read back as it was meant."""

from pathlib import Path

import pytest
import yaml

from tuva_dq_assets.proposal.saving import with_entries
from tuva_dq_assets.proposal.wording import inline
from tuva_dq_assets.settings import load_request
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.extracts import WAREHOUSE, send

AWKWARD = ["${HOME}", "$${HOME}", "a $$${HOME} ${UNSET_ONE}", "it's: #1, [x]", "a\nb", "a\u2028b: c", "NO", "010", "{a}", "*a"]  # fmt: skip


@pytest.mark.parametrize("text", AWKWARD)
def test_any_text_is_read_back_from_the_settings(text):
    join = {"match": text, "using": [text], "sheet": text}
    lines = [f"match: {inline(text)}", f"join: {inline([join])}", "columns:", f"  claim_id: {inline(text)}"]
    Path("tuva_dq.yml").write_text(with_entries("", "in", {"medical_claim": [lines]}))
    (entry,) = load_request(None, {}).files.tables["medical_claim"]
    (joined,) = entry.join
    assert {entry.match, entry.columns["claim_id"], joined.match, joined.sheet, *joined.using} == {text}


def test_a_variable_in_a_payers_names_is_not_read(monkeypatch):
    monkeypatch.setenv("DEMO_SETTING", "hunter2")
    send("CLAIMS ${DEMO_SETTING}.txt", "c1|1|m1|E119|1.50", header="CLM_NBR|LINE_NBR|MBR_ID|DX1 ${DEMO_SETTING}|PD_AMT")
    said = tuva_dq("map", "in", "--source", "${DEMO_SETTING}").stdout + tuva_dq("check", "--structural-only").stdout
    assert WAREHOUSE.sql("SELECT data_source, diagnosis_code_1 FROM raw.medical_claim") == [("${DEMO_SETTING}", "E119")]
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "old", ["", "ignore:", "ignore: []", "ignore: a, b  # why", "ignore: ['a, b',]", "ignore:\n  - a, b"]
)
def test_patterns_are_added_to_those_that_are_ignored(old):
    longer = with_entries(f"files:\n  dir: in\n  {old}\n", "in", {"eligibility": [["match: E"]]}, ["*.ZC0*"])
    assert {*yaml.safe_load(longer)["files"]["ignore"]} == {"*.ZC0*", *(["a, b"] if "a, b" in old else [])}


def test_the_tables_that_keep_their_own_source_are_named():
    tuva_dq("demo", "demo", "--claim-lines", "1000")
    send("ACME_CLAIMS.txt", "c1|1|m1|E119|1.50", header="CLM_NBR|LINE_NBR|MBR_ID|DX1|PD_AMT")
    Path("demo/eligibility.csv").rename("in/eligibility.csv")
    assert "`--source` left eligibility:" in tuva_dq("map", "in", "--source", "Acme").stdout
    said = " ".join(tuva_dq("map", "in", "--source", "Beta").stdout.split())
    assert "left the saved entries of medical_claim (ACME_CLAIMS.txt)" in said
