"""A claim's header and its lines never both count in silence, whether or not their totals agree."""

import pytest

from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.proposals import (
    HEADER,
    MEMBERS,
    SETTINGS,
    add_to_entry,
    held,
    line,
    load,
    paid,
    propose,
    send,
)

pytestmark = pytest.mark.slow

LINES = line(100), "C{n}|2|M{n}|2024-01-05|36415|30.00"
FILLS = "10{n}|2|M{n}|2024-01-05|00093715310|30|100.25", "10{n}|3|M{n}|2024-01-05|00093715410|30|200.25"


def send_fills(header):
    send("RX_HDR_202401.txt", "CLM_NBR|MBR_ID|FILL_DT|DAYS_SUPPLY|PHARMACY_NPI|TOTAL_PD_AMT", header)
    send("RX_LINE_202401.txt", "CLM_NBR|LINE_NBR|MBR_ID|FILL_DT|NDC|QTY|PD_AMT", *FILLS)
    propose()


@pytest.mark.parametrize(
    ("claim", "person", "total"),
    [
        ("10{n}", "M{n}", "300.50"),
        ("10{n}", "M{n}", "250.00"),
        ("10{n}", "M{n}", "9000.00"),
        ("10{n}", "M{n}", "20.00"),
        ("00010{n}", "M{n}", "250.00"),
        ("10{n}", "S{n}", "300.50"),
    ],
)
def test_headers_and_lines_that_are_not_joined_hold_the_gate(claim, person, total):
    send_fills(f"{claim}|{person}|2024-01-05|30|1234567893|{total}")
    assert "The other is in RX_" in held("pharmacy_claim")


def test_two_series_may_number_other_peoples_claims_alike():
    send_fills("10{n}|S{n}|2024-01-05|30|1234567893|250.00")
    assert not held("pharmacy_claim")
    assert load("pharmacy_claim").rows("sum(paid_amount)") == [(20 * 550.5,)]


def test_numbered_headers_hold_the_gate_until_it_is_said_that_both_were_paid():
    send("CLAIM_HDR_202401.txt", "CLM_NBR|LINE_NBR|MBR_ID|SVC_FROM_DT|TOTAL_PD_AMT", "C{n}|0|M{n}|2024-01-05|141.00")
    send("CLAIM_LINE_202401.txt", HEADER, *LINES)
    propose()
    assert "`join`" in " ".join(each.next_step for each in load().told["load_holds"])
    add_to_entry("max_paid_twice: 1")
    assert paid() == 20 * 271


@pytest.mark.parametrize("number", [0, 99])
def test_headers_among_their_lines_need_not_have_their_sum(number):
    send("CLAIMS_202401.txt", HEADER, f"C{{n}}|{number}|M{{n}}|2024-01-05||141.00", *LINES)
    propose()
    assert "headers among their lines" in held()
    SETTINGS.write_text(SETTINGS.read_text().replace("paid_amount: PD_AMT", "paid_amount: own(PD_AMT)"))
    assert paid() == 20 * 271


def test_a_small_fee_without_a_code_is_no_header():
    send("CLAIMS_202401.txt", HEADER, "C{n}|3|M{n}|2024-01-05||12.00", *LINES)
    propose()
    assert paid() == 20 * 142


def test_lines_may_be_numbered_from_zero():
    send("CLAIMS_202401.txt", HEADER, "C{n}|0|M{n}|2024-01-05|80053|141.00", *LINES)
    propose()
    assert paid() == 20 * 271


@pytest.mark.parametrize(("day", "is_held"), [("2024-01-05", True), ("2024-03-09", False)])
def test_a_fills_header_among_the_medical_claims_holds_the_gate(day, is_held):
    send("CLAIMS_202401.txt", HEADER, line(100), f"10{{n}}|1|M{{n}}|{day}||310.00")
    send("RX_202401.txt", "CLM_NBR|LINE_NBR|MBR_ID|FILL_DT|NDC|QTY|PD_AMT", *FILLS)
    send("ELIG_202401.txt", MEMBERS, "M{n}|1970-01-01|2024-01-01|")
    propose()
    said = " ".join(tuva_dq("check", "--structural-only").stdout.split())
    assert ("20 claims of CLAIMS_*.txt are in pharmacy_claim too" in said) == is_held
