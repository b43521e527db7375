"""Writes a file whole or not at all, also on a full disk."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tuva_dq_assets.paths.privacy import PRIVATE_FILE
from tuva_dq_assets.paths.scratch import is_temporary, temporary_path

_CANNOT_RENAME = (errno.EBUSY, errno.EACCES, errno.EPERM, errno.EROFS)
"""The errors of a file that is mounted into a container by itself, or that lies in a folder that cannot be written."""


def write_whole(path: Path, content: bytes, *, private: bool = False) -> None:
    """Writes `content` as `replacing` does. If it raises OSError, the file is as it was."""
    if path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, has no content to keep.
        path.write_bytes(content)
        return
    try:
        with replacing(path, private=private) as partial:
            partial.write_bytes(content)
    except OSError as error:
        if error.errno not in _CANNOT_RENAME or not path.is_file():
            raise
        _overwrite(path, content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yields an empty file, which takes the place of `path` if the block ends well. A reader never sees a part.

    A file that is replaced keeps its mode and owner, and a symbolic link stays one.
    A new file that is `private` is its owner's alone.
    """
    target = Path(os.path.realpath(path))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with temporary_path(target.parent) as partial:
            if private or target.exists():
                partial.touch(PRIVATE_FILE)
            else:
                partial.touch()
            yield partial
            with partial.open("r+b") as file:
                # A network disk may not say that it is full until now.
                os.fsync(file.fileno())
            if target.exists():
                _copy_rights(target, partial)
            partial.replace(target)
    except OSError as error:
        if error.filename and not is_temporary(Path(error.filename)):
            raise
        # The user knows the file by this name, and not by the temporary one.
        raise OSError(error.errno, error.strerror, str(path)) from None


def _copy_rights(source: Path, copy: Path) -> None:
    old = source.stat()
    if hasattr(os, "chown"):
        # Only root may give a file away, while any member of a group may give it that group.
        for user, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                shutil.chown(copy, user, group)
    with suppress(PermissionError):
        copy.chmod(stat.S_IMODE(old.st_mode))


def _overwrite(path: Path, content: bytes) -> None:
    """Writes in place. The file grows first, so that a full disk is found before any old byte is changed."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
