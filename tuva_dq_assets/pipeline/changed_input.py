"""Whether the input layer still holds the rows that the stored results were measured on."""

from collections.abc import Collection, Mapping, Sequence

from tuva_dq_assets.errors import QueryError
from tuva_dq_assets.names import some, source_name
from tuva_dq_assets.pipeline.ownership import WRAPPERS
from tuva_dq_assets.results.vocabulary import TableName
from tuva_dq_assets.structural.columns import EXPECTED_COLUMNS, ActualColumn, UnreadableWrapperError, actual_columns
from tuva_dq_assets.structural.fingerprints import FINGERPRINTS, Fingerprint, Fingerprinter
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.side_by_side import side_by_side
from tuva_dq_assets.warehouse.store import Store

Fingerprints = Mapping[str, frozenset[Fingerprint] | None]
"""By table. None stands for a table that is gone, or can no longer be read."""

_NAMED = 3


def stored_fingerprints(store: Store, only: Collection[str] = ()) -> Fingerprints:
    """They are empty if the results are those of a release that stored none."""
    stored = store.read(FINGERPRINTS)
    return {table: _of_table(stored, table, only) for table in sorted({each.table_name for each in stored})}


def current_fingerprints(warehouse: Warehouse, store: Store, only: Collection[str] = ()) -> Fingerprints:
    """Reads each table that was checked once, and the same columns of it. It needs no plan, and writes nothing."""
    stored, expected = store.read(FINGERPRINTS), store.read(EXPECTED_COLUMNS)
    coverages = {each.table_name: each.coverage for each in stored}
    wrappers = {each.input_table_name: each.table_name for each in store.read(WRAPPERS)}
    columns = {table: _columns(warehouse, table, wrappers[table]) for table in coverages if table in wrappers}
    source_count = len({each.data_source for each in stored})

    def scan(reader: Warehouse, table: str) -> frozenset[Fingerprint] | None:
        if not (actual := columns.get(table)):
            return None
        try:
            found = Fingerprinter(expected, actual, source_count, only).of(
                reader, table, wrappers[table], coverages[table]
            )
        except QueryError as error:
            error.raise_if_fatal()
            return None
        return _of_table(found, table, only)

    tables = sorted(coverages)
    return dict(zip(tables, side_by_side(warehouse, scan, tables), strict=True))


def change_since_check(warehouse: Warehouse, store: Store, source: str | None = None) -> str | None:
    """Says in a sentence what has changed, of all sources or of that one. None if nothing has."""
    only = [] if source is None else [source]
    stored, current = stored_fingerprints(store, only), current_fingerprints(warehouse, store, only)
    changes = [_in_words(table, stored[table], current[table]) for table in stored if stored[table] != current[table]]
    return f"The input layer has changed since it was checked: {some(changes, _NAMED)}." if changes else None


def _columns(warehouse: Warehouse, table: str, wrapper: TableName) -> list[ActualColumn]:
    try:
        return actual_columns(warehouse, {table: wrapper})
    except UnreadableWrapperError:
        return []


def _of_table(fingerprints: Sequence[Fingerprint], table: str, only: Collection[str]) -> frozenset[Fingerprint]:
    own = (each for each in fingerprints if each.table_name == table and each.row_count)
    return frozenset(each for each in own if not only or each.data_source in only)


def _in_words(table: str, stored: frozenset[Fingerprint] | None, current: frozenset[Fingerprint] | None) -> str:
    """A new source is not named: no run has seen that its `data_source` is not an identifier."""
    if current is None:
        return f"{table} (which cannot be read)"
    changed = sorted(source_name(each.data_source) for each in (stored or frozenset()) - current)
    return f"{table} ({some(changed, _NAMED) if changed else 'records of another source'})"
