"""Which column is the payment is proved or asked, and what two entries both send is never counted twice in silence."""

import pytest

from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.proposals import (
    HEADER,
    MEMBERS,
    SETTINGS,
    add_to_entry,
    answer,
    held,
    line,
    load,
    paid,
    propose,
    send,
)

pytestmark = pytest.mark.slow

UNPAID = HEADER.removesuffix("|PD_AMT")
SERVICE = "C{n}|1|M{n}|2024-01-05|99213"
ENROLLED = "M{n}|1970-01-01|2024-01-01|"


@pytest.mark.parametrize(
    ("names", "right"),
    [
        ("TOTAL_AMT_PAID|NET_AMT_DUE", "NET_AMT_DUE"),
        ("TOTAL_PAID|PLAN_COST", "PLAN_COST"),
        ("PD_AMT|NET_AMT", "NET_AMT"),
        ("SUBMITTED_AMT|BENEFIT_AMT", "BENEFIT_AMT"),
        ("SUBMITTED_AMT|XQ_AMT", "XQ_AMT"),
    ],
)
def test_a_column_that_may_be_the_payment_is_asked_about(names, right):
    send("CLAIMS_202401.txt", f"{UNPAID}|{names}", f"{SERVICE}|110.50|100.50")
    assert ("paid $2,010.00" in propose(), paid()) == (True, None)
    answer("paid_amount", right)
    assert paid() == 2010


def test_other_peoples_payments_are_no_rivals():
    send(
        "CLAIMS_202401.txt",
        f"{HEADER}|MEMBER_PAID|COB_PAID_AMT|INTEREST_PAID|BENEFIT_PKG",
        line(100, "5.00", "7.00", "1.00", "88"),
    )
    assert ("uestion" in propose(), paid()) == (False, 2000)


def test_a_claims_sum_beside_its_lines_is_proved_until_a_stay_is_paid_on_the_claim_alone():
    header = f"{UNPAID}|LINE_PD_AMT|CLM_PD_AMT"
    send("CLAIMS_202401.txt", header, line(100, "130.00"), line(30, "130.00", number=2))
    assert ("uestion" in propose(), paid()) == (False, 2600)
    stay = ("D{n}|1|M{n}|2024-02-05|99223|0.00|900.00", "D{n}|2|M{n}|2024-02-06|99232|0.00|900.00")
    send("CLAIMS_202402.txt", header, *stay)
    assert "CLM_PD_AMT has other amounts than LINE_PD_AMT" in held()
    SETTINGS.unlink()
    propose()
    answer("paid_amount", "case when bool_or")
    assert paid() == 2600 + 20 * 900


def test_a_payment_that_moves_to_a_new_column_holds_the_gate():
    send("CLAIMS_202401.txt", HEADER, line(100))
    propose()
    send("CLAIMS_202402.txt", f"{HEADER}|NET_PD_AMT", "D{n}|1|M{n}|2024-02-05|99213||50.00")
    assert "the new column NET_PD_AMT" in held()


def test_a_payment_that_is_renamed_within_a_series_is_read_under_both_names():
    send("CLAIMS_202401.txt", HEADER, line(100))
    send("CLAIMS_202402.txt", f"{UNPAID}|PAID_AMT", "D{n}|1|M{n}|2024-02-05|99213|50.00")
    assert ("paid $3,000.00" in propose(), paid()) == (True, None)
    answer("paid_amount", "coalesce")
    assert paid() == 3000


def test_an_end_that_is_renamed_within_a_series_is_read_under_both_names():
    send("ELIG_202401.txt", MEMBERS, f"{ENROLLED}2024-03-31")
    send("ELIG_202402.txt", MEMBERS.replace("TERM", "END"), f"X{ENROLLED}2024-03-31")
    assert "120 member months" in propose()
    answer("enrollment_end_date", "coalesce")
    assert (held("eligibility"), load("eligibility").rows("count(enrollment_end_date)")) == ("", [(40,)])


