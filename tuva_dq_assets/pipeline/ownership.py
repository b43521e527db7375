"""Results belong to the input layer that they describe, and a run on another may not touch them."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.ownership import claim_database
from tuva_dq_assets.pipeline.first_release import is_surely_described
from tuva_dq_assets.plan.location import Location
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.structural import MATRIX
from tuva_dq_assets.results.vocabulary import Exposure, Relation, TableName
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines import engine_of_url
from tuva_dq_assets.warehouse.engines.duckdb import create_file
from tuva_dq_assets.warehouse.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wrapper:
    input_table_name: str
    wrapper_schema: str
    """With its database, unless that is the one of the results: a copy of a database is no other input layer."""
    wrapper_name: str
    dbt_target: str | None
    """What of dbt's settings decides the schema, and is known before dbt parses."""
    is_quoted: bool | None = None

    @property
    def table_name(self) -> TableName:
        database, _, schema = self.wrapper_schema.rpartition(".")
        return TableName(schema, self.wrapper_name, database or None, bool(self.is_quoted))


WRAPPERS = Relation("input_layer_wrappers", Wrapper, Exposure.INTERNAL)


class AnothersResultsError(TuvaDqError):
    def __init__(self, cause: str, when_to_take_over: str) -> None:
        super().__init__(
            f"{cause} They were left as they are.",
            "To keep both, set `output_schema` in tuva_dq.yml to a schema for each. To keep nothing of this run, give "
            f"`--no-publish`. {when_to_take_over}, run once with `--input-layer-moved`.",
        )


def wrappers_of(plan: Plan) -> list[Wrapper]:
    address, target = plan.location.address, _dbt_target(plan.location)
    own = {str(name).lower() for name in (engine_of_url(address.url).default_database(address), address.url.database)}
    return [
        Wrapper(
            table,
            (f"{name.database}.{name.schema}" if name.database and name.database.lower() not in own else name.schema),
            name.name,
            target,
            name.quoted,
        )
        for table, name in plan.wrappers.items()
    ]


def refuse_anothers(plan: Plan, warehouse: Warehouse, store: Store) -> None:
    if plan.request.input_layer_moved:
        return
    if stored := store.read(WRAPPERS):
        if not _is_same(stored, planned := wrappers_of(plan)):
            theirs, ours = _schemas(stored), _schemas(planned)
            instead = f"not the one in {ours}" if theirs != ours else "when its tables had other names"
            raise AnothersResultsError(
                f"The results in {plan.location.output_schema} describe the input layer in {theirs}, {instead}.",
                "If the input layer has really moved",
            )
    elif is_unowned(store) and not is_surely_described(plan, warehouse, store):
        raise AnothersResultsError(
            f"Release 0.1.0 wrote the results in {plan.location.output_schema}, and did not store which input layer "
            f"they describe. It may not be the one in {_schemas(wrappers_of(plan))}.",
            "If it is this one",
        )


def is_unowned(store: Store) -> bool:
    """Whether release 0.1.0 wrote the results, which did not store what they describe."""
    return not store.read(WRAPPERS) and bool(store.read(MATRIX))


def prepare_database(plan: Plan, warehouse: Warehouse) -> None:
    location = plan.location
    if location.files and location.duckdb_file:
        claim_database(location.duckdb_file, "demo" if plan.request.demo else "files")
    elif location.builds and location.duckdb_file:
        # As dbt is about to; the status must say `running` before it does.
        create_file(location.duckdb_file)
    # A run that publishes nothing cannot invalidate what is published of the tables that it rebuilds.
    with suppress(TuvaDqError):
        schema, is_unpublished = location.output_schema, plan.request.no_publish and location.builds
        if is_unpublished and _is_same(Store(warehouse, schema).read(WRAPPERS), wrappers_of(plan)):
            log.warning(
                "This rebuilds the input layer that %s describes, and leaves those results as they are.", schema
            )


def other_input_layer(location: Location, store: Store) -> str | None:
    """Where the input layer of the stored results is, if even without a plan it seems not to be this one."""
    stored, target = store.read(WRAPPERS), _dbt_target(location)
    if location.project and not location.files:
        is_other = any(target and each.dbt_target not in (None, target) for each in stored)
    else:
        is_other = all(each.wrapper_schema.lower() != location.schema("input_layer").lower() for each in stored)
    return _schemas(stored) if stored and is_other else None


def _is_same(stored: Sequence[Wrapper], planned: Sequence[Wrapper]) -> bool:
    """Domains may come and go, so only the tables of both are compared; if there are none, the schemas."""
    theirs, ours = (
        {each.input_table_name: (each.wrapper_schema.lower(), each.wrapper_name.lower()) for each in wrappers}
        for wrappers in (stored, planned)
    )
    if common := theirs.keys() & ours.keys():
        return all(theirs[table] == ours[table] for table in common)
    return not dict(theirs.values()).keys().isdisjoint(dict(ours.values()))


def _dbt_target(location: Location) -> str | None:
    # With `--warehouse`, `check` needs no profile.
    with suppress(TuvaDqError):
        if location.project and not location.files:
            profile = location.project.rendered_target()
            return f"{profile.get('schema') or profile.get('dataset')} {location.schema_prefix or ''}".strip().lower()
    return None


def _schemas(wrappers: Sequence[Wrapper]) -> str:
    return " and ".join(sorted({each.wrapper_schema for each in wrappers}))
