"""What a warehouse says of its tables, asked once per schema."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlglot import exp

from tuva_dq_assets.warehouse.engines.base import Engine, Fetch, PhysicalColumn


class Catalog:
    def __init__(self, engine: Engine, fetch: Fetch) -> None:
        self._engine, self._fetch = engine, fetch
        self._tables: dict[tuple[str, str], set[str]] = {}
        self._columns: dict[tuple[str, str], dict[str, list[PhysicalColumn]]] = {}
        self._answers: dict[exp.Query, Sequence[Sequence[Any]]] = {}

    def clear(self) -> None:
        self._tables.clear()
        self._columns.clear()
        self._answers.clear()

    def forget(self, tables: Iterable[exp.Table]) -> None:
        """Their schemas."""
        for table in tables:
            self._tables.pop((table.catalog, table.db), None)
            self._columns.pop((table.catalog, table.db), None)

    def fetch_once(self, query: exp.Query) -> Sequence[Sequence[Any]]:
        if query not in self._answers:
            self._answers[query] = self._fetch(query)
        return self._answers[query]

    def has(self, table: exp.Table) -> bool:
        if (schema := (table.catalog, table.db)) not in self._tables:
            self._tables[schema] = {each.lower() for each in self._engine.tables(self._fetch, table)}
        return table.name.lower() in self._tables[schema]

    def columns(self, table: exp.Table) -> list[PhysicalColumn]:
        if (schema := (table.catalog, table.db)) not in self._columns:
            self._columns[schema] = self._engine.columns(self._fetch, table)
        known = self._columns[schema]
        # Redshift makes even a quoted name lower case.
        found = known.get(table.name) or known.get(table.name.lower()) or self._engine.describe(self._fetch, table)
        known[table.name] = found
        return found
