"""Runs that share their results take turns. Every lock here goes with its process, however that ends."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

from tuva_dq_assets.errors import LockedError, TuvaDqError
from tuva_dq_assets.paths import create_local_state, local_state
from tuva_dq_assets.pipeline.location import Location
from tuva_dq_assets.settings import Request
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines.duckdb import require_file

log = logging.getLogger(__name__)


@contextmanager
def turn(location: Location, request: Request, *, waits: bool = True) -> Iterator[None]:
    """Waits for the runs that share the lock file, and, where the server has locks, for those anywhere else."""
    with ExitStack() as held:
        if not request.no_publish:
            file = held.enter_context(_lock_file(location).open("a")).fileno()
            _wait(location, partial(lock_descriptor, file, blocking=False), waits)
            held.callback(unlock_descriptor, file)
            # dbt's lifeline inherits it, so the turn of a run that is killed lasts until its dbt has gone.
            os.set_inheritable(file, True)
            # A connection of its own, since the run's is closed whenever dbt works.
            server = held.enter_context(Warehouse(location.address))
            _wait(location, partial(server.try_lock, location.output_schema), waits)
        yield


def _wait(location: Location, acquired: Callable[[], bool], waits: bool) -> None:
    if not acquired():
        if not waits:
            raise LockedError(f"Another run is using {location.address}.", "Let it finish.")
        log.warning("Another run is using %s; waiting for it to finish.", location.address)
        while not acquired():
            time.sleep(0.2)


def _lock_file(location: Location) -> Path:
    if not (file := location.duckdb_file):
        return create_local_state("locks") / location.identity
    if file.parent == local_state() and location.files:
        create_local_state()
    if not (location.files or location.builds):
        require_file(file)
    if not file.parent.is_dir():
        raise TuvaDqError(f"There is no folder {file.parent} for {file.name}.", "Correct the path.")
    # Beside the database, so that runs from different folders find the same lock.
    return file.with_name(f".{file.name}.lock")
