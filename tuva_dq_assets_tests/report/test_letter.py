"""The letter says only what was tested, and blames a source only for what it sent."""

from pathlib import Path

import pytest

from tuva_dq_assets_tests.support import extracts
from tuva_dq_assets_tests.support.claims import CLAIM, check, create_claims
from tuva_dq_assets_tests.support.commands import tuva_dq


def report(*options):
    assert tuva_dq("report", *options).status == 0
    return Path("tuva_dq_report.html").read_text()


def test_untested_records_are_not_said_to_need_nothing(duck):
    create_claims(duck, "ab")
    duck.create("pharmacy_claim", CLAIM, [("c", 1, None, "a"), *[("c", 1, None, "b")] * 2])
    check(duck)
    text = report("--source", "a", *duck.options)
    assert ("nothing to ask" in text, "Your records have not been tested" in text) == (False, True)


def test_a_source_does_not_answer_for_the_columns_of_a_table_that_only_another_sends(duck):
    create_claims(duck, "ab")
    duck.create("pharmacy_claim", "claim_id varchar, claim_line_number integer, data_source varchar", [("c", 1, "b")])
    check(duck)
    assert "missing: paid_date" in report("--source", "b", *duck.options)
    text = report("--source", "a", *duck.options)
    assert ("missing: paid_date" in text, "or tell us that you have none" in text) == (False, True)


@pytest.mark.slow
def test_a_refused_file_is_in_the_letter_of_its_source_alone_until_it_is_mended():
    extracts.map_claims(extracts.ENTRY, extracts.with_columns(data_source="'b'") | {"match": "B_CLAIMS_*.txt"})
    line = "c1|1|P|2024-01-05|10"
    extracts.send("CLAIMS_1.txt", line)
    extracts.send("B_CLAIMS_1.txt", line, "TRAILER|000000007")
    extracts.check().refused("B_CLAIMS_1.txt")
    text = report("--source", "b")
    assert ("The trailer of B_CLAIMS_1.txt counts 7 records" in text, "nothing to ask" in text) == (True, False)

    extracts.send("B_CLAIMS_1.txt", line)
    assert extracts.check().status == 1
    assert "B_CLAIMS_1.txt" not in report("--source", "b")

    extracts.send("B_CLAIMS_1.txt", line, "TRAILER|000000007")
    Path("in/eligibility.csv").write_bytes(b"person_id,data_source\n\xff\xfa,a\n")
    extracts.check().refused("B_CLAIMS_1.txt", "eligibility.csv")
    texts = [report("--source", source) for source in "ab"]
    assert [("eligibility.csv" in each, "B_CLAIMS" in each) for each in texts] == [(True, False), (False, True)]


def test_a_failure_of_severity_1_is_to_be_fixed_though_no_mart_was_weighed(duck):
    create_claims(duck)
    check(duck)
    fixes = report(*duck.options).partition('id="fixes"')[2].partition("</section>")[0]
    assert "pharmacy_claim__paid_date_null" in fixes
