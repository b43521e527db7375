"""Keeps what a refused load said of each file, for the letter to its source."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.discovery import find_files
from tuva_dq_assets.files.refused import refused_files
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.results.mapping import REFUSED_FILES


@contextmanager
def noting_refused_files(run: Run, folder: Path) -> Iterator[None]:
    try:
        yield
    except TuvaDqError as error:
        # Whatever stopped the load may stop this too, and must still be the error that is told.
        with suppress(TuvaDqError, OSError):
            delivery = find_files(folder, DOMAIN_OF_TABLE, run.plan.request.files)
            if refused := list(refused_files(error.cause, delivery, run.run_id)):
                run.store.put({REFUSED_FILES: refused})
                run.save()
        raise
