"""Reads the measures and totals in `catalog/`, and makes measures of the same form of the user's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from more_itertools import duplicates_everseen
from sqlglot import exp

from tuva_dq_assets.contract.mart_homes import marts_named
from tuva_dq_assets.engine.users_sql import parse_value
from tuva_dq_assets.engine.view import EVENT_DATES
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.settings import OwnMeasure
from tuva_dq_assets.settings.yaml_text import read_own_yaml
from tuva_dq_assets.suites.analytical.entries import CLAIM_TABLES, Grain, Measure, Priors, Range, ScaleName, Shift
from tuva_dq_assets.suites.analytical.thresholds import thresholds
from tuva_dq_assets.warehouse.sql import Expression, template

Scan = Literal["claim", "person", "member"]
"""The queries that sum totals: by claim type, by person and month, and by member."""

_FOLDER = Path(__file__).with_name("catalog")
_SIGNS = ("cost", "stays", "coding", "drugs", "roster", "people", "clinical")
"""The files of vital signs, in the order in which they are judged."""
_OWN = thresholds("own_measures")
_SCANS: dict[Grain, Scan] = {"person": "person", "member": "member"}


@dataclass(frozen=True)
class Total:
    """Something that is summed over the units of a grain."""

    grain: Grain
    value: Expression
    is_users: bool = False
    """Its columns are then the warehouse's, as the user typed them."""
    at_most: int | None = None

    @property
    def is_condition(self) -> bool:
        return isinstance(self.value.unnest(), exp.Predicate | exp.Connector | exp.Not | exp.Boolean)

    @property
    def number(self) -> Expression:
        return exp.case().when(self.value, "1").else_("0") if self.is_condition else self.value


@cache
def shipped_measures() -> tuple[Measure, ...]:
    """A file's `defaults` hold for each of its entries."""
    files = [read_own_yaml(_FOLDER / f"{name}.yml") for name in ("measures", *_SIGNS)]
    return tuple(
        Measure.model_validate({"name": name, **entries.get("defaults", {}), **each})
        for entries in files
        for name, each in entries.items()
        if name != "defaults"
    )


def measures_of(own: Sequence[OwnMeasure], dialect: str) -> list[Measure]:
    """Returns the catalog's measures and then the user's. It refuses a mistaken one."""
    measures = [*shipped_measures(), *(_own_measure(each, dialect) for each in own)]
    totals = {*named_totals("person"), *named_totals("claim")}
    for name in duplicates_everseen([*totals, *(each.name for each in measures)]):
        raise _mistaken(name, "another measure, or a total of the catalog, has this name")
    return measures


@cache
def named_totals(scan: Scan) -> dict[str, Total]:
    by_grain = _written()["totals"].items()
    return {
        name: Total(grain, parsed(text))
        for grain, totals in by_grain
        if _SCANS.get(grain, "claim") == scan
        for name, text in totals.items()
    }


def scan_of(measure: Measure) -> Scan:
    return _SCANS.get(measure.of, "claim")


@cache
def totals_of(measure: Measure) -> dict[str, Total]:
    """Returns those that its own SQL gives, under the names that the next functions return."""
    if measure.of == "roster" or numerator(measure) != measure.name:
        return {}
    value, *wheres = (_total(measure, text) for text in filter(None, [_value(measure), measure.where]))
    number = value.number
    has_value = exp.true() if value.is_condition else is_finite(number)
    sums = {measure.name: number} | ({} if measure.per else {denominator(measure): exp.case().when(has_value, "1")})
    if measure.having:
        sums[rows_of(measure)] = parsed(f"COUNT(CASE WHEN {measure.having} THEN 1 END)")
        sums[paid_of(measure)] = parsed(f"SUM(CASE WHEN {measure.having} THEN paid_amount END)")
    elif measure.where and measure.impact and not (measure.paid or measure.shown):
        sums[paid_of(measure)] = parsed("paid_amount" if measure.of == "row" else "{paid}")
    if value.is_condition and not (measure.ceiling or measure.segment):
        sums[unmet(measure)] = exp.case().when(value.value, "0").else_("1")
    for where in wheres:
        sums = {name: exp.case().when(where.value, each) for name, each in sums.items()}
        sums[rest(measure)] = exp.case().when(where.value, "0").else_("1")
    if measure.is_relied_on:
        is_known = exp.or_(value.value, exp.not_(value.value)) if value.is_condition else has_value
        sums[known(measure)] = exp.case().when(is_known, "1")
    totals = {name: Total(measure.of, each, value.is_users) for name, each in sums.items()}
    if measure.at_most:
        totals[one_more(measure)] = replace(totals[measure.name], at_most=measure.at_most + 1)
        totals[measure.name] = replace(totals[measure.name], at_most=measure.at_most)
    return totals


