"""A warehouse of generated feeds with their code sets, and what the printed fixes do to it."""

import duckdb
from sqlglot import parse_one

from tuva_dq_assets.demo.feeds import run_script
from tuva_dq_assets_tests.generators import deliveries
from tuva_dq_assets_tests.generators.deliveries import warehouse
from tuva_dq_assets_tests.support.commands import tuva_dq

CLEAN = "clean"


def deliver(faults, feed):
    """Loaded before the day that the tests take for today."""
    loaded = "".join(f"UPDATE {each} SET ingest_datetime = '2025-01-31';" for each in deliveries.TABLES)
    deliveries.deliver({source: loaded + fault for source, fault in faults.items()}, feed)
    with duckdb.connect() as database:
        for script in ("people", "terminology"):
            run_script(database, script)
        database.execute(f"ATTACH '{warehouse.url}' AS target; CREATE SCHEMA target.a_terminology")
        database.execute("CREATE TABLE target.a_terminology.npi AS FROM npi")
        for (name,) in database.sql("SELECT DISTINCT name FROM code_sets").fetchall():
            database.execute(
                f"CREATE TABLE target.a_terminology.{name} AS SELECT code FROM code_sets WHERE name = '{name}'"
            )


def causes(*arguments, database=warehouse):
    result = tuva_dq("explain", *arguments, "--json", *database.options)
    assert result.status == 0, result.stderr
    return result.json["causes"]


def first_causes():
    """By source."""
    return {each["data_source"]: each for each in reversed(causes())}


def apply(mistake, cause):
    assignments = f"{cause['column_name']} = {cause['fix']}"
    if both := cause["message"].partition("write both: ")[2]:
        assert cause["fix"] in both
        assignments = ", ".join(
            f"{each.alias} = {each.this.sql('duckdb')}" for each in parse_one(f"SELECT {both}", "duckdb").selects
        )
    warehouse.sql(f"UPDATE {warehouse.wrapper(mistake.table)} SET {assignments} WHERE data_source = $${mistake.name}$$")


def unlike_the_clean_feed(mistake):
    """The number of its records."""

    def rows(source):
        amounts = "" if mistake.table == "eligibility" else "REPLACE (round(paid_amount, 2) AS paid_amount)"
        return f"SELECT * EXCLUDE (data_source) {amounts} FROM {warehouse.wrapper(mistake.table)} WHERE data_source = $${source}$$"

    return warehouse.sql(f"SELECT count(*) FROM ({rows(mistake.name)} EXCEPT ALL {rows(CLEAN)})")[0][0]


def failed_counts(result):
    return {
        (each["data_source"], each["test_name"]): each["failed_count"] for each in result.json["logical_test_results"]
    }
