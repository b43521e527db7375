"""Temporary files and folders, and the removal of those that a killed process has left.

Each has a lock file beside it, which its process holds from before it exists until it is gone. The system releases
the lock however the process ends, so one that can be locked belongs to nobody.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

import duckdb
from filelock import FileLock

from tuva_dq_assets.paths.privacy import PRIVATE_FILE, PRIVATE_FOLDER, creating_privately

_PREFIX = ".tuva_dq_scratch_"
_STARTED_AT = time.time()


@contextmanager
def temporary_path(parent: Path) -> Iterator[Path]:
    """Yields an unused path in `parent`, and then removes whatever is there."""
    remove_abandoned(parent)
    path = parent / f"{_PREFIX}{uuid4().hex}"
    with _holding(path):
        yield path


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yields a private, temporary folder in `parent`, or else in the system's temporary folder."""
    with temporary_path(parent or Path(gettempdir())) as folder:
        folder.mkdir(PRIVATE_FOLDER)
        yield folder


def is_temporary(path: Path) -> bool:
    return path.name.startswith(_PREFIX)


def remove_abandoned(parent: Path) -> None:
    """Removes the temporary paths in `parent` that no living process holds."""
    with suppress(OSError):
        for path in list(parent.glob(_PREFIX + len(uuid4().hex) * "[0-9a-f]")):
            # A lock that is held raises an OSError, as does another user's.
            with suppress(OSError), _holding(path):
                pass


def remove_abandoned_spill(database: Path) -> None:
    """Removes the rows that DuckDB had moved from memory to disk when its process was killed."""
    folder = database.with_name(f"{database.name}.tmp")
    with suppress(OSError, duckdb.Error):
        earlier = [path for path in folder.glob("duckdb_temp_*") if path.stat().st_mtime < _STARTED_AT]
        if earlier and database.is_file():
            # DuckDB lets nobody write while another process has the database open, even to read.
            with creating_privately(), duckdb.connect(database):
                for path in earlier:
                    path.unlink()
                folder.rmdir()


@contextmanager
def _holding(path: Path) -> Iterator[None]:
    lock = path.with_name(f"{path.name}.lock")
    held = FileLock(lock, mode=PRIVATE_FILE, blocking=False, thread_local=False)
    held.acquire()
    try:
        yield
    finally:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink()
        held.release()
        with suppress(OSError):
            lock.unlink()
