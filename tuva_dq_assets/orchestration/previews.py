"""The rows on an asset's page. Dagster shows those of the last materialization until it is told otherwise."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import dagster as dg

from tuva_dq_assets.orchestration.names import Names
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.report.markdown import markdown
from tuva_dq_assets.results.gate import SOURCE_STATUS, SourceStatus
from tuva_dq_assets.results.vocabulary import Relation
from tuva_dq_assets.suite.sections import Listing, preview
from tuva_dq_assets.suite.step import Step


def previewed(relation: Relation[Any], step: Step, run: Run) -> dict[str, Any]:
    """Returns the metadata of the relation's asset."""
    metadata: dict[str, Any] = {"build_id": run.build.build_id}
    if relation.exposure.may_be_shown:
        metadata |= _of_listing(step.previews.get(relation, partial(preview, relation))(run.store.read(relation)))
    return metadata


def renew_source_status(instance: dg.DagsterInstance, names: Names, rows: Sequence[SourceStatus]) -> None:
    """Every run writes `source_status`, also one that skips its step, so its page must not keep an earlier `ready`.

    It takes a materialization, because the page ignores an observation's metadata.
    """
    key, metadata = names.quality_key(SOURCE_STATUS.name), _of_listing(preview(SOURCE_STATUS, rows))
    shown = (event := instance.get_latest_materialization_event(key)) and event.asset_materialization
    if shown and shown.metadata.get("preview") != metadata["preview"]:
        instance.report_runless_asset_event(dg.AssetMaterialization(key, metadata=metadata))


def _of_listing(listing: Listing) -> dict[str, Any]:
    return {"dagster/row_count": len(listing.rows), "preview": dg.MetadataValue.md(markdown([listing]))}
