"""Writes a connector's files, but never over one that its owner has edited."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.names import some
from tuva_dq_assets.paths import replacing, write_whole

_WRITTEN = ".tuva_dq_written.json"
"""The digest of each file as it was last written."""
_OF_RELEASE_0_2 = "macros/casting.sql"


def refuse_other_folder(folder: Path) -> None:
    if not (folder / _WRITTEN).is_file() and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TuvaDqError(f"{folder} is not empty.", "With `--dbt`, name a new folder for the connector.")


def save(folder: Path, files: Mapping[str, str]) -> list[str]:
    """Returns the names of the edited files that it would have changed."""
    written, kept = _written(folder / _WRITTEN), []
    present = (path for path in folder.rglob("*") if path.is_file())
    ours = {name for path in present if (name := path.relative_to(folder).as_posix()) in written}
    unedited = {name for name in ours if _digest((folder / name).read_bytes()) == written[name]}
    if _OF_RELEASE_0_2 in written and (edited := [each for each in ours - unedited if each.endswith(".sql")]):
        raise TuvaDqError(
            f"{folder} was written by an earlier release, and new models would not fit {some(sorted(edited), 10)}.",
            "It works as it is. With `--dbt`, name a new folder, and make your edits again there.",
        )
    digests = {name: _digest(text.encode()) for name, text in files.items()}
    if not written:
        # It marks the folder as a connector's, so that the next attempt does not refuse what this one leaves.
        write_whole(folder / _WRITTEN, b"{}")
    # No file takes its place until all are written, so a full disk cannot mix two versions of the connector.
    with ExitStack() as together:
        together.enter_context(replacing(folder / _WRITTEN)).write_bytes(json.dumps(digests, indent=2).encode())
        for name, text in files.items():
            path = folder / name
            if name in unedited or not path.exists():
                together.enter_context(replacing(path)).write_bytes(text.encode())
            elif path.read_bytes() != text.encode():
                kept.append(name)
    for name in unedited - {*files}:
        (folder / name).unlink()
    return kept


def _written(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise TuvaDqError(f"{path} is damaged.", "Restore it, or name a new folder for the connector.") from None


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
