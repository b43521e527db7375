"""What `run` and `check` share: the settings, the output and the exit status."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from tuva_dq_assets.cli.options import as_settings
from tuva_dq_assets.cli.output import exiting_on_error, keeping_a_log, logging_to_the_screen, show, showing_progress
from tuva_dq_assets.errors import TuvaDqError, sanitize_error
from tuva_dq_assets.names import printable
from tuva_dq_assets.paths import write_whole
from tuva_dq_assets.paths.full_disk import supersede
from tuva_dq_assets.pipeline.failing import failed_status, located, record_without_a_run
from tuva_dq_assets.pipeline.printing import sql_of_a_check
from tuva_dq_assets.report.junit import junit, junit_of_error
from tuva_dq_assets.results.vocabulary import State
from tuva_dq_assets.settings import Request, SettingsError, load_request
from tuva_dq_assets.suite.outcome import Outcome


def evaluate(
    front_end: Callable[[Request, str], Outcome],
    config: Path | None,
    as_json: bool,
    verbose: bool,
    junit_file: Path | None,
    **options: Any,
) -> None:
    run_id = str(uuid4())
    if threading.current_thread() is threading.main_thread():
        # A timeout in cron or a container must be recorded and told, as Ctrl-C is.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with exiting_on_error(run_id if as_json else None):
        with _errors_to(junit_file), showing_progress(verbose):
            try:
                request = load_request(config, as_settings(options))
            except SettingsError as error:
                location = located(error.remainder, builds=False) if error.is_located else None
                failed = failed_status(error.remainder, run_id, error)
                record_without_a_run(error.remainder, failed, location, if_locked="wait")
                raise
            with nullcontext() if request.no_publish else keeping_a_log(request.state):
                outcome = front_end(request, run_id)
        with logging_to_the_screen(verbose):
            if junit_file:
                write_whole(junit_file, junit(outcome))
            show(outcome, as_json, verbose)
    sys.exit(0 if outcome.status.state is State.READY else 1)


def print_scans(config: Path | None, as_json: bool, verbose: bool, junit_file: Path | None, **options: Any) -> None:
    with exiting_on_error(), showing_progress(verbose):
        if as_json or junit_file:
            raise TuvaDqError("`--print-sql` gives no results for `--json` or `--junit`.", "Leave those out.")
        text = "\n\n".join(sql_of_a_check(load_request(config, as_settings(options))))
    print(printable(text))


@contextmanager
def _errors_to(junit_file: Path | None) -> Iterator[None]:
    """So that CI never shows an earlier run's file, even if this one is killed."""
    if junit_file:
        supersede(junit_file, junit_of_error("The run did not finish."))
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if junit_file:
            with suppress(OSError):
                supersede(junit_file, junit_of_error(str(sanitize_error(error))))
        raise
