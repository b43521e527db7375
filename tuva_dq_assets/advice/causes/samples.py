"""The part of a table that a scan reads. Most need only the failing sources, and a first try only a sample."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.engine.rule import Readable
from tuva_dq_assets.suite.evidence import Case, Records
from tuva_dq_assets.warehouse.sql import is_among, quoted

_LEAST_ROWS = 4_000
_LEAST_FAILURES = 300


@dataclass(frozen=True)
class Sample:
    """Of whole claims, or else of whole people."""

    records: Records
    sources: frozenset[str | None] | None = None
    """By default, all."""
    one_in: int = 1

    @classmethod
    def enough_for(cls, failed: Mapping[Case, Mapping[str | None, int]]) -> Self:
        """To tell what is worth counting exactly. `failed` has each case's counts by source."""
        whole = cls.of(failed)
        fewest = min(count for counts in failed.values() for count in counts.values())
        most, key = min(int(whole.row_count) // _LEAST_ROWS, fewest // _LEAST_FAILURES), whole._key
        keeps_units = all(key in (case.rule.group_by or [key]) and not case.compares_rows for case in failed)
        return replace(whole, one_in=1 << (most.bit_length() - 1)) if most and key and keeps_units else whole

    @classmethod
    def of(cls, sources: Mapping[Case, Collection[str | None]]) -> Self:
        return cls(next(iter(sources)).records, frozenset(each for own in sources.values() for each in own))

    @property
    def exact(self) -> Self:
        return replace(self, one_in=1)

    @property
    def row_count(self) -> float:
        counts = self.records.row_counts
        return sum(counts.get(each, 0) for each in self.sources or counts) / self.one_in

    @property
    def readable(self) -> Readable:
        table, engine, conditions = self.records.view.readable, self.records.view.engine, []
        if self.sources and self.sources < self.records.row_counts.keys():
            source = engine.exact(quoted(table.fields[DATA_SOURCE].physical_name))[0]
            conditions.append(is_among(source, sorted(self.sources, key=str)))
        if self._key and self.one_in > 1:
            conditions.append(engine.sampled([quoted(table.fields[self._key].physical_name)], self.one_in))
        whole = table.source if isinstance(table.source, exp.Table) else table.source.subquery("whole")
        return replace(table, source=exp.select("*").from_(whole).where(*conditions)) if conditions else table

    @property
    def _key(self) -> str | None:
        return next(filter(self.records.view.has, ("claim_id", "person_id")), None)
