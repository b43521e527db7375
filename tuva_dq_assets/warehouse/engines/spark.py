"""Spark, through its Thrift server."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import sqlalchemy as sa
from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.warehouse.address import Address
from tuva_dq_assets.warehouse.engines.base import Engine, Fetch, PhysicalColumn, Profile, md5_digits
from tuva_dq_assets.warehouse.sql import Expression, literal

_DEFAULT_PORT = 10000


class Spark(Engine):
    name = dialect = "spark"
    backend = "hive"
    # A session remembers a table's files, which another's rebuild replaces.
    keeps_login = False
    transactional = False
    single_float = "float"
    # Java's `$` also matches before a final line break.
    end_of_text = r"\z"
    session: ClassVar[tuple[str, ...]] = (
        "SET TIME ZONE 'UTC'",
        # Otherwise `${...}` inside a string literal is replaced.
        "SET spark.sql.variable.substitute = false",
        # Spark 3 would make text tables, which a line break in a value splits.
        "SET spark.sql.legacy.createHiveTableByDefault = false",
    )
    new_profile: ClassVar[Profile] = {"method": "thrift", "host": None, "port": None}
    safe_errors = (
        r"\w+ : (\[[A-Z_.]+\] )?[\w.]+(Analysis|Parse|NoSuch\w+|AlreadyExists|AccessControl)Exception|TTransport"
    )
    column_types: ClassVar[Mapping[object, str]] = {**Engine.column_types, str: "STRING", float: "DOUBLE"}

    def address(self, profile: Profile, project_dir: Path) -> Address:
        if profile.get("method") != "thrift" or profile.get("use_ssl"):
            raise TuvaDqError(
                "Spark is reached only through its Thrift server, without SSL.",
                "Use a dbt target with `method: thrift`; for Databricks, one of `type: databricks`.",
            )
        port = int(profile.get("port") or _DEFAULT_PORT)
        url = sa.URL.create(self.backend, profile.get("user"), profile.get("password"), profile.get("host"), port)
        arguments = {name: profile[name] for name in ("auth", "kerberos_service_name") if profile.get(name)}
        return Address(url, {**arguments, "configuration": profile.get("server_side_parameters") or {}})

    def is_target(self, address: Address, profile: Profile, project_dir: Path) -> bool:
        # The URL's database is only the session's default schema.
        theirs = self.address(profile, project_dir).url
        return (theirs.host, theirs.port) == (address.url.host, address.url.port or _DEFAULT_PORT)

    def fold(self, name: str) -> str:
        return name.lower()

    def schemas(self, fetch: Fetch, table: exp.Table) -> list[str]:
        catalog = f" IN {self.render(table.args['catalog'])}" if table.catalog else ""
        return [name for name, *_ in fetch(exp.Command(this="SHOW", expression=f"SCHEMAS{catalog}"))]

    def tables(self, fetch: Fetch, table: exp.Table) -> list[str]:
        if table.db.lower() not in self.schemas(fetch, table):
            return []
        schema = ".".join(self.render(part) for part in table.parts[:-1])
        return [name for _, name, *_ in fetch(exp.Command(this="SHOW", expression=f"TABLES IN {schema}"))]

    def columns(self, fetch: Fetch, table: exp.Table) -> dict[str, list[PhysicalColumn]]:
        return {}

    def describe(self, fetch: Fetch, table: exp.Table) -> list[PhysicalColumn]:
        # Describing the table itself would add rows about partitions, and would not notice a broken view.
        rows = fetch(exp.Describe(this=exp.select("*").from_(table)))
        return [PhysicalColumn(name, data_type) for name, data_type, *_ in rows]

    def exact(self, text: Expression) -> list[Expression]:
        # The cast drops a column's collation. COLLATE itself is new in Spark 4.
        return [exp.cast(text, "text")]

    def digest(self, text: Expression) -> Expression:
        return exp.cast(exp.Anonymous(this="CONV", expressions=[md5_digits(text), literal(16), literal(10)]), "bigint")

    def message(self, error: BaseException) -> str:
        response = error.args[0] if error.args else None
        reported = getattr(response, "errorMessage", None) or getattr(
            getattr(response, "status", None), "errorMessage", None
        )
        return str(reported or error).split("Error running query: ", 1)[-1].partition("\n")[0]
