"""A column whose name and values say nothing holds the gate if the rows of one of its codes look denied."""

import pytest

from tuva_dq_assets_tests.support.loader import deliver
from tuva_dq_assets_tests.support.proposals import add_to_entry, held, paid, propose, send

pytestmark = pytest.mark.slow

HEADER = "CLM_NBR|LINE_NBR|MBR_ID|SVC_FROM_DT|PROC_CD|PD_DT|PD_AMT|ALLOWED_AMT"
MANY, FEW = range(400), range(6)
PAID = "C{n}|1|M{n}|2024-01-05|99213|2024-01-20|100.00|120.00"
OTHER = "D{n}|1|M{n}|2024-02-05|99214|2024-02-20|50.00|60.00"
UNPAID = "E{n}|1|M{n}|2024-03-05|99214|2024-03-20|0.00|0.00"


def send_claims(*coded, name="CD7", plain="1"):
    """400 paid claims of $100, and then each row for its people."""
    rows = (row.format(n=100 + each) for row, people in [(f"{PAID}|{plain}", MANY), *coded] for each in people)
    deliver("CLAIMS_202401.txt", f"{HEADER}|{name}", *rows)
    propose()


@pytest.mark.parametrize(("plain", "denied"), [("1", "2"), ("", "Q9")])
@pytest.mark.parametrize(
    ("rows", "sign"),
    [
        ([(PAID.replace("C{n}", "D{n}"), FEW)], "repeat a service"),
        ([(PAID.replace("|1|", "|2|"), FEW)], "repeat a service"),
        ([(OTHER.replace("2024-02-20", ""), FEW)], "no paid date"),
        ([(OTHER.replace("60.00", "0.00"), FEW)], "nothing allowed"),
        ([(UNPAID, range(30)), (OTHER, range(1))], "paid nothing"),
    ],
)
def test_a_code_whose_rows_look_denied_holds_the_gate_until_they_are_left_out(rows, sign, plain, denied):
    send_claims(*((f"{row}|{denied}", people) for row, people in rows), plain=plain)
    said = held()
    assert ("CD7" in said, sign in said, "Q9" in said) == (True, True, False)
    add_to_entry(f"where: CD7 is distinct from '{denied}'")
    assert paid() == 40_000


def test_several_codes_of_denial_do_not_hide_each_other():
    undated = OTHER.replace("2024-02-20", "")
    rows = (f"{code}{undated.replace('-02-', f'-0{code}-')}|{code}" for code in "234")
    send_claims(*((row, range(60)) for row in rows))
    assert "no paid date" in held()


def test_a_column_that_is_listed_as_unread_marks_nothing():
    send_claims((OTHER.replace("2024-02-20", "") + "|X", FEW), plain="A")
    assert paid() is None
    add_to_entry("unread: CD7")
    assert paid() == 40_300


def test_the_column_may_be_in_the_joined_lines():
    send("CLAIM_HDR_202401.txt", "CLM_NBR|MBR_ID|SVC_FROM_DT|DX1", "C{n}|M{n}|2024-01-05|I10")
    lines = "C{n}|1|99213|2024-01-20|100.00|A", "C{n}|2|36415||30.00|X"
    send("CLAIM_LINE_202401.txt", "CLM_NBR|LINE_NBR|PROC_CD|PD_DT|PD_AMT|CD7", *lines)
    assert "has the lines of these claims" in propose()
    assert "CD7" in held()


@pytest.mark.parametrize(
    ("name", "rows", "total"),
    [
        pytest.param("CD7", [(OTHER, MANY)], 60_000, id="another product"),
        pytest.param("CD7", [(UNPAID, MANY)], 40_000, id="denials that carry nothing"),
        pytest.param("CD7", [(UNPAID, range(30)), (OTHER, range(20))], 41_000, id="a partly capitated plan"),
        pytest.param("CD7", [(UNPAID[:-4] + "60.00", MANY), (OTHER, FEW)], 40_300, id="a deductible"),
        pytest.param("CD7", [(PAID.replace("C{n}", "D{n}").replace("100", "10"), FEW)], 40_060, id="a supplement"),
        pytest.param("CD7", [(PAID.replace("C{n}", "D{n}").replace("100", "-100"), FEW)], 39_400, id="a reversal"),
        pytest.param("CD7", [(UNPAID, MANY), (OTHER.replace("50.00", "1.00"), range(1))], 40_001, id="a token payment"),
        pytest.param("CLM_NCH_PRMRY_PYR_CD", [(UNPAID, range(30)), (OTHER, range(1))], 40_050, id="another payer"),
        pytest.param("CAP_IND", [(UNPAID, MANY), (OTHER, FEW)], 40_300, id="capitation"),
    ],
)
def test_an_ordinary_code_holds_nothing(name, rows, total):
    send_claims(*((f"{row}|2", people) for row, people in rows), name=name)
    assert paid() == total


def test_a_few_repeats_are_no_habit_of_a_code_although_some_rows_have_no_person():
    nameless = OTHER.replace("M{n}", "")
    repeats = PAID.replace("C{n}", "F{n}") + "|2", FEW
    send_claims(repeats, (f"{OTHER}|2", MANY), (f"X{nameless}|1", range(1)), (f"Y{nameless}|2", range(1)))
    assert paid() == 40_000 + 600 + 20_000 + 100


def test_a_facility_may_be_paid_on_one_line():
    header = "CLM_NBR|LINE_NBR|MBR_ID|SVC_FROM_DT|REV_CD|PD_AMT|CD7"
    send("CLAIMS_202401.txt", header, "C{n}|1|M{n}|2024-01-05|0120|900.00|1", "C{n}|2|M{n}|2024-01-05|0300|0.00|2")
    send("CLAIMS_202402.txt", header, "D{n}|1|M{n}|2024-02-05|0300|40.00|2", people=range(2))
    propose()
    assert paid() == 18_080
