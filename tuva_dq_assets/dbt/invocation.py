"""Runs dbt as a child process.

dagster-dbt's `DbtCliResource` is not used for this: it copies dbt's messages, record values included,
into Dagster's logs, and its version check calls the package index.
"""

import json
import logging
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from tuva_dq_assets.dbt import watchdog
from tuva_dq_assets.dbt.command_line import shares
from tuva_dq_assets.dbt.messages import WITHHELD, without_secrets, without_values, words_of
from tuva_dq_assets.dbt.project import Project
from tuva_dq_assets.dbt.versions import silent_level
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.paths.privacy import OTHERS

_RESULTS = ("LogModelResult", "LogTestResult")
# dbt 2 ignores the first.
_OFFLINE = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_DISABLE_VERSION_CHECK": "true"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NodeResult:
    unique_id: str
    status: str
    relation_name: str | None
    failures: int


def invoke(project: Project, command: Sequence[str], *, private: bool = False) -> Iterator[NodeResult]:
    """Yields each model or test as it ends. Tests that fail are results; any other failure raises.

    If `private`, other users cannot read the files that dbt creates.
    """
    log.info("Running dbt %s", command[0])
    project.state.create()
    errors, printed, has_started = [], [], False
    manifest = project.given_manifest or project.manifest_file
    project_words = cache(lambda: words_of(manifest.read_text(encoding="utf-8")))
    with _leaving_no_sql(project, command), _start(project, command, private) as process:
        assert process.stdout is not None
        try:
            for line in process.stdout:
                event = _event(line)
                if event is None:
                    # Once dbt is at work, this may be a model that prints records. Parsing reads none.
                    printed += [] if has_started else [line.rstrip()]
                    continue
                has_started = command[0] != "parse"
                # dbt 2 sends these unasked, and one lists the vars.
                if event["info"]["level"] == "debug":
                    continue
                message = without_secrets(event["info"]["msg"]).strip()
                if has_started:
                    message = _safe(message, event["info"], project_words)
                log.debug("%s", message)
                if event["info"]["name"] in _RESULTS:
                    yield _result(event["data"])
                elif event["info"]["level"] == "error":
                    errors.append(message)
        except BaseException:
            # This closes the watchdog's input, and waits until dbt has gone.
            process.communicate()
            raise
        # Leaving the block would close it too, while dbt may still be ending.
        process.wait()
    if process.returncode not in ((0, 1) if command[0] == "test" else (0,)):
        reported = "\n".join(dict.fromkeys(errors or printed[-10:])) or f"It ended with status {process.returncode}."
        raise TuvaDqError(f"dbt {command[0]} failed:\n{reported}", "Correct what dbt reports, then run again.")


def invoke_on(
    project: Project, command: Sequence[str], selectors: Iterable[str], *, private: bool = False
) -> Iterator[NodeResult]:
    """In several calls, in the order of `selectors`, if one command line cannot hold them. Without any, in none."""
    selecting = [*command, "--select"]
    for share in shares(selectors, _command_line(project, selecting), _executable(project)):
        yield from invoke(project, [*selecting, *share], private=private)


def _executable(project: Project) -> str:
    # The dbt that was installed with this product need not be on PATH.
    executable = shutil.which(project.executable, path=sysconfig.get_path("scripts")) or shutil.which(
        project.executable
    )
    if executable is None:
        raise TuvaDqError(f"There is no program {project.executable}.", "Correct `dbt.executable`.")
    return executable


def _command_line(project: Project, command: Sequence[str]) -> list[str]:
    options = {
        "--project-dir": project.folder,
        "--profiles-dir": project.profiles_dir,
        "--profile": project.profile_name,
        "--target": project.target_name,
        "--vars": yaml.safe_dump(dict(project.vars), default_flow_style=True),
        "--target-path": project.work_dir,
        "--log-path": project.work_dir,
        "--log-format": "json",
        "--log-level": "info",
        # dbt's log file and run results would keep the values that a database error quotes.
        "--log-level-file": "none" if project.executable == "dbt" else silent_level(_executable(project)),
    }
    flags = ["--write-json" if command[0] == "parse" else "--no-write-json", "--no-quiet", "--no-use-colors"]
    valued = (f"{name}={value}" for name, value in options.items())
    return [sys.executable, "-I", "-S", watchdog.__file__, _executable(project), *command, *valued, *flags]


def _start(project: Project, command: Sequence[str], private: bool) -> subprocess.Popen[str]:
    return subprocess.Popen(
        _command_line(project, command),
        start_new_session=True,
        umask=OTHERS if private else -1,
        # For the watchdog to inherit the run's lock.
        close_fds=False,
        cwd=project.folder,
        env={**os.environ, **project.environment, **_OFFLINE, "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def _event(line: str) -> dict[str, Any] | None:
    try:
        event = json.loads(line)
    except ValueError:
        return None
    return event if isinstance(event, dict) and "info" in event else None


def _safe(message: str, info: dict[str, str], project_words: Callable[[], set[str]]) -> str:
    if info["name"].startswith(("JinjaLog", "Print")):
        return f"A macro says {WITHHELD}"
    is_an_error = info["name"] not in _RESULTS and (info["level"] in ("warn", "error") or "Error" in message)
    return without_values(message, project_words()) if is_an_error else message


@contextmanager
def _leaving_no_sql(project: Project, command: Sequence[str]) -> Iterator[None]:
    """Compiled SQL holds whatever macros have fetched. A parse writes none, and may run beside a build."""
    try:
        yield
    finally:
        if command[0] != "parse":
            for folder in ("compiled", "run"):
                shutil.rmtree(project.work_dir / folder, ignore_errors=True)
            # No option keeps dbt 2 from writing it.
            (project.work_dir / "query_log.sql").unlink(missing_ok=True)


def _result(data: dict[str, Any]) -> NodeResult:
    node = data["node_info"]
    relation_name = (node.get("node_relation") or {}).get("relation_name")
    return NodeResult(node["unique_id"], node["node_status"], relation_name, int(data.get("num_failures") or 0))