def numerator(measure: Measure) -> str:
    is_named = not measure.is_users and measure.value in named_totals(scan_of(measure))
    return measure.value if is_named else measure.name


def denominator(measure: Measure) -> str:
    return measure.per or f"{measure.name} units"


def rest(measure: Measure) -> str:
    """Returns the name of the total of the units that its `where` leaves out."""
    return f"{measure.name} rest"


def unmet(measure: Measure) -> str:
    """Returns the name of the total of the units on which its condition does not hold."""
    return f"{measure.name} unmet"


def known(measure: Measure) -> str:
    """Returns the name of the total of the units on which its `value` is not null."""
    return f"{measure.name} known"


def paid_of(measure: Measure) -> str:
    """Returns the name of the total of the dollars of what it counts."""
    if measure.shown and measure.where:
        return measure.paid or measure.shown[0]
    return measure.paid or (f"{measure.name} paid" if measure.having or (measure.where and measure.impact) else "paid")


def rows_of(measure: Measure) -> str:
    """Returns the name of the total of the rows that its `having` holds for."""
    return f"{measure.name} rows"


def one_more(measure: Measure) -> str:
    """Returns the name of its total as it would be if a person could count for one more than `at_most`."""
    return f"{measure.name} one more"


def is_finite(value: Expression) -> Expression:
    """As in an amount, NaN and infinity count as null. Some warehouses divide by zero without an error."""
    return exp.Abs(this=exp.cast(value, "double")) < exp.Literal.number("1e12")


@cache
def scale_of(measure: Measure) -> ScaleName:
    if measure.scale or measure.is_rate:
        return measure.scale or "rate"
    return "share" if numerator(measure) != measure.name or _total(measure, _value(measure)).is_condition else "mean"


def _value(measure: Measure) -> str:
    return f"COUNT(CASE WHEN {measure.having} THEN 1 END) > 0" if measure.having else measure.value


def _total(measure: Measure, text: str) -> Total:
    return Total(measure.of, parse_value(text, measure.dialect) if measure.dialect else parsed(text), measure.is_users)


@cache
def parsed(text: str) -> Expression:
    return template(written_out(text))


def written_out(text: str) -> str:
    """Returns the catalog's text with its terms in place of their names."""
    while "{" in text:
        text = text.format_map({name: f"({each})" for name, each in _written()["terms"].items()})
    return text


@cache
def _written() -> dict[str, Any]:
    return read_own_yaml(_FOLDER / "totals.yml")


def _own_measure(own: OwnMeasure, dialect: str) -> Measure:
    marts = marts_named(f"analytical.measures.{own.name}.marts", own.marts)
    tables = CLAIM_TABLES if own.per == "member_month" else EVENT_DATES
    if own.table not in tables:
        raise _mistaken(own.name, f"per {own.per}, its `table` must be one of {', '.join(tables)}")
    columns = list(dict.fromkeys(_columns(own, dialect)))
    measure = Measure(
        name=own.name,
        title=own.name,
        tables=(own.table,),
        of="row",
        where=own.where,
        value=own.value,
        per=own.per if own.per == "member_month" else None,
        dialect=dialect,
    )
    scale = scale_of(measure)
    bounds = _OWN.share if scale == "share" else _OWN.ratio
    changes = {
        "priors": Priors(**_OWN.priors),
        "is_charted": True,
        "unit": "$" if _is_money(parse_value(own.value, dialect)) else "",
        "falls": Shift(**bounds["falls"]),
        "rises": Shift(**bounds["rises"]),
        "range": Range(min=own.min, max=own.max) if own.has_range else None,
        "touches": " ".join(columns) or "records",
        "marts": marts,
    }
    return measure.model_copy(update=changes)


def _is_money(value: Expression) -> bool:
    """An amount that is only compared gives no dollars, and one that is divided by cancels them."""

    def has_amount(part: Expression) -> bool:
        columns = (each for each in part.find_all(exp.Column) if not each.find_ancestor(exp.Predicate))
        return any(each.name.lower().endswith("_amount") for each in columns)

    return has_amount(value) and not any(has_amount(each.expression) for each in value.find_all(exp.Div))


def _columns(own: OwnMeasure, dialect: str) -> Iterator[str]:
    for key, text in (("value", own.value), ("where", own.where)):
        try:
            sql = parse_value(text or "NULL", dialect)
        except ValueError as error:
            raise _mistaken(own.name, f"`{key}` {error}") from None
        if sql.find(exp.AggFunc, exp.Window, exp.Query):
            raise _mistaken(own.name, f"`{key}` must be SQL on one row, with no aggregate, window or subquery")
        yield from (each.name.lower() for each in sql.find_all(exp.Column))


def _mistaken(name: str, problem: str) -> TuvaDqError:
    return TuvaDqError(f"The measure {name}: {problem}.", "Correct it and run again; see docs/measures.md.")
