"""A step: one Dagster asset, and one call in `tuva-dq check`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tuva_dq_assets.pipeline.plan import Plan
from tuva_dq_assets.results import MATRIX, Relation
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.publishing import Content
from tuva_dq_assets.warehouse.store import Store

Contents = Mapping[Relation[Any], Content]


@dataclass(frozen=True)
class Context:
    plan: Plan
    warehouse: Warehouse
    store: Store
    as_of: datetime

    def row_counts(self, table: str) -> dict[str | None, int]:
        """The records of each source that passed the gate."""
        rows = self.store.read(MATRIX)
        return {row.data_source: row.row_count for row in rows if row.input_table_name == table and row.row_count}


@dataclass(frozen=True, eq=False)
class Step:
    group: str
    writes: Mapping[Relation[Any], str]
    """Its relations, each with a description for the UI. The first gives the step its name."""
    needs: tuple["Step", ...]
    perform: Callable[[Context], Contents]
    needs_release: bool = False

    @property
    def name(self) -> str:
        return next(iter(self.writes)).name

    @property
    def is_gated(self) -> bool:
        return self.group != "structural"

    def rests_on(self, other: "Step") -> bool:
        return self.name == other.name or any(need.rests_on(other) for need in self.needs)


def step(
    group: str, writes: Mapping[Relation[Any], str], *needs: Step
) -> Callable[[Callable[[Context], Contents]], Step]:
    return lambda perform: Step(group, writes, needs, perform)
