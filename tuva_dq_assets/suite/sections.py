"""What a suite has to show, as plain text. `report/` renders and escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from tuva_dq_assets.names import source_name
from tuva_dq_assets.results.vocabulary import Relation, Severity

# The statuses that results use, the worst first. Any other, such as a pass, comes after them.
_WORST_FIRST = (
    "not usable",
    "fail",
    "error",
    "not ready",
    "STALE",
    "OUT_OF_BOUNDS",
    "WARNING",
    "caution",
    "warn",
    "not evaluated",
    "UNKNOWN",
)
_STATUS_COLUMNS = ("status", "state", "effect", "health_state", "test_result")


@dataclass(frozen=True)
class Listing:
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    numbers: int = 0
    """How many of the last columns hold numbers."""


@dataclass(frozen=True)
class Section:
    """For the terminal."""

    title: str
    lines: Sequence[str] = ()
    most: int = 15
    """Of the lines, or of the listing's rows."""
    lead: str = ""
    listing: Listing | None = None
    rest: str = ""
    """Where the listing's other rows are, after "N more"."""
    brief: int | None = 0
    """How many of its lines follow its title without `--verbose`. None if it is then left out."""


@dataclass(frozen=True)
class Panel:
    """For the HTML report: a Jinja template, which may import `macros.html`, and its values."""

    template: Path
    values: Mapping[str, object]
    pointers: Mapping[str, str]
    """What the verdict should link to, by anchor."""
    contents: Mapping[str, str] = field(default_factory=dict)
    """Its headings, by anchor."""
    leads: bool = False
    """Whether it stands before the details of the other suites."""


def preview(relation: Relation[Any], rows: Sequence[Any]) -> Listing:
    """Returns the rows as they are stored, the worst first, since only the first few may be shown."""
    worst_first = sorted(map(vars, rows), key=_place)
    cells = [
        [source_name(cell) if name == "data_source" else cell for name, cell in row.items()] for row in worst_first
    ]
    return Listing([each.name for each in fields(relation.record)], cells)


def _place(row: Mapping[str, Any]) -> tuple[int, bool, int, int, float]:
    """Goes by the columns that relations share: status, failures, severity, rank among fixes and size."""
    statuses = [_WORST_FIRST.index(row[name]) for name in _STATUS_COLUMNS if row.get(name) in _WORST_FIRST]
    is_sound = row.get("failed_count") == 0 or bool(row.get("is_compatible"))
    severity = row.get("severity")
    level = -severity.rank if isinstance(severity, Severity) else severity or 0
    size = abs(row.get("failed_count") or row.get("failed_record_count") or row.get("paid_impact") or 0)
    return min(statuses, default=len(_WORST_FIRST)), is_sound, level, row.get("place", 0), -size
