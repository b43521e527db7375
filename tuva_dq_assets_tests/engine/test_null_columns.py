import pytest
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.engine.null_columns import WORTH_ASKING, with_constant_nulls
from tuva_dq_assets.engine.rule import Field, Readable
from tuva_dq_assets.plan.location import locate
from tuva_dq_assets.settings import Request
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets_tests.support.claims import configure
from tuva_dq_assets_tests.support.commands import tuva_dq

FIELDS = {name: Field(name, Family.STRING) for name in ("id", "Never Filled", "last", "later", "no_day")}


@pytest.fixture
def warehouse(duck):
    duck.sql(
        """CREATE TABLE lines AS SELECT range AS id, NULL::varchar AS "Never Filled", IF(range = 299999, 'x', NULL) AS last,
            NULL::varchar AS later, NULL::date AS no_day FROM range(300000)""",
        "CHECKPOINT",
        "UPDATE lines SET later = 'y' WHERE id = 200000",
        "CREATE VIEW filled AS SELECT * REPLACE (COALESCE(no_day, DATE '2020-01-01') AS no_day) FROM lines",
        "CREATE VIEW broken AS SELECT * REPLACE (CAST('x' || id AS int) AS id) FROM lines ORDER BY id",
    )
    with Warehouse(locate(Request(warehouse=duck.url), builds=False).address) as opened:
        yield opened


@pytest.mark.parametrize(("name", "constants"), [("lines", ["Never Filled", "no_day"]), ("filled", ["Never Filled"])])
def test_only_a_column_without_any_value_becomes_a_constant(warehouse, name, constants):
    table = with_constant_nulls(warehouse, Readable(exp.table_(name), FIELDS), WORTH_ASKING)
    assert [name for name, field in table.fields.items() if field.is_null] == constants


@pytest.mark.slow
@pytest.mark.parametrize("kept", ["all", "keys"])
def test_constants_give_the_counts_that_the_columns_give(duck, monkeypatch, kept):
    tuva_dq("demo", "in", "--claim-lines", "2000")
    tuva_dq("check", "--files", "in", *duck.options, "--structural-only")
    for table in load_contract("1.0").tables if kept == "keys" else ():
        raw = f"{duck.prefix}_raw.{table.name}"
        nulls = [
            f'CASE WHEN FALSE THEN "{each.name}" END AS "{each.name}"'
            for each in table.columns
            if not each.is_primary_key
        ]
        duck.sql(f"CREATE OR REPLACE TABLE {raw} AS SELECT * REPLACE ({', '.join(nulls)}) FROM {raw}")
    configure(analytical={"enabled": False}, causes={"checks": 0})

    def measured(worth_asking):
        monkeypatch.setattr("tuva_dq_assets.engine.null_columns.WORTH_ASKING", worth_asking)
        found = tuva_dq("check", *duck.options, "--no-publish", "--json").json
        return [
            sorted(found[name], key=str)
            for name in ("logical_test_results", "logical_tests_not_evaluated", "column_profiles")
        ]

    plain = measured(WORTH_ASKING)
    assert plain[0] and plain[2]
    assert measured(0) == plain


def test_a_table_that_cannot_be_read_is_left_to_its_scan(warehouse):
    table = Readable(exp.table_("broken"), FIELDS)
    assert with_constant_nulls(warehouse, table, WORTH_ASKING) == table
