"""The SQL that users write in rules, in their warehouse's dialect."""

from collections.abc import Callable, Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from tuva_dq_assets.warehouse.sql import Expression

_WRITES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Into, exp.Lock)


def parse_query(text: str, dialect: str) -> exp.Query:
    query = _parse(text, dialect)
    if not isinstance(query, exp.Query):
        raise ValueError("is not a single query")
    return query


def parse_value(text: str, dialect: str) -> Expression:
    value = _parse(text, dialect)
    if not isinstance(value, exp.Condition | exp.Subquery | exp.Window | exp.AtTimeZone):
        raise ValueError("is not a single SQL expression")
    return exp.paren(value)


def tables_in(sql: Expression) -> Iterator[tuple[str, exp.Table]]:
    """Each table that it reads, with its name as typed. A WITH query is no table."""
    own = {cte.alias.lower() for cte in sql.find_all(exp.CTE)}
    for table in list(sql.find_all(exp.Table)):
        if isinstance(table.this, exp.Identifier) and (table.db or table.name.lower() not in own):
            yield ".".join(part.name for part in table.parts), table


def with_tables(sql: Expression, source_of: Callable[[str], exp.Table | exp.Query | None]) -> Expression:
    """A copy that reads the sources that `source_of` gives, under the names that the user knows them by."""
    sql = sql.copy()
    for name, table in tables_in(sql):
        if source := source_of(name):
            placed = source.copy() if isinstance(source, exp.Table) else source.subquery()
            placed.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            placed.set("joins", table.args.get("joins"))
            table.replace(placed)
    return sql


def _parse(text: str, dialect: str) -> Expression:
    try:
        parsed = [each for each in sqlglot.parse(text, dialect) if each and not isinstance(each, exp.Semicolon)]
    except (SqlglotError, RecursionError) as error:
        place = "".join(f", at line {each['line']}, column {each['col']}" for each in getattr(error, "errors", [])[:1])
        raise ValueError(f"is not valid {dialect} SQL{place}") from None
    if len(parsed) != 1 or parsed[0].find(*_WRITES):
        raise ValueError("is not a single query that only reads")
    return parsed[0]
