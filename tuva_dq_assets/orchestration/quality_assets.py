"""One asset for each relation that a step writes."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from tuva_dq_assets.logical.failure_keys import FAILURE_KEYS
from tuva_dq_assets.orchestration.checks import checks_of
from tuva_dq_assets.orchestration.session import POOL, RESOURCE_KEY, current_run, quality_key
from tuva_dq_assets.pipeline.plan import Plan
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.pipeline.step import Step
from tuva_dq_assets.report.markdown import preview
from tuva_dq_assets.results import RULE_RESULTS, RULE_SAMPLES, Relation


def quality_assets(step: Step, plan: Plan, input_layer: Sequence[dg.AssetKey]) -> dg.AssetsDefinition:
    """A step that needs no other waits for the `input_layer`, whose build it measures."""
    checks, first = list(checks_of(step, plan)), quality_key(step.name)
    deps = [quality_key(need.name) for need in step.needs] or input_layer
    specs = [
        dg.AssetSpec(
            quality_key(relation.name),
            deps=deps,
            description=description,
            group_name=step.group,
            metadata={"dagster/table_name": f"{plan.location.output_schema}.{relation.name}"},
        )
        for relation, description in step.writes.items()
    ]

    @dg.multi_asset(
        name=f"data_quality__{step.name}",
        specs=specs,
        check_specs=[check.spec(first) for check in checks],
        # So that the UI can run a rule's check alone.
        can_subset=step.name == RULE_RESULTS.name,
        required_resource_keys={RESOURCE_KEY},
        pool=POOL,
    )
    def assets(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with current_run(context) as run:
            run.perform(step)
            run.save()
            relations = [each for each in step.writes if quality_key(each.name) in context.selected_asset_keys]
            wanted = [check for check in checks if check.spec(first).key in context.selected_asset_check_keys]
            events = [*(_materialized(each, run) for each in relations), *(each.result(first, run) for each in wanted)]
        yield from events

    return assets


def _materialized(relation: Relation[Any], run: Run) -> dg.MaterializeResult[Any]:
    metadata: dict[str, Any] = {"build_id": run.ledger.build_id}
    # These hold record values, and so stay in the warehouse.
    if relation not in (FAILURE_KEYS, RULE_SAMPLES):
        rows = run.store.read(relation)
        metadata |= {"dagster/row_count": len(rows), "preview": dg.MetadataValue.md(preview(relation, rows))}
    return dg.MaterializeResult(asset_key=quality_key(relation.name), metadata=metadata)
