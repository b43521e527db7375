"""From one source's analysis of a table to the rows of the relations. Nothing is shown of 1 to 10 people."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from more_itertools import map_reduce

from tuva_dq_assets.contract.marts import catalog
from tuva_dq_assets.engine.view import MEDICAL, OTHER
from tuva_dq_assets.results.months import first_day
from tuva_dq_assets.results.small_cells import coarsened, is_small
from tuva_dq_assets.results.vocabulary import Int32, Status
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical import records
from tuva_dq_assets.suites.analytical.analysis import Analysis, Graded, kinds_of
from tuva_dq_assets.suites.analytical.counts import Totals
from tuva_dq_assets.suites.analytical.disclosure import Segment, are_small, people_in, published
from tuva_dq_assets.suites.analytical.finding import Finding
from tuva_dq_assets.suites.analytical.runout import COMPLETE
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span

TOO_LITTLE = "there is too little data"
SKIPPED = "it is in analytical.skip"

_GRADES = list(records.Grade)
_DIGITS, _DIGITS_OF_A_PART = 5, 3
"""The significant digits of a measure. One of some rows alone has fewer, or the totals would give away the others'."""
_ROUNDING_STEPS = 512
_PAST_A_TIE = 1 + _ROUNDING_STEPS * math.ulp(1)
"""Threads add in any order, so a figure that lies halfway between two roundings could fall to either side.

It is first moved up by more steps of a float than the order of a sum can move it.
"""


