"""What is in the folder, and what is said of it as a whole."""

from pathlib import Path

from tuva_dq_assets_tests.support.claims import write_claims_files
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.rules import write_rules

HEADER = "claim_id,claim_line_number,paid_date,data_source\n"


def test_an_old_workbook_is_told_that_its_format_is_not_read():
    Path("in").mkdir()
    Path("in/Medical_Claim.xls").touch()
    alone = tuva_dq("check", "--files", "in").refused("in no format that is read: Medical_Claim.xls", "as CSV")
    assert "No file" not in alone.stderr
    options = write_claims_files()
    Path("in/medical_claim.csv").unlink()
    tuva_dq("check", *options).refused("in no format that is read: Medical_Claim.xls")


def test_every_tables_refusal_is_shown_at_once():
    options = write_claims_files()
    Path("in/eligibility.csv").write_text("1,2\n")
    Path("in/medical_claim.csv").write_text(HEADER + "c,one,,a\n")
    Path("in/pharmacy_claim.csv").write_text(HEADER + "c,1,,a\n")
    Path("in/terminology").mkdir()
    Path("in/terminology/loinc.csv").write_text("code,name\n1\n")
    write_rules("name: dated, table: pharmacy_claim, type: not_null, column: paid_date, quarantine: true")
    result = tuva_dq("check", *options).refused(
        "eligibility.csv has no header",
        "rows of medical_claim were rejected",
        "claim_line_number cannot be cast",
        "rows of pharmacy_claim were rejected",
        "it fails the rule dated",
        "rows of loinc were rejected",
    )
    assert result.stderr.count("files.max_reject_rate") == 1
