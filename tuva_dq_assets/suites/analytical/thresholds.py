"""Reads `thresholds.yml`."""

from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tuva_dq_assets.settings.yaml_text import read_own_yaml


@cache
def thresholds(section: str) -> SimpleNamespace:
    return SimpleNamespace(**_sections()[section])


@cache
def _sections() -> dict[str, Any]:
    return read_own_yaml(Path(__file__).with_suffix(".yml"))
