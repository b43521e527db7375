"""Look-ups, as joins on distinct keys, which can never multiply rows.

As a subquery, PostgreSQL would rescan a large one for every row, and few engines take several columns.
"""

from sqlglot import exp

from tuva_dq_assets.warehouse.sql import Expression, is_null

Lookups = dict[Expression, exp.Join]
"""Rules that look the same thing up share its join."""

_KEEP_NULL = (exp.Paren, exp.Collate, exp.Replace, exp.Lower)


def joined(condition: Expression, lookups: Lookups) -> Expression:
    """A copy of `condition` that reads joins in place of its look-ups. It adds them to `lookups`."""

    def join(node: Expression) -> Expression:
        if not isinstance(node, exp.In) or not node.args.get("query"):
            return node
        if node not in lookups:
            lookups[node] = _lookup(node, f"lookup_{len(lookups)}")
        return exp.paren(exp.not_(is_null(exp.column("key_0", lookups[node].this.alias))))

    return condition.transform(join)


def skip_if_unmapped(join: exp.Join) -> None:
    """Says that a null matches nothing, in words that let a planner drop the join if a column holds no value.

    No row is changed by it. Few feeds fill all 49 numbered codes, and each join costs the same, filled or not.
    """
    matches = join.args["on"]
    value = (matches.expression if isinstance(matches, exp.And) else matches).expression
    while isinstance(value, _KEEP_NULL):
        value = value.this
    if isinstance(value, exp.Column):
        join.this.this.select(exp.false().as_("is_missing"), copy=False)
        join.on(exp.column("is_missing", join.this.alias).eq(exp.paren(is_null(value))), copy=False)


def _lookup(node: exp.In, alias: str) -> exp.Join:
    values = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
    keys = [f"key_{index}" for index in range(len(values))]
    query = first = node.args["query"].this.copy()
    while isinstance(first, exp.Union):
        first = first.this
    first.set("expressions", [each.as_(key) for each, key in zip(first.expressions, keys, strict=True)])
    distinct = exp.select(*keys).distinct().from_(query.subquery("candidates", copy=False), copy=False)
    matches = [exp.column(key, alias).eq(value) for key, value in zip(keys, values, strict=True)]
    return exp.Join(this=distinct.subquery(alias, copy=False), side="LEFT", on=exp.and_(*matches, copy=False))