@dataclass(frozen=True)
class Rows:
    source: str | None
    analysis: Analysis
    skip: Collection[FindingKind]

    def results(self) -> Iterator[records.AnalyticalResult]:
        counts, runout, unjudged = self.analysis.counts, self.analysis.runout, self.analysis.unjudged()
        for kind in self._kinds:
            verdict = SKIPPED if kind in self.skip else self.analysis.verdicts.get(kind, TOO_LITTLE)
            if kind not in self.skip and not self.analysis.found(kind):
                verdict = next((why for each, why in unjudged.items() if kind in each.kinds), verdict)
            if isinstance(verdict, str):
                yield records.AnalyticalResult(*self._about, kind, Status.NOT_EVALUATED, verdict)
            elif verdict:
                worst = self._finding(min(verdict, key=lambda each: each.severity))
                yield records.AnalyticalResult(*self._about, kind, Status.FAIL, worst.message)
            else:
                is_estimated = (
                    kind is FindingKind.VOLUME_DROP and counts.claims and runout and not runout.last_paid_month
                )
                remark = records.FROM_THE_TAIL if is_estimated else self.analysis.remarks.get(kind)
                yield records.AnalyticalResult(*self._about, kind, Status.PASS, remark)

    def findings(self) -> list[records.AnalyticalFinding]:
        return [
            self._finding(each) for kind in self._kinds if kind not in self.skip for each in self.analysis.found(kind)
        ]

    def periods(self) -> Iterator[records.AnalyticalPeriod]:
        if period := self.analysis.period:
            completion = self.analysis.runout.paid if self.analysis.runout else np.ones(period.last + 1)
            complete = Span.around(period.mask(len(completion)) & (completion >= COMPLETE))
            through = first_day(complete.last) if complete else None
            yield records.AnalyticalPeriod(*self._about, first_day(period.first), through, first_day(period.last))

    def months(self) -> Iterator[records.AnalyticalMonth]:
        counts = self.analysis.counts
        if counts.roster:
            yield from self._segment_months(None, counts.roster.members, counts.roster.spans, None)
        elif people := counts.people:
            yield from self._segment_months(
                None, people["people"], people["records"], counts.whole if counts.claims else None
            )
        parts: dict[Segment, Totals] = {name: each for name, each in counts.claims.items() if counts.table == MEDICAL}
        parts |= {key: part.claims[OTHER] for key, part in counts.parts.items() if part.claims and self._is_named(key)}
        for segment, claims in parts.items():
            yield from self._segment_months(segment, people_in(claims), claims["lines"], claims)

    def measures(self) -> Iterator[records.AnalyticalMeasure]:
        for graded in (each for each in self.analysis.graded if self._is_named(each.segment)):
            about = (*self._about, graded.measure.name, _name_of(graded.segment))
            is_outside = (graded.value < graded.low) | (graded.value > graded.high)
            grades = np.select(
                [graded.is_failed, graded.is_doubted | is_outside, graded.is_judged], [2, 1, 0], 3
            ).tolist()
            for month, figures in self._figures(graded):
                yield records.AnalyticalMeasure(*about, first_day(month), *figures, _GRADES[grades[month]])

    def margins(self) -> Iterator[records.Margin]:
        """Of the measures that bound one thing, whichever is the keenest would have shown a loss."""
        wholes = (each for each in self.analysis.graded if not each.segment)
        bounds = map_reduce(
            ((name, each.margin) for each in wholes for name in each.measure.bounds), itemgetter(0), itemgetter(1)
        )
        if (stays := self.analysis.graded_of("stays_per_1000")) and (people := self.analysis.counts.people):
            # The loss of a few dear stays hardly moves the count of claims, or their typical price.
            weight = np.clip(people["stays_paid"].sum() / (people["paid"].sum() or 1), 0, 1)
            of_dollars = (name for name, mart in catalog().marts.items() if mart.weighs == "paid")
            bounds |= {name: [weight * np.nan_to_num(stays.margin, nan=1)] for name in of_dollars}
        for name, margins in bounds.items():
            least = np.minimum(np.ceil(100 * np.fmin.reduce(margins)) / 100, 1)
            for month in self._months:
                yield records.Margin(*self._about, name, first_day(month), _rounded(least[month], 2))

    def chart_points(self) -> Iterator[records.ChartPoint]:
        """A fault of one claim type is lost in the whole, and so has a chart of its own."""
        found = {(each.measure, each.segment) for each in self.analysis.found()}
        for graded in (each for each in self.analysis.graded if self._is_named(each.segment)):
            measure, segment = graded.measure, _name_of(graded.segment)
            if (measure.is_charted and not segment) or (measure.name, segment or measure.segment) in found:
                title = ", ".join(filter(None, [measure.title, segment]))
                is_marked = np.any([each.is_failed for each in self._with_parts(graded)], axis=0)
                for month, (value, _, low, high) in self._figures(graded):
                    about = (*self._about, title, first_day(month))
                    yield records.ChartPoint(*about, value, low, high, bool(is_marked[month]), measure.unit)

    def lag_cells(self) -> Iterator[records.LagCell]:
        counts, runout = self.analysis.counts, self.analysis.runout
        if counts.table == MEDICAL and counts.people and runout and runout.last_paid_month:
            triangle = np.sum([lags.row_count for lags in counts.lags.values()], axis=0)
            shown = (counts.people["people"] > 0) & ~self.analysis.cells[None].is_hidden
            for month in (each for each in self._months if shown[each]):
                final = triangle[month].sum() / (runout.paid[month] or 1) or 1
                for lag in range(min(records.CHARTED_LAGS, runout.last_paid_month - month) + 1):
                    yield records.LagCell(
                        *self._about, first_day(month), lag, round(float(triangle[month, lag] / final), 2)
                    )

    @property
    def _about(self) -> tuple[str | None, str]:
        return self.source, self.analysis.counts.table

    @cached_property
    def _kinds(self) -> list[FindingKind]:
        return kinds_of(self.analysis.counts.table, self.analysis.measures)

    @property
    def _months(self) -> range:
        return range(period.first, period.last + 1) if (period := self.analysis.period) else range(0)

    def _is_named(self, segment: Segment) -> bool:
        """A value of a column that only a few people have is not even named."""
        return not isinstance(segment, tuple) or (
            bool(segment[1]) and not is_small(self.analysis.cells[segment].people.max())
        )

    def _segment_months(
        self, segment: Segment, people: Series, rows: Series, claims: Totals | None
    ) -> Iterator[records.AnalyticalMonth]:
        members, runout, cells = self.analysis.members, self.analysis.runout, self.analysis.cells
        has_completion = claims and not is_small(cells[None].people.max())
        completions = runout.paid_by_type.get(str(segment), runout.paid) if runout and has_completion else None
        for month in self._months:
            about = (*self._about, _name_of(segment), first_day(month))
            completion = None if completions is None else _rounded(completions[month], 4)
            if cells[segment].is_hidden[month]:
                yield records.AnalyticalMonth(*about, None, None, None, None, None, completion)
                continue
            yield records.AnalyticalMonth(
                *about,
                person_count=int(people[month]),
                claim_count=int(claims["claims"][month]) if claims else None,
                row_count=int(rows[month]),
                paid_amount=_rounded(claims["paid"][month], 2) if claims else None,
                member_months=None if members is None or is_small(members[month]) else int(members[month]),
                completion=completion,
            )

    def _with_parts(self, graded: Graded) -> list[Graded]:
        return [
            each
            for each in self.analysis.graded
            if each.measure is graded.measure and graded.segment in (None, each.segment)
        ]

    def _hidden(self, graded: Graded) -> Mask:
        """The parts of a measure add up to its whole, so where one is of a few people, none is shown."""
        measure, cells, members = graded.measure, self.analysis.cells, self.analysis.members
        kin = (
            each
            for each in self.analysis.graded
            if each.measure is measure or (measure.partition and each.measure.partition == measure.partition)
            if graded.segment or not each.segment
        )
        masks = [cells[graded.segment].is_hidden, *(each.is_of_few for each in kin)]
        masks += [each.is_hidden for name, each in cells.items() if measure.segment and isinstance(name, str)]
        masks += [are_small(members)] if members is not None and measure.per == "member_month" else []
        return np.asarray(np.any(masks, axis=0))

    def _figures(self, graded: Graded) -> Iterator[tuple[int, tuple[Any, Any, Any, Any]]]:
        """Returns each month with its value, what was expected, and its band."""
        digits = _DIGITS_OF_A_PART if graded.measure.where and not graded.measure.is_users else _DIGITS
        table = np.where(self._hidden(graded), np.nan, [graded.value, graded.expected, graded.low, graded.high])
        shown = _PAST_A_TIE * table.T[self._months]
        figures, is_known = np.full(shown.shape, None), np.isfinite(shown)
        figures[is_known] = [coarsened(each, digits) + 0.0 for each in shown[is_known].tolist()]
        return zip(self._months, figures.tolist(), strict=True)

    def _finding(self, found: Finding) -> records.AnalyticalFinding:
        found = published(found, self.analysis.cells)
        first, last = (first_day(found.span.first), first_day(found.span.last)) if found.span else (None, None)
        return records.AnalyticalFinding(
            *(*self._about, found.kind, found.column, found.segment, first, last, Int32(found.severity)),
            *(_rounded(found.observed, 4), _rounded(found.expected, 4), _rounded(found.paid_impact, 0), found.message),
            finding_id=found.id_in(*self._about),
            measure=found.measure,
        )


def _name_of(segment: Segment) -> str | None:
    return segment[1] if isinstance(segment, tuple) else segment


def _rounded(value: Any, digits: int) -> float | None:
    """Threads add in any order, which would make the same data look changed."""
    return None if value is None or not np.isfinite(value) else round(_PAST_A_TIE * float(value), digits) + 0.0
