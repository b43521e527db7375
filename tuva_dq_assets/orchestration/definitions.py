"""Puts the assets, the resource and the `refresh` job together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_dbt import DagsterDbtTranslator

from tuva_dq_assets.errors import TuvaDqError, telling_no_secret
from tuva_dq_assets.orchestration.asset_checks import checks_of
from tuva_dq_assets.orchestration.automation import alert_sensor
from tuva_dq_assets.orchestration.dbt_assets import DbtModels, keys_by_unique_id
from tuva_dq_assets.orchestration.file_assets import duckdb_resource, file_assets
from tuva_dq_assets.orchestration.handover import Handover, require_what_was_loaded
from tuva_dq_assets.orchestration.layout import Layout, ops_of
from tuva_dq_assets.orchestration.names import Names
from tuva_dq_assets.orchestration.quality_assets import QualityAssets
from tuva_dq_assets.orchestration.rechecking import change_sensor, recheck_job
from tuva_dq_assets.orchestration.session import OnFinish, run_resource
from tuva_dq_assets.orchestration.starting import arrival_sensor, refresh_schedule
from tuva_dq_assets.orchestration.translation import Translation
from tuva_dq_assets.pipeline.planning import make_plan
from tuva_dq_assets.pipeline.steps import steps_of
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.settings import Settings, request_of, settings_file


@dataclass(frozen=True)
class Deployment:
    """The arguments of `build_definitions`."""

    users_assets: Sequence[dg.AssetsDefinition] = ()
    names: Names = field(default_factory=Names)
    translator: DagsterDbtTranslator | None = None
    automation_condition: dg.AutomationCondition[Any] | None = None
    compact: bool = False
    settings_file: Path | None = None


def build_definitions(
    settings: Settings | Path | str | None = None,
    dbt_assets: Sequence[dg.AssetsDefinition] | dg.AssetsDefinition | None = None,
    *,
    name: str | None = None,
    translator: DagsterDbtTranslator | None = None,
    automation_condition: dg.AutomationCondition[Any] | None = None,
    compact: bool = False,
) -> dg.Definitions:
    """The pipeline's assets and its `refresh` job, to merge into a Dagster code location.

    Args:
        settings: A `Settings`, or the path of a settings file. By default they are found as the commands find them.
        dbt_assets: Your own `@dbt_assets` for the same project, whose models are then not defined again.
        name: Prefixes the asset keys, job, schedule, sensors and resources, for one connector among several.
        translator: Yours, for every dbt model that is defined here.
        automation_condition: For the assets that are defined here, unless the translator gives them one.
        compact: The same assets and checks in at most four steps, for executors that start a process per step.
    """
    with telling_no_secret():
        users_assets = [dbt_assets] if isinstance(dbt_assets, dg.AssetsDefinition) else dbt_assets or ()
        file = None if isinstance(settings, Settings) else Path(settings) if settings else settings_file()
        deployment = Deployment(users_assets, Names(name), translator, automation_condition, compact, file)
        return definitions_of(make_plan(request_of(settings), builds=True), deployment)


@dg.definitions
def workspace_definitions() -> dg.Definitions:
    with telling_no_secret():
        handover = Handover.received()
        file = Path(handover.config) if handover.config else settings_file()
        definitions = definitions_of(plan := handover.plan(), Deployment(settings_file=file))
        require_what_was_loaded(definitions, plan.request.state)
    # Assets that are materialized by hand take the code location's executor, not the job's.
    return dg.Definitions.merge(definitions, dg.Definitions(executor=dg.in_process_executor))


def definitions_of(plan: Plan, deployment: Deployment, on_finish: OnFinish | None = None) -> dg.Definitions:
    assert plan.manifest
    names, condition, steps = deployment.names, deployment.automation_condition, list(steps_of(plan))
    _refuse_another_target(plan, deployment.users_assets)
    theirs = {name: key for assets in deployment.users_assets for name, key in keys_by_unique_id(assets).items()}
    translation = Translation(names, theirs, deployment.translator, condition, bool(plan.location.files))
    models = DbtModels(plan, plan.manifest, translation)
    judged = models.keys(model for step in steps for check in step.asset_checks for model in check.models)
    ops, built_by_others = (
        ops_of(steps, names, plan, compact=deployment.compact),
        models.input_layer_ids & theirs.keys(),
    )
    input_layer = models.input_layer()
    layout = Layout(
        plan,
        names,
        ops,
        checks_of(steps, names, judged),
        [theirs[each] for each in built_by_others],
        list(keys_by_unique_id(input_layer)) if input_layer else [],
        deployment.settings_file,
    )
    resources: dict[str, object] = {names.resource: run_resource(layout, on_finish)}

    assets, measured = [], set(models.keys(plan.wrapper_ids).values())
    if plan.location.files:
        assets.append(file_assets(plan, names))
        resources |= duckdb_resource(plan, names)
    if input_layer:
        assets.append(input_layer)
        # A selection of the user's need not hold the wrappers, and must still be built first.
        measured |= set(input_layer.keys) if plan.request.dbt.select else set()
    quality = list(starmap(QualityAssets(layout, sorted(measured), judged, condition).op, ops.items()))
    checking = [each for each in quality if each.keys]
    checks = [each for each in quality if isinstance(each, dg.AssetChecksDefinition)]
    if plan.request.dbt.downstream and not (plan.location.files or plan.request.structural_only):
        checking.append(models.downstream(plan.request.dbt.downstream, input_layer))

    assets += checking
    partitions = _partitions(layout, assets, deployment.users_assets)
    recheck = recheck_job(layout, dg.AssetSelection.assets(*checking) | dg.AssetSelection.checks(*checks))
    return dg.Definitions(
        assets,
        asset_checks=checks,
        jobs=[_job(layout, dg.AssetSelection.assets(*assets) | dg.AssetSelection.checks(*checks)), recheck],
        schedules=[refresh_schedule(layout, partitions)],
        sensors=[
            alert_sensor(layout),
            *arrival_sensor(layout, partitions),
            change_sensor(layout, _partitions(layout, checking, ())),
        ],
        resources=resources,
    )


def _job(layout: Layout, ours: dg.AssetSelection) -> Any:
    plan, theirs = layout.plan, layout.built_by_others
    description = ("DEMO, on made-up data. " if plan.request.demo else "") + "Builds the input layer, then checks it."
    # A step takes half a second in process, and several in a process of its own.
    return dg.define_asset_job(
        layout.names.job,
        ours | dg.AssetSelection.assets(*theirs).without_checks() if theirs else ours,
        description=description,
        executor_def=dg.in_process_executor,
        tags={layout.names.results_tag: plan.location.identity},
    )


def _partitions(
    layout: Layout, ours: Sequence[dg.AssetsDefinition], theirs: Sequence[dg.AssetsDefinition]
) -> dg.PartitionsDefinition[Any] | None:
    """Of the job. Dagster lets it have one at most."""
    specs = [spec for each in ours for spec in each.specs]
    specs += [spec for each in theirs for spec in each.specs if spec.key in layout.built_by_others]
    return next((spec.partitions_def for spec in specs if spec.partitions_def is not None), None)


def _refuse_another_target(plan: Plan, users_assets: Sequence[dg.AssetsDefinition]) -> None:
    ours = {str(wrapper).lower() for wrapper in plan.wrappers.values()}
    for spec in (spec for assets in users_assets for spec in assets.specs):
        built = spec.metadata.get("dagster/table_name")
        if built and spec.metadata.get("dagster_dbt/unique_id") in plan.wrapper_ids and built.lower() not in ours:
            raise TuvaDqError(
                f"Your own @dbt_assets build {built}, which is not a wrapper that tuva-dq would check.",
                "Give both the same dbt target and vars.",
            )
