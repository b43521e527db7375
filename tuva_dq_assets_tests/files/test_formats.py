"""Zip archives and Excel workbooks."""

from datetime import date
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from tuva_dq_assets.files import archives, workbooks
from tuva_dq_assets_tests.support.claims import write_claims_files
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.extracts import ENTRY, HEADER, check, loaded, map_claims, send, with_columns

NAMES = HEADER.split("|")
BOOKS = ENTRY | {"match": "*.xlsx"}


def pack(name, members):
    with ZipFile(Path("in", name), "w", ZIP_DEFLATED) as archive:
        for member, text in members.items():
            archive.writestr(member, text)


def book(**sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return workbook


def test_files_inside_an_archive_are_taken_in_order_of_their_own_names():
    map_claims(ENTRY | {"repeats": "latest"})
    send("CLAIMS_2.txt", "c1|1|P||2", "c2|1|P||2")
    pack("z.zip", {"out/CLAIMS_1.txt": f"{HEADER}\nc1|1|P||1\nc3|1|P||1\n", "__MACOSX/out/._CLAIMS_1.txt": "\0"})
    pack("a.zip", {"CLAIMS_3.txt": f"{HEADER}\nc2|1|P||3\nTRAILER|1\n"})
    assert check().status == 0
    assert loaded("claim_id, paid_amount, file_name") == [
        ("c1", 2, "CLAIMS_2.txt"),
        ("c2", 3, "a.zip/CLAIMS_3.txt"),
        ("c3", 1, "z.zip/out/CLAIMS_1.txt"),
    ]
    assert [path for path in Path(".tuva_dq").rglob("*") if path.suffix == ".txt"] == []


def test_a_whole_delivery_may_be_one_archive_with_no_mapping():
    options = write_claims_files()
    files = list(Path("in").iterdir())
    pack("delivery.zip", {path.name: path.read_text() for path in files})
    for path in files:
        path.unlink()
    assert check(*options).status == 0
    assert loaded("claim_id") == [("c1",)]


def test_a_members_name_leads_nowhere():
    map_claims()
    pack("a.zip", {"x/../../../CLAIMS_1.txt": f"{HEADER}\nc1|1|P||1\n"})
    check()
    assert list(Path().resolve().parent.glob("CLAIMS_1.txt")) + list(Path().rglob("CLAIMS_1.txt")) == []


@pytest.mark.parametrize(
    ("limit", "said"), [("MAX_UNPACKED_BYTES", "limit of 2 bytes, unpacked"), ("MAX_MEMBERS", "limit of 2 files")]
)
def test_an_archive_over_a_limit_is_refused(monkeypatch, limit, said):
    monkeypatch.setattr(archives, limit, 2)
    map_claims()
    pack("a.zip", {f"CLAIMS_{month}.txt": HEADER for month in range(3)})
    check().refused(f"a.zip is over the {said}")


def test_a_damaged_archive_is_refused():
    map_claims()
    with ZipFile("in/a.zip", "w") as archive:
        archive.writestr("CLAIMS_1.txt", f"{HEADER}\nc1|1|P||100\n")
    whole = Path("in/a.zip").read_bytes()
    for damaged in (whole[:-30], whole.replace(b"||100", b"||900")):
        Path("in/a.zip").write_bytes(damaged)
        check().refused("a.zip", "damaged or incomplete")


def test_a_sheet_is_read_as_it_shows():
    map_claims(BOOKS)
    rows = [["Claims paid"], [], NAMES, [7, 1, "P", date(2024, 1, 31), 0.1 + 0.2], ["c,2", 2.0], ["c3", 1, "I", "2024-02-01", "(4.50)"]]  # fmt: skip
    workbook = book(Claims=rows)
    workbook["Claims"]["A4"].number_format = "0000"
    workbook.save("in/January.xlsx")
    assert check().status == 0
    assert loaded("claim_id, claim_line_number, paid_date, paid_amount::decimal(9, 2)::text") == [
        ("0007", 1, date(2024, 1, 31), "0.30"),
        ("c,2", 2, None, None),
        ("c3", 1, date(2024, 2, 1), "-4.50"),
    ]


def test_one_of_several_sheets_must_be_named():
    map_claims(BOOKS)
    book(Notes=[["From Acme"]], Claims=[NAMES, ["c1", 1]]).save("in/January.xlsx")
    check().refused("January.xlsx has 2 sheets with cells: Notes, Claims", "`sheet`")
    map_claims(BOOKS | {"sheet": "Claim"})
    check().refused("has no sheet Claim", "Notes, Claims")
    map_claims(BOOKS | {"sheet": "claims"})
    assert check().status == 0
    assert loaded("claim_id") == [("c1",)]


def test_a_further_sheet_of_claims_is_not_left_out():
    first, second = (BOOKS | {"sheet": sheet} for sheet in ("Claims", "More"))
    map_claims(first)
    book(Claims=[NAMES, ["c1", 1]], More=[NAMES, ["c2", 1]], Notes=[["From", "Acme"]]).save("in/January.xlsx")
    check().refused("the sheet January.xlsx/More", 'ignore: ["January.xlsx/More"]')
    map_claims(first, ignore=["January.xlsx/More"])
    assert (check().status, loaded("claim_id")) == (0, [("c1",)])
    map_claims(first, second)
    assert (check().status, loaded("claim_id")) == (0, [("c1",), ("c2",)])


def test_a_workbook_that_is_named_after_a_table_needs_no_mapping():
    options = write_claims_files()
    Path("in/eligibility.csv").unlink()
    book(People=[["person_id", "data_source"], ["p9", "a"]]).save("in/Eligibility.xlsx")
    Path("in/~$Eligibility.xlsx").touch()
    assert check(*options).status == 0
    assert loaded("person_id", "eligibility") == [("p9",)]


@pytest.mark.parametrize(
    ("limit", "said"), [("MAX_UNPACKED_BYTES", "limit of 2 bytes, unpacked"), ("MAX_COLUMNS", "limit of 2 columns")]
)
def test_a_workbook_over_a_limit_is_refused(monkeypatch, limit, said):
    monkeypatch.setattr(workbooks, limit, 2)
    map_claims(BOOKS)
    book(Claims=[NAMES]).save("in/January.xlsx")
    check().refused(f"January.xlsx is over the {said}")


def test_a_damaged_workbook_is_refused():
    map_claims(BOOKS)
    send("January.xlsx", "c1|1|P||1")
    check().refused("January.xlsx cannot be read as a workbook")


@pytest.mark.parametrize("is_workbook", [False, True])
def test_a_code_that_excel_has_destroyed_gets_a_message(is_workbook):
    map_claims(with_columns() | {"match": "CLAIMS*"})
    if is_workbook:
        book(Claims=[NAMES, [123456789012345678, 1], [99998999999, 2]]).save("in/CLAIMS.xlsx")
    else:
        send("CLAIMS.txt", "9.9999E+10|1|P||1E+3", "12E45|1|P||1")
    assert "some values of claim_id are written like 9.9999E+10" in check().stderr
    assert tuva_dq("report", "--source", "a", "-o", "letter.html").status == 0
    assert "CLM_NBR is written like 9.9999E+10 in 1 row" in Path("letter.html").read_text()
