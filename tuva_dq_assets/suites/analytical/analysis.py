"""What has been made of one source and table so far."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tuva_dq_assets.engine.view import ELIGIBILITY, EVENT_DATES
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.catalog import CLAIM_TABLES, Measure
from tuva_dq_assets.suites.analytical.counts import TableCounts
from tuva_dq_assets.suites.analytical.disclosure import Cells, Segment, cells_of
from tuva_dq_assets.suites.analytical.finding import Finding, Verdicts
from tuva_dq_assets.suites.analytical.runout import Runout
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, months_of

_OF_ROSTERS = (FindingKind.COVERAGE_MISMATCH, FindingKind.AFTER_DEATH, FindingKind.RESTATED)


@dataclass
class Graded:
    """One measure's months in one segment. A figure that is not known is NaN."""

    measure: Measure
    segment: Segment
    value: Series
    is_of_few: Mask
    """The value describes 1 to 10 people, or leaves out so few."""
    expected: Series = field(init=False)
    low: Series = field(init=False)
    high: Series = field(init=False)
    is_judged: Mask = field(init=False)
    is_doubted: Mask = field(init=False)
    is_failed: Mask = field(init=False)

    def __post_init__(self) -> None:
        self.expected, self.low, self.high = np.full((3, len(self.value)), np.nan)
        self.is_judged, self.is_doubted, self.is_failed = np.zeros((3, len(self.value)), bool)

    def allow(self, months: Mask, low: Series | float, high: Series | float) -> None:
        """Notes that a test has judged these months, and narrows their band to its own."""
        self.is_judged |= months
        self.low, self.high = (
            np.fmax(self.low, np.where(months, low, np.nan)),
            np.fmin(self.high, np.where(months, high, np.nan)),
        )


@dataclass
class Analysis:
    counts: TableCounts
    measures: Sequence[Measure]
    """Those of its table."""
    verdicts: Verdicts = field(default_factory=dict)
    period: Span | None = None
    runout: Runout | None = None
    members: Series | None = None
    """As enrolled. Rates are judged by the members with the roster's faults mended."""
    graded: list[Graded] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    """Spans whose score is too low for a finding. They raise no alarm, and only fitness hears of them."""

    @cached_property
    def cells(self) -> Mapping[Segment, Cells]:
        """Which months may be shown, for each segment. It is asked for only once the period is known."""
        return cells_of(self.counts, self.period)

    def unjudged(self) -> dict[Measure, str]:
        """Returns the measures that are relied on, and of which no month was judged, with the reason."""
        judged = {each.measure for each in self.graded if each.is_judged.any()}
        return {
            each: self.counts.failures.get(each.name, f"there is too little data for the measure {each.name}")
            for each in self.measures
            if each.is_relied_on and each not in judged
        }

    def found(self, *kinds: FindingKind) -> list[Finding]:
        verdicts = (self.verdicts.get(kind, "") for kind in kinds or self.verdicts)
        return [each for own in verdicts if not isinstance(own, str) for each in own]

    def add(self, findings: Iterable[Finding], *evaluated: FindingKind) -> None:
        findings = list(findings)
        for kind in dict.fromkeys([*evaluated, *(each.kind for each in findings)]):
            self.verdicts[kind] = [*self.found(kind), *(each for each in findings if each.kind is kind)]

    def withdraw(self, findings: Iterable[Finding], covered_by: str) -> None:
        """A kind that has no finding left is not evaluated, since it did not pass."""
        for each in list(findings):
            rest = [other for other in self.found(each.kind) if other is not each]
            self.verdicts[each.kind] = rest or f"the finding {covered_by} covers it"

    def months_of(self, findings: Iterable[Finding]) -> Mask:
        return months_of((each.span for each in findings), self.counts.month_count)


def kinds_of(table: str, measures: Iterable[Measure]) -> list[FindingKind]:
    """Returns those that the table is judged for."""
    kinds = {FindingKind.CODE_FORMAT, FindingKind.PLACEHOLDER_VALUES}
    kinds.update(kind for each in measures if table in each.tables for kind in each.kinds)
    kinds.update(_OF_ROSTERS if table in (ELIGIBILITY, *CLAIM_TABLES) else ())
    kinds.update((FindingKind.ENROLLMENT_SHIFT, FindingKind.IMPLAUSIBLE_LEVEL) if table == ELIGIBILITY else ())
    kinds.update((FindingKind.COMPLETENESS_SHIFT, FindingKind.AFTER_DEATH) if table in EVENT_DATES else ())
    return [kind for kind in FindingKind if kind in kinds]
