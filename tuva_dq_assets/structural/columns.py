"""Expected columns, actual columns, and their comparison."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tuva_dq_assets.contract.families import Family, families_match, type_family
from tuva_dq_assets.contract.model import Contract
from tuva_dq_assets.errors import QueryError, TuvaDqError
from tuva_dq_assets.results.vocabulary import Exposure, Relation, TableName
from tuva_dq_assets.warehouse.connection import Warehouse


@dataclass(frozen=True)
class ExpectedColumn:
    table_name: str
    column_name: str
    expected_data_type: str
    expected_type_family: Family
    is_primary_key: bool
    column_order: int


@dataclass(frozen=True)
class ActualColumn:
    table_name: str
    column_name: str
    actual_column_name: str
    actual_data_type: str
    actual_type_family: Family


@dataclass(frozen=True)
class ColumnDetail:
    table_name: str
    column_name: str
    expected_data_type: str
    actual_data_type: str | None
    """Null when the column is missing."""
    is_compatible: bool
    is_primary_key: bool
    column_order: int

    @property
    def is_missing(self) -> bool:
        return self.actual_data_type is None

    @property
    def is_mismatched(self) -> bool:
        return not self.is_missing and not self.is_compatible


EXPECTED_COLUMNS = Relation("structural_expected_columns", ExpectedColumn, Exposure.INTERNAL)
ACTUAL_COLUMNS = Relation("structural_actual_columns", ActualColumn, Exposure.INTERNAL)
COLUMN_DETAILS = Relation("structural_column_details", ColumnDetail, Exposure.INTERNAL)

REBUILD = "Build the enabled Input Layer Wrappers, with `tuva-dq run` or dbt, and check again."


class UnreadableWrapperError(TuvaDqError):
    """A wrapper is missing or broken, and the warehouse itself is sound."""


def expected_columns(contract: Contract) -> list[ExpectedColumn]:
    return [
        ExpectedColumn(table.name, column.name, column.data_type, column.family, column.is_primary_key, order)
        for table in contract.tables
        for order, column in enumerate(table.columns, start=1)
    ]


def actual_columns(warehouse: Warehouse, wrappers: Mapping[str, TableName]) -> list[ActualColumn]:
    """Reads metadata, never records. A missing or broken wrapper is an error, not a result."""
    existing = warehouse.existing(list(wrappers.values()))
    if missing := [str(wrapper) for wrapper in wrappers.values() if wrapper not in existing]:
        raise UnreadableWrapperError(f"Not in {warehouse.address}: {', '.join(missing)}.", REBUILD)
    return [column for table, wrapper in wrappers.items() for column in _columns_of(warehouse, table, wrapper)]


def _columns_of(warehouse: Warehouse, table: str, wrapper: TableName) -> list[ActualColumn]:
    try:
        physical = warehouse.columns(wrapper)
    except QueryError as error:
        raise UnreadableWrapperError(f"{wrapper} cannot be read. {error.cause}", REBUILD) from None
    spellings = defaultdict(list)
    for column in physical:
        spellings[column.name.lower()].append(column.name)
    if ambiguous := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        raise UnreadableWrapperError(
            f"{wrapper} has ambiguous columns, which differ only in letter case: {'; '.join(ambiguous)}.",
            "Rename or drop one of each in the connector.",
        )
    return [
        ActualColumn(table, column.name.lower(), column.name, column.data_type, type_family(column.data_type))
        for column in physical
    ]


def column_details(expected: Sequence[ExpectedColumn], actual: Sequence[ActualColumn]) -> list[ColumnDetail]:
    """One row per expected column; extra columns are ignored."""
    actual_by_name = {(column.table_name, column.column_name): column for column in actual}

    def compare(column: ExpectedColumn) -> ColumnDetail:
        found = actual_by_name.get((column.table_name, column.column_name))
        return ColumnDetail(
            table_name=column.table_name,
            column_name=column.column_name,
            expected_data_type=column.expected_data_type,
            actual_data_type=found.actual_data_type if found else None,
            is_compatible=bool(found and families_match(column.expected_type_family, found.actual_type_family)),
            is_primary_key=column.is_primary_key,
            column_order=column.column_order,
        )

    return [compare(column) for column in expected]


def columns_by_name(actual: Sequence[ActualColumn], table: str) -> dict[str, ActualColumn]:
    return {column.column_name: column for column in actual if column.table_name == table}
