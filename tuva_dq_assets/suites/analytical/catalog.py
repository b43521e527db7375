"""Reads the measures and totals in `catalog/`, and makes measures of the same form of the user's own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from more_itertools import duplicates_everseen
from pydantic import BeforeValidator
from sqlglot import exp

from tuva_dq_assets.contract.mart_homes import marts_named
from tuva_dq_assets.engine.users_sql import parse_value
from tuva_dq_assets.engine.view import EVENT_DATES, MEDICAL, PHARMACY
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.settings import FindingKind, OwnMeasure
from tuva_dq_assets.settings.fields import Section
from tuva_dq_assets.settings.yaml_text import read_own_yaml
from tuva_dq_assets.suites.analytical.thresholds import thresholds
from tuva_dq_assets.warehouse.sql import Expression

Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: names.split() if isinstance(names, str) else names)]
Grain = Literal["row", "claim", "repeated claim", "refunded service", "person", "roster"]
ScaleName = Literal["rate", "share", "mean", "logarithm"]

CLAIM_TABLES = (MEDICAL, PHARMACY)
_FOLDER = Path(__file__).with_name("catalog")
_OWN = thresholds("own_measures")
_ANY_CAUSE = "Did the source or its mapping change?"


class Priors(Section):
    """What is assumed of a series before its months are seen. All but the last are standard deviations."""

    drift: float = thresholds("model").drift
    """Of the trend, per year."""
    season: float | None = None
    """Of the height of the yearly wave. By default it is that of the scale."""
    noise: float = thresholds("model").noise
    """Of a month about the rest of the model, however many people there are."""
    benefit_year: float = 0
    """Of the effect that it would have if every claim fell under a deductible."""
    normal_share: float = 1
    """If more than this share of the months lie well above the others, they are the normal ones."""


class Test(Section):
    kind: FindingKind = FindingKind.MEASURE_SHIFT
    cause: str = _ANY_CAUSE
    severe: float | None = None
    """From this size on, a finding has severity 1."""
    touches: str | None = None
    column: str | None = None
    """These take the place of the measure's."""


class Shift(Test):
    """A test against the measure's own normal, in one direction. Each bound must be passed beyond chance."""

    beyond: float | None = None
    lasting: float | None = None
    """The bound for a span that is longer than any season."""
    doubt: float | None = None
    hundredfold: str | None = None
    """The cause of a shift by about that factor."""


class Ceiling(Test):
    """A test of a share that is next to nothing in sound data."""

    share: float
    least: int = thresholds("ceilings").least_count
    least_people: int = 0
    """In the fullest month."""
    of_people: float = 0
    of_claims: float = 0
    """The least shares of all the people and of all the claims that it must be about."""
    severe_paid: float | None = None
    """From this share of the paid amount on, a finding has severity 1."""
    in_any_table: bool = False
    """It is tested even in a table that has too few claims for the other tests."""
    normal_in: str | None = None
    """A claim type in which it is no fault unless the others have it too."""


class Range(Test):
    """A test against what is plausible. `severe` is a factor beyond the bound."""

    kind: FindingKind = FindingKind.IMPLAUSIBLE_LEVEL
    min: float | None = None
    max: float | None = None
    by_payer_type: Mapping[str, tuple[float, float]] | None = None
    margins: tuple[float, float] = (1, 1)
    """The factors by which the measure may lie below and above the range."""
    says: str = "the measure {name} is {figure}, which is {outside},"
    if_low: str = _ANY_CAUSE
    if_high: str = _ANY_CAUSE


class Measure(Section):
    name: str
    title: str
    tables: Names = CLAIM_TABLES
    of: Grain = "claim"
    where: str | None = None
    value: str = ""
    """SQL on one unit of the grain, or the name of a total."""
    less: Names = ()
    """Totals that are taken off it, since they have findings of their own."""
    per: str | None = None
    """`member_month`, `month` where there are no members, or a total. By default, each unit that has a value."""
    times: float = 1
    unit: str = ""
    scale: ScaleName | None = None
    """By default it follows from `value` and `per`."""
    priors: Priors = Priors()
    believable: tuple[float, float] | None = None
    """Where some months lie within these values, others that are far above them are not normal, however many."""
    segment: str | None = None
    """It is measured for the whole table alone, and its findings name this claim type."""
    is_of_stays: bool = False
    is_charted: bool = False
    """Any other is charted only if it has a finding."""
    by_paid_month: bool = False
    """Its medical claims are judged by the month of their payment too."""
    needs_roster: bool = False
    needs: str | None = None
    """It is not judged in months in which this column has emptied."""
    explained_by: Names = ()
    """It is not judged in the months of these measures' findings."""

    falls: Shift | None = None
    rises: Shift | None = None
    ceiling: Ceiling | None = None
    range: Range | None = None

    says: str = "the measure {name} is {figure} among the {claims}, against {expected} as normal,"
    """`Reading.finding` has the names that may stand in braces."""
    says_none: str | None = None
    says_typical: str | None = None
    """For a shift of the logarithms that the `shown` figure does not bear out."""
    shown: tuple[str, str] | None = None
    """The two totals whose ratio a finding gives, if the one that is judged is not what a user would count."""
    column: str | None = None
    touches: str | None = None
    """What marts may need that a finding spoils. By default it is the `column`."""
    marts: Names = ()
    """If any is named, these are spoiled, and no others."""
    impact: str | None = None
    """A total, or how `readings.py` estimates the dollars: by `volume`, `price` or `proportional`."""
    paid: str = "paid"
    """The total that holds the dollars of what it counts."""
    dialect: str | None = None
    """That of a user's SQL. The catalog's is carried over to every warehouse."""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def kinds(self) -> list[FindingKind]:
        shifts = (each for each in (self.falls, self.rises) if each and each.beyond)
        return [each.kind for each in (*shifts, self.ceiling, self.range) if each]

    @property
    def is_users(self) -> bool:
        return self.dialect is not None

    @property
    def is_relied_on(self) -> bool:
        """Whether it must be said if it was not judged, however the other measures of its kinds did."""
        return self.is_users or bool(self.marts)

    @property
    def is_rate(self) -> bool:
        return self.per in ("member_month", "month")


