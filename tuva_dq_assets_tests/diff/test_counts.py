"""Every count is held to the oracle, inside each engine and between engines."""

import re
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import fakesnow
import pytest
import sqlglot
from sqlglot import exp

from tuva_dq_assets.contract.families import type_family
from tuva_dq_assets.diff import by_buckets
from tuva_dq_assets.diff.digests import Digests
from tuva_dq_assets.diff.in_warehouse import tallies_in_warehouse
from tuva_dq_assets.diff.tables import Half, Pair
from tuva_dq_assets.diff.totals import filled_columns, totals_of
from tuva_dq_assets.structural.columns import ActualColumn
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines import engine_of_adapter
from tuva_dq_assets_tests.diff.oracle import KEY, TYPES, diff, expected, found, line, store, versions
from tuva_dq_assets_tests.support.statements import before_each_statement
from tuva_dq_assets_tests.warehouse.test_snowflake import Snowflake

SERVERS = ["postgres", pytest.param("spark", marks=pytest.mark.xdist_group("spark"))]
RETYPED = {"paid_amount": "decimal(18, 4)", "in_network_flag": "boolean", "claim_line_number": "bigint"}


@pytest.fixture(autouse=True)
def nothing_is_withheld(monkeypatch):
    """The sums of these few records are held to the oracle too. test_withholding.py covers what users see of them."""
    monkeypatch.setattr("tuva_dq_assets.results.small_cells.MIN_PEOPLE", 1)


def beside(database):
    return replace(database, prefix=f"{database.prefix}_base")


def compared(base, this):
    """The rows, and whether one query read both sides."""
    statements = []
    with before_each_statement(statements.append):
        result = diff(base, this, "--json")
    return found(result), any("left_over" in each for each in statements)


def test_inside_a_warehouse(database):
    before, after = versions(1)
    store(beside(database), before, **RETYPED)
    store(database, after)
    assert compared(beside(database), database) == (expected(before, after), True)


# DuckDB 2 says this of how fakesnow fetches.
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Arrow output on a DB-API result")
def test_inside_an_emulated_snowflake():
    before, after = versions(1)
    with fakesnow.patch():
        store(snow := Snowflake("snowflake", "snowflake://tuva:secret@acme-test/analytics", "dev"), after)
        store(beside(snow), before, **RETYPED)
        assert compared(beside(snow), snow) == (expected(before, after), True)


@pytest.mark.parametrize("engine", SERVERS)
def test_between_engines(engine, base, request):
    before, after = versions(2)
    store(base, before, **RETYPED)
    store(server := request.getfixturevalue(engine), after)
    assert compared(base, server) == (expected(before, after), False)


@pytest.mark.parametrize(("seed", "has_sound_keys"), [(3, False), (4, False), (5, True), (6, True)])
def test_two_duckdb_files_are_read_together(base, duck, seed, has_sound_keys):
    before, after = versions(seed, has_sound_keys=has_sound_keys)
    store(base, before)
    store(duck, after, **RETYPED)
    assert compared(base, duck) == (expected(before, after), True)


@pytest.mark.slow
@pytest.mark.parametrize("scans", [0, 1000], ids=["keys by bucket", "keys by name"])
def test_in_many_batches(base, postgres, monkeypatch, scans):
    monkeypatch.setattr(by_buckets, "SCANS_FOR_ALL_COLUMNS", scans)
    for name, size in {"BUCKETS": 16, "RECORDS_AT_ONCE": 60, "KEYS_BY_NAME": 8, "COLUMNS_AT_ONCE": 3}.items():
        monkeypatch.setattr(by_buckets, name, size)
    before, after = versions(7)
    store(postgres, before)
    store(base, after)
    assert found(diff(postgres, base, "--json")) == expected(before, after)


