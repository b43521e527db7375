"""One delivered file, wherever it lies, and the way to a copy of it that DuckDB can read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.archives import is_archive, members, unpack
from tuva_dq_assets.files.land.fixed_width import as_delimited
from tuva_dq_assets.files.land.text import as_utf8
from tuva_dq_assets.files.workbooks import write_sheet
from tuva_dq_assets.paths import StateDir
from tuva_dq_assets.settings import Series

DATA_SUFFIX = r"\.((csv|tsv|txt)(\.gz)?|gz|parquet|xlsx)"


@dataclass(frozen=True)
class Part:
    name: str
    """Within the delivery, as in `january.zip/CLAIMS.txt`."""
    path: Path
    member: str | None = None
    """Its name in the archive at `path`."""
    size: int = 0
    control: "Part | None" = field(default=None, compare=False)
    """The small file beside it that states its count."""

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def is_data(self) -> bool:
        return bool(re.search(f"{DATA_SUFFIX}$", self.name.lower()))

    @property
    def is_hidden(self) -> bool:
        return self.base_name.startswith(".")

    @property
    def modified_at(self) -> datetime:
        """A member's own time has no zone, and says when it was made."""
        return datetime.fromtimestamp(int(self.path.stat().st_mtime), UTC)

    def fits(self, pattern: str) -> bool:
        """In any letter case. A member also fits by its archive's name, or as if it lay where its archive does."""
        names = [self.name]
        if self.member:
            archive = PurePosixPath(self.name.removesuffix(f"/{self.member}"))
            names += [str(archive.with_name(self.base_name)), str(archive.parent / self.member)]
            names += [str(archive)] if pattern.lower().endswith(".zip") else []
        wanted = PurePosixPath(pattern.lower()).parts
        return any(
            len(steps) == len(wanted) and all(map(fnmatchcase, steps, wanted))
            for steps in (PurePosixPath(name.lower()).parts for name in names)
        )


def parts_in(path: Path, name: str, ignore: Sequence[str]) -> Iterator[Part]:
    """Yields the file itself, or all that is in a folder or an archive. What is ignored is not opened."""
    if _is_litter(path.name) or _is_ignored(Part(name, path), ignore):
        return
    if path.is_dir():
        for each in sorted(path.iterdir()):
            yield from parts_in(each, f"{name}/{each.name}", ignore)
    elif not path.exists():
        raise TuvaDqError(f"{name} is a link to nothing.", "Mend or remove the link, or name it in `files.ignore`.")
    elif path.is_file() and is_archive(name, path):
        for member, size in sorted(members(name, path).items()):
            part = Part(f"{name}/{member}", path, member, size)
            if not (member.startswith("__MACOSX/") or _is_litter(part.base_name) or _is_ignored(part, ignore)):
                yield part
    else:
        yield Part(name, path, size=path.stat().st_size)


def _is_ignored(part: Part, ignore: Sequence[str]) -> bool:
    return any(map(part.fits, ignore))


def _is_litter(name: str) -> bool:
    """Excel's lock files, the Finder's copies and what tools hide are no part of a delivery. Hidden data is."""
    is_data = re.search(rf".({DATA_SUFFIX}|\.(zip|dat|json|xml|xls))$", name.lower())
    return name.startswith(("._", "~$", "__MACOSX")) or (name.startswith(".") and not is_data)


@contextmanager
def unpacked(part: Part, state: StateDir) -> Iterator[Path]:
    """Copies hold records, so they are made where git ignores them, and last only while they are read."""
    if not part.member:
        yield part.path
        return
    with state.scratch() as folder:
        # Never under the member's own name, which could lead out of the folder.
        unpack(part.name, part.path, part.member, copy := Path(folder, f"member{part.suffix if part.is_data else ''}"))
        yield copy


@contextmanager
def readable(part: Part, entry: Series, state: StateDir) -> Iterator[Path]:
    """Parquet, or CSV in UTF-8."""
    with unpacked(part, state) as path, ExitStack() as stack:
        if part.suffix == ".xlsx":
            copy = Path(stack.enter_context(state.scratch()), "sheet.csv")
            write_sheet(part.name, path, entry.sheet, copy)
            yield copy
        else:
            text = stack.enter_context(as_utf8(part.name, path, entry.encoding, state))
            yield stack.enter_context(as_delimited(part.name, text, entry, state))
