"""The form of an entry in the catalog: a measure, and the tests that it must pass."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator

from tuva_dq_assets.engine.view import MEDICAL, PHARMACY
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.settings.fields import Section
from tuva_dq_assets.suites.analytical.thresholds import thresholds

Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: names.split() if isinstance(names, str) else names)]
Grain = Literal["row", "claim", "repeated claim", "refunded service", "person", "member", "roster"]
ScaleName = Literal["rate", "share", "mean", "logarithm"]

CLAIM_TABLES = (MEDICAL, PHARMACY)
ANY_CAUSE = "Did the source or its mapping change?"


class Priors(Section):
    """What is assumed of a series before its months are seen. All but the last are standard deviations."""

    drift: float = thresholds("model").drift
    """Of the trend, per year."""
    season: float | None = None
    """Of the height of the yearly wave. By default it is that of the scale."""
    noise: float = thresholds("model").noise
    """Of a month about the rest of the model, however many people there are."""
    january: float = 0
    """Of a leap each January that fades through the spring, as when deductibles begin anew."""
    benefit_year: float = 0
    """Of the effect that it would have if every claim fell under a deductible."""
    normal_share: float = 1
    """If more than this share of the months lie well above the others, they are the normal ones."""


class Test(Section):
    kind: FindingKind = FindingKind.MEASURE_SHIFT
    cause: str = ANY_CAUSE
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
    doubts: bool = False
    """Within the margins it is a doubt."""
    is_lasting: bool = False
    """A few months may lie outside it, as February does of one on the 29th day."""
    source: str | None = None
    """As docs/measures.md lists it. A range without one states what must hold in any feed."""
    says: str = "{subject} is {figure}, which is {outside},"
    if_low: str = ANY_CAUSE
    if_high: str = ANY_CAUSE


class Measure(Section):
    name: str
    title: str
    tables: Names = CLAIM_TABLES
    of: Grain = "claim"
    where: str | None = None
    value: str = ""
    """SQL on one unit of the grain, or the name of a total."""
    having: str | None = None
    """SQL on one row. In place of a `value`, it counts the people who have such a row."""
    rows: str | None = None
    """SQL on one row, for those that `explain` lists of a measure of people."""
    at_most: int | None = None
    """No person counts for more in a month and claim type, so that the very sick do not hide what the others lack."""
    less: Names = ()
    """Totals that are taken off it, since they have findings of their own."""
    per: str | None = None
    """`member_month`, `month` where there are no members, `encounter`, or a total. By default, its own units."""
    times: float = 1
    unit: str = ""
    scale: ScaleName | None = None
    """By default it follows from `value` and `per`."""
    priors: Priors = Priors()
    believable: tuple[float, float] | None = None
    """Where some months lie within these values, others that are far above them are not normal, however many."""
    segment: str | None = None
    """It is measured for the whole table alone, and its findings name this claim type."""
    is_by_type: bool = True
    is_of_stays: bool = False
    is_leading: bool = True
    """Its findings stand alone. The others share one allowance of false alarms, and may be a finding's symptoms."""
    sign_of: Names = ()
    """The marts among whose vital signs the report shows it, beside those that it `bounds`."""
    bounds: Names = ()
    """What its margin holds for: marts, or what marts need. Where it cannot be judged, they cannot be `usable`."""
    partition: str | None = None
    """Measures that divide up the same people have one, and are hidden together."""
    peers: float | None = None
    """It is a doubt if it is under this share of what the other sources of its payer type agree on."""
    is_charted: bool = False
    """Any other is charted only if it has a finding."""
    by_paid_month: bool = False
    """Its medical claims are judged by the month of their payment too."""
    needs_roster: bool = False
    needs: str | None = None
    """It is not judged in months in which this column has emptied."""
    explained_by: Names = ()
    """It is not judged in the months of these measures' findings."""
    regroups: str | None = None
    """The measure that moves against it when the same lines get other claim ids. The two then give one finding."""

    falls: Shift | None = None
    rises: Shift | None = None
    ceiling: Ceiling | None = None
    range: Range | None = None

    says: str = "{subject} is {figure}{among}, against {expected} as normal,"
    """`Reading.finding` has the names that may stand in braces."""
    says_none: str | None = None
    says_typical: str = "{subject} is {against_normal}"
    """For a shift of the logarithms that the `shown` figure does not bear out."""
    shown: tuple[str, str] | None = None
    """The two totals whose ratio a finding gives, if the one that is judged is not what a user would count."""
    column: str | None = None
    touches: str | None = None
    """What marts may need that a finding spoils. By default it is the `column`."""
    marts: Names = ()
    """If any is named, these are spoiled, and no others."""
    harms: Names = ()
    """The marts that are off by as much as it is, however few of the records it is about."""
    impact: str | None = None
    """A total, or how `readings.py` estimates the dollars: by `volume`, `price`, `proportional` or `lost`."""
    paid: str | None = None
    """The total that holds the dollars of what it counts. By default those of its `where` or `having`, or else all."""
    dialect: str | None = None
    """That of a user's SQL. The catalog's is carried over to every warehouse."""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def kinds(self) -> list[FindingKind]:
        shifts = (each for each in (self.falls, self.rises) if each and each.beyond)
        return [each.kind for each in (*shifts, self.ceiling, self.range) if each]

    @property
    def subject(self) -> str:
        return f"the measure {self.name}" if self.is_users else f"the {self.title[0].lower()}{self.title[1:]}"

    @property
    def is_users(self) -> bool:
        return self.dialect is not None

    @property
    def is_relied_on(self) -> bool:
        """Whether it must be said if it was not judged, however the other measures of its kinds did."""
        return self.is_users or bool(self.marts)

    @property
    def is_rate(self) -> bool:
        return self.per in ("member_month", "month", "encounter")
