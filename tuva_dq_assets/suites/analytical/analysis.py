"""What has been made of one source and table so far."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tuva_dq_assets.engine.view import ELIGIBILITY, EVENT_DATES, PATIENT, RESULT_TABLES, SERVICE_TABLES
from tuva_dq_assets.results.extents import RECORDS
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import TableCounts
from tuva_dq_assets.suites.analytical.disclosure import Cells, Segment, cells_of
from tuva_dq_assets.suites.analytical.entries import CLAIM_TABLES, Measure
from tuva_dq_assets.suites.analytical.finding import Finding, Verdicts
from tuva_dq_assets.suites.analytical.runout import Runout
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, months_of
from tuva_dq_assets.suites.analytical.spans import LEADING, Deviations
from tuva_dq_assets.suites.analytical.watched import watched_tables

_OF_RESULTS = (FindingKind.IMPLAUSIBLE_LEVEL, FindingKind.MEASURE_SHIFT, FindingKind.MIX_SHIFT)
_OF_ROSTERS = (FindingKind.COVERAGE_MISMATCH, FindingKind.AFTER_DEATH, FindingKind.RESTATED)


@dataclass
class Graded:
    """One measure's months in one segment. A figure that is not known is NaN."""

    measure: Measure
    segment: Segment
    value: Series
    is_of_few: Mask
    """The value describes 1 to 10 people, or leaves out so few."""
    elasticity: float = 1
    """The share by which it falls for each share of the records that is lost."""
    expected: Series = field(init=False)
    low: Series = field(init=False)
    high: Series = field(init=False)
    deviation: Series = field(init=False)
    """The standard deviation of the value, as a share of what is expected. It is known only of a rate."""
    margin: Series = field(init=False)
    """The smallest loss, as a share, that would have stood out nine times in ten."""
    is_judged: Mask = field(init=False)
    is_doubted: Mask = field(init=False)
    is_failed: Mask = field(init=False)

    def __post_init__(self) -> None:
        # It takes no memory, and most figures of most measures stay unknown.
        unknown = np.broadcast_to(np.nan, len(self.value))
        self.expected = self.low = self.high = self.deviation = self.margin = unknown
        self.is_judged, self.is_doubted, self.is_failed = np.zeros((3, len(self.value)), bool)

    def allow(self, months: Mask, low: Series | float, high: Series | float) -> None:
        """Notes that a test has judged these months, and narrows their band to its own."""
        self.is_judged |= months
        self.low, self.high = (
            np.fmax(self.low, np.where(months, low, np.nan)),
            np.fmin(self.high, np.where(months, high, np.nan)),
        )

    def factor(self, months: Mask) -> float:
        """Returns the records over those expected, as a rate shows it in those of the months that it judged."""
        months = months & (self.expected > 0) & np.isfinite(self.value)
        if not months.any():
            return np.nan
        return float(max(self.value[months].sum() / self.expected[months].sum(), 0) ** (1 / self.elasticity))

    def shortfall(self, inside: Mask, outside: Mask) -> tuple[float, float]:
        """Returns the share of the records that a rate lacks in some months against others, and its standard error."""
        known = [each & np.isfinite(self.deviation) for each in (inside, outside)]
        if not all(each.any() for each in known):
            return 0, np.inf
        # One month that has a fault of its own must not speak for its side.
        low, high = (np.median(self.value[each] / self.expected[each]) for each in known)
        variance = sum(np.mean(self.deviation[each] ** 2) / each.sum() for each in known)
        return float(1 - low / high) / self.elasticity if high > 0 else 0, float(np.sqrt(variance)) / self.elasticity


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
    symptoms: list[tuple[Finding, Finding]] = field(default_factory=list)
    """Each after the finding or doubt that it follows from."""
    shared: list[Finding] = field(default_factory=list)
    """Changes that all sources have, and that are therefore no fault."""
    remarks: dict[FindingKind, str] = field(default_factory=dict)
    """What is worth saying of a kind that passes."""
    deviations: Deviations = LEADING
    """What a span of a measure that is not leading, or of a mix, must score."""

    @property
    def volume(self) -> Graded | None:
        """The steadiest count of its records that was judged."""
        counts = (each for each in self.graded if RECORDS in each.measure.bounds and not each.segment)
        known = [each for each in counts if np.isfinite(each.deviation).any()]
        return min(known, key=lambda each: float(np.nanmedian(each.deviation)), default=None)

    def graded_of(self, measure: str | None) -> Graded | None:
        """Returns that of the whole table."""
        return next((each for each in self.graded if each.measure.name == measure and not each.segment), None)

    def excuse(self, found: Finding, *, is_sure: bool) -> None:
        """Takes back a finding or a doubt that other sources share, with its symptoms. If unsure, it leaves a doubt."""
        assert found.span
        own = [found, *(each for cause, each in self.symptoms if cause is found)]
        self.symptoms = [each for each in self.symptoms if each[0] is not found]
        self.doubts = [each for each in self.doubts if each is not found]
        for kind in {each.kind for each in own}:
            self.verdicts[kind] = [each for each in self.found(kind) if each is not found]
        for graded in (each for each in self.graded if each.measure.name in {each.measure for each in own}):
            graded.is_failed &= ~found.span.mask(self.counts.month_count)
        (self.shared if is_sure else self.doubts).append(found)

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
    kinds.update((FindingKind.MIX_SHIFT, FindingKind.MEASURE_SHIFT) if table in watched_tables() else ())
    kinds.update(_OF_RESULTS if table in RESULT_TABLES else ())
    kinds.update((FindingKind.SPLIT_IDENTITY, FindingKind.SHARED_IDENTITY) if table in (ELIGIBILITY, PATIENT) else ())
    kinds.update((FindingKind.SHARED_IDENTITY, FindingKind.SOURCE_OVERLAP) if table in SERVICE_TABLES else ())
    return [kind for kind in FindingKind if kind in kinds]
