"""A rewrite of columns, and a rule with it in place."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.diagnosis.casts import column_named
from tuva_dq_assets.engine.binding import UNIT, unit_column
from tuva_dq_assets.engine.rule import Rule
from tuva_dq_assets.engine.view import View, sql
from tuva_dq_assets.warehouse.sql import Expression, quoted


@dataclass(frozen=True, eq=False)
class Rewrite:
    """Its expressions name columns as the user would type them. None gives a value to a record that had none."""

    view: View
    values: Mapping[str, Expression]
    """By column."""
    mistake: str
    """That it undoes."""
    veto: Expression | None = None
    """True of a record that it would spoil, though the test would not notice."""
    sign: tuple[Expression, Expression] | None = None
    """Which records can show the mistake, and how. A test alone can be no proof: a hundredth is always small."""
    is_blunt: bool = False
    """Whether it changes good values too, so that nearly all that it changes must be failing."""
    excuses: bool = False
    """Whether it may rightly take records out of a test's scope."""
    caveat: str = ""
    doubts: Sequence[tuple[Expression, Expression]] = ()
    """Which records can show another mistake that it would only hide, and how. It is dropped if most do."""
    fits_a_load: bool = True
    """Whether it may be kept to the loads that fail."""

    @cached_property
    def key(self) -> tuple[tuple[str, Expression], ...]:
        return tuple(sorted(self.values.items()))

    @property
    def changes(self) -> Expression:
        name, new = next(iter(self.values.items()))
        old, is_text = typed(self.view, name), self.view.readable.fields[name].family is Family.STRING
        # A collation may ignore the very case and spaces that are wrong.
        parts = zip(
            *(self.view.engine.exact(exp.paren(each)) if is_text else [each] for each in (new, old)), strict=True
        )
        differs = exp.or_(*(first.neq(second) for first, second in parts))
        return differs.or_(
            sql("(:new IS NULL AND :old IS NOT NULL) OR (:new IS NOT NULL AND :old IS NULL)", new=new, old=old)
        )

    def within(self, scope: Expression, words: str = "") -> Self:
        values = {
            name: exp.case().when(scope, value).else_(typed(self.view, name)) for name, value in self.values.items()
        }
        veto, sign = self.veto and scope.and_(self.veto), self.sign and (scope.and_(self.sign[0]), self.sign[1])
        doubts, mistake = [(scope.and_(among), how) for among, how in self.doubts], f"{self.mistake} {words}".strip()
        return replace(self, values=values, mistake=mistake, veto=veto, sign=sign, doubts=doubts)

    def applied(self, rule: Rule) -> Rule:
        """`rule` is bound. Its derived columns are in the warehouse's own words, and have no alias."""
        by_name = {self.view.readable.fields[name].physical_name.lower(): each for name, each in self.values.items()}
        suffix = hashlib.sha256(repr(self.key).encode()).hexdigest()[:8] if rule.derived else ""

        def derived(node: Expression) -> Expression:
            is_own = isinstance(node, exp.Column) and node.name.lower() in by_name and not node.parent_select
            return exp.paren(by_name[node.name.lower()]) if is_own else node

        def bound(node: Expression) -> Expression:
            if not isinstance(node, exp.Column) or node.table != UNIT:
                return node
            if node.name in rule.derived:
                return exp.Column(this=quoted(node.name + suffix).this, table=node.args["table"].copy())
            value = by_name.get(node.name.lower())
            return exp.paren(in_scan(self.view, value), copy=False) if value else node

        return replace(
            rule,
            applies_when=rule.applies_when.transform(bound),
            fails_when=rule.fails_when.transform(bound),
            derived={name + suffix: value.transform(derived) for name, value in rule.derived.items()},
        )


def typed(view: View, name: str) -> Expression:
    return column_named(view.engine, view.readable.fields[name].physical_name)


def in_scan(view: View, value: Expression) -> Expression:
    fields = view.readable.fields
    return value.transform(
        lambda node: unit_column(fields[node.name.lower()]) if isinstance(node, exp.Column) else node
    )
