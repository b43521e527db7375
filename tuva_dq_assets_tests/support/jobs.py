"""A user's own job over our assets, which Dagster can load again in another process or a later run."""

from pathlib import Path

import dagster as dg

from tuva_dq_assets import build_definitions
from tuva_dq_assets_tests.support.dagster import QUIET, quality

# Each step still has a process of its own, but need not import these again.
_PRELOADED = [
    __name__,
    "dagster._core.executor.multiprocess",
    "dagster._core.storage.sqlite_storage",
    "dbt.graph.cli",
    "dbt.graph.selector",
    "networkx",
    "pytest",
]
_FORKS = {"start_method": {"forkserver": {"preload_modules": _PRELOADED}}}


def their_job(names, processes, _folder):
    """Dagster keeps a job for as long as its arguments are the same, so the folder is among them."""
    executor = dg.multiprocess_executor.configured({"max_concurrent": processes, **_FORKS})
    job = dg.define_asset_job(
        "theirs",
        quality(*names).required_multi_asset_neighbors() if names else None,
        executor_def=executor if processes else dg.in_process_executor,
    )
    return dg.Definitions.merge(build_definitions(), dg.Definitions(jobs=[job])).resolve_job_def("theirs")


def instance_here():
    return dg.DagsterInstance.local_temp(str(Path.cwd()), {"telemetry": {"enabled": False}})


def execute(instance, *names, processes=0, retrying=None, job=their_job):
    """The assets `names`, or else all. With `processes`, each step has its own, and that many run at once."""
    loadable = dg.build_reconstructable_job(job.__module__, job.__name__, (list(names), processes, str(Path.cwd())))
    retry = retrying and dg.ReexecutionOptions.from_failure(retrying.run_id, instance)
    # Not as a context manager, which would start the job's resources once more.
    return dg.execute_job(loadable, instance, QUIET, reexecution_options=retry)


def shown(instance, asset, check):
    """Whether the check's latest evaluation passed, and its status in our words."""
    key = dg.AssetCheckKey(dg.AssetKey(["data_quality", asset]), check)
    (summary,) = instance.event_log_storage.get_asset_check_summary_records([key]).values()
    evaluation = summary.last_completed_check_execution_record.evaluation
    return evaluation.passed, evaluation.metadata["status"].value
