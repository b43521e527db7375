"""The casts that other warehouses get read a text as the loader does, or not at all, and never raise an error."""

import random
from datetime import date, datetime

import duckdb
import pytest
from sqlglot import exp

from tuva_dq_assets.connector.casts import WarehouseCasts
from tuva_dq_assets.contract.model import Column
from tuva_dq_assets.files.casting import Casting
from tuva_dq_assets.warehouse.engines import DuckDB, Fabric, engine_of_adapter

TODAY = date(2024, 6, 15)
DAY = date(2024, 1, 31)
READ = {
    "float": {"12.5": 12.5, "-.5": -0.5, "1e3": 1000, "$1,200.50": 1200.5, "(45.00)": -45, "45.00-": -45, "$ -": 0, "-$3": -3, "1,20": None, "1e999": None, "NaN": None, "1-2": None, "9" * 400: None},
    "integer": {"7": 7, "-12.00": -12, "1,200": 1200, "(3.0)": -3, "1.5": None, "1e3": None, "9" * 20: None},
    "boolean": {"Y": True, "false": False, "1.0": True, "2": None},
    "date": {"2024-01-31": DAY, "20240131": DAY, "2024/01/31": DAY, "1/31/2024": DAY, "01/31/2024 12:00:00 AM": DAY, "31-jan-2024": DAY, "31JAN2024:06:00:00": DAY, "2024-01-31T23:00:00-05:00": DAY, "2/29/2000": date(2000, 2, 29), "2/29/1900": None, "2024-04-31": None, "00000000": None, "31-Abc-2024": None, "2024-01-31 25:00": None},
    "timestamp": {"2024-01-31": "00:00", "2024-01-31T06:07:08.5Z": "06:07:08.5", "1/31/2024 12:05 AM": "00:05", "1/31/2024 3:04:05 PM": "15:04:05", "2024-01-31 06:07:08+00": "06:07:08", "2024-02-30 01:00": None},
}  # fmt: skip
READ["timestamp"] = {text: time and datetime.fromisoformat(f"{DAY} {time}") for text, time in READ["timestamp"].items()}


def misspelt(texts):
    chance, signs = random.Random(26), "0123456789-/.,:$() TAPMe+"
    for text in [*texts] * 25:
        place = chance.randrange(len(text))
        yield (text[:place] + chance.choice([*signs, ""]) + text[place + chance.randrange(2) :]).strip()


def readings(database, engine, casting, column, texts):
    """Each text's value as the warehouse reads it, and as the loader does."""
    database.create_table(table := f"{database.prefix}_casts.texts", "cell varchar", [(each,) for each in texts])
    value = WarehouseCasts(engine, casting).value(exp.column("cell"), column)
    theirs = dict(database.sql(engine.render(exp.select("cell", value).from_(table))))
    if database.engine == "spark" and column.data_type in ("date", "timestamp"):
        # Its driver gives them as text.
        kind = date if column.data_type == "date" else datetime
        theirs = {text: kind.fromisoformat(each) if isinstance(each, str) else each for text, each in theirs.items()}
    query = exp.select("cell", casting.value(exp.column("cell"), column)).from_("texts").sql("duckdb")
    with duckdb.connect() as loader:
        loader.execute("SET TimeZone = 'UTC'; CREATE TABLE texts AS SELECT unnest(?) AS cell", [[*texts]])
        return theirs, dict(loader.execute(query).fetchall())


@pytest.mark.parametrize("kind", READ)
def test_usual_forms_are_read_and_no_text_gets_another_value_than_the_loaders(database, kind):
    engine, casting = engine_of_adapter(database.engine), Casting("%m/%d/%Y", (), True, TODAY)
    theirs, loaders = readings(database, engine, casting, Column("x", kind), {*READ[kind], *misspelt(READ[kind])})
    assert {text: theirs[text] for text in READ[kind]} == READ[kind]
    assert {text: value for text, value in theirs.items() if value not in (None, loaders[text])} == {}


def test_between_semicolons_a_bare_comma_is_not_taken_for_thousands(duck):
    theirs, _ = readings(duck, DuckDB(), Casting(None, (), False, TODAY), Column("x", "float"), ["1,200", "1,200.5"])
    assert theirs == {"1,200": None, "1,200.5": 1200.5}


def test_without_regular_expressions_dates_are_read_by_their_shape(duck):
    engine = type("WithoutPatterns", (DuckDB,), {"search": Fabric.search})()
    read = {"1/31/2024": DAY, "20240131": DAY, "2024-01-31 06:07:08": DAY, "2024-01-31x": None, "2/30/2024": None}
    assert readings(duck, engine, Casting("%m/%d/%Y", (), True, TODAY), Column("x", "date"), read)[0] == read


@pytest.mark.parametrize(
    ("column", "first_birth_year", "years"),
    [
        ("birth_date", None, [2020, 1950, 1999]),
        ("birth_date", 1915, [1920, 1950, 1999]),
        ("enrollment_end_date", None, [2020, 2050, 2099]),
        ("paid_date", None, [2020, 1950, 1999]),
    ],
)
def test_a_two_digit_year_is_in_the_loaders_century(postgres, column, first_birth_year, years):
    texts, casting = ["1/2/20", "01/02/50", "12/31/99"], Casting("%m/%d/%y", (), True, TODAY, first_birth_year)
    theirs, loaders = readings(postgres, engine_of_adapter("postgres"), casting, Column(column, "date"), texts)
    assert ([theirs[each].year for each in texts], theirs) == (years, loaders)


@pytest.mark.parametrize("adapter", ["bigquery", "databricks", "fabric", "snowflake", "spark"])
def test_a_cast_that_gives_null_is_not_rendered_as_one_that_raises(adapter):
    engine = engine_of_adapter(adapter)
    assert engine.render(engine.try_cast(exp.column("cell"), "date", "")).startswith(("TRY_CAST(", "SAFE_CAST("))
