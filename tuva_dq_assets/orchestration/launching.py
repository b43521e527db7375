"""Starts Dagster for the command line: one run in this process, or the UI."""

import logging
import os
import runpy
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.orchestration.definitions import Deployment, definitions_of
from tuva_dq_assets.orchestration.handover import Handover
from tuva_dq_assets.paths import StateDir, bundled, write_whole
from tuva_dq_assets.pipeline.failing import recording_failure
from tuva_dq_assets.pipeline.planning import make_plan
from tuva_dq_assets.results.vocabulary import State
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suite.outcome import Outcome

log = logging.getLogger(__name__)


def run_refresh(request: Request, run_id: str, *, verbose: bool) -> Outcome:
    endings: list[Outcome | TuvaDqError] = []
    quiet = {"loggers": {"console": {"config": {"log_level": "INFO" if verbose else "CRITICAL"}}}}

    def on_finish(ending: Outcome | TuvaDqError) -> None:
        endings.append(ending)
        until_recorded.close()

    _heed_signals()
    with ExitStack() as until_recorded:
        until_recorded.enter_context(recording_failure(request, run_id, builds=True))
        deployment = Deployment()
        definitions = definitions_of(make_plan(request, builds=True), deployment, on_finish)
        job = definitions.resolve_job_def(deployment.names.job)
        # Dagster's checks are results too.
        with dg.DagsterInstance.ephemeral() if request.no_publish else _instance(request.state) as instance:
            result = job.execute_in_process(quiet, instance, raise_on_error=False, run_id=run_id)
        match endings:
            case [Outcome() as outcome] if result.success or outcome.status.state is not State.READY:
                return outcome
            case [TuvaDqError() as error]:
                raise error
        raise TuvaDqError("Dagster ended the run early.", "Run again with `--verbose` to see why.")


def start_ui(config: Path | None, options: Mapping[str, Any], port: int) -> None:
    """Returns or exits once Dagster has stopped."""
    _heed_signals()
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise TuvaDqError(f"Port {port} is in use.", "Choose another with `--port`.")
    url = f"http://127.0.0.1:{port}"
    handover = Handover(config=str(config) if config else None, options=dict(options), ui_url=url)
    request = _loaded(handover)
    shows_demo = request.demo
    label = " with the DEMO, as there is no dbt project here" if shows_demo and not options.get("demo") else ""
    print(f"Starting Dagster at {url}{label}. Stop it with Ctrl-C.", file=sys.stderr, flush=True)
    _instance(request.state).dispose()
    os.environ.update(handover.model_copy(update={"may_show_demo": shows_demo}).as_environment())
    # The user's own home need not have a dagster.yaml that turns telemetry off.
    os.environ.update(DAGSTER_HOME=str(_home(request.state)), DAGSTER_DISABLE_TELEMETRY="1")
    sys.argv[1:] = [
        "dev",
        "--module-name=tuva_dq_assets.definitions",
        "--host=127.0.0.1",
        f"--port={port}",
        "--log-level=warning",
        "--code-server-log-level=warning",
    ]
    # It recommends `dg dev`, which is no advice for whoever typed `tuva-dq ui`.
    warnings.filterwarnings("ignore", message=".*dev_command.*")
    # In this process. On Windows `os.execve` would start another and exit, leaving the prompt back and Dagster up.
    runpy.run_module("dagster", run_name="__main__")


def _heed_signals() -> None:
    """Dagster gives SIGTERM the handler of SIGINT, which a shell's background job ignores."""
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _loaded(handover: Handover) -> Request:
    """Loads the definitions, so that mistakes are shown here rather than on a page of the UI."""
    plan = handover.plan()
    definitions_of(plan, Deployment())
    return plan.request


def _users_home() -> Path | None:
    return Path(named).expanduser().resolve() if (named := os.environ.get("DAGSTER_HOME")) else None


def _home(state: StateDir) -> Path:
    return _users_home() or state.create("dagster")


def _instance(state: StateDir) -> dg.DagsterInstance:
    home = _home(state)
    home.mkdir(parents=True, exist_ok=True)
    # Two first runs would otherwise both create Dagster's tables.
    with FileLock(home / ".tuva_dq.lock"):
        # In the user's own home, our pool limit would hold back every other pipeline there.
        if not _users_home():
            _add_missing_settings(home / "dagster.yaml")
        return dg.DagsterInstance.from_config(str(home))


def _add_missing_settings(path: Path) -> None:
    """What an earlier release wrote there, or the user since, stays."""
    ours, theirs = (
        yaml.safe_load(each.read_bytes()) or {} if each.exists() else {} for each in (bundled(path.name), path)
    )
    if ours.keys() - theirs.keys():
        write_whole(path, yaml.safe_dump(ours | theirs).encode())
