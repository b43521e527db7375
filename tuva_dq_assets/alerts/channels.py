"""Apprise, which is slow to import and so is loaded only if there is a channel."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tuva_dq_assets.alerts.message import Message
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.settings import Channel

if TYPE_CHECKING:
    from apprise import Apprise


def refuse_unknown(channels: Sequence[Channel]) -> None:
    """Better now than on the day when there is something to tell."""
    for number, channel in enumerate(channels, start=1):
        if not _service(channel):
            raise TuvaDqError(
                f"Entry {number} of `alerts` is not a URL that Apprise knows.",
                "Write one such as slack://..., mailtos://... or, for a webhook, jsons://host/path.",
            )


def send(channel: Channel, message: Message) -> bool:
    return bool(_service(channel).notify(message.body, message.title, message.tone, body_format="text"))


def _service(channel: Channel) -> "Apprise":
    from apprise import Apprise, AppriseAsset

    # Its messages quote URLs, which are secrets.
    logging.getLogger("apprise").propagate = False
    service = Apprise(asset=AppriseAsset(app_id="tuva-dq", app_desc="tuva-dq", async_mode=False))
    service.add([channel.url])
    return service