@pytest.mark.parametrize("names_its_file", [False, True])
def test_two_files_of_one_name_stay_apart(base, duck, names_its_file):
    for database, records in zip((base, duck), sides := versions(8), strict=True):
        store(database, records)
        database.sql(f"CREATE TABLE built AS FROM {database.wrapper('medical_claim')}")
    if names_its_file:
        # Made under another name, since DuckDB 2 would take the file's own out of the view.
        name = base.wrapper("medical_claim")
        stand_in = ("ATTACH ':memory:' AS warehouse", "CREATE TABLE warehouse.main.built AS FROM built")
        base.sql(*stand_in, f"DROP TABLE {name}", f"CREATE VIEW {name} AS FROM warehouse.main.built")
    Path("old").mkdir()
    Path(base.url).rename("old/warehouse.duckdb")
    assert compared(replace(base, url="old/warehouse.duckdb"), duck) == (expected(*sides), not names_its_file)


@pytest.mark.parametrize("engine", ["duck", *SERVERS])
def test_the_same_data_in_other_types_is_no_change(engine, base, request):
    records, _ = versions(9)
    other = request.getfixturevalue(engine)
    store(base, records, paid_amount="real", in_network_flag="boolean", claim_line_number="varchar")
    store(other, records, paid_amount="decimal(18, 2)", claim_start_date="timestamp")
    rows = found(diff(base, other, "--json"))
    assert rows["tables"] == expected(records, records)["tables"]
    assert rows["columns"] == []
    assert [row[3] for row in rows["months"]] == [row[4] for row in rows["months"]]


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_changes_that_a_careless_digest_would_miss(engine, base, request):
    moment = datetime.fromisoformat("2024-01-01")
    pairs = [
        ({"note": "a|=b", "other_note": "c"}, {"note": "a", "other_note": "b|=c"}),
        ({"note": "x", "other_note": None}, {"note": None, "other_note": "x"}),
        ({"note": ""}, {"note": None}),
        ({"note": "a"}, {"note": "A"}),
        ({"note": "|"}, {"note": "~!"}),
        ({"paid_amount": Decimal(1)}, {"paid_amount": Decimal("1.000001")}),
        ({"seen_at": moment}, {"seen_at": moment.replace(microsecond=1)}),
        # DuckDB's own hash takes some of these for the same.
        *(({"note": f"AAAAAAA{a}BBBBBBB{b}"}, {"note": f"AAAAAAA{c}BBBBBBB{d}"}) for a, b, c, d in map("{:04}".format, range(1, 10_000, 7))),
    ]  # fmt: skip
    before, after = ([line(f"c{number}", **pair[side]) for number, pair in enumerate(pairs)] for side in (0, 1))
    store(base, before, note="varchar COLLATE NOCASE")
    store(other := request.getfixturevalue(engine), after)
    assert found(diff(base, other, "--json")) == expected(before, after)


def test_a_column_that_is_filled_only_after_the_first_rows(base, duck, monkeypatch):
    monkeypatch.setattr("tuva_dq_assets.diff.totals._FIRST_ROWS", 1)
    store(base, [line("c1"), line("c2", note="x")])
    store(duck, [line("c1"), line("c2", other_note="x")])
    assert [row[2:] for row in diff(base, duck, "--json").rows("columns")] == [("note", 1), ("other_note", 1)]


def test_records_of_one_key_that_swap_values_differ(base, duck):
    before = [line("c", note="a", other_note="1"), line("c", note="b", other_note="2")]
    after = [line("c", note="a", other_note="2"), line("c", note="b", other_note="1")]
    store(base, before)
    store(duck, after)
    assert found(diff(base, duck, "--json"))["tables"] == [("a", "medical_claim", 2, 2, 2, 2, 0)]


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_numbers_that_are_none_do_not_stop_it(engine, base, request):
    other = request.getfixturevalue(engine)
    for database, last in ((base, "1e13"), (other, "2e13")):
        store(database, [line(f"c{number}") for number in range(6)])
        for number, value in enumerate(["NaN", "Infinity", "-Infinity", "1e300", last]):
            database.sql(f"UPDATE {database.wrapper('medical_claim')} SET paid_amount = '{value}' WHERE claim_id = 'c{number}'")  # fmt: skip
    rows = found(diff(base, other, "--json"))
    assert rows["columns"] == [("a", "medical_claim", "paid_amount", 1)]
    assert rows["months"] == [("a", "medical_claim", "2024-05-01", 100, 100)]


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_columns_that_differ(engine, base, request):
    records = [line("c1", note="n", x_new="v"), line("c2", x_new="v"), line("c3")]
    store(base, records, paid_amount="varchar", claim_start_date="varchar")
    store(other := request.getfixturevalue(engine), records, note=None, x_new="varchar", paid_amount="integer")
    assert found(diff(base, other, "--json")) == {
        "tables": [("a", "medical_claim", 3, 3, 0, 0, 0)],
        "columns": [("a", "medical_claim", "note", 1), ("a", "medical_claim", "x_new", 2)],
        "months": [("a", "medical_claim", "2024-05-01", None, 300)],
    }
    assert "retypes 2 columns, adds 1 column, drops 1 column" in diff(base, other).stdout


