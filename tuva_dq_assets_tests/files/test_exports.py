"""What databases, dataframes and spreadsheets put into a CSV beside the records."""

import gzip
from pathlib import Path

import pytest

from tuva_dq_assets_tests.support.claims import configure
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.database import Database

own = Database("duckdb", ".tuva_dq/warehouse.duckdb", "")
HEADER = "claim_id,claim_line_number,plan,paid_amount,data_source,file_name\n"
CLEAN = HEADER + "c1,1,Gold,10.5,a,\nc2,1,,,a,\n"
LOADED = [("c1", 1, "Gold", 10.5, "a", None), ("c2", 1, None, None, "a", None)]


def load(content, name="medical_claim.csv", **files):
    path = Path("in", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    configure(files=files)
    return tuva_dq("check", "--files", "in", "--structural-only", "--json")


def loaded(columns="*"):
    return own.sql(f"SELECT {columns} FROM raw.medical_claim")


def values(column, *cells, delimiter=",", **files):
    rows = (f"c{number}{delimiter}{cell}\n" for number, cell in enumerate(cells))
    result = load("".join([f"claim_id{delimiter}{column}\n", *rows]), **files)
    assert result.status == 1, result.stderr
    return [value for (value,) in loaded(column)], result.stderr


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.replace(",,,", ",NULL,NULL,").replace(",\n", ",NULL\n"), id="NULL"),
        pytest.param(CLEAN.replace(",,,", ",\\N,\\N,").replace(",\n", ",\\N\n"), id="backslash N"),
        pytest.param(CLEAN.replace(",,,", ',"","",'), id="quoted empty"),
        pytest.param(CLEAN.replace(",,,", ",   ,  ,"), id="spaces"),
        pytest.param(CLEAN.replace(",,,", ",\0,\0,"), id="NUL"),
        pytest.param(CLEAN.replace(",,,", ",NULL   ,NULL   ,"), id="padded NULL"),
        pytest.param(CLEAN.replace(",", ", "), id="space after comma"),
        pytest.param(CLEAN.replace("Gold", '"Gold"').replace(",,,", ",NULL,,").replace(",", ", "), id="and quotes"),
        pytest.param(CLEAN + "Total,,,10.5,,\n", id="total"),
        pytest.param(CLEAN + ',,Grand Total:,"$10.50",,\n', id="grand total"),
        pytest.param(CLEAN + "Total,,,10.5,a,\n", id="total with its source"),
        pytest.param(CLEAN + "Acme Total,,NA,2 rows,,\n", id="a source's total"),
        pytest.param(CLEAN + "TOTAL,2\n", id="short total"),
        pytest.param(CLEAN + "\n(2 rows affected)\n\nCompletion time: 2025-02-03T06:00:00.1-05:00\n", id="SSMS"),
        pytest.param((CLEAN + "\n(2 row(s) affected)\n").replace("\n", "\r\n"), id="older SSMS"),
        pytest.param(CLEAN.replace(HEADER, HEADER + "--------,---,----,--,---,---\n"), id="sqlcmd"),
        pytest.param(CLEAN + "(2 rows)\n", id="psql"),
        pytest.param(CLEAN.replace("\n", "\r\n", 1), id="CRLF, then LF"),
        pytest.param(CLEAN[:-1] + "\r\n", id="LF, then CRLF"),
        pytest.param(CLEAN.replace("\n", "\r"), id="CR"),
        pytest.param(CLEAN[:-1], id="no last line end"),
        pytest.param(CLEAN.replace(",\n", ",,\n").replace(",", "|"), id="every row ends with a pipe"),
    ],
)
def test_it_loads_as_the_clean_file_does(content):
    result = load(content)
    assert ("medical_claim", 1, 2, 2, 0) in result.rows("file_loads")
    assert loaded() == LOADED


def test_a_clean_file_gets_no_notice_and_every_repair_gets_one():
    assert "medical_claim:" not in load(CLEAN).stderr
    assert "took out the spaces around the values of plan, data_source" in load(CLEAN.replace(",", ", ")).stderr
    assert "skipped 1 line of totals" in load(CLEAN + "Total,,,10.5,,\n").stderr


def test_a_record_that_says_total_is_a_record():
    load(HEADER + "Total,1,,5,7,\n,,Total Health,5,,\nc1,,Total,5,a,\n")
    assert len(loaded()) == 3


def test_a_null_key_fails_the_key_check():
    result = load("claim_id,claim_line_number,data_source\nNULL,1,a\n\\N,2,a\n \t,3,a\n")
    assert ("a", "medical_claim", "null_value", "claim_id", 3) in result.rows("structural_primary_key_failure_counts")


def test_a_word_for_null_is_null_in_a_typed_column_and_told_of_in_a_text_one():
    words = ("NA", "nan", ".", '"NULL"')
    assert values("paid_amount", *words)[0] == values("paid_date", *words)[0] == [None] * 4
    kept, said = values("plan", *words)
    assert (kept, "some values of plan" in said, "`files.null_values`" in said) == (
        ["NA", "nan", ".", "NULL"],
        True,
        True,
    )
    assert "null_values" not in values("plan", *words, null_values=[])[1]
    assert values("plan", "NA", '"NA"', "na", null_values=["NA"])[0] == [None, None, "na"]
    assert values("paid_date", "9999-12-31", "00000000", null_values=["9999-12-31", "00000000"])[0] == [None, None]


def test_spaces_around_some_values_are_kept_and_told_of():
    kept, said = values("plan", "Gold", " Gold", "Gold ")
    assert (kept, "some values of plan start or end with spaces" in said) == (["Gold", " Gold", "Gold "], True)


