"""What a comparison finds. Of each record, `--json` has the fields that come before the keyword-only ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import date
from enum import StrEnum
from typing import Any

from tuva_dq_assets.results.vocabulary import RunStatus, Status
from tuva_dq_assets.suite.result import Result


@dataclass(frozen=True)
class TableDiff:
    data_source: str | None
    input_table_name: str
    base_count: int
    count: int
    added_count: int
    removed_count: int
    changed_count: int
    _: KW_ONLY
    count_by_claim_type: Mapping[str, int]

    @property
    def differs(self) -> bool:
        return bool(self.added_count or self.removed_count or self.changed_count)


@dataclass(frozen=True)
class ColumnDiff:
    data_source: str | None
    input_table_name: str
    column_name: str
    changed_count: int
    _: KW_ONLY
    changed_by_claim_type: Mapping[str, int]
    """Empty for a column that only one side has."""


@dataclass(frozen=True)
class MonthDiff:
    data_source: str | None
    input_table_name: str
    month: date | None
    base_paid_amount: float | None
    paid_amount: float | None


class Movement(StrEnum):
    """The most pressing first."""

    WORSE = "worse"
    GROWN = "fails more"
    REVEALED = "now seen to fail"
    UNSEEN = "no longer evaluated"
    FIXED = "fixed"
    EVALUATED = "now evaluated"

    @property
    def rank(self) -> int:
        return list(Movement).index(self)


@dataclass(frozen=True)
class CheckDiff:
    data_source: str | None
    check_name: str
    base_status: Status
    status: Status
    _: KW_ONLY
    table_name: str | None
    movement: Movement
    base_result: Result | None
    result: Result | None
    new_findings: int
    """Of a check that had others in the base. One that is graver or has spread counts too."""
    is_consequence: bool
    """Whether it only follows from a gate that is closed, or from a source or table that one side lacks."""


@dataclass(frozen=True)
class PaidYear:
    data_source: str | None
    input_table_name: str
    year: int | None
    base_paid_amount: float
    paid_amount: float
    is_small: bool
    """Whether either side, or their difference, may describe so few people that no figure may be published."""


@dataclass(frozen=True)
class LayoutChange:
    input_table_name: str
    column_name: str
    base_data_type: str | None
    data_type: str | None


@dataclass
class Tally:
    """Of one source's records in one table."""

    added: int = 0
    removed: int = 0
    changed: int = 0
    columns: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The changed records, by column and claim type."""


@dataclass(frozen=True)
class Comparison:
    base_status: RunStatus
    status: RunStatus
    checks: Sequence[CheckDiff]
    """By table, and with those that fail more."""
    notes: list[str]
    tables: list[TableDiff] = field(default_factory=list)
    columns: list[ColumnDiff] = field(default_factory=list)
    months: list[MonthDiff] = field(default_factory=list)
    years: list[PaidYear] = field(default_factory=list)
    """Those in which any month differs."""
    layout: list[LayoutChange] = field(default_factory=list)

    @property
    def is_worse(self) -> bool:
        return any(each.movement is Movement.WORSE for each in self.checks)

    def as_json(self) -> dict[str, list[dict[str, Any]]]:
        # A row names no table, so of one check on several tables the most pressing must be the one that is kept.
        checks: dict[tuple[str | None, str], CheckDiff] = {}
        for each in sorted(self.checks, key=lambda each: each.movement.rank):
            if each.movement is not Movement.GROWN:
                checks.setdefault((each.data_source, each.check_name), each)
        listed: dict[str, Sequence[Any]] = {"tables": self.tables, "columns": self.columns, "months": self.months}
        return {
            key: [{each.name: getattr(row, each.name) for each in fields(row) if not each.kw_only} for row in rows]
            for key, rows in (listed | {"checks": list(checks.values())}).items()
        }
