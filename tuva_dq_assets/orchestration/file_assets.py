"""The loaded files, as the assets that the bundled dbt project reads."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource
from more_itertools import map_reduce

from tuva_dq_assets.files.loading import RAW
from tuva_dq_assets.orchestration.names import Names
from tuva_dq_assets.orchestration.session import current_run
from tuva_dq_assets.pipeline.building import load_files
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.mapping import MAPPED_COLUMNS, SHOWN_TOTALS, LoadOutcome
from tuva_dq_assets.results.structural import FILE_LOADS

# Not `duckdb`, which a user's own code location may have taken.
_DUCKDB = "tuva_dq_duckdb"


def duckdb_resource(plan: Plan, names: Names) -> dict[str, DuckDBResource]:
    return {names.of(_DUCKDB): DuckDBResource(database=str(plan.location.duckdb_file))}


def file_assets(plan: Plan, names: Names) -> dg.AssetsDefinition:
    """The files load together or not at all."""
    origin = "DEMO: made-up {} records." if plan.request.demo else "The {} file, as loaded."
    keys = {table: names.key(dg.AssetKey([RAW, table])) for table in plan.tables}
    kinds = {"duckdb", "demo"} if plan.request.demo else {"duckdb"}

    @dg.multi_asset(
        name=names.files_op(is_demo=plan.request.demo),
        specs=[
            dg.AssetSpec(key, description=origin.format(table), group_name="input_layer", kinds=kinds)
            for table, key in keys.items()
        ],
        required_resource_keys={names.resource, names.of(_DUCKDB)},
        pool=names.pool,
    )
    def files(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with current_run(context, names, builds=True) as run:
            database = getattr(context.resources, names.of(_DUCKDB))
            accounts = load_files(run, database.get_connection, known=run.build.unbuilt)
        for each in accounts[FILE_LOADS]:
            metadata = {"dagster/row_count": each.rows_loaded, "read": each.rows_read}
            metadata["quarantined"] = each.rows_quarantined
            if mapped := [
                column for column in accounts[MAPPED_COLUMNS] if column.input_table_name == each.input_table_name
            ]:
                metadata["turned into null by the mapping"] = sum(column.nulled_count for column in mapped)
            totals = (total for total in accounts[SHOWN_TOTALS] if total.input_table_name == each.input_table_name)
            rows = map_reduce(totals, lambda total: total.outcome, lambda total: total.row_count, sum)
            if mapped or LoadOutcome.REPLACED in rows:
                metadata["replaced by a later file"] = rows.get(LoadOutcome.REPLACED, 0)
            metadata |= {str(name): rows[name] for name in (LoadOutcome.FILTERED, LoadOutcome.VOIDED) if name in rows}
            yield dg.MaterializeResult(asset_key=keys[each.input_table_name], metadata=metadata)

    return files
