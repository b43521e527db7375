"""A cloud warehouse that records each statement and lets DuckDB answer it, so that a command takes its real course."""

import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from unittest.mock import patch

import sqlglot
from sqlglot import exp

from tuva_dq_assets.warehouse import engines
from tuva_dq_assets.warehouse.connection import BETWEEN_STATEMENTS
from tuva_dq_assets.warehouse.engines.dbapi import Autocommitting, adopt
from tuva_dq_assets.warehouse.engines.duckdb import DuckDB

DATABASE = "spark_catalog"
"""Spark's analyzer knows no other name, and the others take any."""
URLS = {
    "redshift": f"redshift://user:secret@127.0.0.1/{DATABASE}",
    "bigquery": f"bigquery://{DATABASE}",
    "databricks": f"databricks://token:secret@127.0.0.1?http_path=/sql&catalog={DATABASE}",
}
_UNESCAPED = {"'": "''", "n": "\n"}
FUNCTIONS = """
    CREATE MACRO from_base(digits, base) AS ('0x' || digits)::BIGINT;
    CREATE MACRO conv(digits, base, new_base) AS ('0x' || digits)::BIGINT;
"""


@dataclass
class Recording:
    dialect: str
    database: object
    statements: list = field(default_factory=list)
    unanswered: list = field(default_factory=list)
    """DuckDB's errors. The product survives some, and would then leave out the statements that follow."""

    def note(self, statement):
        self.statements.append(statement)

    def note_tables(self):
        """As the statements that would create them in the cloud."""
        listed = "SELECT schema_name, table_name, list(column_name || ' ' || data_type ORDER BY column_index) FROM duckdb_columns() WHERE NOT internal GROUP BY ALL ORDER BY ALL"
        for schema, table, columns in self.database.sql(listed).fetchall():
            typed = ", ".join('"{}" {}'.format(*each.split(" ", 1)) for each in columns)
            script = (
                f"CREATE SCHEMA IF NOT EXISTS {DATABASE}.{schema}; CREATE TABLE {DATABASE}.{schema}.{table} ({typed})"
            )
            self.statements += sqlglot.transpile(
                script.replace(f"{DATABASE}.", "" if self.dialect == "redshift" else f"{DATABASE}."),
                "duckdb",
                self.dialect,
            )


class Driver:
    """A DB-API connection and its cursor."""

    rowcount = -1

    def __init__(self, recording):
        self.recording, self.duckdb = recording, recording.database.cursor()
        self.duckdb.execute(f"USE {DATABASE}; SET TimeZone = 'UTC'")

    def cursor(self):
        return self

    def execute(self, script):
        for statement in script.split(BETWEEN_STATEMENTS):
            self.recording.note(statement)
            try:
                self.duckdb.execute(_for_duckdb(statement, self.recording.dialect))
            except Exception as error:
                self.recording.unanswered.append(f"{str(error)[:500]}\n{statement[:500]}")
                raise
        self.description = self.duckdb.description

    def fetchall(self):
        return self.duckdb.fetchall()

    def close(self):
        pass


@cache
def _for_duckdb(statement, dialect):
    if statement.startswith("SET "):
        return "SELECT 1"
    if overwrite := re.match(r"(WITH .*)?INSERT OVERWRITE TABLE (\S+)(.*)", statement, re.DOTALL):
        with_queries, table, rows = overwrite.groups("")
        return "; ".join(
            _for_duckdb(each, dialect) for each in (f"DELETE FROM {table}", f"{with_queries}INSERT INTO {table}{rows}")
        )
    if insert := re.fullmatch(r"(INSERT INTO \S+)( VALUES .*)", statement, re.DOTALL):
        # Rows of literals differ only in their escapes, and parsing them all would take a third of the time.
        rows = re.sub(r"\\(.)", lambda escape: _UNESCAPED.get(escape[1], escape[1]), insert[2])
        return insert[1].replace("`", '"') + rows
    tree = sqlglot.parse_one(statement.replace("VARCHAR(MAX)", "VARCHAR"), dialect)
    for node in list(tree.find_all(exp.Collate, exp.Anonymous, exp.Cast)):
        if isinstance(node, exp.Collate):
            node.replace(node.this)
        elif isinstance(node, exp.Anonymous) and node.name.upper() == "COLLATE":
            node.replace(node.expressions[0])
        elif isinstance(node, exp.Cast) and node.to.is_type("decimal") and not node.to.expressions:
            # BigQuery's NUMERIC is wider than DuckDB's.
            node.set("to", exp.DataType.build("decimal(38, 9)"))
    return tree.sql("duckdb", copy=False, unsupported_level=sqlglot.ErrorLevel.IGNORE)


@contextmanager
def standing_in(cloud, database):
    """`database` is a DuckDB connection whose own name is DATABASE."""
    real, duck = engines.engine_of_adapter(cloud), DuckDB()
    recording = Recording(real.dialect, database)
    database.execute(FUNCTIONS)

    def asking_duckdb(question):
        """The cloud's own catalog query is recorded, though DuckDB cannot answer it."""

        def ask(_, fetch, table):
            def note(query):
                recording.note(real.render(query))
                return (
                    [(table.db,)] if query.sql().startswith("SHOW SCHEMAS") and question == "tables" and exists else []
                )

            def answer(query):
                return database.cursor().execute(duck.render(query)).fetchall()

            ours = exp.table_(table.name, table.db, DATABASE, quoted=True)
            exists = table.db in duck.schemas(answer, ours)
            getattr(real, question)(note, table)
            found = getattr(duck, question)(answer, ours)
            # Databricks has each table describe itself.
            return {} if (cloud, question) == ("databricks", "columns") else found

        return ask

    methods = {question: asking_duckdb(question) for question in ("schemas", "tables", "columns", "describe")}
    methods |= {"connect": lambda *_: adopt(Driver(recording), Autocommitting), "default_threads": lambda *_: 1}
    stand_in = type("StandIn", (type(real),), methods)()
    with patch.object(engines, "ENGINES", [stand_in if each is real else each for each in engines.ENGINES]):
        yield recording
