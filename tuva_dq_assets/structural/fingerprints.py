"""A fingerprint of each source's rows in a table, by which to tell later whether they are still the ones checked."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE, LOAD_TIMES
from tuva_dq_assets.results.vocabulary import Exposure, Relation, TableName
from tuva_dq_assets.structural.columns import ActualColumn, ExpectedColumn, columns_by_name
from tuva_dq_assets.structural.hashing import checksum, delimited_text, native_hash
from tuva_dq_assets.structural.values import Form
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, count_rows, is_among, literal, quoted


class Coverage(StrEnum):
    """Which of the contract's columns a fingerprint reads, the widest first."""

    ALL = "all"
    KEYS_AND_AMOUNTS = "keys and amounts"
    KEYS = "keys"

    def includes(self, column: ExpectedColumn) -> bool:
        # Connectors fill the load times with the current time, so they differ in two builds of the same records.
        if self is Coverage.ALL and column.column_name not in LOAD_TIMES:
            return True
        return column.is_primary_key or (self is not Coverage.KEYS and column.expected_type_family is Family.NUMERIC)


@dataclass(frozen=True)
class Fingerprint:
    table_name: str
    data_source: str | None
    row_count: int
    coverage: Coverage
    digest: str
    """Of the covered values, and of the names and type families of the contract's columns."""


FINGERPRINTS = Relation("input_layer_fingerprints", Fingerprint, Exposure.INTERNAL)


@dataclass(frozen=True)
class Fingerprinter:
    expected: Sequence[ExpectedColumn]
    actual: Sequence[ActualColumn]
    max_sources: int
    only: Collection[str] = ()

    def of(self, warehouse: Warehouse, table: str, wrapper: TableName, coverage: Coverage) -> list[Fingerprint]:
        """Takes one scan. An empty table has one fingerprint, with a null source and no records."""
        engine, actual = warehouse.engine, columns_by_name(self.actual, table)
        present = {each: actual[each.column_name] for each in self._expected(table) if each.column_name in actual}
        covered = [column for each, column in present.items() if coverage.includes(each)]
        query = exp.select(count_rows(), rows_checksum(engine, covered), copy=False).from_(warehouse.table(wrapper))
        query = query.where(is_chosen(engine, self.actual, table, self.only), copy=False)
        source = actual.get(DATA_SOURCE)
        if source and source.actual_type_family is Family.STRING:
            group = engine.exact(quoted(source.actual_column_name))
            # The limit leaves room for the null source, and for one source too many.
            query = query.select(group[0], copy=False).group_by(*group).limit(self.max_sources + 2)
        else:
            query = query.select(exp.null(), copy=False)
        layout = [(each.column_name, str(each.actual_type_family)) for each in present.values()]
        return [
            Fingerprint(table, name, int(count), coverage, _digest(layout, int(total or 0)))
            for count, total, name in warehouse.scan(wrapper, query) or [(0, 0, None)]
        ]

    def _expected(self, table: str) -> list[ExpectedColumn]:
        return sorted((each for each in self.expected if each.table_name == table), key=lambda each: each.column_order)


def is_chosen(engine: Engine, actual: Sequence[ActualColumn], table: str, only: Collection[str]) -> Expression | None:
    """None if every record is, or if the table does not say whose its records are."""
    source = columns_by_name(actual, table).get(DATA_SOURCE)
    if not (only and source and source.actual_type_family is Family.STRING):
        return None
    return is_among(engine.exact(quoted(source.actual_column_name))[0], only)


def rows_checksum(engine: Engine, columns: Sequence[ActualColumn]) -> Expression:
    """Returns an aggregate that changes when these columns of the rows do, whatever the order of the rows.

    Amounts are rounded by their `Form`, since a view that sums floats can differ in its last bits at each read.
    """
    values = []
    for column in columns:
        if column.column_name != DATA_SOURCE and (family := column.actual_type_family) is not Family.UNSUPPORTED:
            form = Form(family)
            as_form = form.typed if engine.is_embedded else form.text
            values.append((as_form(engine, quoted(column.actual_column_name), family), family))
    if not values:
        return literal(0)
    row_hash = native_hash(values) if engine.is_embedded else engine.own_digest(delimited_text(values))
    return checksum(row_hash, is_native=engine.is_embedded)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
