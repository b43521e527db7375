"""The rows on an asset's page. Dagster shows those of the last materialization until it is told otherwise."""

from collections.abc import Collection
from functools import partial
from typing import Any

import dagster as dg

from tuva_dq_assets.orchestration.execution import Execution
from tuva_dq_assets.orchestration.layout import Layout
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.report.markdown import markdown
from tuva_dq_assets.results.gate import SOURCE_STATUS
from tuva_dq_assets.results.vocabulary import Relation
from tuva_dq_assets.suite.sections import preview
from tuva_dq_assets.suite.step import Step


def previewed(relation: Relation[Any], step: Step, run: Run) -> dict[str, Any]:
    """Returns the metadata of the relation's asset."""
    metadata: dict[str, Any] = {"build_id": run.build.build_id}
    if relation.exposure.may_be_shown:
        listing = step.previews.get(relation, partial(preview, relation))(run.store.read(relation))
        metadata |= {"dagster/row_count": len(listing.rows), "preview": dg.MetadataValue.md(markdown([listing]))}
    return metadata


def renew_previews(execution: Execution, layout: Layout, done: Collection[str], reason: str, run: Run | None) -> None:
    """Observes each asset that this run did not materialize, and whose preview no longer says what is true.

    Without a `run`, the warehouse is not asked.
    """
    instance, steps = execution.instance, [step for own in layout.ops.values() for step in own]
    assets = {layout.names.quality_key(each.name): (each, step) for step in steps for each in step.assets}
    for record in instance.get_asset_records(list(assets)):
        key, made = record.asset_entry.asset_key, record.asset_entry.last_materialization_record
        relation, step = assets[key]
        is_current = step.name in done
        if not (made and relation.exposure.may_be_shown) or (is_current and made.run_id == execution.run.run_id):
            continue
        # The sources' status is made at every publication, also when the gate skips its step.
        if run and (is_current or relation == SOURCE_STATUS):
            metadata = previewed(relation, step, run)
        else:
            metadata = {"dagster/row_count": 0, "preview": dg.MetadataValue.md(f"Not evaluated: {reason}.")}
        if metadata["preview"] != _shown(instance, key, made):
            instance.report_runless_asset_event(dg.AssetObservation(key, metadata=metadata))


def _shown(instance: dg.DagsterInstance, key: dg.AssetKey, made: dg.EventLogRecord) -> object:
    since = dg.AssetRecordsFilter(key, after_storage_id=made.storage_id)
    observations = [each.asset_observation for each in instance.fetch_observations(since, limit=1).records]
    latest = next(iter(observations), made.asset_materialization)
    return latest and latest.metadata.get("preview")
