"""What failures can lie together in, and how a segment of each is told."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from sqlglot import exp

from tuva_dq_assets.advice.causes.rewrite import typed
from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import LOAD_TIMES
from tuva_dq_assets.engine.view import CLAIM_TYPES, EVENT_DATES, MEDICAL, View, month_number, sql
from tuva_dq_assets.results.months import first_day, month_of, runs_in_words, runs_of
from tuva_dq_assets.warehouse.sql import Expression, literal

Labels = Sequence[str]

FILE = "file_name"
_MOST_COLUMNS = 30
# One person or claim is no segment, and a later position says what the first does.
_NO_SEGMENT = re.compile(
    r".*(?<!group)(?<!provider)(?<!practitioner)(?<!location)_id|(first|middle|last|file)_name|.*_([2-9]|\d\d)"
    r"|social_security_number|address|phone|email|data_source|claim_type"
)


@dataclass(frozen=True, eq=False)
class Dimension:
    column: str
    value: Expression
    words: Callable[[Labels], str]
    scope: Callable[[Labels], Expression | None] | None = None
    """A condition that a fix may show. Without one its values are records', and stay in the warehouse."""
    order: Callable[[str], Any] | None = None
    """If a segment is a range of it."""
    most: int = 1
    """Of its values in a segment that is no range."""
    is_of_delivery: bool = False
    """Whether it says when and how records came, and nothing of what they are."""
    may_have_gaps: bool = False
    """Whether a segment may be several ranges of it."""


def main_dimensions(view: View) -> Iterator[Dimension]:
    """Where several mark the same records, the first is named."""
    fields = view.readable.fields
    if view.table == MEDICAL and view.has("claim_type"):
        yield Dimension("claim_type", view.claim_type, lambda labels: f"in {labels[0]} claims", partial(_of_type, view))
    if view.has(FILE):
        files = exp.func("coalesce", view.column(FILE), literal(""))
        yield Dimension(FILE, files, _in_files, most=5, is_of_delivery=True)
    for name in (each for each in LOAD_TIMES if view.has(each)):
        if fields[name].family in (Family.DATE, Family.TIMESTAMP):
            loads = partial(_of_loads, exp.cast(typed(view, name), "date"))
            yield Dimension(name, view.column(name, "date"), _in_loads, loads, str, is_of_delivery=True)
    for name in filter(view.has, EVENT_DATES.get(view.table, ("enrollment_start_date",))[:1]):
        months = partial(_of_months, typed(view, name))
        yield Dimension(
            name, month_number(view.day(name)), _in_months, months, int, is_of_delivery=True, may_have_gaps=True
        )


def other_dimensions(view: View) -> list[Dimension]:
    texts = (name for name, field in view.readable.fields.items() if field.family is Family.STRING)
    names = [name for name in texts if not _NO_SEGMENT.fullmatch(name)][:_MOST_COLUMNS]
    return [Dimension(name, view.column(name), partial(_at_value, name)) for name in names]


def _at_value(name: str, _: Labels) -> str:
    return f"at one value of {name}"


def _in_files(labels: Labels) -> str:
    return f"in {len(labels)} files" if labels[1:] else "in one file"


def _in_loads(labels: Labels) -> str:
    return f"in the loads from {labels[0]} to {labels[-1]}" if labels[1:] else f"in the load of {labels[0]}"


def _in_months(labels: Labels) -> str:
    return runs_in_words(map(int, labels))


def _of_type(view: View, labels: Labels) -> Expression | None:
    return typed(view, "claim_type").eq(literal(labels[0])) if labels[0] in CLAIM_TYPES else None


def _of_loads(day: Expression, labels: Labels) -> Expression:
    first, last = (literal(date.fromisoformat(labels[place])) for place in (0, -1))
    return day.between(first, last) if labels[1:] else day.eq(first)


def _of_months(day: Expression, labels: Labels) -> Expression:
    bounds = ((literal(first), literal(first_day(month_of(last) + 1))) for first, last in runs_of(map(int, labels)))
    return exp.or_(
        *(sql(":day >= :first AND :day < :after", day=day, first=first, after=after) for first, after in bounds)
    )
