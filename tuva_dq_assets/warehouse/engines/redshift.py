"""Amazon Redshift. Experimental: its SQL is analyzed by PostgreSQL 9.6 in tests, never executed."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlglot import exp

from tuva_dq_assets.warehouse.address import Address
from tuva_dq_assets.warehouse.engines.base import Engine, Profile, md5_digits
from tuva_dq_assets.warehouse.engines.dbapi import adopt
from tuva_dq_assets.warehouse.engines.profiles import as_profile, first, picked, required, unsupported_login
from tuva_dq_assets.warehouse.sql import Expression, literal


class Redshift(Engine):
    name = dialect = backend = "redshift"
    session = ("SET timezone TO 'UTC'",)
    new_profile: ClassVar[Profile] = dict.fromkeys(("host", "port", "user", "password", "dbname"))
    # SQLSTATE classes: connection, login, missing or denied object, resources, operator.
    # Most errors about a value come as XX000.
    safe_errors = r"\w+ : (08|28|3D|3F|42|53|57)\w{3} "
    # A bare VARCHAR, and TEXT too, holds 256 bytes.
    column_types: ClassVar[Mapping[object, str]] = {**Engine.column_types, str: "VARCHAR(65535)"}
    # information_schema has no columns for late-binding views. Even quoted names are stored in lower case,
    # unless the cluster is set otherwise.
    schemas_query = "SELECT nspname FROM pg_catalog.pg_namespace"
    tables_query = """
        SELECT table_name FROM pg_catalog.svv_tables
        WHERE LOWER(:database) IN ('', LOWER(table_catalog)) AND LOWER(table_schema) = LOWER(:schema)
    """
    columns_query = """
        SELECT table_name, column_name, data_type, numeric_precision, numeric_scale FROM pg_catalog.svv_columns
        WHERE LOWER(table_schema) = LOWER(:schema) ORDER BY ordinal_position
    """

    def address(self, profile: Profile, project_dir: Path) -> Address:
        role = exp.to_identifier(first(profile, "role"))
        session = (exp.Command(this="SET ROLE", expression=self.render(role)),) if role else ()
        return Address(sa.URL.create(self.backend, **_place(profile)), profile, session)

    def is_target(self, address: Address, profile: Profile, project_dir: Path) -> bool:
        return _place(as_profile(address)) == _place(profile)

    def connect(self, address: Address, read_only: bool) -> sa.Connection:
        profile = as_profile(address)
        mode = first(profile, "sslmode")
        # The driver has no mode that encrypts without verifying.
        tls = {"ssl": mode != "disable", "sslmode": mode if mode == "verify-full" else "verify-ca"}
        arguments = {**_place(profile), **tls, **_login(profile)}
        return adopt(import_module("redshift_connector").connect(**arguments))

    def fold(self, name: str) -> str:
        return name.lower()

    def try_cast(self, text: Expression, kind: str, valid: str) -> Expression:
        # REGEXP_SUBSTR gives an empty text where nothing matches.
        found = exp.Anonymous(this="REGEXP_SUBSTR", expressions=[text.copy(), literal(f"^({valid})$")])
        return exp.cast(exp.Nullif(this=found, expression=literal("")), kind, dialect="duckdb")

    def quantile(self, value: Expression, share: float) -> None:
        return None

    def exact(self, text: Expression) -> list[Expression]:
        # Trailing spaces never count in a comparison, but they do in a VARCHAR's length. The cast drops CHAR's padding.
        varchar = exp.cast(text, "text")
        cased = exp.Anonymous(this="COLLATE", expressions=[varchar, literal("case_sensitive")])
        return [cased, exp.Length(this=varchar.copy())]

    def digest(self, text: Expression) -> Expression:
        return exp.Anonymous(this="STRTOL", expressions=[md5_digits(text), literal(16)])

    def message(self, error: BaseException) -> str:
        # The driver passes on all of the server's fields, and the detail among them quotes the row.
        fields = error.args[0] if error.args else None
        return f"{fields.get('C')} {fields.get('M')}" if isinstance(fields, dict) else super().message(error)

    def render(self, statement: Expression, *, pretty: bool = False) -> str:
        return super().render(_with_typed_literals(statement), pretty=pretty)


def _with_typed_literals(statement: Expression) -> Expression:
    """A text literal that a subquery selects has no type, and the outer query can then neither group nor compare it.

    In a UNION it takes the type of the other side, which need not be text.
    """
    statement = statement.copy()
    for select in list(statement.find_all(exp.Select)):
        if isinstance(select.parent, exp.Subquery | exp.CTE) and not isinstance(select.parent.parent, exp.SetOperation):
            for value in [each.unalias().unnest() for each in select.expressions]:
                if value.is_string:
                    value.replace(exp.cast(value, "text"))
    return statement


def _place(profile: Profile) -> dict[str, Any]:
    return {
        "host": required(profile, "host").lower(),
        "port": int(first(profile, "port") or 5439),
        "database": required(profile, "database", "dbname"),
    }


def _login(profile: Profile) -> dict[str, Any]:
    method = first(profile, "method") or "database"
    if method == "database":
        return {"user": required(profile, "user"), "password": required(profile, "password", "pass")}
    if method not in ("iam", "iam_role"):
        raise unsupported_login(f"`method: {method}`", "`database`, `iam` or `iam_role`")
    serverless = "serverless" in profile["host"] or str(profile.get("is_serverless")).lower() == "true"
    login = {"iam": True, "is_serverless": serverless, **picked(profile, "region", "db_groups", profile="iam_profile")}
    if serverless:
        login |= picked(profile, "serverless_work_group", "serverless_acct_id")
    else:
        login["cluster_identifier"] = required(profile, "cluster_id")
    if method == "iam_role":
        return login | {"group_federation": not serverless}
    keys = picked(profile, "access_key_id", "secret_access_key", auto_create="autocreate")
    return login | keys | {"db_user": required(profile, "user")}
