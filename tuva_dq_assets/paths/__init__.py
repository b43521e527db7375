"""Where the product keeps its own files, and how it writes any file."""

from pathlib import Path

from tuva_dq_assets.paths.state import StateDir, clean_up_after_killed_runs
from tuva_dq_assets.paths.writing import replacing, write_whole

__all__ = ["StateDir", "bundled", "clean_up_after_killed_runs", "replacing", "write_whole"]

_PACKAGE = Path(__file__).parents[1]


def bundled(name: str) -> Path:
    """A top-level file or folder of the repository, which a wheel carries inside the package."""
    return _PACKAGE / name if (_PACKAGE / name).exists() else _PACKAGE.parent / name
