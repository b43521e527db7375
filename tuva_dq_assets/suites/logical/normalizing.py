"""A table as Tuva's marts see it, after the repairs that `marts.yml` lists."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from sqlglot import exp

from tuva_dq_assets.contract.marts import Repair
from tuva_dq_assets.engine.binding import UNIT, aliased, unit_column
from tuva_dq_assets.engine.rule import Readable
from tuva_dq_assets.engine.view import View, sql
from tuva_dq_assets.warehouse.sql import Expression

_CLAIM = "claim_id, data_source"
_OVER_THE_CLAIM = f"OVER (PARTITION BY {_CLAIM})"
_LEADERS = "(CASE WHEN :votes = :most THEN :value END) " + _OVER_THE_CLAIM
_WINNER = f"CASE WHEN MIN{_LEADERS} = MAX{_LEADERS} THEN MIN{_LEADERS} END"
"""A tie leaves no value."""


def normalized(view: View, repairs: Mapping[str, Repair]) -> Readable:
    """The same rows and columns, with the `repairs` made to those that they are listed under."""
    view = _with_values(view, {name: _value(view, name, each) for name, each in repairs.items()})
    return _voted(view, [name for name, each in repairs.items() if each.votes]).readable


def _value(view: View, name: str, repair: Repair) -> Expression:
    repaired = _on(view, repair.value.replace("{claim}", _OVER_THE_CLAIM), name)
    if repair.within_days is None:
        return repaired
    first, last = (_on(view, f"{end}(:value) {_OVER_THE_CLAIM}", name) for end in ("MIN", "MAX"))
    is_spread = exp.DateDiff(this=last, expression=first, unit=exp.var("DAY")) > repair.within_days
    return exp.case().when(is_spread, view.column(name, "date")).else_(repaired)


def _voted(view: View, names: Collection[str]) -> View:
    if not names:
        return view
    votes, most = ({name: exp.column(f"tuva_dq_{kind}_{name}", UNIT) for name in names} for kind in ("votes", "most"))
    counted = f"COUNT(:value) OVER (PARTITION BY {_CLAIM}, :value)"
    view = _with_more(view, [_on(view, counted, name).as_(votes[name].name) for name in names])
    greatest = {name: _on(view, f"MAX(:votes) {_OVER_THE_CLAIM}", name, votes=votes[name]) for name in names}
    view = _with_more(view, [each.as_(most[name].name) for name, each in greatest.items()])
    return _with_values(view, {name: _on(view, _WINNER, name, votes=votes[name], most=most[name]) for name in names})


def _on(view: View, text: str, name: str, **more: Expression) -> Expression:
    """Returns the SQL on the table's own columns, with the column `name` as its `:value`."""

    def column(node: Expression) -> Expression:
        if isinstance(node, exp.Column) and not node.table:
            return view.column(node.name, "date" if node.name.endswith("_date") else "text")
        return node

    return sql(f"({text})", value=exp.column(name), **more).transform(column)


def _with_values(view: View, values: Mapping[str, Expression]) -> View:
    fields = {
        name: replace(each, is_null=each.is_null and name not in values) for name, each in view.readable.fields.items()
    }
    selected = (
        values.get(name, unit_column(each)).as_(each.physical_name, quoted=True)
        for name, each in fields.items()
        if not each.is_null
    )
    return replace(view, readable=Readable(exp.select(*selected).from_(aliased(view.readable, UNIT)), fields))


def _with_more(view: View, columns: Collection[Expression]) -> View:
    source = exp.select("*", *columns).from_(aliased(view.readable, UNIT))
    return replace(view, readable=replace(view.readable, source=source))
