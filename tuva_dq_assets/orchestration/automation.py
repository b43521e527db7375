"""The sensor that speaks for the runs that could not."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import dagster as dg

from tuva_dq_assets.errors import LockedError, TuvaDqError
from tuva_dq_assets.orchestration.asset_checks import show_unevaluated
from tuva_dq_assets.orchestration.execution import Execution, fail_the_dead
from tuva_dq_assets.orchestration.layout import Layout
from tuva_dq_assets.orchestration.previews import renew_source_status
from tuva_dq_assets.orchestration.their_builds import failed_builds
from tuva_dq_assets.pipeline.failing import failed_status, record_without_a_run
from tuva_dq_assets.pipeline.finishing import DIED, Finisher
from tuva_dq_assets.results.vocabulary import RunStatus
from tuva_dq_assets.suite.result import GATE_IS_CLOSED

_GOING = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED", "CANCELING")]
_ENDED = [dg.DagsterRunStatus[name] for name in ("SUCCESS", "FAILURE", "CANCELED")]


def alert_sensor(layout: Layout) -> dg.SensorDefinition:
    """It polls, because a run status sensor misses what ended before its first tick, and never retries."""
    plan = layout.plan

    @dg.sensor(
        name=layout.names.of("tuva_dq_alerts"),
        description="Records and tells of runs that died before finishing, and retries undelivered alerts.",
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        is_idle = not is_going(layout, context.instance)
        # A tick may not wait for the lock. The next will try again.
        with suppress(LockedError):
            for execution, failed in _unfinished(layout, context.instance) if is_idle else ():
                if record_without_a_run(plan.request, failed, plan.location, if_locked="raise"):
                    show_unevaluated(execution, layout.checks, (), GATE_IS_CLOSED)
                    renew_source_status(context.instance, layout.names, [])
                execution.mark_finished()
        # A warehouse that is asked at every tick would never be suspended.
        latest = "".join(run.run_id for run in context.instance.get_runs(_ours(layout, _ENDED), limit=1)) or "none"
        is_due = is_idle and context.cursor != latest
        if Finisher(plan.request, plan.location).deliver(also_stored=is_due) and is_due:
            context.update_cursor(latest)
        return dg.SkipReason("This sensor launches no runs.")

    return sensor


def is_going(layout: Layout, instance: dg.DagsterInstance) -> bool:
    fail_the_dead(instance, layout.plan.request.state)
    return bool(instance.get_runs(_ours(layout, _GOING), limit=1))


def is_unjudged(layout: Layout, instance: dg.DagsterInstance) -> bool:
    """Whether the latest run failed without a verdict."""
    latest = instance.get_runs(_ours(layout, _ENDED), limit=1)
    return any(run.is_failure and not Execution(instance, run, layout.names).has_verdict for run in latest)


def _ours(layout: Layout, statuses: list[dg.DagsterRunStatus], since: datetime | None = None) -> dg.RunsFilter:
    tags = {layout.names.results_tag: layout.plan.location.identity}
    return dg.RunsFilter(tags=tags, statuses=statuses, updated_after=since)


def _unfinished(layout: Layout, instance: dg.DagsterInstance) -> Iterator[tuple[Execution, RunStatus]]:
    recent = _ours(layout, _ENDED, datetime.now(UTC) - timedelta(7))
    # With a process per step, none of ours has started after the user's own build failed.
    builds = failed_builds(instance, layout.built_by_others)
    runs = [(each, f"The build of {asset} failed.", each.update_timestamp) for asset, each in builds]
    runs += [(each, DIED, each.create_timestamp) for each in instance.get_run_records(recent, ascending=True)]
    for record, cause, moment in runs:
        execution = Execution(instance, run := record.dagster_run, layout.names)
        never_started = run.status is dg.DagsterRunStatus.CANCELED and not record.start_time
        if not (execution.is_finished or never_started) and execution.is_ours:
            error = TuvaDqError(execution.cause_of_death or cause, "")
            yield execution, failed_status(layout.plan.request, run.run_id, error, moment)
