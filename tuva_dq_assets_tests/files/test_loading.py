import gzip
from datetime import date
from pathlib import Path

import duckdb
import pytest

from tuva_dq_assets_tests.support.claims import create_claims, write_claims_files
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.database import Database

HEADER = "claim_id,claim_line_number,paid_date,data_source\n"
CLEAN = HEADER + "007,1,2024-01-31,a\n#8,2,,a\n"
LOADED = [("007", 1, date(2024, 1, 31), "a"), ("#8", 2, None, "a")]

own = Database("duckdb", ".tuva_dq/warehouse.duckdb", "")


def load(content, name="medical_claim.csv"):
    options = write_claims_files()
    Path("in/medical_claim.csv").unlink()
    Path("in", name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tuva_dq("check", *options, "--json", "--structural-only")


def loaded():
    return own.sql("SELECT * FROM input_layer.input_layer__medical_claim")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        pytest.param(CLEAN, "medical_claim.csv", id="clean"),
        pytest.param("\ufeff" + CLEAN.replace("\n", "\r\n"), "Medical_Claim.CSV", id="windows"),
        pytest.param(CLEAN.replace(",", "|"), "medical_claim.txt", id="pipes"),
        pytest.param(CLEAN.replace(",", "\t"), "medical_claim.tsv", id="tabs"),
        pytest.param(CLEAN.replace(",", ";"), "medical_claim.csv", id="semicolons"),
        pytest.param(gzip.compress(CLEAN.encode()), "medical_claim.csv.gz", id="gzip"),
        pytest.param("Claims for January\n\n" + CLEAN, "medical_claim.csv", id="title"),
        pytest.param("Claims for January,,,\n,,,\n" + CLEAN, "medical_claim.csv", id="padded title"),
        pytest.param(CLEAN + ",,,\n\n  \n , ,,\n", "medical_claim.csv", id="empty rows"),
        pytest.param(CLEAN.replace(HEADER, HEADER.upper().replace(",", ", ")), "medical_claim.csv", id="header"),
        pytest.param(CLEAN.replace(",1,", ",1.0,"), "medical_claim.csv", id="whole float"),
    ],
)
def test_files_as_people_save_them_load_to_the_same_values(content, name):
    assert load(content, name).status == 0
    assert loaded() == LOADED


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN + "SECRET,1.5,,a\n", "claim_line_number cannot be cast to integer: 1 row(s)"),
        (CLEAN + "c,1,SECRET,a\nc,2,1-2-3,a\nc,3,2023-02-30,a\n", "paid_date cannot be cast to date: 3 row(s)"),
        (CLEAN + "c,1,,a,SECRET\n" + "d,1,,a\n", "the first at line 4"),
        (CLEAN + "SECRET,1\n", "the first at line 4"),
        (CLEAN + '"SECRET,1,,a\n' + "d,1,,a\n", "medical_claim.csv"),
        ((CLEAN + "SECRET\xe9,1,,a\n").encode("cp1252"), "files.encoding"),
        (CLEAN.encode("utf-16"), "files.encoding"),
        ("SECRET,1,2024-01-31,a\n", "no header"),
        pytest.param(CLEAN + "SECRET" * 400_000 + ",1,,a\n", "2,000,000 bytes", id="long line"),
        ("", "no header"),
        ("SECRET,1,2024-01-31,data_source\nb,2,2024-01-31,a\n", "no header"),
        (CLEAN + HEADER.replace("\n", ",extra\n") + "c,1,,a,x\n" * 30, "medical_claim.csv"),
        ("claim_id,CLAIM_ID,data_source\n1,2,a\n", "more than one column named claim_id"),
    ],
)
def test_a_refused_file_is_explained_without_its_values_and_the_last_load_stays(content, words):
    load(CLEAN)
    result = load(content).refused(words)
    ((state, message),) = own.sql("SELECT state, message FROM data_quality.run_status")
    assert state == "error"
    assert "secret" not in (result.stdout + result.stderr + message).lower()
    assert loaded() == LOADED
    assert own.sql("SELECT row_count FROM data_quality.structural WHERE input_table_name = 'medical_claim'") == [(2,)]


@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-16"])
def test_another_encoding_is_a_setting(encoding):
    options = write_claims_files()
    Path("in/medical_claim.csv").write_text(HEADER + "\u20ac\xe9,1,,a\n", encoding="utf-8")
    for path in Path("in").iterdir():
        path.write_text(path.read_text("utf-8"), encoding)
    Path("tuva_dq.yml").write_text(f"files: {{encoding: {encoding}}}")
    assert tuva_dq("check", *options).status == 0
    assert loaded() == [("\u20ac\xe9", 1, None, "a")]


def test_a_column_that_the_file_lacks_stays_missing():
    result = load("claim_id,claim_line_number,data_source\nc,1,a\n")
    assert result.rows("structural_missing_columns") == [("medical_claim", "paid_date", "date")]


def test_a_flag_that_a_dataframe_wrote_as_a_float_is_a_boolean():
    write_claims_files()
    Path("in/eligibility.csv").write_text("person_id,death_flag\np,1.0\nq,0.0\nr,Y\n")
    tuva_dq("check", "--files", "in", "--contract", "0.18")
    assert own.sql("SELECT death_flag FROM raw.eligibility") == [(True,), (False,), (True,)]


def test_parquet_keeps_its_types():
    duckdb.sql(
        "SELECT 'c' claim_id, '1' claim_line_number, NULL::DATE paid_date, 'a' data_source, {'claim_id': 1} x"
    ).to_parquet("p")
    result = load(Path("p").read_bytes(), "medical_claim.parquet")
    assert result.rows("structural_data_type_mismatches") == [
        ("medical_claim", "claim_line_number", "integer", "VARCHAR")
    ]


def test_a_table_with_no_file_is_empty_with_a_notice():
    result = load(CLEAN, "medical_claims.md")
    assert "no file for medical_claim" in result.stderr
    assert "medical_claims.md" in result.stderr
    assert ("a", "medical_claim", "pass", "pass", "fail", "not evaluated", 0) in result.rows("structural")


def test_a_folder_name_is_neither_a_pattern_nor_a_partition():
    options = write_claims_files("data_source=x [it's]*")
    assert {row[0] for row in tuva_dq("check", *options, "--json").rows("structural")} == {"a"}


def test_two_files_for_one_table_are_refused():
    options = write_claims_files()
    Path("in/eligibility.tsv").touch()
    tuva_dq("check", *options).refused("eligibility.csv and eligibility.tsv")


@pytest.mark.parametrize("source", [["--demo"], ["--files", "in"]])
def test_somebody_elses_database_is_left_untouched(duck, source):
    create_claims(duck)
    write_claims_files()
    before = Path(duck.url).read_bytes()
    tuva_dq("check", *source, *duck.options).refused("was not created by tuva-dq")
    assert Path(duck.url).read_bytes() == before


def test_the_demo_never_mixes_with_real_files():
    load(CLEAN)
    tuva_dq("check", "--demo", "--warehouse", own.url).refused("was not created by tuva-dq for --demo")


def test_no_publish_leaves_no_database():
    assert tuva_dq("check", *write_claims_files(), "--no-publish").status == 0
    assert not Path(".tuva_dq").exists()


def test_the_last_good_load_does_not_pass_for_the_one_that_failed():
    load(CLEAN)
    load("")
    tuva_dq("check", "--contract", "contract.yml").refused("The last load of files failed")


def test_each_prefix_has_data_of_its_own():
    load(CLEAN)
    tuva_dq("check", *write_claims_files("other"), "--schema-prefix", "dev", "--structural-only")
    assert loaded() == LOADED
