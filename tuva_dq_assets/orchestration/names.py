"""What our definitions are called. A `name` sets one connector's apart from another's in a code location."""

import re
from dataclasses import dataclass

import dagster as dg

from tuva_dq_assets.errors import TuvaDqError


@dataclass(frozen=True)
class Names:
    name: str | None = None

    def __post_init__(self) -> None:
        if self.name is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.name):
            raise TuvaDqError(
                f"Dagster cannot name things after {self.name!r}.",
                "Give a `name` of letters, digits and underscores, with a letter first.",
            )

    def of(self, word: str) -> str:
        """A job, an op, a sensor, a resource, a pool or a tag."""
        return f"{self.name}_{word}" if self.name else word

    def key(self, key: dg.AssetKey) -> dg.AssetKey:
        return key.with_prefix(self.name) if self.name else key

    def quality_key(self, relation_name: str) -> dg.AssetKey:
        return self.key(dg.AssetKey(["data_quality", relation_name]))

    def quality_op(self, step_name: str) -> str:
        return self.of(f"data_quality__{step_name}")

    def building_op(self, word: str) -> str:
        return self.of(f"tuva_dq__{word}")

    def files_op(self, *, is_demo: bool) -> str:
        return self.building_op("demo_files" if is_demo else "files")

    def is_ours(self, op: str) -> bool:
        return op.startswith((self.quality_op(""), self.building_op("")))

    @property
    def job(self) -> str:
        return self.of("refresh")

    @property
    def resource(self) -> str:
        return self.of("tuva_dq")

    @property
    def pool(self) -> str:
        return self.of("tuva_dq")

    @property
    def results_tag(self) -> str:
        """Tells this pipeline's runs from another's on the same Dagster instance."""
        return f"tuva_dq/{self.of('results')}"
