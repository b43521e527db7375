"""The job that checks the input layer as it is, and the sensor that starts it when someone else has changed that."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import dagster as dg

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.orchestration.automation import is_going
from tuva_dq_assets.orchestration.layout import Layout
from tuva_dq_assets.orchestration.starting import GOING, Partitions, Tick, run_requests
from tuva_dq_assets.pipeline.changed_input import Fingerprints, current_fingerprints, stored_fingerprints
from tuva_dq_assets.pipeline.lock import lock
from tuva_dq_assets.pipeline.ownership import other_input_layer
from tuva_dq_assets.pipeline.reading import last_status
from tuva_dq_assets.results.vocabulary import State
from tuva_dq_assets.settings.operation import RecheckSettings
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.store import Store

_JOB = "tuva_dq_recheck"


def recheck_job(layout: Layout, all_but_the_build: dg.AssetSelection) -> Any:
    return dg.define_asset_job(
        layout.names.of(_JOB),
        all_but_the_build,
        description="Checks the input layer as it is, without building it.",
        executor_def=dg.in_process_executor,
        tags={layout.names.results_tag: layout.plan.location.identity},
    )


def change_sensor(layout: Layout, partitions: Partitions) -> dg.SensorDefinition:
    """It is stopped unless `recheck` is set, because each tick reads the input layer, which may cost money."""
    plan, settings = layout.plan, layout.plan.request.recheck

    @dg.sensor(
        name=layout.names.of("tuva_dq_changes"),
        job_name=layout.names.of(_JOB),
        description="Checks the input layer again when it has changed since it was checked, as after `dbt run`.",
        minimum_interval_seconds=round(60 * (settings or RecheckSettings()).every_minutes),
        default_status=dg.DefaultSensorStatus["RUNNING" if settings else "STOPPED"],
    )
    def sensor(context: dg.SensorEvaluationContext) -> Tick:
        if is_going(layout, context.instance):
            return dg.SkipReason(GOING)
        try:
            with (
                lock(plan.location, plan.request, waits=False),
                Warehouse(plan.location.address, read_only=True, threads=plan.request.threads) as warehouse,
            ):
                return _tick(context, layout, partitions, warehouse)
        except TuvaDqError as error:
            return dg.SkipReason(error.cause)

    return sensor


def _tick(context: dg.SensorEvaluationContext, layout: Layout, partitions: Partitions, warehouse: Warehouse) -> Tick:
    """The cursor is the state of the input layer that the last run was started for, until the results are of it."""
    store = Store(warehouse, layout.plan.location.output_schema)
    status, checked = last_status(store), stored_fingerprints(store)
    if not (status and checked) or other_input_layer(layout.plan.location, store):
        return dg.SkipReason("No run has stored a fingerprint of this input layer yet.")
    found = current_fingerprints(warehouse, store)
    # A run that could not evaluate leaves the earlier fingerprints, to which the input layer may have been restored.
    if found == checked and not (context.cursor and status.state is State.ERROR):
        context.update_cursor(None)
        return dg.SkipReason("The input layer is as it was checked.")
    if _digest(found) == context.cursor and status.state is State.ERROR:
        return dg.SkipReason("The input layer is as it was when the last run could not evaluate it.")
    warehouse.close()
    if current_fingerprints(warehouse, store) != found:
        return dg.SkipReason("The input layer is changing as it is read.")
    context.update_cursor(_digest(found))
    return run_requests(partitions, context.instance, datetime.now(UTC))


def _digest(fingerprints: Fingerprints) -> str:
    in_order = [(table, own and sorted(map(repr, own))) for table, own in fingerprints.items()]
    return hashlib.sha256(repr(in_order).encode()).hexdigest()[:16]
