"""A re-execution. Dagster leaves out the steps that had succeeded, though what they read may since have been mended."""

from contextlib import suppress
from functools import partial

import dagster as dg

from tuva_dq_assets.errors import HeldError
from tuva_dq_assets.orchestration.asset_checks import evaluated
from tuva_dq_assets.orchestration.execution import Execution
from tuva_dq_assets.orchestration.layout import Layout
from tuva_dq_assets.orchestration.previews import previewed
from tuva_dq_assets.pipeline.building import FILES, load_files, run_models
from tuva_dq_assets.pipeline.run import Phase, Run
from tuva_dq_assets.pipeline.steps import resting_on
from tuva_dq_assets.warehouse.engines.duckdb import open_file


def catch_up_on_retry(run: Run, execution: Execution, layout: Layout) -> None:
    """Before a step of a re-execution, does what Dagster leaves out and the step cannot do without."""
    instance, parent_id = execution.instance, execution.run.parent_run_id
    if not parent_id:
        return
    parent, root = instance.get_run_by_id(parent_id), instance.get_run_by_id(execution.run.root_run_id or parent_id)
    if run.phase is not Phase.RUNNING and parent and root and parent.is_failure_or_canceled:
        _start_afresh(run, Execution(instance, root, layout.names), layout)
    retried = [step.name for op in execution.steps for step in layout.ops.get(op, ())]
    to_come = resting_on(run.steps, retried)
    for step in run.steps:
        if step.name not in to_come | run.build.done:
            with suppress(HeldError):
                run.perform(step)
                run.save()
                for relation in step.assets:
                    key, metadata = layout.names.quality_key(relation.name), previewed(relation, step, run)
                    instance.report_runless_asset_event(dg.AssetMaterialization(key, metadata=metadata))
                for arguments in evaluated(run, step, layout.checks.get(step.name, {})):
                    instance.report_runless_asset_event(dg.AssetCheckEvaluation(**arguments))


def _start_afresh(run: Run, original: Execution, layout: Layout) -> None:
    """Builds again what the original run built, since a file or a model may have been mended. No evidence stays."""
    names, location = layout.names, run.plan.location
    run.build = run.build.without_evidence()
    if location.duckdb_file and names.files_op(is_demo=run.plan.request.demo) in original.steps:
        load_files(run, partial(open_file, location.duckdb_file), known=run.build.unbuilt)
    if names.building_op("input_layer") in original.steps:
        with run.building(layout.built_by_us, known=[FILES, *layout.built_by_us]):
            for unique_id in run_models(run.plan, layout.built_by_us):
                run.built(unique_id)
    run.save()
