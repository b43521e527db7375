"""Ties the names in a rule to a warehouse's tables and columns."""

from dataclasses import replace

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.engine.rule import Field, NotEvaluated, Readable, Readables, Rule
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, literal

UNIT = "unit"
"""The alias of the rule's own table."""
_NULL_TYPES = {Family.STRING: "text", Family.DATE: "date", Family.NUMERIC: "double", Family.INTEGER: "bigint"}


class _UnboundError(Exception):
    pass


def bind(rule: Rule, readables: Readables, engine: Engine) -> Rule | NotEvaluated:
    """The rule in physical names, or why it cannot run. What it reads is found in its conditions."""
    try:
        for name in rule.group_by:
            _field(readables, rule.table, name)
        own = _readable(readables, rule.table)
        if rule.derived:
            derived = {name: Field(name, Family.UNSUPPORTED) for name in rule.derived}
            readables = {**readables, rule.table: replace(own, fields={**own.fields, **derived})}
        applies_when, fails_when = (
            _bound(condition, rule.table, readables, engine) for condition in (rule.applies_when, rule.fails_when)
        )
    except _UnboundError as error:
        return NotEvaluated(str(error))
    names = {node.name for part in (rule.applies_when, rule.fails_when) for node in part.find_all(exp.Table)}
    read = (_readable(readables, name) for name in sorted(names))
    definitions = {each.source.name: each.definition for each in read if each.definition}
    return replace(rule, applies_when=applies_when, fails_when=fails_when, definitions=definitions)


def unit_column(field: Field) -> Expression:
    if field.is_null and field.family in _NULL_TYPES:
        return exp.cast(exp.null(), _NULL_TYPES[field.family])
    return exp.column(field.physical_name, UNIT, quoted=True)


def aliased(readable: Readable, alias: str) -> Expression:
    name = exp.to_identifier(alias, quoted=True)
    if isinstance(readable.source, exp.Table):
        return exp.alias_(readable.source, name, table=True)
    return readable.source.subquery(name)


def _bound(condition: Expression, own_table: str, readables: Readables, engine: Engine) -> Expression:
    # A copy, since tests share their conditions.
    root = exp.paren(condition, copy=True)
    for column in list(root.find_all(exp.Column)):
        query = column.parent_select
        table = column.table or (query.args["from_"].name if query else own_table)
        field = _field(readables, table, column.name)
        physical = exp.column(field.physical_name, table, quoted=True) if query else unit_column(field)
        if isinstance(column.parent, exp.Anonymous) and column.parent.name.upper() == "FLAG":
            column.parent.replace(_flag(physical, field.family))
        elif field.family is Family.STRING and _is_matched_on(column):
            column.replace(engine.exact(physical)[0])
        else:
            column.replace(physical)
    for node in list(root.find_all(exp.Table)):
        node.replace(aliased(_readable(readables, node.name), node.name))
    return root


def _is_matched_on(column: exp.Column) -> bool:
    """If the two sides of a look-up had different collations, one row could match several keys."""
    parent = column.parent
    return (
        column.name == DATA_SOURCE
        or isinstance(parent, exp.Select | exp.Tuple)
        or bool(parent and parent.args.get("query"))
    )


def _flag(column: Expression, family: Family) -> Expression:
    value, valid = column, [literal(0), literal(1)]
    if family is Family.BOOLEAN:
        return exp.cast(column, "int")
    if family is Family.STRING:
        value, valid = exp.Trim(this=column), [literal("0"), literal("1")]
    return (
        exp.case().when(value.eq(valid[0]), "0").when(value.eq(valid[1]), "1").when(value.is_(exp.null()).not_(), "2")
    )


def _readable(readables: Readables, table: str) -> Readable:
    readable = readables.get(table, NotEvaluated(f"it reads {table}, which is not an enabled table"))
    if isinstance(readable, NotEvaluated):
        raise _UnboundError(readable.reason)
    return readable


def _field(readables: Readables, table: str, column: str) -> Field:
    fields = _readable(readables, table).fields
    if column not in fields:
        raise _UnboundError(f"it reads {table}.{column}, and there is no such column")
    return fields[column]
