"""The plan for a user's own dbt project, from its manifest."""

from collections.abc import Mapping
from dataclasses import replace

from tuva_dq_assets.contract.loading import contract_from_models, load_contract
from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE, Contract, tables_of, wrapper_name
from tuva_dq_assets.contract.repairs import repaired
from tuva_dq_assets.dbt.manifest import Manifest, Node, table_name
from tuva_dq_assets.dbt.parsing import parsed_manifest
from tuva_dq_assets.dbt.project import TUVA_PACKAGE, Project
from tuva_dq_assets.dbt.reuse import Target, existing_manifest, given_manifest
from tuva_dq_assets.dbt.versions import READS_FILES, as_version
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.plan.domains import domain_notices, domains_of, evaluated
from tuva_dq_assets.plan.location import Location
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.vocabulary import Domain
from tuva_dq_assets.settings import Request
from tuva_dq_assets.warehouse.engines import engine_of_url

_PLACEHOLDER = "input_layer__provider_attribution is only Tuva's empty placeholder"


def plan_of_connector(request: Request, location: Location, project: Project) -> Plan:
    builds = location.builds
    switched_on = {domain for domain in Domain if project.switch(f"{domain}_enabled")}
    manifest = _manifest(request, location, project)
    if (
        builds
        and project.vars_of_file
        and as_version(used := manifest.document["metadata"]["dbt_version"]) < READS_FILES
    ):
        raise TuvaDqError(
            f"The project's vars are in vars.yml, which dbt {used} does not read.",
            "Name your own dbt, of 1.12 or later, in `dbt.executable`.",
        )
    nodes = enabled_wrappers(manifest)
    # A domain that is switched on and has no wrappers means an outdated manifest, not less to check.
    enabled = domains_of(nodes) | switched_on if request.domains is None else set(request.domains)
    domains = evaluated(enabled)
    has_placeholder = placeholder(manifest) is not None
    if has_placeholder and Domain.PROVIDER_ATTRIBUTION in domains:
        raise TuvaDqError(
            f"Provider attribution is to be checked, but by dbt's manifest {_PLACEHOLDER}.",
            "Set the var provider_attribution_enabled to true and use `tuva-dq run`; "
            "or leave that domain out of `--domains`.",
        )
    if absent := [table for table in tables_of(domains) if table not in nodes]:
        raise TuvaDqError(
            f"The dbt manifest has no enabled model {', '.join(map(wrapper_name, absent))}.",
            f"Install Tuva's package, set the var {DOMAIN_OF_TABLE[absent[0]]}_enabled to true and use "
            "`tuva-dq run`; or leave that domain out of `--domains`.",
        )
    nodes = {table: nodes[table] for table in tables_of(domains)}
    contract, notices = _contract(request, project, nodes)
    notices += domain_notices(request, enabled)
    if has_placeholder:
        notices.append(
            f"Provider attribution is left out: without the var provider_attribution_enabled, {_PLACEHOLDER}."
        )
    if not builds:
        notices.append(f"By dbt's manifest, the wrappers are in {next(iter(nodes.values()))['schema']}.")
    if builds and request.dbt.select:
        notices.append("Only `dbt.select` is built; what it leaves out is checked as it stands.")
    wrappers = {table: table_name(node) for table, node in nodes.items()}
    plan = Plan(request, location, domains, contract, wrappers, manifest, tuple(notices))
    untested = [] if plan.tests_with_dbt else manifest.connector_tests([node["unique_id"] for node in nodes.values()])
    caveat = f"The connector's dbt tests ({len(untested)}) were not run; see `dbt.test`." if untested else ""
    return replace(plan, caveat=caveat)


def enabled_wrappers(manifest: Manifest) -> dict[str, Node]:
    """By table, whether or not its domain is checked. A placeholder wraps nothing, and is not among them."""
    nodes = {table: node for table in DOMAIN_OF_TABLE if (node := manifest.model_named(wrapper_name(table)))}
    return {table: node for table, node in nodes.items() if node is not placeholder(manifest)}


def placeholder(manifest: Manifest) -> Node | None:
    """Before 0.18, claims enable this wrapper too. Until its own var is set, it reads nothing and has no rows.

    The manifest tells, not the row count: a table that the user did enable must fail when it is empty.
    """
    node = manifest.model_named(wrapper_name("provider_attribution"))
    is_tuvas = node and node["package_name"] == TUVA_PACKAGE
    return node if node and is_tuvas and not manifest.document["parent_map"][node["unique_id"]] else None


def _manifest(request: Request, location: Location, project: Project) -> Manifest:
    if project.given_manifest:
        target, is_all_built = _target(request, location, project), location.builds and not request.dbt.select
        return given_manifest(project, project.given_manifest, target, is_all_built=is_all_built)
    if location.builds:
        return parsed_manifest(project)
    return existing_manifest(project, _target(request, location, project))


def _target(request: Request, location: Location, project: Project) -> Target:
    engine = engine_of_url(location.address.url)
    if request.warehouse:
        return Target(engine.name, location.schema_prefix)
    profile = project.rendered_target()
    named = (profile[key] for key in ("dbname", "database", "project", "catalog") if profile.get(key))
    database = next(named, engine.default_database(location.address))
    return Target(engine.name, location.schema_prefix, database, profile.get("schema") or profile.get("dataset"))


def _contract(request: Request, project: Project, nodes: Mapping[str, Node]) -> tuple[Contract, list[str]]:
    if request.contract:
        return load_contract(request.contract, list(nodes)), []
    package = next(iter(nodes.values()))["package_name"]
    version = project.package_version(package)
    if package == TUVA_PACKAGE and version.startswith("0.18."):
        notice = f"Tuva {version} is installed. Its own contract is not valid, so the repaired 0.18 contract is used."
        return load_contract("0.18", list(nodes)), [notice]
    name = f"{package} {version}".strip()
    if package == TUVA_PACKAGE and version.startswith(("0.16.", "0.17.")):
        notice = f"Tuva {version} is installed. Its own contract is used, with the repairs in docs/contracts.md."
        return contract_from_models(name, list(nodes.values()), list(nodes), repaired), [notice]
    return contract_from_models(name, list(nodes.values()), list(nodes)), []
