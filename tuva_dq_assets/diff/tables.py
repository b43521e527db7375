"""One input table on both sides, and what the two have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE, LOAD_TIMES
from tuva_dq_assets.diff.records import LayoutChange
from tuva_dq_assets.engine.rule import Field, Readable
from tuva_dq_assets.engine.view import EVENT_DATES, View
from tuva_dq_assets.structural.columns import ActualColumn
from tuva_dq_assets.structural.values import MOMENTS, Form
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.sql import Expression

NO_CHANGES = ("file_name", *LOAD_TIMES)


@dataclass(frozen=True)
class Half:
    """A table on one side."""

    name: str
    warehouse: Warehouse
    source: exp.Table
    columns: Mapping[str, ActualColumn]
    today: date

    @cached_property
    def view(self) -> View:
        """Without the columns whose type would make a cast fail, or an identifier pass for a source."""
        wanted = {DATA_SOURCE: {Family.STRING}, **dict.fromkeys(EVENT_DATES.get(self.name, ()), MOMENTS)}
        fields = {
            name: Field(column.actual_column_name, column.actual_type_family)
            for name, column in self.columns.items()
            if column.actual_type_family in wanted.get(name, Family)
        }
        return View(self.name, Readable(self.source, fields), self.warehouse.engine, self.today)

    def value(self, name: str) -> tuple[Expression, Family]:
        column = self.columns[name]
        return exp.column(column.actual_column_name, quoted=True), column.actual_type_family


@dataclass(frozen=True)
class Pair:
    base: Half
    this: Half
    primary_key: Sequence[str]
    """As the contract has it."""
    values: Sequence[str]
    """The columns to compare."""

    @classmethod
    def of(cls, base: Half, this: Half, primary_key: Sequence[str]) -> "Pair":
        shared = [name for name in this.columns if name in base.columns and name not in NO_CHANGES]
        key = [name for name in shared if name in primary_key]
        return cls(base, this, key, [name for name in shared if name not in (*key, DATA_SOURCE)])

    @property
    def halves(self) -> tuple[Half, Half]:
        return self.base, self.this

    @property
    def fits_one_query(self) -> bool:
        """Sides that name their sources by a different number of expressions do not fit one UNION."""
        return self.base.warehouse is self.this.warehouse and self.base.view.source_keys == self.this.view.source_keys

    def form(self, name: str) -> Form:
        return Form.of(*((half.warehouse.engine, half.columns[name]) for half in self.halves))

    def only(self, values: Sequence[str]) -> "Pair":
        return replace(self, values=values)

    def layout(self, *, is_loaded: bool) -> list[LayoutChange]:
        """Only a change of family counts between two engines, or where the loader of files has chosen the types."""
        is_exact, changes = self.base.warehouse.engine is self.this.warehouse.engine and not is_loaded, []
        for name in {**self.this.columns, **self.base.columns}:
            before, after = (half.columns.get(name) for half in self.halves)
            types = [column.actual_data_type if column else None for column in (before, after)]
            is_alike = before and after and before.actual_type_family is after.actual_type_family
            if name not in NO_CHANGES and not (is_alike and (types[0] == types[1] or not is_exact)):
                changes.append(LayoutChange(self.this.name, name, *types))
        return changes
