"""Makes the plan. Without a dbt project of the user's, the wrappers are where Tuva puts them."""

from collections.abc import Mapping
from dataclasses import replace

from tuva_dq_assets.alerts.channels import refuse_unknown
from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE, tables_of, wrapper_name
from tuva_dq_assets.dbt.parsing import parsed_manifest
from tuva_dq_assets.dbt.project import Project
from tuva_dq_assets.dbt.reuse import manifests_of
from tuva_dq_assets.errors import TuvaDqError, refuse_unknown_names
from tuva_dq_assets.files.discovery import find_files
from tuva_dq_assets.files.left_out import FORMATS
from tuva_dq_assets.pipeline.lock import lock
from tuva_dq_assets.pipeline.reading import all_relations
from tuva_dq_assets.plan.connector import plan_of_connector
from tuva_dq_assets.plan.domains import domain_notices, domains_of, evaluated, switched
from tuva_dq_assets.plan.location import Location, locate
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.gate import WAIVABLE
from tuva_dq_assets.results.vocabulary import Domain, TableName
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suites import SUITES
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.store import WAYS_OUT


def make_plan(request: Request, *, builds: bool) -> Plan:
    """`builds` is whether dbt will run."""
    waivable = [name for suite in SUITES for name in suite.waivable]
    refuse_unknown_names("waivers", (table for each in request.waivers for table in each.tables), DOMAIN_OF_TABLE)
    refuse_unknown_names("waivers", (each.check for each in request.waivers), [*WAIVABLE, *waivable])
    refuse_unknown(request.alerts)
    location = locate(request, builds=builds)
    for suite in SUITES:
        suite.validate(request, location)
    if location.project and not (location.files or _is_built_elsewhere(location, location.project)):
        plan = plan_of_connector(request, location, location.project)
        _refuse_other_writers(plan)
    else:
        plan = _plan_without_connector(request, location)
    unsent = ["The demo sends no alerts."] if request.demo and request.alerts else []
    return replace(plan, notices=(*plan.notices, *unsent))


def _is_built_elsewhere(location: Location, project: Project) -> bool:
    """As on dbt's platform: only the project's vars are at hand."""
    return not (location.builds or project.has_profile or project.given_manifest or manifests_of(project))


def _plan_without_connector(request: Request, location: Location) -> Plan:
    everywhere = {table: TableName(location.schema("input_layer"), wrapper_name(table)) for table in DOMAIN_OF_TABLE}
    enabled = domains_of(_present(request, location, everywhere)) if request.domains is None else set(request.domains)
    if request.domains is None and location.project and not location.files:
        # A domain that is switched on and has no wrappers is an error, not less to check.
        enabled |= {domain for domain in Domain if location.project.switch(f"{domain}_enabled")}
    if location.files and location.project and location.project.switch("data_quality_enabled") is False:
        raise TuvaDqError("The var data_quality_enabled is false, so nothing would be checked.", "Set it to true.")
    by_vars = switched(request.dbt.vars, enabled)
    if request.domains is not None and by_vars != enabled:
        raise TuvaDqError("`--domains` and the `*_enabled` vars disagree.", "Give one of the two.")
    enabled = by_vars
    domains = evaluated(enabled)
    wrappers = {table: everywhere[table] for table in tables_of(domains)}
    contract = load_contract(request.contract or "1.0", list(wrappers))
    manifest = None
    if location.project and location.builds:
        switches = {f"{domain}_enabled": domain in domains for domain in Domain}
        project = replace(location.project, vars={**location.project.vars, **switches})
        location, manifest = replace(location, project=project), parsed_manifest(project)
    caveat = "This is the demo; its data is made up." if request.demo else ""
    notices = domain_notices(request, enabled)
    if location.project and not location.files:
        notices.append(
            f"The project has no profile or manifest here, so the contract is {contract.name}. See `--contract`."
        )
    return Plan(request, location, domains, contract, wrappers, manifest, tuple(notices), caveat)


def _refuse_other_writers(plan: Plan) -> None:
    assert plan.manifest
    schema = plan.location.output_schema
    ours = {(schema.lower(), relation.name) for relation in all_relations() if relation.exposure.is_in_json}
    for node in plan.manifest.models.values():
        if (node["schema"].lower(), node["alias"].lower()) in ours:
            cause = f"The dbt model {node['name']} writes {schema}.{node['alias']}, which tuva-dq writes too."
            raise TuvaDqError(cause, WAYS_OUT)


def _present(request: Request, location: Location, wrappers: Mapping[str, TableName]) -> list[str]:
    """The tables that have a file or a wrapper."""
    if request.demo:
        return list(wrappers)
    if location.files:
        delivery = find_files(location.files, wrappers, request.files)
        if delivery.batches:
            return list(delivery.batches)
        if foreign := [each.name for each in delivery.others if each.name.lower().partition(".")[0] in wrappers]:
            cause = f"Named after a table, but in no format that is read: {', '.join(foreign)}."
            raise TuvaDqError(cause, f"Save it as CSV UTF-8, or unpack it. {FORMATS}")
        raise TuvaDqError(
            f"No file in {location.files} is named after an input table.",
            "For a payer's own files, run `tuva-dq map` on that folder. "
            "Files in the contract's columns are named like medical_claim.csv or eligibility.parquet.",
        )
    with lock(location, request), Warehouse(location.address, read_only=True) as warehouse:
        existing = warehouse.existing(list(wrappers.values()))
    if not existing:
        raise TuvaDqError(
            f"{location.address} has no Input Layer Wrapper, such as {wrappers['medical_claim']}.",
            "Build them with dbt. If they are in another schema, give `--schema-prefix` or `--project-dir`.",
        )
    return [table for table, wrapper in wrappers.items() if wrapper in existing]
