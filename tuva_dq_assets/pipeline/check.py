"""`tuva-dq check`: every step in order, without dbt or Dagster."""

import logging
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from tuva_dq_assets.errors import HeldError, TuvaDqError
from tuva_dq_assets.files.arrivals import copy_arrivals
from tuva_dq_assets.names import some, source_name
from tuva_dq_assets.paths.scratch import scratch_folder
from tuva_dq_assets.pipeline.building import FILES, load_files
from tuva_dq_assets.pipeline.choosing import of_chosen_sources
from tuva_dq_assets.pipeline.failing import recording_failure
from tuva_dq_assets.pipeline.planning import make_plan
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suite.outcome import Outcome
from tuva_dq_assets.warehouse.engines.duckdb import open_file

log = logging.getLogger(__name__)


def check(request: Request, run_id: str) -> Outcome:
    with ExitStack() as stack:
        if request.no_publish and (request.demo or request.files.dir):
            scratch = stack.enter_context(scratch_folder()) / "scratch.duckdb"
            _carry_over_arrivals(request, scratch)
            request = request.model_copy(update={"warehouse": str(scratch)})
        with recording_failure(request, run_id, builds=False):
            run = stack.enter_context(Run(make_plan(request, builds=False), run_id))
        return take_every_step(run)


def _carry_over_arrivals(request: Request, scratch: Path) -> None:
    """Without them, files that were copied since the last load would look fresh."""
    warehouse = Path(request.warehouse or request.state.path("warehouse.duckdb"))
    if request.files.tables and not request.demo and warehouse.is_file():
        try:
            copy_arrivals(warehouse, scratch)
        except TuvaDqError as error:
            log.warning("%s Each file's load time is taken from its modification time.", error.cause)


def take_every_step(run: Run) -> Outcome:
    try:
        with suppress(HeldError), run.attempting():
            _begin_build(run)
            if only := run.plan.request.only_sources:
                run.narrow(of_chosen_sources(run.plan, run.warehouse))
                run.caveats.append(f"Checked alone: {some(list(map(source_name, only)), 3)}.")
            for step in run.steps:
                run.perform(step)
    finally:
        outcome = run.finish()
    assert outcome
    return outcome


def _begin_build(run: Run) -> None:
    """Whatever is in the warehouse now counts as a new build, since anyone may have changed it."""
    location = run.plan.location
    if location.files and location.duckdb_file:
        load_files(run, partial(open_file, location.duckdb_file), known=[])
        return
    if FILES in run.build.unbuilt:
        raise TuvaDqError("The last load of files failed, so these are older data.", "Load again with `--files`.")
    # Models may since have been built with dbt itself, which cannot be seen from here.
    if models := sorted(run.build.unbuilt):
        run.caveats.append(f"The last `run` failed to build {some(models, 3)}; what is there now was checked.")
    run.build = run.build.new_build([])
