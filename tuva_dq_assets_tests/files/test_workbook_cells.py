import csv
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.workbooks import write_sheet

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
PHONE = "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####"


def save(rows, edits=()):
    """A cell is a value, or a value and its format. `edits` are made in the XML, as other writers would have it."""
    workbook = openpyxl.Workbook()
    for line, row in enumerate(rows, start=1):
        for place, each in enumerate(row, start=1):
            cell = workbook.active.cell(line, place)
            cell.value, cell.number_format = each if isinstance(each, tuple) else (each, "General")
    workbook.save(path := "book.xlsx")
    with ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in edits:
        assert any(old in text for text in members.values())
        members = {name: text.replace(old, new) for name, text in members.items()}
    with ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)


def read(rows, edits=()):
    save(rows, edits)
    write_sheet("book.xlsx", Path("book.xlsx"), None, Path("sheet.csv"))
    return list(csv.reader(Path("sheet.csv").read_text(encoding="utf-8").splitlines()))


def test_a_code_is_read_as_its_format_shows_it():
    shown = {
        (250, "0.00"): "250.00",
        (8.4, "000.00"): "008.40",
        (401.9, "0.0#"): "401.9",
        (1234567, "000\\-00\\-0000"): "001-23-4567",
        (1234567, "000-00-0000"): "001-23-4567",
        (21340001, '00000"-"0000'): "02134-0001",
        (2134, "[<=99999]00000;00000\\-0000"): "02134",
        (21340001, "[<=99999]00000;00000\\-0000"): "02134-0001",
        (5550100, PHONE): "555-0100",
        (2125550100, PHONE): "(212) 555-0100",
        (42, '"M"000000'): "M000042",
        (42, '0000"A"'): "0042A",
        (123456, "0000_);[Red]\\(0000\\)"): "123456",
        (450, "@"): "450",
        (True, "General"): "1",
    }
    assert read([list(shown)]) == [list(shown.values())]


def test_an_amount_keeps_its_value_whatever_its_format_shows():
    kept = {
        (12.49, "0"): "12.49",
        (1234.49, "#,##0"): "1234.49",
        (12.495, "0.00"): "12.495",
        (0.125, "0%"): "0.125",
        (1234.5, ACCOUNTING): "1234.50",
        (-1234.5, ACCOUNTING): "-1234.50",
        (0, ACCOUNTING): "0.00",
        (-5, "0000"): "-5",
        (1234567.89, '0.0,,"M"'): "1234567.89",
        (12.5, '0.00" USD"'): "12.50",
        (12.5, '"USD "0.00'): "12.50",
        (12.5, "[$€-407]#,##0.00"): "12.50",
        (1234.5, "#\\ ##0.00"): "1234.50",
        (1200, "0.00E+00"): "1200",
        (1.5, "# ?/?"): "1.5",
        (0.00001, "General"): "0.00001",
        (0.1 + 0.2, "General"): "0.3",
    }
    assert read([list(kept)]) == [list(kept.values())]


def test_a_long_id_keeps_its_digits_and_a_column_that_excel_may_have_cut_is_named(caplog):
    rows = [[1234567890123450, 1234567890123450], [1234567890123451, 1234567890123460]]
    assert read(rows) == [["1234567890123450", "1234567890123450"], ["1234567890123451", "1234567890123460"]]
    assert "book.xlsx: the long numbers in column B all end in 0" in caplog.text
    for written, text in [
        ("12345678901234567891", "12345678901234567891"),
        ("1.234567890123451E+15", "1234567890123451"),
        ("1.23456789012345E+17", "1.23456789012345E+17"),
    ]:
        assert read([[7]], [("<v>7</v>", f"<v>{written}</v>")]) == [[text]]


def saved(value):
    return "</f><v />", f"</f><v>{value}</v>"


@pytest.mark.parametrize("edits", [[], [saved(0)]])
def test_a_formula_that_was_never_calculated_refuses_the_file(edits):
    with pytest.raises(TuvaDqError, match=r"book\.xlsx has a formula with no saved value, in cell B2"):
        read([["id", "paid"], ["c1", "=50*2"]], edits)


@pytest.mark.parametrize(
    ("edits", "text"),
    [
        ([saved(100)], "100"),
        ([saved(0), (' fullCalcOnLoad="1"', "")], "0"),
        ([('<c r="A1">', '<c r="A1" t="str">')], ""),
    ],
)
def test_a_formula_gives_its_saved_value(edits, text):
    assert read([["=B1", "x"]], edits) == [[text, "x"]]


def test_a_sheet_of_formulas_alone_is_not_taken_for_an_empty_one():
    workbook = openpyxl.Workbook()
    workbook.active.append(["c1"])
    workbook.create_sheet("More").append(["=1+1"])
    workbook.save("book.xlsx")
    with pytest.raises(TuvaDqError, match="has 2 sheets with cells"):
        write_sheet("book.xlsx", Path("book.xlsx"), None, Path("sheet.csv"))
