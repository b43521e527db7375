"""Zip archives. `zipfile` reads no more than the size that a member declares, and verifies its checksum."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from tuva_dq_assets.errors import TuvaDqError

MAX_UNPACKED_BYTES = 4_000_000_000
MAX_MEMBERS = 10_000
_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
# Office's and OpenDocument's files are zips too, and each has one of these members.
_OF_DOCUMENTS = {"[Content_Types].xml", "META-INF/manifest.xml"}


def is_archive(name: str, path: Path) -> bool:
    """A zip is known by its content, since CMS sends them without a suffix."""
    if path.suffix.lower() in (".zip", ".xlsx", ".docx"):
        return path.suffix.lower() == ".zip"
    with path.open("rb") as file:
        if not file.read(4).startswith(_SIGNATURES):
            return False
    with _opened(name, path) as archive:
        return _OF_DOCUMENTS.isdisjoint(archive.namelist())


def members(name: str, path: Path) -> dict[str, int]:
    """Their unpacked sizes, by name."""
    with _opened(name, path) as archive:
        files = [each for each in archive.infolist() if not each.is_dir()]
    sizes = {each.filename: each.file_size for each in files}
    if len(files) > MAX_MEMBERS or sum(sizes.values()) > MAX_UNPACKED_BYTES:
        limit = f"{MAX_MEMBERS:,} files" if len(files) > MAX_MEMBERS else f"{MAX_UNPACKED_BYTES:,} bytes, unpacked"
        raise TuvaDqError(f"{name} is over the limit of {limit}.", "If it is the right file, unpack it yourself.")
    if len(sizes) < len(files):
        raise TuvaDqError(f"{name} holds two files of one name.", "Unpack it yourself, and rename one of them.")
    return sizes


@contextmanager
def open_member(name: str, path: Path, member: str) -> Iterator[IO[bytes]]:
    with _opened(name, path) as archive, archive.open(member) as packed:
        yield packed


@contextmanager
def _opened(name: str, path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except (BadZipFile, EOFError, zlib.error):
        raise TuvaDqError(f"{name} is a damaged or incomplete zip file.", "Copy it again.") from None
    except RuntimeError:
        raise TuvaDqError(
            f"{name} needs a password, or is packed by a method such as Deflate64.", "Unpack it yourself."
        ) from None
