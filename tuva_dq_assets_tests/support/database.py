"""Sets up and reads warehouses through their own drivers, with none of the product's code."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime

import duckdb
import psycopg2
import sqlalchemy as sa


@dataclass
class Database:
    engine: str
    url: str
    prefix: str

    @property
    def options(self):
        return ["--warehouse", self.url, "--schema-prefix", self.prefix]

    def wrapper(self, table):
        return f"{self.prefix}_input_layer.input_layer__{table}"

    def result(self, relation):
        return f"{self.prefix}_data_quality.{relation}"

    def connect(self):
        if self.engine == "duckdb":
            return duckdb.connect(self.url)
        if self.engine == "spark":
            from pyhive import hive

            connection = hive.connect("127.0.0.1", sa.make_url(self.url).port)
            with closing(connection.cursor()) as cursor:
                cursor.execute("SET spark.sql.variable.substitute=false")
            return connection
        connection = psycopg2.connect(self.url)
        connection.autocommit = True
        return connection

    def sql(self, *statements):
        """The last statement's rows."""
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            for statement in statements:
                cursor.execute(statement)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def sleepers(self):
        """PostgreSQL's sessions that are inside `pg_sleep`."""
        return self.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

    def read(self, relation, columns="*"):
        return sorted(self.sql(f"SELECT {columns} FROM {self.result(relation)}"), key=repr)

    def create(self, table, columns, rows=()):
        """An input table. `columns` is `name type, ...`."""
        self.create_table(self.wrapper(table), columns, rows)

    def create_table(self, name, columns, rows=()):
        if self.engine == "spark":
            columns = columns.replace(" varchar", " string").replace('"', "`").replace("double precision", "double")
        statements = [
            f"CREATE SCHEMA IF NOT EXISTS {name.split('.')[0]}",
            f"DROP TABLE IF EXISTS {name}",
            f"CREATE TABLE {name} ({columns})",
        ]
        if rows:
            values = ", ".join(f"({', '.join(map(self._literal, row))})" for row in rows)
            statements.append(f"INSERT INTO {name} VALUES {values}")
        self.sql(*statements)

    def _literal(self, value):
        if isinstance(value, str) and self.engine == "spark":
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        if isinstance(value, date):
            return f"{'TIMESTAMP' if isinstance(value, datetime) else 'DATE'} '{value}'"
        return "NULL" if value is None else str(value)
