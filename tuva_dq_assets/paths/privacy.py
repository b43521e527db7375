"""Keeps what holds records to its owner. On Windows, a file has the rights of its folder, and these do nothing."""

import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
OTHERS = stat.S_IRWXG | stat.S_IRWXO
"""Every right of anyone but the owner."""

_changing_umask = threading.Lock()
_earlier_umasks: list[int] = []


def is_private(path: Path | None) -> bool:
    return path is not None and path.exists() and not path.stat().st_mode & OTHERS


def make_private(path: Path) -> None:
    """Takes away the rights of others, unless the path is absent, another user's, or on a disk that has no modes."""
    with suppress(OSError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & OTHERS:
            path.chmod(mode & ~OTHERS)


@contextmanager
def creating_privately() -> Iterator[None]:
    """Whatever the process creates meanwhile is private from its first byte.

    DuckDB makes its log and its spill files when it needs them, and only the umask has a say in their modes.
    Threads share the umask, so the last one to leave restores the first one's.
    """
    with _changing_umask:
        _earlier_umasks.append(os.umask(OTHERS))
    try:
        yield
    finally:
        with _changing_umask:
            os.umask(_earlier_umasks.pop())
