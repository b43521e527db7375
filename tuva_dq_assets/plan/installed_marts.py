"""Which marts the user has, and what their version of Tuva calls them."""

from typing import NamedTuple

from tuva_dq_assets.contract.mart_homes import homes
from tuva_dq_assets.contract.marts import catalog
from tuva_dq_assets.dbt.project import TUVA_PACKAGE
from tuva_dq_assets.plan.model import Plan


class Installation(NamedTuple):
    tuva_name: str | None = None
    """None if the version has no such mart."""
    installed: bool | None = None
    """None if the version can have it, and no dbt project says whether it does."""


def installations(plan: Plan) -> dict[str, Installation]:
    """By mart. A manifest without any of them, such as the bundled project's, does not tell which the user has."""
    own = homes().before_1_0 if is_before_1_0(plan) else homes().since_1_0
    models = [(node["package_name"], node["name"]) for node in plan.manifest.models.values()] if plan.manifest else []
    enabled = {mart for mart, home in own.items() if home.is_among(models)}
    possible = {mart: Installation(own[mart].name or mart, mart in enabled if enabled else None) for mart in own}
    return {mart: possible.get(mart, Installation(None, False)) for mart in catalog().marts}


def is_before_1_0(plan: Plan) -> bool:
    """The package comes first, since a user may try another contract before upgrading."""
    if plan.location.project and (version := plan.location.project.package_version(TUVA_PACKAGE)):
        return version.startswith("0.")
    return any(column.name in homes().former_columns for table in plan.contract.tables for column in table.columns)
