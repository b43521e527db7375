"""Whether a run is alive, and whether it finished. To Dagster, one that was killed is started for ever."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg
from filelock import FileLock, Timeout

from tuva_dq_assets.paths import create_local_state, local_state

RESULTS_TAG = "tuva_dq/results"
"""Tells this pipeline's runs from another's on the same Dagster instance."""
_FINISHED_TAG = ".dagster/tuva_dq_finished"


@contextmanager
def living(instance: dg.DagsterInstance, run_id: str, identity: str) -> Iterator[None]:
    """The system lets go of the lock however the process ends, and only a good end removes the mark."""
    mark = create_local_state("running") / f"{run_id}.run"
    instance.add_run_tags(run_id, {RESULTS_TAG: identity, _FINISHED_TAG: "false"})
    with FileLock(mark.with_suffix(".lock"), thread_local=False):
        mark.touch()
        try:
            yield
        finally:
            mark.unlink(missing_ok=True)
    mark.with_suffix(".lock").unlink(missing_ok=True)


def mark_finished(instance: dg.DagsterInstance, run_id: str) -> None:
    instance.add_run_tags(run_id, {_FINISHED_TAG: "true"})


def is_finished(run: dg.DagsterRun) -> bool:
    return run.tags.get(_FINISHED_TAG) == "true"


def fail_the_dead(instance: dg.DagsterInstance) -> None:
    for mark in local_state("running").glob("*.run"):
        with suppress(Timeout), FileLock(mark.with_suffix(".lock"), blocking=False):
            if mark.exists() and (run := instance.get_run_by_id(mark.stem)):
                if not run.is_finished:
                    instance.report_run_failed(run, "Its process has gone.")
                mark.unlink()
