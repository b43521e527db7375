"""The records whose key is null or repeated, and how the repeats differ."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE, LOAD_TIMES
from tuva_dq_assets.diagnosis.casts import column_named
from tuva_dq_assets.engine.rule import Readable
from tuva_dq_assets.names import some
from tuva_dq_assets.structural.primary_keys import key_parts
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, count_rows, is_among, is_null, literal, quoted, sum_where

LOAD_COLUMNS = ("file_name", "file_date", "ingest_datetime")
_COPIES = exp.column("tuva_dq_copies")


@dataclass(frozen=True)
class Repeats:
    """Counts of records."""

    identical: int
    reloaded: int
    adjusted: int
    columns: dict[str, int]


@dataclass(frozen=True)
class Keyed:
    engine: Engine
    table: Readable
    key: Sequence[str]

    def failing_records(self, sources: Collection[str | None]) -> exp.Select:
        """A window puts nulls together, as the check's GROUP BY does, where a join would lose them."""
        is_failing = exp.or_(_COPIES > 1, *(is_null(self._column(name)) for name in self.key))
        columns = map(self._column, self.table.fields)
        return exp.select(*columns).from_(self._counted(sources).subquery("counted")).where(is_failing)

    def repeats(self, warehouse: Warehouse, source: str | None) -> Repeats:
        others = [name for name in self.table.fields if name not in self.key]
        flags = {name: exp.column(f"differs_{index}") for index, name in enumerate(others)}
        groups = (
            exp.select(
                count_rows().as_("records"), *(self._differs(name).as_(flag.name) for name, flag in flags.items())
            )
            .from_(self._counted([source]).subquery("counted"))
            .where(_COPIES > 1)
            .group_by(*self._exact_key())
        )

        def any_of(names: Collection[str]) -> Expression:
            return exp.or_(*(flags[name].eq(1) for name in names)) if names else literal(0).eq(1)

        conditions = [literal(1).eq(1), any_of(others), any_of([name for name in others if name not in LOAD_COLUMNS])]
        sums = (
            sum_where(each, exp.column("records")) for each in (*conditions, *(flag.eq(1) for flag in flags.values()))
        )
        (row,) = warehouse.fetch(exp.select(*sums).from_(groups.subquery("repeats")))
        repeated, differing, adjusted, *by_column = (int(count or 0) for count in row)
        columns = {name: count for name, count in zip(others, by_column, strict=True) if count}
        return Repeats(repeated - differing, differing - adjusted, adjusted, columns)

    def _counted(self, sources: Collection[str | None]) -> exp.Select:
        copies = exp.Window(this=count_rows(), partition_by=self._exact_key()).as_(_COPIES.name)
        of_sources = is_among(self.engine.exact(self._column(DATA_SOURCE))[0], sources)
        return exp.select("*", copies).from_(self.table.source).where(of_sources)

    def _exact_key(self) -> list[Expression]:
        fields = self.table.fields
        return [part for name in self.key for part in key_parts(self.engine, self._column(name), fields[name].family)]

    def _differs(self, name: str) -> Expression:
        """As text, since not every type has an order."""
        text = self.engine.exact(exp.cast(self._column(name), "text"))[0]
        is_mixed = exp.Between(this=exp.Count(this=text.copy()), low=literal(1), high=count_rows() - 1)
        return exp.case().when(exp.or_(exp.Min(this=text.copy()).neq(exp.Max(this=text)), is_mixed), "1").else_("0")

    def _column(self, name: str) -> exp.Column:
        return quoted(self.table.fields[name].physical_name)


def repeats_in_words(repeats: Repeats) -> Iterator[str]:
    if repeats.identical:
        yield f"{repeats.identical:,} records are identical rows, as a join or a resent file makes. Select DISTINCT."
    if repeats.reloaded:
        names = ", ".join(name for name in LOAD_COLUMNS if name in repeats.columns)
        yield f"{repeats.reloaded:,} records differ only in {names}: a file was loaded twice. Keep the newest."
    if repeats.adjusted:
        by_count = sorted(repeats.columns.items(), key=lambda each: -each[1])
        named = some([f"{name} ({count:,})" for name, count in by_count if name not in LOAD_COLUMNS], 8)
        yield f"{repeats.adjusted:,} records differ in {named}, as adjusted claims do. Keep each key's final version."


def keeping_one(keyed: Keyed) -> str:
    """Numbers each key's rows, the newest first."""
    engine = keyed.engine
    newest = [
        exp.Ordered(this=column_named(engine, keyed.table.fields[name].physical_name), desc=True)
        for name in (*LOAD_TIMES, "paid_date")
        if name in keyed.table.fields
    ]
    order = exp.Order(expressions=newest or [exp.column(keyed.key[0])])
    number = exp.Window(
        this=exp.RowNumber(),
        partition_by=[column_named(engine, keyed.table.fields[name].physical_name) for name in keyed.key],
        order=order,
    )
    return engine.render(number)
