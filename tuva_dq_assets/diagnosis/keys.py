"""The records whose key is null or repeated, and how the repeats differ."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE, LOAD_TIMES
from tuva_dq_assets.diagnosis.casts import column_named
from tuva_dq_assets.engine.rule import Readable
from tuva_dq_assets.names import some
from tuva_dq_assets.structural.primary_keys import key_parts
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, count_rows, is_among, is_null, literal, quoted, sum_where

LOAD_COLUMNS = ("file_name", "file_date", "ingest_datetime")
_IDENTITY_COLUMNS = (
    "person_id",
    "patient_id",
    "first_name",
    "last_name",
    "birth_date",
    "sex",
    "gender",
    "social_security_number",
)
_MOST_NAMED_COLUMNS = 8
_COPIES = exp.column("tuva_dq_copies")


@dataclass(frozen=True)
class Repeats:
    """Counts of the records whose key is repeated, by how the rows of that key differ."""

    identical: int
    reloaded: int
    """They differ in nothing but the file and the time in which they came."""
    differing: int
    """They differ in their data, so that keeping one would lose some."""
    of_two_people: int
    """Those of the `differing` that differ in who the person is."""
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

        data = [name for name in others if name not in LOAD_COLUMNS]
        identity = [name for name in others if name in _IDENTITY_COLUMNS]
        conditions = [literal(1).eq(1), any_of(others), any_of(data), any_of(identity)]
        sums = (
            sum_where(each, exp.column("records")) for each in (*conditions, *(flag.eq(1) for flag in flags.values()))
        )
        (row,) = warehouse.fetch(exp.select(*sums).from_(groups.subquery("repeats")))
        repeated, unequal, differing, of_two_people, *by_column = (int(count or 0) for count in row)
        columns = {name: count for name, count in zip(others, by_column, strict=True) if count}
        return Repeats(repeated - unequal, unequal - differing, differing, of_two_people, columns)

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


def repeats_in_words(repeats: Repeats, key: Collection[str]) -> Iterator[str]:
    if repeats.identical:
        yield f"{repeats.identical:,} records are identical rows, as a join or a resent file makes."
    if repeats.reloaded:
        names = ", ".join(name for name in LOAD_COLUMNS if name in repeats.columns)
        yield f"{repeats.reloaded:,} records differ only in {names}: a file was loaded twice."
    if repeats.differing:
        by_count = sorted(repeats.columns.items(), key=lambda each: (each[0] not in _IDENTITY_COLUMNS, -each[1]))
        named = [f"{name} ({count:,})" for name, count in by_count if name not in LOAD_COLUMNS]
        yield f"{repeats.differing:,} records differ in {some(named, _MOST_NAMED_COLUMNS)}."
    if repeats.of_two_people:
        yield (
            f"{repeats.of_two_people:,} of them differ in who the person is, so two people may share an id. "
            "Ask the source which is which, and give each an id of their own, in every table."
        )
    if repeats.differing > repeats.of_two_people:
        others = "the others" if repeats.of_two_people else "they"
        yield (
            f"Ask the source whether {others} are versions of a claim. If a later one replaces the earlier, choose it "
            "by the column that marks it as final. If it reverses or adds to it, both count: give each its own key."
            if "claim_id" in key
            else f"Ask the source whether {others} are corrections. If so, choose by the column that marks the final "
            "version. If they are separate records, give each its own key."
        )


def numbering_copies(keyed: Keyed) -> str:
    """Numbers the rows that are equal in all but their load, the newest first.

    It stays in the connector and meets every source and every later delivery, so it must not go by the key alone.
    """
    engine, fields = keyed.engine, keyed.table.fields
    columns = {name: column_named(engine, field.physical_name) for name, field in fields.items()}
    newest = [exp.Ordered(this=columns[name], desc=True) for name in LOAD_TIMES if name in fields]

    def comparable(name: str) -> Expression:
        if fields[name].family is Family.UNSUPPORTED:
            return exp.cast(columns[name], "text")
        return engine.partition_key(columns[name]) if fields[name].family is Family.NUMERIC else columns[name]

    data = [comparable(name) for name in fields if name in keyed.key or name not in LOAD_COLUMNS]
    order = exp.Order(expressions=newest or [columns[keyed.key[0]].copy()])
    return engine.render(exp.Window(this=exp.RowNumber(), partition_by=data, order=order))