@pytest.mark.parametrize(("name", "plain", "void"), [("PD_AMT_SIGN", "+", "-"), ("CLAIM_COUNT", "1", "-1")])
def test_a_sign_in_a_column_of_its_own_holds_the_gate_from_the_first_reversal(name, plain, void):
    send("CLAIMS_202401.txt", f"{HEADER}|{name}", line(100, plain))
    assert ("uestion, which" in propose(), paid()) == (False, 2000)
    send("CLAIMS_202402.txt", f"{HEADER}|{name}", line(100, void, claim="D"), people=range(1))
    assert name in held()


@pytest.mark.parametrize(("reversed_as", "total"), [(100, None), (-100, 20 * 100 * 50 - 500)])
def test_a_negative_quantity_needs_a_negative_payment(reversed_as, total):
    send("CLAIMS_202401.txt", f"{HEADER}|UNITS", line(100, "1"), people=range(1000))
    propose()
    send("CLAIMS_202402.txt", f"{HEADER}|UNITS", line(reversed_as, "-1", claim="D"), people=range(5))
    assert (paid(), "negative quantity" in held()) == (total, total is None)


def test_services_that_two_entries_pay_hold_the_gate_until_it_is_said_that_both_were_paid():
    send("HISTORY_CLAIMS.txt", f"{HEADER}|MOD1", line(100, "25"))
    send("CLAIMS_202402.txt", HEADER, line(90, claim="D"), "E{n}|1|M{n}|2024-02-05|99213|10.00")
    propose()
    assert "The other is in" in held()
    add_to_entry("max_paid_twice: 1")
    assert paid() == 4000


@pytest.mark.parametrize(
    ("later", "total"),
    [
        pytest.param([line(-100, "25", claim="D"), line(95, "25", claim="E")], 1900, id="reversed and paid again"),
        pytest.param([line(100, "59", claim="D")], 4000, id="another modifier"),
    ],
)
def test_a_service_in_two_entries_need_not_be_paid_twice(later, total):
    send("HISTORY_CLAIMS.txt", f"{HEADER}|MOD1", line(100, "25"))
    send("CLAIMS_202402.txt", f"{HEADER}|MOD1", *later)
    propose()
    assert paid() == total


def test_a_file_of_voids_in_another_layout_takes_its_claims_out():
    send(
        "CLAIMS_202401.txt",
        HEADER,
        line(100),
        "C{n}|2|M{n}|2024-01-05|36415|10.00",
        "D{n}|1|M{n}|2024-01-09|99214|30.00",
    )
    send("VOIDS_202402.txt", f"{HEADER}|VOID_DT", line(100, "2024-02-20"))
    propose()
    answer("versions", "{of: [CLM_NBR")
    answer("versions", "{of: [CLM_NBR")
    assert paid() == 600 + 200
    send("CLAIMS_202403.txt", HEADER, line(80))
    assert paid() == 600 + 200 + 1600
    send("VOIDS_202404.txt", f"{HEADER}|VOID_DT", line(80, "2024-04-20"))
    assert paid() == 600 + 200
    send("CLAIMS_202404.txt", HEADER, line(70))
    assert "came in more files than VOIDS_*.txt voids them in" in held()


def test_voids_without_a_code_that_first_come_after_map_hold_the_gate():
    send("CLAIMS_202401.txt", HEADER, line(100))
    propose()
    send(
        "MEDICAL_VOIDS_202402.txt",
        "CLM_NBR|LINE_NBR|MBR_ID|SVC_FROM_DT|POS_CD|PD_AMT",
        "C{n}|1|M{n}|2024-01-05|11|100.00",
    )
    propose()
    answer("versions", "{of: [CLM_NBR")
    assert "voids 20 claims that CLAIMS_*.txt still pays" in held()


@pytest.mark.parametrize(
    ("later", "cause"), [("0.00|900.00", "DRG_PAID_AMT has other amounts"), ("|", "no paid amount")]
)
def test_a_payment_that_leaves_its_column_holds_the_gate(later, cause):
    send("CLAIMS_202401.txt", f"{HEADER}|DRG_PAID_AMT", line(100, ""))
    assert ("uestion" in propose(), paid()) == (False, 2000)
    send("CLAIMS_202402.txt", f"{HEADER}|DRG_PAID_AMT", f"D{{n}}|1|M{{n}}|2024-02-05|99223|{later}")
    assert cause in held()


