"""The records that fail a Logical test or a rule, and the loads that they came in."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE, LOAD_TIMES
from tuva_dq_assets.engine.binding import unit_column
from tuva_dq_assets.engine.queries import flag_column, flags_query, source_of
from tuva_dq_assets.engine.rule import Readable, Rule
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, is_among, literal, quoted, sum_where

_SOURCE, _LOAD = "tuva_dq_source", "tuva_dq_load"


@dataclass(frozen=True)
class Flagged:
    engine: Engine
    rule: Rule
    """Bound."""
    table: Readable

    def failing_records(self, sources: Collection[str | None]) -> exp.Select:
        """One row for each unit that is counted as failed: a whole record, or the key of a claim."""
        names = [name for name in self.rule.group_by if name != DATA_SOURCE] or list(self.table.fields)
        fields = [self.table.fields[name] for name in names]
        flags = self._flags().select(*map(unit_column, fields), copy=False)
        source = [exp.column(_SOURCE).as_(DATA_SOURCE)] if self.rule.group_by else []
        is_failing = exp.and_(flag_column(0).eq(1), is_among(exp.column(_SOURCE), sources))
        columns = (quoted(field.physical_name) for field in fields)
        return exp.select(*columns, *source).from_(flags.subquery("flags")).where(is_failing)

    def loads_in_words(self, warehouse: Warehouse) -> Iterator[tuple[str | None, str]]:
        """By source. A load is a day; a file's name is never shown, as it could name a patient."""
        times = [
            exp.cast(unit_column(field), "date")
            for name in LOAD_TIMES
            if (field := self.table.fields.get(name)) and field.family in (Family.DATE, Family.TIMESTAMP)
        ]
        if not times:
            return
        day: Expression = exp.func("coalesce", *times) if times[1:] else times[0]
        flags = self._flags().select((exp.Max(this=day) if self.rule.group_by else day).as_(_LOAD), copy=False)
        query = exp.select(_SOURCE, _LOAD, sum_where(flag_column(0).eq(1), literal(1))).from_(flags.subquery("flags"))
        rows = warehouse.fetch(query.group_by(_SOURCE, _LOAD))
        for source, loads in map_reduce(
            rows, lambda row: row[0], lambda row: (int(row[2]), str(row[1] or "no date"))
        ).items():
            failed, day_text = max(loads)
            failing = [count for count, _ in loads if count]
            if len(loads) == 1:
                yield source, "there is only one load" if day_text != "no date" else "the records have no load time"
            elif len(failing) == 1:
                yield source, f"all in one of {len(loads):,} loads, that of {day_text}"
            elif failing:
                yield (
                    source,
                    f"in {len(failing):,} of {len(loads):,} loads; {failed / sum(failing):.0%} in that of {day_text}",
                )

    def _flags(self) -> exp.Select:
        return flags_query(self.engine, [self.rule], self.table, {_SOURCE: source_of(self.engine, self.table)[0]})