@dataclass(frozen=True)
class Total:
    """Something that is summed over the units of a grain."""

    grain: Grain
    value: Expression
    is_users: bool = False
    """Its columns are then the warehouse's, as the user typed them."""

    @property
    def is_condition(self) -> bool:
        return isinstance(self.value.unnest(), exp.Predicate | exp.Connector | exp.Not | exp.Boolean)

    @property
    def number(self) -> Expression:
        return exp.case().when(self.value, "1").else_("0") if self.is_condition else self.value


@cache
def shipped_measures() -> tuple[Measure, ...]:
    entries = read_own_yaml(_FOLDER / "measures.yml")
    return tuple(Measure.model_validate({"name": name, **each}) for name, each in entries.items())


def measures_of(own: Sequence[OwnMeasure], dialect: str) -> list[Measure]:
    """Returns the catalog's measures and then the user's. It refuses a mistaken one."""
    measures = [*shipped_measures(), *(_own_measure(each, dialect) for each in own)]
    totals = {*named_totals(of_people=True), *named_totals(of_people=False)}
    for name in duplicates_everseen([*totals, *(each.name for each in measures)]):
        raise _mistaken(name, "another measure, or a total of the catalog, has this name")
    return measures


@cache
def named_totals(*, of_people: bool) -> dict[str, Total]:
    """Returns those of the scan by person and month, or else those of the scan by claim type."""
    by_grain = _written()["totals"].items()
    return {
        name: Total(grain, parsed(text))
        for grain, totals in by_grain
        if (grain == "person") == of_people
        for name, text in totals.items()
    }


@cache
def totals_of(measure: Measure) -> dict[str, Total]:
    """Returns those that its own SQL gives, under the names that the next five functions return."""
    if measure.of == "roster" or numerator(measure) != measure.name:
        return {}
    value, *wheres = (_total(measure, text) for text in filter(None, [measure.value, measure.where]))
    number = value.number
    has_value = exp.true() if value.is_condition else is_finite(number)
    sums = {measure.name: number} | ({} if measure.per else {denominator(measure): exp.case().when(has_value, "1")})
    if value.is_condition and not (measure.ceiling or measure.segment):
        sums[unmet(measure)] = exp.case().when(value.value, "0").else_("1")
    for where in wheres:
        sums = {name: exp.case().when(where.value, each) for name, each in sums.items()}
        sums[rest(measure)] = exp.case().when(where.value, "0").else_("1")
    if measure.is_relied_on:
        is_known = exp.or_(value.value, exp.not_(value.value)) if value.is_condition else has_value
        sums[known(measure)] = exp.case().when(is_known, "1")
    return {name: Total(measure.of, each, value.is_users) for name, each in sums.items()}


def numerator(measure: Measure) -> str:
    is_named = not measure.is_users and measure.value in named_totals(of_people=measure.of == "person")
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


def is_finite(value: Expression) -> Expression:
    """As in an amount, NaN and infinity count as null. Some warehouses divide by zero without an error."""
    return exp.Abs(this=exp.cast(value, "double")) < exp.Literal.number("1e12")


@cache
def scale_of(measure: Measure) -> ScaleName:
    if measure.scale or measure.is_rate:
        return measure.scale or "rate"
    return "share" if numerator(measure) != measure.name or _total(measure, measure.value).is_condition else "mean"


def _total(measure: Measure, text: str) -> Total:
    return Total(measure.of, parse_value(text, measure.dialect) if measure.dialect else parsed(text), measure.is_users)


@cache
def parsed(text: str) -> Expression:
    """Returns the catalog's SQL with its terms written out."""
    while "{" in text:
        text = text.format_map({name: f"({each})" for name, each in _written()["terms"].items()})
    return exp.condition(text)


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
