"""A schema of the product's own, as typed records. Writes wait in memory until they are published together."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlglot import exp

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.results import Record, Relation, TableName
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.publishing import Content, create_schema, field_types, publish, staged_table
from tuva_dq_assets.warehouse.sql import Expression, count_rows, quoted

WAYS_OUT = (
    "Turn Tuva's own Data Quality models off (`enable_data_quality: false` in 0.18, `data_quality_enabled: "
    "false` since) and drop their tables, or set `output_schema` in tuva_dq.yml to another schema."
)


class Store:
    def __init__(self, warehouse: Warehouse, schema: str, *, detached: bool = False) -> None:
        """A detached store neither reads nor writes the warehouse: it keeps what it is given."""
        self._detached = detached
        self._warehouse = warehouse
        self.schema = schema
        self._exists: dict[Relation[Any], bool] = {}
        self._published: dict[Relation[Any], Sequence[Any]] = {}
        self._pending: dict[Relation[Any], Content] = {}

    def inspect(self, relations: Sequence[Relation[Any]]) -> None:
        """Learns which relations exist, and refuses a schema in which one of them is somebody else's."""
        names = {self._name(relation): relation for relation in relations if relation not in self._exists}
        existing = [] if self._detached else self._warehouse.existing(list(names))
        for name in existing:
            columns = [column.name.lower() for column in self._warehouse.columns(name)]
            if columns != list(field_types(names[name].record)):
                raise TuvaDqError(f"{name} exists with other columns than tuva-dq writes there.", WAYS_OUT)
        self._exists |= {relation: name in existing for name, relation in names.items()}

    def read(self, relation: Relation[Record]) -> Sequence[Record]:
        """What was last put, published or not. A table that does not exist has no rows."""
        if isinstance(pending := self._pending.get(relation), Sequence):
            return pending
        if relation not in self._published:
            self._published[relation] = self.read_afresh(relation)
        return self._published[relation]

    def read_afresh(self, relation: Relation[Record]) -> Sequence[Record]:
        return self.select(relation, None)

    def select(self, relation: Relation[Record], where: Expression | None) -> Sequence[Record]:
        """Of the published rows."""
        if not self.exists(relation):
            return []
        rows = self._warehouse.fetch(exp.select("*").from_(self._table(relation)).where(where))
        readers = [_reader(kind) for kind in field_types(relation.record).values()]
        return [
            relation.record(*[None if value is None else read(value) for value, read in zip(row, readers, strict=True)])
            for row in rows
        ]

    def count(self, relation: Relation[Any], where: Expression) -> int:
        query = exp.select(count_rows()).from_(self._table(relation)).where(where)
        return int(self._warehouse.fetch(query)[0][0]) if self.exists(relation) else 0

    def column(self, name: str) -> exp.Column:
        return quoted(self._warehouse.engine.fold(name))

    def exists(self, relation: Relation[Any]) -> bool:
        self.inspect([relation])
        return self._exists[relation]

    def restore(self, relations: Sequence[Relation[Any]]) -> None:
        """Completes a swap that was cut off between dropping a table and renaming its successor."""
        engine = self._warehouse.engine
        if self._detached or engine.transactional or engine.overwrites:
            return
        staged = {each: TableName(self.schema, staged_table(self._table(each)).name) for each in relations}
        existing = self._warehouse.existing([*map(self._name, relations), *staged.values()])
        for relation, name in staged.items():
            if name in existing and self._name(relation) not in existing:
                self._warehouse.execute([exp.rename_table(self._warehouse.table(name), self._table(relation))])

    def put(self, contents: Mapping[Relation[Any], Content], *, first: bool = False) -> None:
        """`contents` will be published after all that is waiting, or else `first`."""
        others = {relation: content for relation, content in self._pending.items() if relation not in contents}
        self._pending = {**contents, **others} if first else {**others, **contents}

    def discard(self) -> None:
        self._pending.clear()

    def publish(self) -> None:
        if self._detached:
            return
        self.inspect(list(self._pending))
        changed = {
            relation: content
            for relation, content in self._pending.items()
            if not self._exists[relation] or self._published.get(relation) != content
        }
        new = {relation.name for relation in changed if not self._exists[relation]}
        if new and not any(self._exists.values()) and not self._warehouse.has_schema(self.schema):
            create_schema(self._warehouse, self.schema)
        # If publishing fails half way, what is known of these tables no longer holds.
        for relation in changed:
            del self._exists[relation]
            self._published.pop(relation, None)
        if changed:
            publish(self._warehouse, self.schema, changed, new)
        self._exists |= dict.fromkeys(changed, True)
        self._published |= {relation: rows for relation, rows in changed.items() if isinstance(rows, Sequence)}
        self._pending.clear()

    def _table(self, relation: Relation[Any]) -> exp.Table:
        return self._warehouse.table(self._name(relation))

    def _name(self, relation: Relation[Any]) -> TableName:
        return TableName(self.schema, relation.name)


def _reader(kind: Any) -> Callable[[Any], Any]:
    """Drivers differ in what they give for one type."""
    if kind is datetime:
        return lambda value: datetime.fromisoformat(str(value)).replace(tzinfo=UTC)
    reader: Callable[[Any], Any] = kind
    return reader
