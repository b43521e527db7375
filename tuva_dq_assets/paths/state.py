"""The folder in which the product keeps what it needs between runs."""

import errno
import shutil
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import timedelta
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import gettempdir

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.paths.privacy import PRIVATE_FOLDER, make_private
from tuva_dq_assets.paths.scratch import remove_abandoned, remove_abandoned_spill, scratch_folder
from tuva_dq_assets.paths.writing import write_whole

DEFAULT_NAME = ".tuva_dq"
_GITIGNORE = b"# tuva-dq keeps records here.\n*\n"

# What releases up to 0.2.0 wrote. They left the folder open to all, and held no lock on their temporary folders.
_OLD_GITIGNORE = b"*\n"
_OLD_ENTRIES = (
    ".gitignore alerts copies dagster dbt demo last_run.log locks reports running unrecorded tmp???????? "
    "warehouse.duckdb* demo.duckdb* .warehouse.duckdb.lock .demo.duckdb.lock"
)
_OLD_SCRATCH = ("tmp????????/member*", "tmp????????/sheet.csv", "tmp????????/copy.csv", "copies/tmp????????/scratch.*")
_LONGEST_OLD_RUN = timedelta(days=1)


@dataclass(frozen=True)
class StateDir:
    """`.tuva_dq/` in the working directory, or the setting `state_dir`."""

    folder: Path

    def path(self, *parts: str) -> Path:
        return self.folder.joinpath(*parts)

    def create(self, *parts: str) -> Path:
        """Makes a folder in it. They can all hold records, so each new one is private, and git ignores them."""
        try:
            for depth in range(len(parts) + 1):
                self.path(*parts[:depth]).mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            if not self.path(".gitignore").exists():
                write_whole(self.path(".gitignore"), _GITIGNORE)
        except OSError as error:
            if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
                raise
            next_step = "Set `state_dir` to a folder that can be, or give this user the right."
            raise TuvaDqError(f"{self.folder} cannot be written: {error.strerror}.", next_step) from None
        return self.path(*parts)

    def scratch(self) -> AbstractContextManager[Path]:
        """A private, temporary folder in it."""
        return scratch_folder(self.create())

    def secure(self) -> None:
        """Closes it to other users, and removes what killed runs left there and in the temporary folder.

        A `state_dir` that the user made keeps its mode, and only what holds records in it is closed.
        """
        with suppress(OSError):
            # On a full disk there may be no temporary folder.
            remove_abandoned(Path(gettempdir()))
        with suppress(OSError):
            if self._is_ours():
                make_private(self.folder)
            for folder in (self.path("copies"), *self.path("dbt").glob(16 * "[0-9a-f]")):
                make_private(folder)
            remove_abandoned(self.folder)
            for name in ("warehouse.duckdb", "demo.duckdb"):
                remove_abandoned_spill(self.path(name))
            for path in [path for pattern in _OLD_SCRATCH for path in self.folder.glob(pattern)]:
                if path.exists() and time.time() - path.stat().st_mtime > _LONGEST_OLD_RUN.total_seconds():
                    shutil.rmtree(path.parent, ignore_errors=True)

    def _is_ours(self) -> bool:
        """Says whether it has our name, or holds what an earlier release wrote and nothing else."""
        if self.folder.name == DEFAULT_NAME:
            return not self.folder.is_symlink()
        ignore = self.path(".gitignore")
        return (
            ignore.exists()
            and ignore.read_bytes() == _OLD_GITIGNORE
            and all(any(fnmatchcase(each.name, own) for own in _OLD_ENTRIES.split()) for each in self.folder.iterdir())
        )


def clean_up_after_killed_runs() -> None:
    """Looks in the places that are known without any settings."""
    with suppress(OSError):
        StateDir(Path.cwd() / DEFAULT_NAME).secure()
        remove_abandoned(Path.cwd())
