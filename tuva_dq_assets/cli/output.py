"""Results go to stdout; progress, notices and errors go to stderr."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from io import StringIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column
from rich.text import Text

from tuva_dq_assets.cli.options import commands_here
from tuva_dq_assets.errors import TuvaDqError, sanitize_error
from tuva_dq_assets.names import printable
from tuva_dq_assets.paths import StateDir, write_whole
from tuva_dq_assets.pipeline.run import SHARE_DONE
from tuva_dq_assets.report.layout import Paragraph, Part
from tuva_dq_assets.report.terminal import summary
from tuva_dq_assets.results.vocabulary import State
from tuva_dq_assets.suite.outcome import Outcome

_PIPED_WIDTH, _BAR_WIDTH = 160, 20
_SAID_OF_EACH_TABLE = "Writing Loading Reconciled Built Scanning Counting Analysing Adding Comparing"


class _Progress(logging.Handler):
    """On a terminal, a bar and one line that changes. Elsewhere, the first line of each stage, unless it `is_whole`."""

    def __init__(self, bar: Progress | None, *, is_whole: bool) -> None:
        super().__init__()
        self._bar, self._is_whole, self._stages = bar, is_whole, set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        is_notice, stage = record.levelno >= logging.WARNING, record.getMessage().partition(" ")[0]
        bar, text = self._bar, printable(record.getMessage())
        if (share := getattr(record, SHARE_DONE, None)) is not None:
            if bar:
                bar.update(bar.task_ids[0], total=1, completed=share)
        elif bar and not is_notice:
            bar.update(bar.task_ids[0], description=text)
        elif is_notice or self._is_whole or stage not in self._stages:
            console = bar.console if bar else _console(stderr=True)
            console.print(Text(text, "yellow" if is_notice else ""), soft_wrap=True)
        if stage in _SAID_OF_EACH_TABLE.split():
            self._stages.add(stage)


@contextmanager
def showing_progress(verbose: bool = False) -> Iterator[None]:
    console, bar = _console(stderr=True), None
    if console.is_terminal and not verbose:
        doing = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
        columns = (BarColumn(_BAR_WIDTH), TimeElapsedColumn(), doing)
        bar = Progress(*columns, console=console, transient=True, expand=True, redirect_stdout=False)
        bar.add_task("Starting", total=None)
    with logging_to_the_screen(verbose, bar):
        yield


@contextmanager
def logging_to_the_screen(verbose: bool, bar: Progress | None = None) -> Iterator[None]:
    logger, handler = logging.getLogger("tuva_dq_assets"), _Progress(bar, is_whole=verbose)
    logger.setLevel(logging.DEBUG if verbose else logging.INFO)
    logger.addHandler(handler)
    # Importing dbt gives the root logger a handler, which would say everything again.
    logger.propagate = False
    try:
        with bar or nullcontext():
            yield
    except Exception as error:
        # While the log is still shown, for `--verbose` to say where.
        raise sanitize_error(error) from None
    finally:
        logger.removeHandler(handler)
        logger.propagate = True


@contextmanager
def keeping_a_log(state: StateDir) -> Iterator[None]:
    """A mistaken command leaves no folder behind, and a folder that cannot be written stops no check."""
    logger, handler = logging.getLogger("tuva_dq_assets"), logging.StreamHandler(text := StringIO())
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger.addHandler(handler)
    try:
        yield
        with suppress(OSError, TuvaDqError):
            state.create()
    finally:
        logger.removeHandler(handler)
        with suppress(OSError):
            if state.folder.exists():
                write_whole(state.path("last_run.log"), printable(text.getvalue()).encode(), private=True)


@contextmanager
def exiting_on_error(json_run_id: str | None = None) -> Iterator[None]:
    """Whatever goes wrong is exit 2. Python's own exit 1 would say that the data was judged."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        sanitized = sanitize_error(error)
        message = Text.assemble(("Error: ", "bold red"), printable(str(sanitized)))
        _console(stderr=True).print(message, soft_wrap=True)
        if json_run_id:
            print(json.dumps({"ready": False, "run_id": json_run_id, "error": str(sanitized)}))
        sys.exit(2)


def show(outcome: Outcome, as_json: bool, verbose: bool) -> None:
    if as_json:
        stored = {**outcome.relations, **outcome.samples}
        relations = {
            each.json_name or each.name: list(map(vars, rows))
            for each, rows in stored.items()
            if each.exposure.is_in_json
        }
        document = {"ready": outcome.status.state is State.READY, "run_id": outcome.status.run_id, **relations}
        print(json.dumps(document, default=lambda moment: moment.isoformat()))
        return
    print_parts(summary(outcome, commands_here(), verbose=verbose))


def print_parts(parts: Iterable[Part], source: str | None = None) -> None:
    """Plain text is never wrapped, so that it can be pasted."""
    console, commands = _console(stderr=False), replace(commands_here(), source=source)
    for part in parts:
        if isinstance(part, Paragraph):
            part = replace(part, text=commands.completed(part.text)).wrapped(console.width)
        elif isinstance(part, Text):
            part.plain = printable(commands.completed(part.plain))
        console.print(part, soft_wrap=isinstance(part, Text))


def _console(*, stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console
