"""Writes several tables together."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from more_itertools import chunked, constrained_batches, flatten
from sqlglot import exp

from tuva_dq_assets.results.vocabulary import Relation, TableName
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, literal, quoted


@dataclass(frozen=True)
class Addition:
    """Records to add to a table, in place of only those rows that meet `replacing`."""

    records: Sequence[Any]
    replacing: Expression | None = None


Content = Sequence[Any] | exp.Query | Addition
"""Records, or a query whose rows must stay inside the warehouse, take the place of all that the table holds."""

# Fabric takes 1,000 rows in one VALUES list; Snowflake and BigQuery take statements of 1 MB.
_ROWS_PER_INSERT = 1000
_CHARACTERS_PER_INSERT = 500_000
# DuckDB needs many times the size of a statement to parse it.
_ROWS_AT_ONCE = 5000


def field_types(record: type) -> dict[str, Any]:
    """Each field's type, without its `| None`."""

    def plain(annotation: Any) -> Any:
        is_optional = get_origin(annotation) in (Union, UnionType)
        return next(kind for kind in get_args(annotation) if kind is not NoneType) if is_optional else annotation

    return {field.name: plain(field.type) for field in fields(record)}


def column_types(engine: Engine, relation: Relation[Any]) -> dict[str, str]:
    """In the engine's own words."""
    types = engine.column_types
    return {name: types.get(kind, types[str]) for name, kind in field_types(relation.record).items()}


def publish(
    warehouse: Warehouse,
    schema: str,
    contents: Mapping[Relation[Any], Content],
    new: set[str],
    empty: Collection[Relation[Any]] = (),
) -> None:
    """Writes `contents` in order. `new` names the tables that do not exist yet, and the `empty` need no DELETE."""
    engine = warehouse.engine
    tables = {relation: warehouse.table(TableName(schema, relation.name)) for relation in contents}
    if not engine.transactional and not engine.overwrites:
        _stage_then_rename(warehouse, tables, contents, new)
        return
    # Some engines commit at CREATE, so it comes before the transaction. Deleting rows, rather than
    # dropping tables, keeps users' views and grants.
    if created := [_create(engine, table, relation) for relation, table in tables.items() if relation.name in new]:
        warehouse.execute(created)
    if not engine.overwrites:
        changes = (
            (_inserts if relation in empty else _refill)(engine, table, contents[relation])
            for relation, table in tables.items()
        )
        warehouse.execute(list(flatten(changes)))
        return
    for relation, table in tables.items():
        content = contents[relation]
        is_added = isinstance(content, Addition)
        warehouse.execute(_refill(engine, table, content) if is_added else _overwrite(engine, table, relation, content))


def add_columns(warehouse: Warehouse, name: TableName, relation: Relation[Any], columns: Sequence[str]) -> None:
    """One at a time, as Redshift asks. The table keeps its rows, and its users' views and grants."""
    for column in columns:
        action = _column(warehouse.engine, column, column_types(warehouse.engine, relation)[column])
        warehouse.execute([exp.Alter(this=warehouse.table(name), kind="TABLE", actions=[action])])


def is_kept(replacing: Expression) -> Expression:
    """Also where the condition is null, as DELETE would leave the row."""
    return exp.case().when(replacing, "0").else_("1").eq(1)


def create_schema(warehouse: Warehouse, schema: str) -> None:
    table = warehouse.table(TableName(schema, "any"))
    table.set("this", None)
    warehouse.execute([exp.Create(this=table, kind="SCHEMA", exists=True)])


def _refill(engine: Engine, table: exp.Table, content: Content) -> list[Expression]:
    if not isinstance(content, Addition):
        return [exp.delete(table), *_inserts(engine, table, content)]
    return [*([exp.delete(table, content.replacing)] if content.replacing else []), *_inserts(engine, table, content)]


def _stage_then_rename(
    warehouse: Warehouse,
    tables: Mapping[Relation[Any], exp.Table],
    contents: Mapping[Relation[Any], Content],
    new: set[str],
) -> None:
    """All that is slow comes first, so that the tables change within moments of each other."""
    engine = warehouse.engine
    swaps: list[Expression] = []
    for relation, table in tables.items():
        content, staged = contents[relation], staged_table(table)
        if relation.name in new:
            warehouse.execute([_create(engine, table, relation)])
        if relation.name in new or (isinstance(content, Addition) and not content.replacing):
            swaps += _inserts(engine, table, content)
        else:
            filled = list(_inserts(engine, staged, content))
            if isinstance(content, Addition) and content.replacing:
                filled.append(exp.insert(exp.select("*").from_(table).where(is_kept(content.replacing)), staged))
            warehouse.execute([_drop(staged), _create(engine, staged, relation), *filled])
            swaps += [_drop(table), exp.rename_table(staged, table)]
    warehouse.execute(swaps)


def _overwrite(engine: Engine, table: exp.Table, relation: Relation[Any], content: Content) -> list[Expression]:
    """One statement changes `table`, so a reader never sees a part of its rows."""
    staged = staged_table(table)
    inserts = list(_inserts(engine, staged, content))
    if len(inserts) <= 1:
        return [exp.insert(inserts[0].expression, table, overwrite=True) if inserts else exp.delete(table)]
    filled = [_drop(staged), _create(engine, staged, relation), *inserts]
    return [*filled, exp.insert(exp.select("*").from_(staged), table, overwrite=True), _drop(staged)]


def staged_table(table: exp.Table) -> exp.Table:
    staged = table.copy()
    staged.set("this", exp.to_identifier(f"{table.name}__staged", quoted=True))
    return staged


def _drop(table: exp.Table) -> Expression:
    return exp.Drop(tables=[table.copy()], kind="TABLE", exists=True)


def _create(engine: Engine, table: exp.Table, relation: Relation[Any]) -> Expression:
    columns = [_column(engine, *each) for each in column_types(engine, relation).items()]
    return exp.Create(this=exp.Schema(this=table.copy(), expressions=columns), kind="TABLE")


def _column(engine: Engine, name: str, declared: str) -> exp.ColumnDef:
    # "User-defined" has sqlglot write the engine's own word, untranslated.
    data_type = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=declared)
    return exp.ColumnDef(this=quoted(engine.fold(name)).this, kind=data_type)


def _inserts(engine: Engine, table: exp.Table, content: Content) -> Iterator[Expression]:
    if isinstance(content, exp.Query):
        yield exp.insert(content, table)
        return

    # Results repeat the same few values, and a syntax tree per cell would take longer than the scans.
    @lru_cache(maxsize=None, typed=True)
    def rendered(value: Hashable) -> str:
        return repr(value) if type(value) in (int, float) else engine.render(literal(value))

    records = content.records if isinstance(content, Addition) else content
    for some in chunked(records, _ROWS_AT_ONCE):
        # `vars` would give each record a dict to keep, and a run can hold millions of them.
        names = [each.name for each in fields(some[0])]
        cells = [[getattr(record, name) for name in names] for record in some]
        if query := engine.rows_at_once(cells):
            yield exp.Insert(this=table.copy(), expression=query)
            continue
        rows = (f"({', '.join(map(rendered, row))})" for row in cells)
        for batch in constrained_batches(rows, _CHARACTERS_PER_INSERT, _ROWS_PER_INSERT, strict=False):
            values = exp.Values(expressions=[exp.Var(this=row) for row in batch])
            yield exp.Insert(this=table.copy(), expression=values)
