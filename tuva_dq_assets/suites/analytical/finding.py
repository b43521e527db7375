"""A finding while it is being judged, and the words that messages share."""

from collections.abc import Sequence
from dataclasses import dataclass

from tuva_dq_assets.engine.view import MEDICAL, PHARMACY
from tuva_dq_assets.results.wording import dollars
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.series import Span

_OF_TOTALS = (
    FindingKind.VOLUME_DROP,
    FindingKind.VOLUME_SPIKE,
    FindingKind.DUPLICATE_CLAIMS,
    FindingKind.REVERSALS,
    FindingKind.AMOUNT_SHIFT,
    FindingKind.HEADER_AMOUNT_REPEATED,
    FindingKind.ENROLLMENT_SHIFT,
    FindingKind.COVERAGE_MISMATCH,
)


@dataclass(frozen=True)
class Found:
    kind: FindingKind
    severity: int
    span: Span | None
    what: str
    """A sentence without its end, which the months and the money follow."""
    cause: str
    observed: float | None = None
    expected: float | None = None
    paid_impact: float | None = None
    segment: str | None = None
    column: str | None = None
    likewise: tuple[str, ...] = ()
    """The other columns that have the same fault."""
    is_of_stays: bool = False
    is_correction: bool = False
    people: float = 0
    """The fewest people whom it is sure to be about, if it is not about everyone in its segment and months."""
    without_figures: str | None = None
    """The sentence that stands for `what` if the people are too few, where its kind's usual one does not fit."""

    @property
    def message(self) -> str:
        impact = f", about {dollars(abs(self.paid_impact))}" if self.paid_impact and abs(self.paid_impact) >= 1 else ""
        # A column keeps its own spelling.
        what = self.what if self.what.startswith(f"{self.column} ") else self.what[0].upper() + self.what[1:]
        return f"{what}{f' {self.span}' if self.span else ''}{impact}. {self.cause}"


Verdicts = dict[FindingKind, Sequence[Found] | str]
"""For each kind its findings, or else why it was not evaluated."""


def spoils_totals(found: Found) -> bool:
    return found.kind in _OF_TOTALS and found.severity < 3


def claims_in_words(table: str, segment: str | None) -> str:
    if table not in (MEDICAL, PHARMACY):
        return "records"
    return "pharmacy claims" if table == PHARMACY else f"{segment or 'medical'} claims"


def percent(share: float) -> str:
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def against_normal(factor: float) -> str:
    if factor >= 1.95:
        return f"{factor:,.{1 if factor < 10 else 0}f} times normal"
    return f"{percent(abs(factor - 1))} {'below' if factor < 1 else 'above'} normal"
