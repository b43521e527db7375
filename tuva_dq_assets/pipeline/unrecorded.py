"""Failed runs that could not reach their results wait in local files, so that those results do not look current."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.paths import StateDir
from tuva_dq_assets.paths.full_disk import reserve_room, supersede
from tuva_dq_assets.plan.location import Location
from tuva_dq_assets.results.vocabulary import Gate, RunStatus, State

_FOLDER = "unrecorded"
_UNLOCATED = "unlocated.json"
"""The last run that failed before it knew where its results are. It counts against all that are older."""

_JSON = TypeAdapter(RunStatus)

log = logging.getLogger(__name__)


def prepare(location: Location) -> None:
    """While there is room. On a full disk an empty file can still be made, but often no folder."""
    reserve_room(location.state)
    with suppress(OSError, TuvaDqError):
        location.state.create(_FOLDER, location.identity)


def keep(state: StateDir, location: Location | None, failed: RunStatus) -> None:
    if not location:
        supersede(state.create(_FOLDER) / _UNLOCATED, _JSON.dump_json(failed))
    elif location.could_exist or state.folder.exists():
        supersede(state.create(_FOLDER, location.identity) / f"{failed.run_id}.json", _JSON.dump_json(failed))


def waiting(location: Location, last: RunStatus | None) -> list[RunStatus]:
    """The oldest first. `last` is the stored status."""
    runs = [run for path in location.state.path(_FOLDER, location.identity).glob("*.json") for run in _read(path)]
    runs += [run for run in _read(location.state.path(_FOLDER, _UNLOCATED)) if last and run.ended_at > last.ended_at]
    return sorted(runs, key=lambda run: run.started_at)


def forget(location: Location, recorded: RunStatus) -> None:
    location.state.path(_FOLDER, location.identity, f"{recorded.run_id}.json").unlink(missing_ok=True)


def _read(path: Path) -> Iterator[RunStatus]:
    try:
        yield _JSON.validate_json(text) if (text := path.read_bytes()) else _of_an_empty_note(path)
    except FileNotFoundError:
        return
    except ValidationError:
        log.warning("%s was the note of a failed run, and is damaged. It was renamed.", path)
        path.replace(path.with_suffix(".damaged"))


def _of_an_empty_note(path: Path) -> RunStatus:
    at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return RunStatus(path.stem, State.ERROR, Gate.CLOSED, "", "", "", at, at, at, "The disk was full.")
