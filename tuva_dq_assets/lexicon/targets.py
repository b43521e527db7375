"""Reads what a payer may call the contract's columns. The format is described at the top of `targets.yml`."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import FILLED_BY_THE_LOADER, Table
from tuva_dq_assets.settings.fields import Section
from tuva_dq_assets.settings.yaml_text import read_own_yaml

Words = Annotated[frozenset[str], BeforeValidator(str.split)]
Phrases = Annotated[tuple[Words, ...], BeforeValidator(lambda text: text.split("|"))]

_SHAPES = {Family.DATE: "date", Family.TIMESTAMP: "date", Family.INTEGER: "count", Family.NUMERIC: "count"}


class Target(Section):
    shape: str
    names: Phrases = ()
    doubtful: Phrases = ()
    also: Words = frozenset()
    never: Words = frozenset()
    prefers: str | None = None
    by_shape: Literal["guess", "ask"] | None = None

    @property
    def words(self) -> frozenset[str]:
        return frozenset().union(*self.names, *self.doubtful)


class TableTargets(Section):
    files: Words
    marks: Words
    columns: Mapping[str, Target]


class Targets(Section):
    allowed_by_shape: Mapping[str, Words]
    shared: object
    tables: Mapping[str, TableTargets]


@cache
def targets() -> Targets:
    return Targets.model_validate(read_own_yaml(Path(__file__).with_suffix(".yml")))


def all_words() -> Iterator[str]:
    yield from (word for words in targets().allowed_by_shape.values() for word in words)
    for table in targets().tables.values():
        yield from table.files
        yield from (word for each in table.columns.values() for word in (*each.words, *each.also, *each.never))


def targets_of(table: Table) -> dict[str, Target]:
    """By the contract's columns, with a series as one. A column that is not listed goes by its own name alone."""
    listed, found = targets().tables[table.name].columns, {}
    for column in (each for each in table.columns if each.name not in FILLED_BY_THE_LOADER):
        series = series_of(column.name)
        name = series if series in listed else column.name
        found[name] = listed.get(name) or Target(shape=_SHAPES.get(column.family, "text"))
    return found


def series_of(column: str) -> str:
    return re.sub(r"_\d+$", "_N", column)
