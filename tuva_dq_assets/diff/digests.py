"""Digests that stand for a record, its key or one of its values."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.diff.tables import Half, Pair
from tuva_dq_assets.engine.queries import source_of
from tuva_dq_assets.structural.hashing import Values, checksum, delimited_text, native_hash
from tuva_dq_assets.warehouse.sql import Expression, literal


@dataclass(frozen=True)
class Digests:
    """What leaves a warehouse is salted and covers the key, so that not even a flag's digest tells its value."""

    pair: Pair
    salt: str = field(default_factory=lambda: secrets.token_hex(8))

    def keyed(self, half: Half, names: Sequence[str] = ()) -> Expression:
        """Of the key, with these columns."""
        source = source_of(half.warehouse.engine, half.view.readable)[0]
        is_named = all(each.view.has(DATA_SOURCE) for each in self.pair.halves)
        parts = (name for name in self.pair.primary_key if name != DATA_SOURCE or not is_named)
        key = [(source, Family.STRING), *(self._value(half, name) for name in parts)]
        if self.is_native and names:
            # The planner then hashes the key once, for all columns.
            key = [(self._of(half, key), Family.INTEGER)]
        return self._of(half, [*key, *(self._value(half, name) for name in names)])

    def unkeyed(self, half: Half, names: Sequence[str]) -> Expression:
        """Cheaper, for what stays in the warehouse."""
        return self._of(half, [self._value(half, name) for name in names]) if names else literal(0)

    def checksum(self, digest: Expression) -> Expression:
        return checksum(digest, is_native=self.is_native)

    def differing_columns(self, where: Sequence[Expression | None] = (None, None)) -> list[str]:
        """Those whose checksums differ, over the records that each side's condition lets through."""
        names, sums = self.pair.values, list[Sequence[object]]()
        for half, condition in zip(self.pair.halves, where, strict=True):
            records = half.view.rows(
                **{f"value_{place}": self.keyed(half, [name]) for place, name in enumerate(names)}
            ).where(condition, copy=False)
            checksums = (self.checksum(exp.column(f"value_{place}")) for place in range(len(names)))
            query = exp.select(*checksums).from_(records.subquery("records", copy=False), copy=False)
            sums += half.warehouse.fetch(query) if names else [()]
        return [name for name, before, after in zip(names, *sums, strict=True) if before != after]

    @property
    def is_native(self) -> bool:
        """Whether both sides are in this process, whose own hash is many times quicker than MD5."""
        return all(half.warehouse.engine.is_embedded for half in self.pair.halves)

    def _value(self, half: Half, name: str) -> tuple[Expression, Family]:
        form = self.pair.form(name)
        return (form.typed if self.is_native else form.text)(half.warehouse.engine, *half.value(name)), form.family

    def _of(self, half: Half, values: Values) -> Expression:
        if self.is_native:
            return native_hash(values)
        text = delimited_text(values, self.salt)
        # Only buckets need a number.
        return exp.MD5(this=text) if self.pair.fits_one_query else half.warehouse.engine.digest(text)
