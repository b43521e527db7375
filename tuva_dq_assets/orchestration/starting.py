"""What starts `refresh`: its schedule, and the sensor that waits for a delivery to finish arriving."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from stat import S_ISREG
from time import time
from typing import Any, NamedTuple

import dagster as dg
from more_itertools import always_iterable

from tuva_dq_assets.dbt.parsing import project_fingerprint
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.orchestration.automation import is_going, is_unjudged
from tuva_dq_assets.orchestration.layout import Layout
from tuva_dq_assets.settings import ScheduleSettings

Partitions = dg.PartitionsDefinition[Any] | None
Tick = list[dg.RunRequest] | dg.SkipReason

_DAILY = ScheduleSettings(cron="0 6 * * *")
GOING = "The last run is still going."
_UNFINISHED = (".part", ".partial", ".filepart", ".tmp", ".crdownload")
"""How programs name a file while they are copying it."""


class _Cursor(NamedTuple):
    seen: str | None = None
    since: float = 0
    started: str | None = None
    used_markers: Sequence[str] = ()
    settings: str | None = None
    """With which the delivery was started."""


def refresh_schedule(layout: Layout, partitions: Partitions) -> dg.ScheduleDefinition:
    request, job = layout.plan.request, layout.names.job
    settings = request.schedule or _DAILY

    def tick(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
        if is_going(layout, context.instance):
            yield dg.SkipReason(GOING)
        elif partitions is None:
            yield dg.RunRequest()
        else:
            yield from always_iterable(
                run_requests(partitions, context.instance, context.scheduled_execution_time), dg.SkipReason
            )

    try:
        return dg.ScheduleDefinition(
            name=f"{job}_schedule",
            job_name=job,
            execution_fn=tick,
            cron_schedule=settings.cron,
            execution_timezone=settings.timezone,
            default_status=dg.DefaultScheduleStatus["RUNNING" if request.schedule else "STOPPED"],
        )
    except dg.DagsterInvalidDefinitionError:
        raise TuvaDqError(
            f"`schedule.cron` is not valid: {settings.cron}", 'Write five fields, as in "0 6 * * *".'
        ) from None


def arrival_sensor(layout: Layout, partitions: Partitions) -> Iterator[dg.SensorDefinition]:
    """It times the quiet itself: a copy may keep the old times of its files."""
    if not (settings := layout.plan.request.arrivals):
        return
    if not (folder := settings.dir or layout.plan.request.files.dir):
        raise TuvaDqError("`arrivals` has no folder to watch.", "Give `arrivals.dir`, or `files.dir`.")

    @dg.sensor(
        name=layout.names.of("tuva_dq_arrivals"),
        job_name=layout.names.job,
        description="Starts a run when a delivery has finished arriving.",
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> Tick:
        files, cursor = _files(folder), _Cursor(**json.loads(context.cursor or "{}"))
        # A hidden file is no delivery, but one that grows is how rsync copies.
        delivery = {name: state for name, state in files.items() if not Path(name).name.startswith(".")}
        markers = [_digest(each) for each in files.items() if settings.marker and Path(each[0]).match(settings.marker)]
        if (seen := _digest(files)) != cursor.seen:
            cursor = cursor._replace(seen=seen, since=time())
        context.update_cursor(json.dumps(cursor._asdict()))
        # A delivery whose run could not evaluate, as after a typo, is due again once the settings are edited.
        in_force, is_new = _settings_digest(layout), _digest(delivery) != cursor.started
        if not delivery or not (is_new or (in_force != cursor.settings and is_unjudged(layout, context.instance))):
            return dg.SkipReason("No new delivery.")
        if is_new and settings.marker and set(markers) <= set(cursor.used_markers):
            return dg.SkipReason("The delivery has no marker yet.")
        is_quiet = time() - cursor.since >= 60 * settings.quiet_minutes
        if any(name.lower().endswith(_UNFINISHED) for name in files) or not is_quiet:
            return dg.SkipReason("A delivery is still arriving.")
        if is_going(layout, context.instance):
            return dg.SkipReason(GOING)
        if isinstance(requests := run_requests(partitions, context.instance, datetime.now(UTC)), list):
            cursor = cursor._replace(started=_digest(delivery), used_markers=markers, settings=in_force)
            context.update_cursor(json.dumps(cursor._asdict()))
        return requests

    yield sensor


def _settings_digest(layout: Layout) -> str:
    """Of the settings and dbt files as the next run would read them, and of the settings as they were loaded."""
    file, project = layout.settings_file, layout.plan.location.project
    written = file.read_bytes().hex() if file and file.is_file() else None
    return _digest([repr(layout.plan.request), written, project and project_fingerprint(project).decode()])


def _digest(value: object) -> str:
    """A file's name can be a record value, and the UI shows the cursor."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _files(folder: Path) -> dict[str, tuple[int, int]]:
    """Sizes and times, by name. A file may go while it is looked at, which the next tick will see."""
    found = {}
    for path in sorted(folder.rglob("*")):
        # A hidden folder may be our own, which every run changes.
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parent.parts)
        with suppress(FileNotFoundError):
            if not is_hidden and S_ISREG((status := path.stat()).st_mode):
                found[path.relative_to(folder).as_posix()] = status.st_size, status.st_mtime_ns
    return found


def run_requests(partitions: Partitions, instance: dg.DagsterInstance, now: datetime) -> Tick:
    """Of partitions by time, the latest. Of others, each."""
    if partitions is None:
        return [dg.RunRequest()]
    with dg.partition_loading_context(now, instance):
        requests = [dg.RunRequest(f"{key} {now.isoformat()}", partition_key=key) for key in _latest(partitions)]
    return requests or dg.SkipReason("There is no partition yet.")


def _latest(partitions: dg.PartitionsDefinition[Any]) -> Sequence[str]:
    if isinstance(partitions, dg.MultiPartitionsDefinition):
        choices = [[(each.name, key) for key in _latest(each.partitions_def)] for each in partitions.partitions_defs]
        return [dg.MultiPartitionKey(dict(each)) for each in product(*choices)]
    keys = partitions.get_partition_keys()
    return keys[-1:] if isinstance(partitions, dg.TimeWindowPartitionsDefinition) else keys
