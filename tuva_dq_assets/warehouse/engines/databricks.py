"""Databricks. Experimental: its SQL is analyzed by Spark in tests, never executed."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlglot import exp

from tuva_dq_assets.warehouse.address import Address
from tuva_dq_assets.warehouse.engines.base import Profile
from tuva_dq_assets.warehouse.engines.dbapi import Autocommitting, adopt
from tuva_dq_assets.warehouse.engines.profiles import as_profile, first, required, unsupported_login
from tuva_dq_assets.warehouse.engines.spark import Spark
from tuva_dq_assets.warehouse.sql import Expression


class Databricks(Spark):
    name = dialect = backend = "databricks"
    # Dropping a table would drop its grants.
    overwrites = True
    # A SQL warehouse refuses most of Spark's settings.
    session = ("SET TIME ZONE 'UTC'",)
    new_profile: ClassVar[Profile] = dict.fromkeys(("host", "http_path", "token", "catalog"))
    safe_errors = (
        r"\w+ : \[(TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND|NO_SUCH_CATALOG_EXCEPTION|INSUFFICIENT_PERMISSIONS"
        r"|UNRESOLVED_COLUMN|UNRESOLVED_ROUTINE|PARSE_SYNTAX_ERROR)[.\]]|\w+ : PERMISSION_DENIED:"
    )

    def address(self, profile: Profile, project_dir: Path) -> Address:
        place = _place(profile)
        return Address(sa.URL.create(self.backend, host=place["server_hostname"], database=place["catalog"]), profile)

    def is_target(self, address: Address, profile: Profile, project_dir: Path) -> bool:
        # The path counts too: it can choose the workspace, and a cluster can have a metastore of its own.
        return _place(as_profile(address)) == _place(profile)

    def connect(self, address: Address, read_only: bool) -> sa.Connection:
        profile = as_profile(address)
        place = _place(profile)
        settings = {**(profile.get("session_properties") or {})}
        settings.pop("databricks.catalog", None)
        login = _login(profile, place["server_hostname"])
        # The driver's telemetry reports errors.
        connection = import_module("databricks.sql").connect(
            **place, **login, session_configuration=settings, enable_telemetry=False
        )
        return adopt(connection, Autocommitting)

    def default_threads(self, address: Address) -> int:
        is_unattended = first(as_profile(address), "token", "password", "client_secret", "azure_client_secret")
        return super().default_threads(address) if is_unattended else 1

    def default_database(self, address: Address) -> str:
        return _place(as_profile(address))["catalog"]

    def exact(self, text: Expression) -> list[Expression]:
        # Bytes have no collation, and older runtimes have no COLLATE.
        return [text, exp.cast(text, "binary")]

    def render(self, statement: Expression, *, pretty: bool = False) -> str:
        # `${...}` would be replaced even inside a string literal.
        return super().render(statement, pretty=pretty).replace("${", r"$\u007B")


def _place(profile: Profile) -> dict[str, str]:
    catalog = first(profile, "database", "catalog") or first(
        profile.get("session_properties") or {}, "databricks.catalog"
    )
    return {
        "server_hostname": required(profile, "host").lower().removeprefix("https://").rstrip("/"),
        "http_path": "/" + required(profile, "http_path").lstrip("/"),
        # dbt's default, whatever the workspace's is.
        "catalog": (catalog or "hive_metastore").lower(),
    }


def _login(profile: Profile, host: str) -> dict[str, Any]:
    if token := first(profile, "token", "password"):
        return {"access_token": token}
    if required(profile, "token", "auth_type") != "oauth":
        raise unsupported_login(f"`auth_type: {profile['auth_type']}`", "a `token` or `auth_type: oauth`")
    if not first(profile, "azure_client_secret", "client_secret"):
        return {"auth_type": "databricks-oauth"}
    config = _principal(profile, host)
    return {"credentials_provider": lambda: config.authenticate}


def _principal(profile: Profile, host: str) -> Any:
    """As in dbt, `client_id` may be Databricks' principal or Azure's: the likelier is tried first."""
    config = partial(import_module("databricks.sdk.core").Config, host=host)
    prefix = "azure_" if first(profile, "azure_client_secret") else ""
    name, secret = required(profile, f"{prefix}client_id"), required(profile, f"{prefix}client_secret")
    azure = partial(config, auth_type="azure-client-secret", azure_client_id=name, azure_client_secret=secret)
    own = partial(config, auth_type="oauth-m2m", client_id=name, client_secret=secret)
    if prefix:
        return azure()
    # Databricks' own secrets begin so.
    likelier, other = (own, azure) if secret.startswith("dose") else (azure, own)
    try:
        return likelier()
    except ValueError:
        return other()
