"""One delivered file, wherever it lies, and the way to a copy of it that DuckDB can read."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from more_itertools import map_reduce

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.archives import is_archive, members, open_member
from tuva_dq_assets.files.land.fixed_width import as_delimited
from tuva_dq_assets.files.land.text import as_utf8
from tuva_dq_assets.files.workbooks import write_sheet
from tuva_dq_assets.paths import StateDir
from tuva_dq_assets.settings import Series

DATA_SUFFIX = r"\.((csv|tsv|txt)(\.gz)?|gz|parquet|xlsx)"


class Stated(NamedTuple):
    """How many records a file has, by the word of its delivery's manifest."""

    manifest: str
    records: int


class Control(NamedTuple):
    """What a small file beside a delivery's file says of it, such as its count."""

    name: str
    text: str


@dataclass(frozen=True)
class Part:
    name: str
    """Within the delivery, as in `january.zip/CLAIMS.txt`."""
    path: Path
    member: str | None = None
    """Its name in the archive at `path`."""
    size: int = 0
    control: Control | None = field(default=None, compare=False)
    stated: Stated | None = field(default=None, compare=False)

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

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return open_member(self.name, self.path, self.member) if self.member else self.path.open("rb")

    def read_bytes(self) -> bytes:
        with self.open() as content:
            return content.read()

    def is_copy_of(self, other: "Part") -> bool:
        """Says whether both have one name and the very same bytes, as a member and its unpacked file do."""
        return (self.base_name, self.size) == (other.base_name, other.size) and self._digest() == other._digest()

    def _digest(self) -> bytes:
        with self.open() as content:
            return hashlib.file_digest(content, "sha256").digest()  # type: ignore[arg-type]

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


def without_unpacked(parts: Sequence[Part]) -> list[Part]:
    """An archive is often kept beside the files that were unpacked from it. Its name may date them, so it stays."""
    packed = map_reduce((each for each in parts if each.member), lambda each: each.base_name)
    return [each for each in parts if each.member or not any(map(each.is_copy_of, packed.get(each.base_name, ())))]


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
        copy = Path(folder, f"member{part.suffix if part.is_data else ''}")
        with part.open() as packed, copy.open("wb") as out:
            shutil.copyfileobj(packed, out)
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
