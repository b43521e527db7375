"""Which columns are watched, and how their values fall into families. Each that a mart needs is, with no entry."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from re import findall, fullmatch
from typing import Annotated, Literal

from pydantic import BeforeValidator

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.marts import catalog, first_among
from tuva_dq_assets.engine.view import ELIGIBILITY, EVENT_DATES, View
from tuva_dq_assets.settings.fields import Section
from tuva_dq_assets.settings.yaml_text import read_own_yaml
from tuva_dq_assets.suites.analytical.catalog import written_out
from tuva_dq_assets.suites.analytical.thresholds import thresholds


class Families(Section):
    """An entry of `catalog/families.yml`."""

    is_watched: bool | None = None
    """By default it is if a mart needs it."""
    length: int | None = None
    """So many characters make a family. By default each value is one."""
    pattern: str | None = None
    """That of the families of a public list, which alone are named."""
    named: str = "{}"
    titles: Mapping[str, str] = {}
    """Each holds from its key up to the next."""
    noun: str = "value"
    may_move: bool = False
    """One value may give way to another, as when a practice changes its NPI. Only a loss or a takeover is a fault."""
    is_replaced_often: bool = False
    """Many values may give way at once, so only the count of claims can show a loss."""
    may_take_over: bool = False
    """Even a takeover is none, as when a plan is renamed."""
    must_last: bool = False
    """Even a small family should not stop."""
    passing: Annotated[tuple[str, ...], BeforeValidator(lambda text: findall(r"\w+", written_out(text)))] = ()
    """The families that come and go by themselves, and are left out. A term of `totals.yml` may list them."""
    changed_on: date | None = None
    """The day on which another code system began."""
    touches: str | None = None
    beyond: float = thresholds("mixes").beyond
    """The share that must have moved, for a finding."""

    def name_of(self, prefix: str | None) -> str | None:
        if not (prefix and self.pattern and fullmatch(self.pattern, prefix)):
            return None
        keys = sorted(self.titles)
        title = self.titles[keys[place - 1]] if (place := bisect_right(keys, prefix)) else None
        return self.named.format(prefix) + (f" ({title})" if title else "")


@dataclass(frozen=True)
class Watch:
    name: str
    """A column, or a glob of the positions that are counted together."""
    columns: tuple[str, ...]
    form: Literal["category", "number", "days"]
    """Days are counted from the record's own date."""


def watched_in(view: View, is_filled: Callable[[str], bool]) -> list[Watch]:
    """The table's own date is left to the measures, and a column that no source fills costs nothing."""
    table, globs = view.table, watched_tables().get(view.table, ())
    # The roster has no date to count days from. Its own are judged by the count of members, and ages by the measures.
    dates = EVENT_DATES[table][:1] if table in EVENT_DATES else ("*_date",)
    names = [name for name in view.readable.fields if is_filled(name) and not first_among((name,), dates)]
    pooled = {glob: tuple(name for name in names if fnmatchcase(name, glob)) for glob in _entries()["pooled"]}
    alone = (
        name
        for name in names
        if (first_among((name,), globs) if (stated := families_of(table, name).is_watched) is None else stated)
    )
    return [
        *(Watch(name, (name,), _form_of(name, view.readable.fields[name].family)) for name in alone),
        *(Watch(glob, columns, "category") for glob, columns in pooled.items() if columns),
    ]


@cache
def watched_tables() -> dict[str, tuple[str, ...]]:
    """Returns what marts need of each table of dated records, and all that they read of the roster."""
    marts = catalog().marts.values()
    needs = [own for mart in marts for own in (mart.needs, mart.without_claims, mart.falls_back)]
    by_table = {table: tuple(name for own in needs for name in own.get(table, ())) for table in EVENT_DATES}
    by_table |= {table: (*by_table[table], *str(names).split()) for table, names in _entries()["also"].items()}
    read = [*needs, *(mart.uses for mart in marts)]
    by_table[ELIGIBILITY] = tuple(name for own in read for name in own.get(ELIGIBILITY, ()))
    return {table: names for table, names in by_table.items() if names}


def left_out_of(table: str) -> str:
    """Returns the condition for the rows that its mixes leave out, if there is one."""
    return str(_entries()["left_out"].get(table, ""))


def _form_of(name: str, family: Family | None) -> Literal["category", "number", "days"]:
    if name.endswith("_date"):
        return "days"
    return "number" if family in (Family.INTEGER, Family.NUMERIC) else "category"


@cache
def families_of(table: str, name: str) -> Families:
    entries = _entries()
    entry = entries["pooled"].get(name) or next(
        (each for glob, each in entries["columns"].items() if fnmatchcase(name, glob.removeprefix(f"{table}."))), {}
    )
    return Families.model_validate(entry)


@cache
def _entries() -> dict[str, dict[str, object]]:
    return read_own_yaml(Path(__file__).with_name("catalog") / "families.yml")
