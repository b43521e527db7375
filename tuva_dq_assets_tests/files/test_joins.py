"""`join` and `lines`: rows that are made of several files, or several of one."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from tuva_dq_assets_tests.support.loader import deliver, load, refusal

HEADERS, LINES = "CLM|MBR|TOTAL", "CLM|LN|AMT"
COLUMNS = {"claim_id": "CLM", "claim_line_number": "LN", "person_id": "MBR", "paid_amount": "AMT", "data_source": "'a'"}
JOIN = {"match": "LINE_*", "using": ["CLM"]}
SHOWN = "claim_id, claim_line_number, person_id, paid_amount"


def entry(*joins, repeats="keep", **columns):
    return {"match": "HDR_*", "join": list(joins or [JOIN]), "repeats": repeats, "columns": COLUMNS | columns}


def january():
    deliver("HDR_202401.txt", HEADERS, "c1|m1|30", "c2|m2|5")
    deliver("LINE_202401.txt", LINES, "c1|2|20", "c1|1|10", "c2|1|5")


def test_each_line_gets_its_headers_columns():
    january()
    result = load(entry())
    assert result.rows(SHOWN) == [("c1", 1, "m1", 10), ("c1", 2, "m1", 20), ("c2", 1, "m2", 5)]
    assert (result.totals, result.told["load_holds"]) == ({"loaded": (3, 35)}, [])


@pytest.mark.parametrize("is_by_line", [False, True])
def test_a_headers_amount_is_refused_on_every_line_and_taken_once(is_by_line):
    january()
    turned = {"match": "LINE_*", "join": [JOIN | {"match": "HDR_*"}]} if is_by_line else {}
    assert "repeat one amount of TOTAL as paid_amount" in refusal(entry(paid_amount="TOTAL") | turned)
    assert load(entry(paid_amount="once(TOTAL)") | turned).rows("paid_amount") == [(0,), (5,), (30,)]
    first = load(entry(paid_amount="once(TOTAL)") | turned).rows("claim_line_number, paid_amount")
    assert (1, 30) in first


def test_once_goes_by_the_claim_in_a_flat_file_and_skips_a_line_that_is_filtered():
    deliver("HDR_1.txt", "CLM|LN|MBR|AMT", "c1|1|m1|30", "c1|10|m1|30", "c1|2|m1|30", "c2|1|m2|5")
    flat = entry(paid_amount="once(AMT)") | {"join": [], "where": "not (CLM = 'c1' and LN = '1')"}
    assert load(flat).rows("claim_id, claim_line_number, paid_amount") == [("c1", 2, 30), ("c1", 10, 0), ("c2", 1, 5)]


def test_a_lookup_with_two_rows_for_a_key_would_double_the_lines():
    january()
    deliver("PEOPLE.txt", "OLD|NEW|SINCE", "m1|p9|9", "m1|p10|10")
    people = {"match": "PEOPLE*", "using": {"MBR": "OLD"}, "name": "ids"}
    person = "coalesce(ids.NEW, MBR)"
    assert "repeat one amount of AMT" in refusal(entry(JOIN, people, person_id=person))
    result = load(entry(JOIN, people | {"order": "SINCE"}, person_id=person))
    assert (result.rows("person_id"), result.told["load_holds"]) == ([("m2",), ("p10",), ("p10",)], [])


def test_an_optional_join_may_have_no_files():
    january()
    people = {"match": "PEOPLE*", "using": {"MBR": "OLD"}, "name": "ids"}
    assert "no file fits PEOPLE*" in refusal(entry(JOIN, people))
    result = load(entry(JOIN, people | {"optional": True}, person_id="coalesce(ids.NEW, MBR)"))
    assert result.rows("DISTINCT person_id") == [("m1",), ("m2",)]


def test_rows_without_a_partner_are_counted_on_both_sides_and_lost_lines_keep_their_dollars():
    deliver("HDR_1.txt", HEADERS, "c1|m1|30", "c2|m2|5")
    deliver("LINE_1.txt", LINES, "c1|1|30", "c8|1|7", "c9|1|8")
    result = load(entry())
    assert [str(each) for each in result.told["unmatched_rows"]] == [
        "1 of the 2 rows of HDR_* have no partner in LINE_*",
        "2 of the 3 rows of LINE_* have no partner in HDR_*",
    ]
    assert result.totals == {"loaded": (2, 30), "quarantined": (2, 15)}
    assert len(result.told["load_holds"]) == 2
    assert load(entry(), max_reject_rate=0.7).told["load_holds"] == []
    lost = result.rows("file, position, reason, record", "quarantine")
    assert [row[:3] for row in lost] == [("LINE_1.txt", row, "it is a line without a header") for row in (2, 3)]
    assert json.loads(lost[0][3])["AMT"] == "7"


def test_a_claim_that_is_sent_again_takes_the_lines_that_came_with_it():
    january()
    deliver("HDR_202402.txt", HEADERS, "c1|m1|12", "c2|m2|5")
    deliver("LINE_202402.txt", LINES, "c1|1|12")
    result = load(entry(repeats="claim"))
    assert result.rows(SHOWN) == [("c1", 1, "m1", 12), ("c2", 1, "m2", 5)]
    assert result.told["load_holds"] == []


def test_a_name_that_two_files_have_must_agree_or_be_qualified():
    deliver("HDR_1.txt", "CLM|MBR|AMT", "c1|m1|30")
    deliver("LINE_1.txt", "CLM|LN|MBR|AMT", "c1|1|m1|10", "c1|2|m1|20")
    assert "Write main.amt or join1.amt".lower() in refusal(entry()).lower()
    assert load(entry(paid_amount="join1.AMT")).rows("person_id, paid_amount") == [("m1", 10), ("m1", 20)]


def test_numbered_rows_become_columns():
    january()
    deliver("DX_202401.txt", "CLM|SEQ|KIND|DX", "c1|02|D|I10", "c1|1|A|Z00", "c1|1|D|E11")
    codes = {"match": "DX_*", "using": "CLM", "across": "SEQ", "where": "KIND = 'D'"}
    result = load(entry(JOIN, codes, diagnosis_code_1="DX_1", diagnosis_code_2="dx_2"))
    assert result.rows("claim_id, diagnosis_code_1, diagnosis_code_2") == [
        *2 * [("c1", "E11", "I10")],
        ("c2", None, None),
    ]
    assert result.told["load_holds"] == []


def test_lines_side_by_side_become_rows():
    deliver("HDR_1.txt", "CLM|MBR|TOTAL|CD_1|CD_2|CD_3|PD_1|PD_2|PD_3", "c1|m1|30|A||C|10|0.00|20", "c2|m2|0||||0|0|0")
    wide = entry(claim_line_number="line_number", hcpcs_code="CODE", paid_amount="PAID")
    wide |= {"join": [], "lines": {"CODE": "CD_*", "PAID": "PD_*"}}
    assert load(wide).rows("claim_id, claim_line_number, hcpcs_code, paid_amount") == [
        ("c1", 1, "A", 10),
        ("c1", 3, "C", 20),
        ("c2", 1, None, 0),
    ]
    assert "repeat one amount of TOTAL" in refusal(wide | {"columns": wide["columns"] | {"allowed_amount": "TOTAL"}})
    once = load(wide | {"columns": wide["columns"] | {"allowed_amount": "once(TOTAL)"}})
    assert once.rows("sum(allowed_amount)") == [(30,)]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"join": [JOIN | {"using": ["CLAIM"]}]}, "in LINE_* there is no column CLAIM. The nearest is CLM"),
        ({"join": [JOIN | {"where": "NOPE = 1"}]}, "join of LINE_*, where: there is no column NOPE"),
        ({"join": [JOIN | {"name": "main"}]}, "each needs a `name` of its own"),
        ({"lines": {"X": "PD_*"}}, "no column fits PD_*"),
        ({"where": "STATUS = 'D'"}, "where: there is no column STATUS"),
        ({"where": "MBR::int > 0"}, "where: it fails on some value"),
        ({"where": "MBR"}, "where: it fails on some value"),
        ({"versions": {"of": "CLM", "order": "MBR::int"}}, "order: it fails on some value"),
    ],
)
def test_a_mistake_is_named_without_a_records_value(change, said):
    january()
    refused = refusal(entry() | change)
    assert (said in refused, "m1" in refused) == (True, False), refused


def test_an_archive_that_lacks_a_file_of_its_series_holds_the_gate_until_the_file_comes():
    Path("in").mkdir()
    for month in (1, 2, 3):
        with ZipFile(f"in/2024-0{month}.zip", "w") as archive:
            for name in ("A", "B")[: 1 if month == 2 else 2]:
                archive.writestr(f"{name}_20240{month}.txt", f"CLM|LN|MBR|AMT\n{name}{month}|1|m1|10\n")
    first, second = ({"match": f"{name}_*", "columns": COLUMNS} for name in "AB")
    (hold,) = load([first, second]).told["load_holds"]
    assert hold.reason == "no file fits B_* in 2024-02.zip, though the other archives have one."
    assert load([first, second | {"may_shrink": True}]).told["load_holds"] == []
    deliver("B_202402.txt", "CLM|LN|MBR|AMT", "B2|1|m1|10")
    assert load([first, second]).told["load_holds"] == []
