"""What differs between versions of dbt."""

import re
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from dotenv import dotenv_values

from tuva_dq_assets.errors import TuvaDqError

READS_FILES = (1, 12)
"""From this version on, dbt reads `vars.yml` and `.env`."""
BUILT = ("success", "warn", "reused")
"""A model's statuses. Fusion has the last two: built with a warning, and found to be current."""


def as_version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def dot_env(folder: Path, executable: str) -> dict[str, str]:
    """Of the nearest `.env`, unless all signs are of a dbt that ignores it. Our calls of dbt are given the same."""
    path = next((each / ".env" for each in (folder, *folder.parents) if (each / ".env").is_file()), None)
    if not path or (executable == "dbt" and max(as_version(version("dbt-core")), _last_used(folder)) < READS_FILES):
        return {}
    try:
        return {name: value for name, value in dotenv_values(path, encoding="utf-8-sig").items() if value is not None}
    except UnicodeDecodeError:
        raise TuvaDqError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None


def is_same_relation(reported: str | None, in_manifest: str) -> bool:
    """Fusion reports the name without its quotes, or none where it has no database."""
    return not reported or reported in (in_manifest, re.sub(r'["`\[\]]', "", in_manifest))


@cache
def silent_level(program: str) -> str:
    """The log level at which nothing is logged. Its help tells, whereas `--version` would call the package index."""
    # If it cannot start, the real call says so.
    with suppress(OSError):
        usage = subprocess.run([program, "parse", "--help"], capture_output=True, stdin=subprocess.DEVNULL, check=False)
        if b"possible values: off" in usage.stdout:
            return "off"
    return "none"


def _last_used(folder: Path) -> tuple[int, ...]:
    if not (manifest := folder / "target" / "manifest.json").is_file():
        return ()
    with manifest.open("rb") as file:
        named = re.search(rb'"dbt_version": *"([\d.]+)', file.read(1000))
    return as_version(named[1].decode()) if named else ()