def test_an_amount_that_stands_where_nothing_is_paid_is_asked_about():
    send("CLAIMS_202401.txt", f"{HEADER}|XQ_AMT", line(100, "0.00"), "D{n}|1|M{n}|2024-02-05|99223|0.00|900.50")
    propose()
    answer("paid_amount", "case when bool_or")
    assert paid() == 20 * 1000.5


def test_fills_that_the_medical_file_has_too_hold_the_gate():
    send("CLAIMS_202401.txt", f"{HEADER}|CLM_TYP", line(100, "P"), "R{n}|1|M{n}|2024-01-07||12.50|RX")
    send("RX_202401.txt", "RX_CLM_NBR|MBR_ID|FILL_DT|NDC|PD_AMT", "R{n}|M{n}|2024-01-07|00093104801|12.50")
    send("ELIG_202401.txt", MEMBERS, ENROLLED)
    propose()
    said = " ".join(tuva_dq("check", "--structural-only").stdout.split())
    assert "20 claims of CLAIMS_*.txt are in pharmacy_claim too" in said


def test_a_void_under_a_new_id_in_another_entry_holds_the_gate():
    send("CLAIMS_202401.txt", HEADER, line(100))
    send("VOIDS_202402.txt", f"{HEADER}|VOID_DT", line(100, "2024-02-20", claim="V"), people=range(2))
    propose()
    answer("versions", "{of: [MBR_ID")
    assert "voids 2 claims that CLAIMS_*.txt still pays" in held()


@pytest.mark.parametrize(("until", "is_held"), [("", True), ("2024-03-31", False)])
def test_a_history_and_a_roster_must_not_enroll_the_same_months(until, is_held):
    send("ELIG_HISTORY.txt", f"{MEMBERS}|SRC", f"{ENROLLED}{until}|H")
    send("ROSTER_202404.txt", MEMBERS, "M{n}|1970-01-01|2024-04-01|", people=range(15))
    propose()
    assert ("in the same months" in held("eligibility")) is is_held


@pytest.mark.parametrize("change", ["2024-03-31|2024-03-31|HMO", "2024-04-01||PPO"])
def test_a_termination_or_a_transfer_that_leaves_the_earlier_span_open_holds_the_gate(change):
    send("ELIG_202401.txt", f"{MEMBERS}|PLAN_NAME", f"{ENROLLED}|HMO")
    propose()
    send("ELIG_202404.txt", f"{MEMBERS}|PLAN_NAME", f"M{{n}}|1970-01-01|{change}", people=range(2))
    assert "terminations or transfers" in held("eligibility")


@pytest.mark.parametrize(("name", "none"), [("MEMBER_MONTHS", "0"), ("MED_MM", "0"), ("MM", "-1")])
def test_rows_that_count_no_member_month_are_asked_about(name, none):
    send("ELIG_202401.txt", f"{MEMBERS}|{name}", f"{ENROLLED}|1", f"X{ENROLLED}|{none}")
    propose()
    assert name in held("eligibility")
    answer("where", "not")
    assert load("eligibility").rows("count(*)") == [(20,)]


def test_an_amount_is_taken_once_under_versions_that_go_by_the_files_date():
    send("CLAIMS_202401.txt", HEADER, line(100), line(100, number=2))
    send("CLAIMS_202402.txt", HEADER, line(80), line(80, number=2))
    columns = "claim_id: CLM_NBR, claim_line_number: LINE_NBR, person_id: MBR_ID, paid_amount: once(PD_AMT)"
    entry = f"match: CLAIMS_*, versions: {{of: CLM_NBR, order: file_date}}, columns: {{{columns}}}"
    SETTINGS.write_text(f"files: {{dir: in, tables: {{medical_claim: {{{entry}}}}}}}")
    assert paid() == 1600