@pytest.mark.parametrize("engine", ["duck", "postgres"])
@pytest.mark.parametrize(
    ("types", "tables"),
    [
        ({"claim_line_number": None}, [("7", "medical_claim", 2, 2, 0, 0, 0)]),
        ({"data_source": None}, [("7", "medical_claim", 2, 0, 0, 2, 0), (None, "medical_claim", 0, 2, 2, 0, 0)]),
        ({"data_source": "integer"}, [("7", "medical_claim", 2, 0, 0, 2, 0), (None, "medical_claim", 0, 2, 2, 0, 0)]),
    ],
)
def test_a_side_that_lacks_a_part_of_the_key(engine, base, request, types, tables):
    store(base, records := [line("c1", "7"), line("c2", "7")])
    store(other := request.getfixturevalue(engine), records, **types)
    assert found(result := diff(base, other, "--json"))["tables"] == tables
    assert result.status == 1


@pytest.mark.slow
def test_only_salted_digests_leave_a_warehouse(base, postgres, monkeypatch):
    store(base, [line("s3cret", note="s3cret"), line("same")])
    store(postgres, [line("s3cret", note="s3cret!"), line("same")])
    fetch, runs = Warehouse.fetch, []
    monkeypatch.setattr(Warehouse, "fetch", lambda *given: runs[-1].append(rows := fetch(*given)) or rows)
    for _ in range(2):
        runs.append([])
        assert diff(base, postgres).status == 0
    assert "s3cret" not in repr(runs)
    first, second = (set(re.findall(r"\d{12,}", repr(run))) for run in runs)
    assert first and not first & second


class Recording:
    """Answers so that the comparison by buckets takes each of its steps."""

    def __init__(self, engine, queries, side):
        self.engine, self.queries, self.side = engine, queries, side

    def fetch(self, query):
        self.queries.append(query)
        first, width = query.selects[0].sql(), len(query.selects)
        if first == "bucket":
            return [(0, 1, self.side)]
        if first == "digest":
            return [(self.side, 0, "a", "other") if "key_digest" in query.named_selects else [self.side] * width]
        return [[self.side] * width] if first.startswith("SUM") else []


@pytest.mark.parametrize("cloud", ["snowflake", "bigquery", "redshift", "databricks", "fabric"])
def test_the_queries_render_for_a_cloud_with_known_functions_alone(cloud):
    engine, queries = engine_of_adapter(cloud), []
    columns = {name: ActualColumn("t", name, name, kind, type_family(kind)) for name, kind in (TYPES | {"in_network_flag": "boolean"}).items()}  # fmt: skip
    halves = [Half("medical_claim", Recording(engine, queries, side), exp.table_("t"), columns, date(2025, 1, 1)) for side in (1, 2)]  # fmt: skip
    digests = Digests(Pair.of(*halves, KEY))
    tallies_in_warehouse(Digests(Pair.of(halves[0], replace(halves[0]), KEY)))
    assert by_buckets.tallies_by_buckets(digests)["a"].columns
    totals_of(halves[0], halves)
    filled_columns(digests.pair)
    engines_own = {"snowflake": {"TO_NUMBER"}, "redshift": {"COLLATE", "STRTOL"}, "databricks": {"CONV"}, "fabric": {"DATALENGTH"}}  # fmt: skip
    for query in queries:
        assert {node.name for node in query.find_all(exp.Anonymous)} <= engines_own.get(cloud, set())
        assert isinstance(sqlglot.parse_one(engine.render(query), engine.dialect), exp.Query)
