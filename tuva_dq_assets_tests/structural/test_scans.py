from pathlib import Path

import pytest

from tuva_dq_assets.plan.location import locate
from tuva_dq_assets.results.structural import KEY_FAILURE_COUNTS, PrimaryKeyFailureCount
from tuva_dq_assets.settings import Request
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.store import Store
from tuva_dq_assets_tests.support.claims import CLAIM, check, configure, create_claims
from tuva_dq_assets_tests.support.statements import before_each_statement


@pytest.mark.parametrize("sources", [1, 40])
def test_each_table_is_scanned_twice_whatever_the_number_of_sources(postgres, sources):
    create_claims(postgres, [f"source {n}" for n in range(sources)])
    # The server counts: each scan of the view draws one number per row.
    wrapper, counter = postgres.wrapper("medical_claim"), f"{postgres.prefix}_reads"
    postgres.sql(
        f"CREATE SEQUENCE {counter}",
        f"ALTER TABLE {wrapper} RENAME TO lines",
        f"CREATE VIEW {wrapper} AS SELECT * FROM {postgres.prefix}_input_layer.lines WHERE nextval('{counter}') > 0",
    )
    assert check(postgres, "--structural-only").status == 0
    assert postgres.sql(f"SELECT last_value FROM {counter}") == [(2 * sources,)]


def test_counts_past_32_bits_are_stored_whole(database):
    database.sql("SELECT 1")
    with Warehouse(locate(Request(warehouse=database.url), builds=False).address) as warehouse:
        store = Store(warehouse, f"{database.prefix}_data_quality")
        store.put({KEY_FAILURE_COUNTS: [PrimaryKeyFailureCount("a", "t", "null_value", "k", 2**32 + 1)]})
        store.publish()
    assert database.read(KEY_FAILURE_COUNTS.name, "failed_record_count") == [(4294967297,)]


@pytest.mark.parametrize("scan", ["key_groups", "AS flags"])
def test_a_table_that_changes_between_its_scans_is_an_error(postgres, scan):
    create_claims(postgres)

    def insert_before_the_scan(statement):
        if scan in statement and "medical_claim" in statement:
            postgres.sql(f"INSERT INTO {postgres.wrapper('medical_claim')} VALUES ('c1', 1, NULL, 'late')")

    with before_each_statement(insert_before_the_scan):
        check(postgres).refused("medical_claim changed")


@pytest.mark.slow
@pytest.mark.parametrize(("sources", "status"), [(2000, 1), (2001, 2)])
def test_too_many_sources_are_refused_unnamed(duck, sources, status):
    create_claims(duck)
    duck.create("medical_claim", CLAIM, [("c", 1, None, f"MEMBER{n}") for n in range(sources - 1)])
    result = check(duck, "--structural-only")
    assert result.status == status
    if status == 2:
        assert "more than 2,000 data sources" in result.stderr
        assert "MEMBER" not in result.stdout + result.stderr + str(duck.read("run_status"))


def test_the_null_source_does_not_hide_one_source_too_many(duck):
    create_claims(duck)
    duck.create("medical_claim", CLAIM, [("c", 1, None, source) for source in (None, "a", "b", "c")])
    configure(max_sources=2)
    check(duck).refused("more than 2 data sources")


def test_a_source_that_comes_between_the_scans_is_not_cut_off(duck):
    def deliver_before_the_scan(statement):
        if "key_groups" in statement:
            Path("lines.csv").write_text("p1,a\np1,late\n")

    create_claims(duck)
    Path("lines.csv").write_text("p1,a\n")
    wrapper, columns = duck.wrapper("eligibility"), {"person_id": "varchar", "data_source": "varchar"}
    duck.sql(
        f"DROP TABLE {wrapper}",
        f"CREATE VIEW {wrapper} AS FROM read_csv('lines.csv', header = false, columns = {columns})",
    )
    with before_each_statement(deliver_before_the_scan):
        check(duck).refused("eligibility changed")
