"""A step: one Dagster asset, and one call in `tuva-dq check`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tuva_dq_assets.pipeline.context import Context
from tuva_dq_assets.results import Relation
from tuva_dq_assets.warehouse.publishing import Content

Contents = Mapping[Relation[Any], Content]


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
