"""From one source's analysis of a table to the rows of the relations. Nothing is shown of 1 to 10 people."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tuva_dq_assets.engine.view import MEDICAL, OTHER
from tuva_dq_assets.results.months import first_day
from tuva_dq_assets.results.small_cells import is_small
from tuva_dq_assets.results.vocabulary import Int32, Status
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis, kinds_of
from tuva_dq_assets.suites.analytical.counts import ClaimCounts
from tuva_dq_assets.suites.analytical.disclosure import Segment, published
from tuva_dq_assets.suites.analytical.enrollment import usual_members
from tuva_dq_assets.suites.analytical.finding import Found
from tuva_dq_assets.suites.analytical.records import (
    CHARTED_LAGS,
    CLAIMS,
    FROM_THE_TAIL,
    MEMBERS,
    PMPM,
    AnalyticalFinding,
    AnalyticalMonth,
    AnalyticalPeriod,
    AnalyticalResult,
    ChartPoint,
    LagCell,
)
from tuva_dq_assets.suites.analytical.runout import COMPLETE
from tuva_dq_assets.suites.analytical.series import Series, Span, months_of, ratio
from tuva_dq_assets.suites.analytical.statistics import trend

TOO_LITTLE = "there is too little data"
SKIPPED = "it is in analytical.skip"


@dataclass(frozen=True)
class Rows:
    source: str | None
    analysis: Analysis
    skip: Collection[FindingKind]

    @property
    def _about(self) -> tuple[str | None, str]:
        return self.source, self.analysis.counts.table

    def results(self) -> Iterator[AnalyticalResult]:
        runout = self.analysis.runout
        for kind in kinds_of(self.analysis.counts.table):
            verdict = SKIPPED if kind in self.skip else self.analysis.verdicts.get(kind, TOO_LITTLE)
            if isinstance(verdict, str):
                yield AnalyticalResult(*self._about, kind, Status.NOT_EVALUATED, verdict)
            elif verdict:
                worst = min((self._finding(each) for each in verdict), key=lambda each: each.severity)
                yield AnalyticalResult(*self._about, kind, Status.FAIL, worst.message)
            else:
                is_estimated = (
                    kind is FindingKind.VOLUME_DROP
                    and self.analysis.counts.claims
                    and runout
                    and runout.last_paid_month is None
                )
                yield AnalyticalResult(*self._about, kind, Status.PASS, FROM_THE_TAIL if is_estimated else None)

    def findings(self) -> list[AnalyticalFinding]:
        kinds = [kind for kind in kinds_of(self.analysis.counts.table) if kind not in self.skip]
        return [self._finding(each) for each in self.analysis.found(*kinds) if kinds]

    def periods(self) -> Iterator[AnalyticalPeriod]:
        if period := self.analysis.period:
            completion = self.analysis.runout.paid if self.analysis.runout else np.ones(period.last + 1)
            complete = Span.around(period.mask(len(completion)) & (completion >= COMPLETE))
            yield AnalyticalPeriod(
                *self._about,
                first_day(period.first),
                first_day(complete.last) if complete else None,
                first_day(period.last),
            )

    def months(self) -> Iterator[AnalyticalMonth]:
        counts, cells = self.analysis.counts, self.analysis.cells
        if counts.roster:
            yield from self._segment_months(None, counts.roster.members, counts.roster.spans, None)
        elif counts.people:
            whole = counts.whole if counts.claims else None
            yield from self._segment_months(None, counts.people.person_count, counts.people.row_count, whole)
        for name, each in counts.claims.items() if counts.table == MEDICAL else ():
            yield from self._segment_months(name, each.person_count, each.row_count, each)
        for key, part in counts.parts.items():
            # A value that only a few people have is not even named.
            if key[1] and (own := part.claims.get(OTHER)) and not is_small(cells[key].people.max()):
                yield from self._segment_months(key, own.person_count, own.row_count, own)

    def _segment_months(
        self, segment: Segment, people: Series, rows: Series, claims: ClaimCounts | None
    ) -> Iterator[AnalyticalMonth]:
        members, runout, cells = self.analysis.members, self.analysis.runout, self.analysis.cells
        about = (*self._about, segment[1] if isinstance(segment, tuple) else segment)
        has_completion = claims and not is_small(cells[None].people.max())
        for month in self._months:
            completion = round(float(runout.paid[month]), 4) if runout and has_completion else None
            if cells[segment].is_hidden[month]:
                yield AnalyticalMonth(*about, first_day(month), None, None, None, None, None, completion)
                continue
            yield AnalyticalMonth(
                *about,
                first_day(month),
                person_count=int(people[month]),
                claim_count=int(claims.claim_count[month]) if claims else None,
                row_count=int(rows[month]),
                paid_amount=_rounded(claims.paid[month], 2) if claims else None,
                member_months=None if members is None or is_small(members[month]) else int(members[month]),
                completion=completion,
            )

    def chart_points(self) -> Iterator[ChartPoint]:
        counts, members, volume, period = (
            self.analysis.counts,
            self.analysis.members,
            self.analysis.volume,
            self.analysis.period,
        )
        if members is None or period is None:
            return
        if counts.roster:
            usual = usual_members(counts.roster, self.analysis.found(FindingKind.ENROLLMENT_SHIFT))
            yield from self._points(MEMBERS, None, members, 0.9 * usual, 1.1 * usual)
        elif counts.people and volume and self.analysis.runout:
            whole, completion, (low, high) = counts.whole, self.analysis.runout.paid, volume.band()
            yield from self._points(CLAIMS, None, *(ratio(each, members) for each in (whole.claim_count, low, high)))
            # A fault of one claim type is lost in the whole.
            shifted = {each.segment for each in self.analysis.found(FindingKind.VOLUME_DROP, FindingKind.VOLUME_SPIKE)}
            for name in filter(shifted.__contains__, counts.claims):
                figures = (counts.claims[name].claim_count, *self.analysis.volumes[name].band())
                yield from self._points(f"{CLAIMS}, {name}", name, *(ratio(each, members) for each in figures))
            pmpm, known = ratio(whole.paid, members), period.mask(len(members)) & (members > 0) & (completion >= 0.6)
            known &= (pmpm > 0) & ~months_of(
                (each.span for each in self.analysis.found() if each.paid_impact and each.span != period), len(members)
            )
            logs = np.log(np.maximum(ratio(pmpm, completion), 1e-9))
            line = trend(logs, known, 0.012, 0.5)
            reach = max(0.2, 4.5 * float(np.median(abs(logs - line)[known]))) if known.any() else np.nan
            yield from self._points(PMPM, None, pmpm, *(np.exp(line + side * reach) * completion for side in (-1, 1)))

    def lag_cells(self) -> Iterator[LagCell]:
        counts, runout = self.analysis.counts, self.analysis.runout
        if counts.table == MEDICAL and counts.people and runout and runout.last_paid_month:
            triangle = np.sum([lags.row_count for lags in counts.lags.values()], axis=0)
            shown = (counts.people.person_count > 0) & ~self.analysis.cells[None].is_hidden
            for month in (each for each in self._months if shown[each]):
                final = triangle[month].sum() / (runout.paid[month] or 1) or 1
                for lag in range(min(CHARTED_LAGS, runout.last_paid_month - month) + 1):
                    yield LagCell(*self._about, first_day(month), lag, round(float(triangle[month, lag] / final), 2))

    @property
    def _months(self) -> range:
        return range(period.first, period.last + 1) if (period := self.analysis.period) else range(0)

    def _points(self, measure: str, segment: str | None, *series: Series) -> Iterator[ChartPoint]:
        members = self.analysis.members
        assert members is not None
        for month in self._months:
            is_hidden = self.analysis.cells[segment].is_hidden[month] or is_small(members[month])
            figures = [None if is_hidden else _rounded(each[month], 3) for each in series]
            yield ChartPoint(*self._about, measure, first_day(month), *figures)

    def _finding(self, found: Found) -> AnalyticalFinding:
        found = published(found, self.analysis.counts.table, self.analysis.cells)
        span = found.span
        first, last = (first_day(span.first), first_day(span.last)) if span else (None, None)
        return AnalyticalFinding(
            *(*self._about, found.kind, found.column, found.segment, first, last, Int32(found.severity)),
            *(_rounded(found.observed, 4), _rounded(found.expected, 4), _rounded(found.paid_impact, 0), found.message),
        )


def _rounded(value: Any, digits: int) -> float | None:
    """Threads add in any order, which would make the same data look changed."""
    return None if value is None or not np.isfinite(value) else round(float(value), digits) + 0.0
