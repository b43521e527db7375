"""Control files, and CMS's CCLF0, which say how many records the other files of their delivery have."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tuva_dq_assets.files.parts import DATA_SUFFIX, Control, Part, Stated

MANIFEST = r".*\.zc0[yr]\d\d\.d\d{6}\..*"
"""Matches its name in lower case, as in P.A1234.ACO.ZC0Y24.D240215.T1200000."""

_MAX_BYTES = 10_000
"""It has a line for each of a dozen files."""
_MAX_CONTROL_BYTES = 300
"""A longer .ctl file of one file is a script for a loader, whose numbers count nothing."""
_FILE = re.compile(rf"(?i)[\w.-]+{DATA_SUFFIX}(?![\w.])")
_NAME = re.compile(r"(?P<owner>.*\.zc)(?P<number>\w)(?P<delivery>[yr]\d\d\.d\d{6}\.).*")
# A line has the file's number, its description, its count of records and their length.
_LINE = re.compile(r'(?im)^\W*CCLF(?P<number>[1-9])\b.*[|,\t][ "]*(?P<count>\d{1,12})[ "]*[|,\t][ "]*\d+\W*$')


@dataclass(frozen=True)
class Listed:
    """A file that a manifest lists."""

    manifest: Part
    number: str
    count: int

    @property
    def expected(self) -> Part:
        """The file under the name that it would have, but for its time of day."""
        head, tail = re.split(r"(?i)(?<=\.zc)0(?=[^/]*$)", self.manifest.name, maxsplit=1)
        member = self.manifest.member and f"{head}{self.number}{tail}"[-len(self.manifest.member) :]
        return replace(self.manifest, name=f"{head}{self.number}{tail}", member=member)

    def is_beside(self, part: Part) -> bool:
        """Says whether a file is of the manifest's delivery: in its archive, or of its owner and date."""
        ours, theirs = (_NAME.fullmatch(each.base_name.lower()) for each in (self.manifest, part))
        if not ours or not theirs or ours["owner"] != theirs["owner"]:
            return False
        if part.member and self.manifest.member and part.path != self.manifest.path:
            return False
        return ours["delivery"] == theirs["delivery"]

    def is_it(self, part: Part) -> bool:
        return self.is_beside(part) and f".zc{self.number}" in part.base_name.lower()


def listed_in(parts: Sequence[Part]) -> Iterator[Listed]:
    for part in parts:
        if re.fullmatch(MANIFEST, part.base_name.lower()) and part.size <= _MAX_BYTES:
            lines = _LINE.finditer(part.read_bytes().decode("latin-1").replace("\r", "\n"))
            yield from (Listed(part, each["number"], int(each["count"])) for each in lines)


def with_controls(parts: Sequence[Part]) -> Iterator[Part]:
    """A .ctl file is named after its file, or has a line that names it."""
    named, listing = dict[str, Control](), dict[str, Control]()
    for part in (each for each in parts if each.suffix == ".ctl" and each.size <= _MAX_BYTES):
        text, folder = part.read_bytes().decode("latin-1"), part.name.removesuffix(part.base_name)
        if part.size <= _MAX_CONTROL_BYTES:
            named[part.name.lower().removesuffix(".ctl")] = Control(part.name, text)
        for line in text.splitlines():
            if file := _FILE.search(line):
                listing[f"{folder}{file[0]}".lower()] = Control(part.name, line.replace(file[0], ""))
    for part in parts:
        name = part.name.lower()
        yield replace(part, control=named.get(name) or named.get(name.removesuffix(part.suffix)) or listing.get(name))


def with_stated_counts(parts: Sequence[Part], listed: Sequence[Listed]) -> Iterator[Part]:
    for part in parts:
        own = (Stated(each.manifest.name, each.count) for each in listed if each.is_it(part))
        yield replace(part, stated=next(own, None))
