"""Month after month: resent keys, trailers, and files that would be left out."""

import shutil
from pathlib import Path

import pytest

from tuva_dq_assets_tests.support.claims import configure, write_claims_files
from tuva_dq_assets_tests.support.extracts import ENTRY, WAREHOUSE, check, loaded, map_claims, send, with_columns

LATEST = ENTRY | {"repeats": "latest"}
THREE = ("c1|1|P||1", "c2|1|P||2", "c3|1|P||3")


def test_a_resent_key_replaces_the_earlier_row_and_is_counted():
    map_claims(LATEST)
    send("CLAIMS_202403.txt", "c1|1|P||300")
    send("CLAIMS_202401.txt", *THREE, "c1|2|P||4")
    send("CLAIMS_202402.txt", "c1|1|P||100", "c2|01|P||200")
    result = check()
    assert result.status == 0
    assert loaded("claim_id, claim_line_number, paid_amount") == [("c1", 1, 300), ("c1", 2, 4), ("c2", 1, 200), ("c3", 1, 3)]  # fmt: skip
    assert WAREHOUSE.sql("SELECT data_source, input_table_name, row_count FROM data_quality.replaced_rows") == [
        ("a", "medical_claim", 3)
    ]
    assert "9 rows read = 6 loaded + 0 quarantined + 3 replaced" in result.stdout


def test_by_default_both_rows_are_kept_and_the_key_fails():
    map_claims()
    send("CLAIMS_1.txt", "c1|1|P||1")
    send("CLAIMS_2.txt", "c1|1|P||2")
    assert check().status == 1
    assert loaded("paid_amount") == [(1,), (2,)]


def test_a_key_that_one_file_repeats_still_fails():
    map_claims(LATEST)
    send("CLAIMS_1.txt", "c1|1|P||1")
    send("CLAIMS_2.txt", "c1|1|P||2", "c1|1|P||3")
    assert check().status == 1
    assert loaded("paid_amount") == [(2,), (3,)]


def test_neither_a_null_key_nor_a_quarantined_row_replaces_anything():
    map_claims(LATEST, max_reject_rate=0.5)
    send("CLAIMS_1.txt", "c1|1|P||1", "c2||P||2")
    send("CLAIMS_2.txt", "c1|1|P||ten", "c2||P||3")
    assert check().status == 1
    assert loaded("paid_amount") == [(1,), (2,), (3,)]


def test_one_entry_does_not_replace_anothers_rows():
    map_claims(LATEST, with_columns() | {"match": "DENTAL_*", "repeats": "latest"})
    send("CLAIMS_1.txt", "c1|1|P||1")
    send("DENTAL_1.txt", "c1|1|P||2")
    assert check().status == 1
    assert loaded("paid_amount") == [(1,), (2,)]


@pytest.mark.parametrize(
    "trailer",
    [
        "TRAILER|{}",
        "TRL|20240131|00000{}",
        "T|{}",
        "Record count: {}",
        "({} rows affected)",
        "TRAILER|{}|||",
        "TRL00000000{}",
        "TRL2024013100000000{}",
        "TRL2024013112300000000000{}",
    ],
)
def test_a_trailers_count_is_reconciled(trailer):
    map_claims()
    send("CLAIMS_1.txt", *THREE, trailer.format(3))
    assert check().status == 0
    send("CLAIMS_1.txt", *THREE[:2], trailer.format(3))
    check().refused("The trailer of CLAIMS_1.txt counts 3 records, but the file has 2.")
    assert loaded("count(*)") == [(3,)]


def test_a_trailer_is_reconciled_without_a_mapping_too():
    options = write_claims_files()
    with Path("in/medical_claim.csv").open("a") as file:
        file.write("TRAILER,7\n")
    check(*options).refused("counts 7 records, but the file has 1")


def test_quarantined_rows_count_as_records():
    map_claims(max_reject_rate=0.5)
    send("CLAIMS_1.txt", *THREE, "c4|1|P||ten", "c5|1|P||5|more", "TRAILER|5")
    assert check().status == 0


def test_a_trailer_that_counts_every_line_needs_the_setting_that_the_refusal_names():
    map_claims()
    send("CLAIMS_1.txt", *THREE, "TRAILER|5")
    check().refused("set `trailer: lines`")
    for counts in ("lines", "unchecked"):
        map_claims(ENTRY | {"trailer": counts})
        assert check().status == 0


def test_a_file_that_was_cut_short_has_lost_its_trailer():
    map_claims(ENTRY | {"trailer": "records"})
    send("CLAIMS_1.txt", *THREE)
    check().refused("CLAIMS_1.txt has no trailer", "cut short")


@pytest.mark.parametrize(
    "name", ["medical_claim_2.csv", "Medical_Claim (1).csv", "2024_medical_claim.csv", "medical_claim_february.csv"]
)
def test_a_second_file_of_a_table_is_not_left_out(name):
    options = write_claims_files()
    send(name, "c2,1,,a", header="claim_id,claim_line_number,paid_date,data_source")
    check(*options).refused(f"would be left out: {name}.", "files.ignore")
    configure(files={"tables": {"medical_claim": {"match": "*medical_claim*"}}})
    assert check(*options).status == 0
    assert loaded("claim_id") == [("c1",), ("c2",)]
    configure(files={"ignore": [name]})
    assert check(*options).status == 0
    assert loaded("claim_id") == [("c1",)]


@pytest.mark.parametrize("name", ["Acme claims Feb.txt", "CLAIMS_2.dat", "resent/CLAIMS_2.txt"])
def test_a_payers_file_under_a_new_name_is_not_left_out(name):
    map_claims()
    shutil.copy(send("CLAIMS_1.txt", *THREE), send(name))
    check().refused(f"would be left out: {name}.")
