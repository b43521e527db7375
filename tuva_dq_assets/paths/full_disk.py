"""Ways to take an old verdict off show that need no free space."""

import os
from contextlib import suppress
from pathlib import Path

from tuva_dq_assets.errors import NO_ROOM, TuvaDqError
from tuva_dq_assets.paths.state import StateDir
from tuva_dq_assets.paths.writing import write_whole

_RESERVE = "reserve"
_RESERVE_BYTES = 2**20
"""Enough for a failed run's status in a DuckDB file's log, its note and its alert."""


def supersede(path: Path, content: bytes, short: bytes | None = None) -> None:
    """Replaces a file that must not go on saying what it says.

    On a full disk the old file is emptied, which may make room for the `short` content. That raises no error.
    """
    try:
        write_whole(path, content)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        with suppress(OSError), path.open("wb") as file:
            file.write(short or content)


def reserve_room(state: StateDir) -> None:
    """Sets aside the space that it takes to record a failure. The bytes are random, so no disk compresses them."""
    with suppress(OSError, TuvaDqError):
        if not state.path(_RESERVE).exists():
            write_whole(state.create() / _RESERVE, os.urandom(_RESERVE_BYTES))


def free_reserved_room(state: StateDir) -> None:
    with suppress(OSError):
        state.path(_RESERVE).unlink()
