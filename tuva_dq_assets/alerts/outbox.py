"""Alerts wait in a local folder until every channel has had them: the warehouse may be what is down."""

import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from tuva_dq_assets.alerts.channels import send
from tuva_dq_assets.alerts.message import Alert, message
from tuva_dq_assets.paths import create_local_state, local_state, write_whole
from tuva_dq_assets.results import Severity
from tuva_dq_assets.settings import Channel

UNLOCATED = "unlocated"
"""The outbox of runs that failed before it was known where their results are."""

_JSON = TypeAdapter(Alert)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outbox:
    name: str
    channels: Sequence[Channel]

    def put(self, alert: Alert) -> None:
        # Settings that cannot be read name no channel, though earlier runs had some and the next will.
        is_owed = not self.channels and self.name == UNLOCATED and local_state("alerts").is_dir()
        if is_owed or any(message(alert, Severity(channel.min_severity)) for channel in self.channels):
            write_whole(create_local_state("alerts", self.name) / f"{time.time_ns()}.json", _JSON.dump_json(alert))

    def deliver(self) -> None:
        """Oldest first. A channel that fails keeps its later alerts too, so that a recovery never comes first."""
        if not self.channels:
            return
        folder = create_local_state("alerts", self.name)
        with FileLock(folder / ".lock"):
            paths = sorted(folder.glob("*.json"))
            for number, channel in enumerate(self.channels, start=1):
                if not all(self._deliver(path, channel) for path in paths):
                    log.warning("Alert channel %d could not be reached; its alerts are kept for the next run.", number)
            for path in paths:
                if all(_receipt(path, channel).exists() for channel in self.channels):
                    for done in [path, *folder.glob(f"{path.stem}.*.sent")]:
                        done.unlink()

    def _deliver(self, path: Path, channel: Channel) -> bool:
        if not _receipt(path, channel).exists():
            told = message(_JSON.validate_json(path.read_bytes()), Severity(channel.min_severity))
            if told and not send(channel, told):
                return False
            _receipt(path, channel).touch()
        return True


def _receipt(path: Path, channel: Channel) -> Path:
    return path.with_suffix(f".{hashlib.sha256(channel.url.encode()).hexdigest()[:12]}.sent")
