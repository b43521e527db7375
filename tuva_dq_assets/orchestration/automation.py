"""The schedule of `refresh`, and the sensor that speaks for the runs that could not."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.orchestration.liveness import RESULTS_TAG, fail_the_dead, is_finished, mark_finished
from tuva_dq_assets.pipeline.finishing import Finisher
from tuva_dq_assets.pipeline.plan import Plan
from tuva_dq_assets.pipeline.status import record_death
from tuva_dq_assets.settings import ScheduleSettings

_DAILY = ScheduleSettings(cron="0 6 * * *")
_GOING = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED", "CANCELING")]
_FAILED = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


def refresh_schedule(plan: Plan, job_name: str) -> dg.ScheduleDefinition:
    settings = plan.request.schedule or _DAILY

    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        return dg.SkipReason("The last run is still going.") if _is_going(plan, context.instance) else dg.RunRequest()

    try:
        return dg.ScheduleDefinition(
            name=f"{job_name}_schedule",
            job_name=job_name,
            execution_fn=tick,
            cron_schedule=settings.cron,
            execution_timezone=settings.timezone,
            default_status=dg.DefaultScheduleStatus["RUNNING" if plan.request.schedule else "STOPPED"],
        )
    except dg.DagsterInvalidDefinitionError:
        raise TuvaDqError(
            f"`schedule.cron` is not valid: {settings.cron}", 'Write five fields, as in "0 6 * * *".'
        ) from None


def alert_sensor(plan: Plan) -> dg.SensorDefinition:
    """It polls, because a run status sensor misses what ended before its first tick, and never retries."""

    @dg.sensor(
        name="tuva_dq_alerts",
        description="Records and tells of runs that died before finishing, and retries undelivered alerts.",
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        # Recording needs the turn, and a tick may not wait for it.
        if not _is_going(plan, context.instance):
            recent = dg.RunsFilter(tags=_tags(plan), statuses=_FAILED, updated_after=datetime.now(UTC) - timedelta(7))
            for record in context.instance.get_run_records(recent, ascending=True):
                run = record.dagster_run
                was_withdrawn = run.status is dg.DagsterRunStatus.CANCELED and not record.start_time
                if not is_finished(run) and not was_withdrawn:
                    record_death(plan.request, plan.location, run.run_id, record.create_timestamp)
                    mark_finished(context.instance, run.run_id)
        Finisher(plan.request, plan.location).deliver()
        return dg.SkipReason("This sensor launches no runs.")

    return sensor


def _is_going(plan: Plan, instance: dg.DagsterInstance) -> bool:
    fail_the_dead(instance)
    return bool(instance.get_runs(dg.RunsFilter(tags=_tags(plan), statuses=_GOING), limit=1))


def _tags(plan: Plan) -> dict[str, str]:
    return {RESULTS_TAG: plan.location.identity}
