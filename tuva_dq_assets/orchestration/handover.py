"""What `tuva-dq ui` hands to the processes that Dagster starts: its command line, never the settings it read.

Each Reload and each run is a new process, and so reads the settings file as it then is.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from pydantic import BaseModel, Field

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.names import some
from tuva_dq_assets.paths import StateDir, write_whole
from tuva_dq_assets.pipeline.planning import make_plan
from tuva_dq_assets.plan.location import NothingToBuildError
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.settings import load_request

_VARIABLE = "TUVA_DQ_UI_HANDOVER"
_LOADED = "TUVA_DQ_UI_LOADED"
"""The code server's process id, and a file that lists the assets and checks that it loaded. Runs inherit it."""


class Handover(BaseModel, frozen=True):
    config: str | None = None
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
    ui_url: str | None = None
    """Where the UI listens. The setting of that name overrides it."""
    may_show_demo: bool = True
    """False once there was real input, whose loss the demo's success must not hide."""

    @classmethod
    def received(cls) -> "Handover":
        return cls.model_validate(yaml.safe_load(os.environ.get(_VARIABLE, "{}")))

    def as_environment(self) -> dict[str, str]:
        # JSON would turn a date among the vars into text.
        return {_VARIABLE: yaml.safe_dump(self.model_dump())}

    def plan(self) -> Plan:
        try:
            return self._plan_with(self.options)
        except NothingToBuildError:
            if not self.may_show_demo:
                raise
        return self._plan_with({**self.options, "demo": True})

    def _plan_with(self, options: Mapping[str, Any]) -> Plan:
        request = load_request(Path(self.config) if self.config else None, options)
        if self.ui_url and "ui_url" not in request.model_fields_set:
            request = request.model_copy(update={"ui_url": self.ui_url})
        return make_plan(request, builds=True)


def require_what_was_loaded(definitions: dg.Definitions, state: StateDir) -> None:
    """Dagster plans a run from the loaded definitions, and fails obscurely if the run's own process lacks a part."""
    listed = [*(definitions.assets or ()), *(definitions.asset_checks or ())]
    own = (each for each in listed if isinstance(each, dg.AssetsDefinition))
    names = {key.to_user_string() for each in own for key in each.keys | each.check_keys}
    loader, _, listing = os.environ.get(_LOADED, "").partition(" ")
    if loader in ("", str(os.getpid())):
        text = "\n".join(sorted(names)).encode()
        write_whole(path := state.create("loaded") / hashlib.sha256(text).hexdigest()[:16], text)
        os.environ[_LOADED] = f"{os.getpid()} {path}"
    elif Path(listing).is_file() and (gone := sorted(set(Path(listing).read_text("utf-8").splitlines()) - names)):
        raise TuvaDqError(
            f"The settings have changed since Dagster loaded them, and no longer have {some(gone, 3)}.",
            "Press `Reload definitions` in the UI, then launch the run again.",
        )
