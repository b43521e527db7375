"""Microsoft Fabric Data Warehouse. Experimental: its SQL is rendered in tests, never executed."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlglot import exp

from tuva_dq_assets.warehouse.address import Address
from tuva_dq_assets.warehouse.engines.base import Engine, Profile, collate, with_nulls_least
from tuva_dq_assets.warehouse.engines.dbapi import adopt
from tuva_dq_assets.warehouse.engines.profiles import as_profile, first, required, unsupported_login
from tuva_dq_assets.warehouse.sql import Expression, literal

_BINARY_UTF8 = "Latin1_General_100_BIN2_UTF8"


class Fabric(Engine):
    name = dialect = backend = "fabric"
    # It keeps six digits.
    prints_floats = False
    new_profile: ClassVar[Profile] = {
        **dict.fromkeys(("host", "database", "tenant_id", "client_id", "client_secret")),
        "authentication": "ServicePrincipal",
        "driver": "ODBC Driver 18 for SQL Server",
    }
    # SQLSTATE 42000 is not safe as a whole: it also reports a truncated value, with the value.
    safe_errors = (
        r"\w+ \w*: Driver Error: (Base table or view not found|Column not found|Communication link failure"
        r"|Timeout expired|Syntax error or access violation; DDBC Error: (\[[\w ]+\])*The [A-Z ]+ permission )"
    )
    column_types: ClassVar[Mapping[object, str]] = {
        **Engine.column_types,
        str: "VARCHAR(MAX)",
        float: "FLOAT",
        bool: "BIT",
        datetime: "DATETIME2(6)",
    }
    # Under the default collation, even these names are case-sensitive.
    schemas_query = "SELECT SCHEMA_NAME FROM INFORMATION_SCHEMA.SCHEMATA"
    tables_query = "SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = :schema"
    columns_query = """
        SELECT TABLE_NAME, COLUMN_NAME, DATA_TYPE, NUMERIC_PRECISION, NUMERIC_SCALE FROM INFORMATION_SCHEMA.COLUMNS
        WHERE TABLE_SCHEMA = :schema ORDER BY ORDINAL_POSITION
    """

    def address(self, profile: Profile, project_dir: Path) -> Address:
        url = sa.URL.create(
            self.backend, host=required(profile, "host", "server"), database=required(profile, "database")
        )
        return Address(url, profile)

    def is_target(self, address: Address, profile: Profile, project_dir: Path) -> bool:
        return _place(as_profile(address)) == _place(profile)

    def default_threads(self, address: Address) -> int:
        method = first(as_profile(address), "authentication", "auth") or ""
        return 1 if method.lower().endswith("interactive") else super().default_threads(address)

    def connect(self, address: Address, read_only: bool) -> sa.Connection:
        profile = as_profile(address)
        arguments = {**_place(profile), **_login(profile), "Encrypt": "yes", "autocommit": False}
        return adopt(import_module("mssql_python").connect(**arguments))

    def exact(self, text: Expression) -> list[Expression]:
        # Even a binary collation ignores trailing spaces, and so does LEN.
        length = exp.Anonymous(this="DATALENGTH", expressions=[text.copy()])
        return [collate(text, exp.var(_BINARY_UTF8)), length]

    def padded(self, text: Expression, width: int) -> Expression:
        # It has no LPAD.
        return exp.Right(this=exp.DPipe(this=literal("0" * width), expression=text.copy()), expression=literal(width))

    def search(self, text: Expression, pattern: str) -> None:
        return None

    def summable(self, integer: Expression) -> Expression:
        # A sum of INT is an INT.
        return exp.cast(integer, "bigint")

    def distinct_count(self, value: Expression) -> Expression:
        return exp.Anonymous(this="APPROX_COUNT_DISTINCT", expressions=[value])

    def deviation(self, value: Expression) -> Expression:
        return exp.Anonymous(this="STDEV", expressions=[value])

    def quantile(self, value: Expression, share: float) -> None:
        return None

    def sampled(self, key: Sequence[Expression], one_in: int) -> Expression:
        # Its MD5 is binary, not hexadecimal text.
        # sqlglot would write its own CONCAT as `+`, which adds dates and numbers and makes a null of a null.
        digest = exp.MD5(this=exp.Anonymous(this="CONCAT", expressions=[*key, literal("")]))
        return (exp.Anonymous(this="CHECKSUM", expressions=[digest]) % one_in).eq(0)

    def digest(self, text: Expression) -> Expression:
        def converted(kind: str, value: Expression) -> Expression:
            return exp.Convert(this=exp.DataType.build(kind), expression=value, style=literal(2))

        # Style 2 reads and writes hexadecimal digits, of which it wants an even number.
        digits = exp.Left(this=converted("varchar(32)", exp.MD5(this=text)), expression=literal(15))
        return exp.cast(converted("varbinary(8)", exp.DPipe(this=literal("0"), expression=digits)), "bigint")

    def render(self, statement: Expression, *, pretty: bool = False) -> str:
        # Alone, as a cell of a result table is, sqlglot would write it as the condition `(1 = 1)`.
        if isinstance(statement, exp.Boolean):
            return str(int(statement.this))
        return super().render(_hashing_utf8(with_nulls_least(statement)), pretty=pretty)


def _hashing_utf8(statement: Expression) -> Expression:
    """HASHBYTES reads an NVARCHAR as UTF-16, and one NVARCHAR part, such as FORMAT's result, makes a whole text one."""
    statement = statement.copy()
    for digest in list(statement.find_all(exp.MD5)):
        text = collate(exp.paren(digest.this, copy=False), exp.var(_BINARY_UTF8))
        digest.set("this", exp.cast(text, "text", copy=False))
    return statement


def _place(profile: Profile) -> dict[str, str]:
    return {"Server": required(profile, "host", "server").lower(), "Database": required(profile, "database")}


def _login(profile: Profile) -> dict[str, Any]:
    method = first(profile, "authentication", "auth") or "auto"
    if first(profile, "access_token"):
        method = "ActiveDirectoryAccessToken"
    match method.lower().removeprefix("activedirectory"):
        case "auto" | "default":
            return {"Authentication": "ActiveDirectoryDefault"}
        case "interactive":
            return {"Authentication": "ActiveDirectoryInteractive"}
        case "msi":
            return {"Authentication": "ActiveDirectoryMSI"}
        case "serviceprincipal":
            return {
                "Authentication": "ActiveDirectoryServicePrincipal",
                "UID": required(profile, "client_id", "app_id", "user"),
                "PWD": required(profile, "client_secret", "app_secret", "password"),
            }
        case "password":
            return {
                "Authentication": "ActiveDirectoryPassword",
                "UID": required(profile, "user", "username", "UID"),
                "PWD": required(profile, "password", "pass", "PWD"),
            }
        case "cli":
            return {"token_provider": import_module("azure.identity").AzureCliCredential()}
        case "environment":
            return {"token_provider": import_module("azure.identity").EnvironmentCredential()}
    raise unsupported_login(f"`authentication: {method}`", "`ServicePrincipal`, `CLI`, `environment` or `auto`")
