"""`explain` offers to keep one row only where nothing is lost."""

import re

import pytest

from tuva_dq_assets_tests.diagnosis.test_explain import explain, words
from tuva_dq_assets_tests.support import extracts
from tuva_dq_assets_tests.support.claims import CLAIM, ELIGIBILITY, check, create_claims
from tuva_dq_assets_tests.support.commands import tuva_dq

PAID = f"{CLAIM}, amount integer, file_name varchar"


def test_two_people_with_one_id_get_no_sql(duck):
    create_claims(duck)
    people = [("p1", "a", "Ann"), ("p1", "a", "Bob"), ("p2", "a", "Cy"), ("p2", "a", "Cy")]
    duck.create("eligibility", f"{ELIGIBILITY}, first_name varchar", people)
    check(duck)
    text = words(explain(duck))
    assert "a: 2 records differ in first_name (2). a: 2 of them differ in who the person is" in text
    assert not re.search("SELECT|claim|Ann|Bob", text)


@pytest.mark.parametrize("other_amount", [-5, None])
def test_versions_of_a_claim_get_no_sql(duck, other_amount):
    create_claims(duck)
    duck.create("medical_claim", PAID, [("c", 1, None, "a", 5, "f1"), ("c", 1, None, "a", other_amount, "f2")])
    check(duck)
    text = words(explain(duck))
    assert "2 records differ in amount (2)" in text
    assert ("versions of a claim" in text, "SELECT" in text) == (True, False)


def test_the_sql_for_one_sources_copies_spares_the_rows_that_differ_in_another(database):
    create_claims(database, ["a", "b"])
    rows = [("a", 5, "f1"), ("a", 5, "f2"), ("b", 5, "f1"), ("b", 7, "f2")]
    database.create("medical_claim", PAID, [("c", 1, None, *row) for row in rows])
    check(database)
    offered = re.search(r"(?ms)^SELECT \* FROM .*version_rank = 1$", explain(database, "--source", "a"))[0]
    kept = database.sql(offered.replace("-- the model's query", f"SELECT * FROM {database.wrapper('medical_claim')}"))
    assert sorted(row[3:5] for row in kept) == [("a", 5), ("b", 5), ("b", 7)]


def test_the_filter_of_null_keys_says_how_many_records_of_all_sources_it_drops(duck):
    create_claims(duck, ["a", "b"])
    duck.create("medical_claim", CLAIM, [(None, 1, None, "a"), (None, 1, None, "b"), ("c", 1, None, "b")])
    check(duck)
    assert "it drops 2 records" in words(explain(duck, "--source", "a"))


def test_files_get_no_statement_that_drops_a_person():
    extracts.map_claims()
    extracts.send("CLAIMS_1.txt", "c1|1|P||1")
    extracts.send("eligibility.csv", "p1,a,Ann", "p1,a,Bob", header="person_id,data_source,first_name")
    extracts.check()
    text = words(tuva_dq("explain").stdout)
    assert ("two people may share an id" in text, "repeats: latest" in text, "COPY" in text) == (True, False, False)