def test_a_dataframes_decimal_is_taken_off_identifiers_alone():
    npis, said = values("billing_npi", "1234567893.0", "")
    assert (npis, "took `.0` off the values of billing_npi" in said) == (["1234567893", None], True)
    assert values("billing_npi", "1.0", "2.0", "1.2E+09")[0] == ["1", "2", "1.2E+09"]
    codes, said = values("diagnosis_code_1", "250.0")
    assert (codes, "end in `.0`, which was kept" in said) == (["250.0"], True)
    assert values("member_id", "7.0", "7.1")[0] == ["7.0", "7.1"]


def test_amounts_load_as_people_write_them():
    amounts = {
        '"$1,200.50"': 1200.5, "(45.00)": -45, '"($1,045.00)"': -1045, "-$5": -5, "$-5": -5, "45.00-": -45, "45.00CR": -45, "45.00 DR": 45,
        '"1,200"': 1200, '"1,234,567.5"': 1234567.5, " $ -   ": 0, " $ (4.50)": -4.5, "$.50": 0.5,
    }  # fmt: skip
    assert values("paid_amount", *amounts)[0] == list(amounts.values())
    assert values("claim_line_number", '"1,200"', "(2)")[0] == [1200, -2]
    assert values("paid_amount", "1,200.50", delimiter=";")[0] == [1200.5]


@pytest.mark.parametrize("amount", ["12,5", "1,200", "0,125", "1.200,50", "1,20.5", "(45", "-(45)", "$", "1-2", "inf"])
def test_an_amount_that_could_be_another_is_rejected(amount):
    load(f"claim_id;paid_amount\nc;{amount}\n").refused("paid_amount cannot be cast")


@pytest.mark.parametrize("column", ["plan", "paid_amount"])
def test_stray_quotes_swallow_no_rows(column):
    cells = ["1", '"Gold', *["2"] * 50, 'Silver"', "3"]
    content = f"claim_id|{column}|data_source\n" + "".join(f"c{n}|{cell}|a\n" for n, cell in enumerate(cells))
    refusal = load(content, max_reject_rate=0.5).refused("row 2 of medical_claim.csv", "`files.quoted: false`")
    assert "Gold" not in refusal.stderr
    result = load(content, quoted=False, max_reject_rate=0.5)
    assert ("medical_claim", 1, 54, *((54, 0) if column == "plan" else (52, 2))) in result.rows("file_loads")
    assert column != "plan" or [value for (value,) in loaded("plan")] == cells


def test_stray_quotes_in_neighbouring_columns_swallow_no_row():
    content = 'claim_id|payer|plan|data_source|file_name\nc1|p|"Gold|a|\nc2|Silver"|p|a|\n'
    load(content, max_reject_rate=1).refused("swallowed other rows")


def test_one_odd_row_does_not_decide_how_the_others_are_read():
    result = load("claim_id|plan\nc1|Gold|\nc2|Doe|Jo|\nc3|Gold|\nc4|Gold|\n", max_reject_rate=0.5)
    assert ("medical_claim", 1, 4, 3, 1) in result.rows("file_loads")
    assert values("plan", " Gold", " Gold", ' "Gold"')[0] == ["Gold"] * 3


def test_a_field_may_have_several_lines():
    assert values("plan", '"Gold\nPlus"')[0] == ["Gold\nPlus"]
    assert values("plan", '"Gold,\nPlus"', quoted=True)[0] == ["Gold,\nPlus"]


@pytest.mark.parametrize("end", ["\n", "", "NULL\n", ",\n"])
def test_a_row_with_a_field_too_many_is_not_shifted(end):
    header = "claim_id,plan,data_source,file_name\n"
    result = load(f"{header}c1,Gold,a,\nc2,Doe,JANE,a,{end}", max_reject_rate=0.5)
    assert loaded("claim_id") == [("c1",)]
    assert own.sql("SELECT reason FROM quarantine.medical_claim") == [("too many fields",)]
    assert "JANE" not in result.stdout + result.stderr
    load(f"{header}c1,Doe,JOHN,a,\nc2,Doe,JANE,a,{end}").refused("too many fields: 2", "end the header with one")


def test_a_changed_byte_in_a_gzip_file_is_found():
    packed = gzip.compress((HEADER + "c,1,,1,a,\n" * 20_000 + "d,1,,249.53,a,\n").encode(), compresslevel=0)
    load(packed.replace(b"249.53", b"949.53"), "medical_claim.csv.gz").refused("damaged or incomplete gzip")
    load(packed[:-20], "medical_claim.csv.gz").refused("damaged or incomplete gzip")


def test_a_folder_of_parts_from_spark_athena_or_redshift_loads():
    folder = Path("in/medical_claim")
    folder.mkdir(parents=True)
    (folder / "0000_a.csv").touch()
    (folder / "part-00001.csv.gz").write_bytes(gzip.compress(b""))
    (folder / "a1b2.csv.metadata").write_bytes(b"\xff\x01")
    (folder / "manifest").write_text("{}")
    assert ("medical_claim", 3, 2, 2, 0) in load(CLEAN, "medical_claim/0000_part_00").rows("file_loads")
    assert loaded() == LOADED


def test_a_header_of_other_names_is_told_from_none():
    refusal = load("MBR_ID|CLM_NO|PD_AMT\n1|2|3\n").refused(
        "its names are not those of its table's columns", "claim_id"
    )
    assert "MBR_ID" not in refusal.stderr
    load("1|2|3\n").refused("has no header")
