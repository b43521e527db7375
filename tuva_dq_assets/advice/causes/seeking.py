"""Seeks the causes of one table's failing cases. What one kind of cause explains is not sought again."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from more_itertools import chunked, map_reduce

from tuva_dq_assets.advice.causes.code_sets import old_code_sets
from tuva_dq_assets.advice.causes.dimensions import Dimension, main_dimensions, other_dimensions
from tuva_dq_assets.advice.causes.joins import joins
from tuva_dq_assets.advice.causes.library import Library
from tuva_dq_assets.advice.causes.repairs import repairs
from tuva_dq_assets.advice.causes.rewrite import Rewrite
from tuva_dq_assets.advice.causes.samples import Sample
from tuva_dq_assets.advice.causes.scans import Scans
from tuva_dq_assets.advice.causes.segments import Spread, located, segment_cause, spreads_of
from tuva_dq_assets.contract.model import LOAD_TIMES
from tuva_dq_assets.results.causes import Cause, CauseKind
from tuva_dq_assets.results.wording import share
from tuva_dq_assets.suite.evidence import Case

Failed = Mapping[Case, Mapping[str | None, int]]

_CASES_IN_A_SCAN = 50
_NEARLY_ALL = 0.8
_TOO_FEW = 10


@dataclass
class Search:
    scans: Scans
    cases: Mapping[Case, Sequence[str | None]]
    """Each with the sources that are asked about."""
    checks: Sequence[Case]
    """All of the table's, the `cases` among them."""
    is_thorough: bool
    """Whether to look at the values of other columns, and to say why no cause was found."""
    found: list[Cause] = field(default_factory=list)
    """It keeps what was found before the allowance ran out."""
    _spreads: dict[tuple[Case, str | None], Spread] = field(default_factory=dict)

    def perform(self) -> None:
        if not self.cases:
            return
        dimensions = list(main_dimensions(next(iter(self.cases)).records.view))
        self._spreads = self._spread(self.cases, dimensions, Sample.of(self.cases))
        suspects = {case: self._suspects(case) for case in self._open()}
        rewrites = {
            case: list(Library(self.scans, case, self._sample(case)).rewrites(names))
            for case, names in suspects.items()
        }
        self._repair(rewrites)
        self._repair({case: list(self._scoped(case, rewrites[case], dimensions)) for case in self._open()})
        for case, sources in self._open().items():
            partly = (source for source in sources if not self._is_total(case, source, dimensions))
            self.found += old_code_sets(self.scans, case, {each: self._spreads[case, each].whole for each in partly})
        others = self._other_dimensions(self._open()) if self.is_thorough else []
        for (case, source), spread in self._spreads.items():
            is_open = source in self._unexplained(case)
            segment = located(case, spread, [each for each in dimensions + others if is_open or each.is_of_delivery])
            self.found += [segment_cause(case, source, *segment)] if segment else []
            if self.is_thorough and not self._causes(case, source):
                self.found.append(case.cause(source, None, None)(_no_cause(spread), spread.whole.failed, 0))

    def _spread(
        self, cases: Mapping[Case, Collection[str | None]], dimensions: Sequence[Dimension], sample: Sample
    ) -> dict[tuple[Case, str | None], Spread]:
        return {
            (case, source): spreads[source]
            for of_grain in map_reduce(cases, lambda each: each.rule.group_by).values()
            for shared in chunked(of_grain, _CASES_IN_A_SCAN)
            for case, spreads in spreads_of(self.scans, shared, dimensions, sample).items()
            for source in cases[case]
        }

    def _suspects(self, case: Case) -> Sequence[str]:
        """The columns to rewrite. Of a join, those of the parts that fail, which are causes until one is repaired."""
        parts = list(joins(self.scans, case, self._sample(case)))
        self.found += [cause for _, cause in parts]
        return [name for name in case.columns if not parts or any(name in part.columns for part, _ in parts)]

    def _repair(self, rewrites: Mapping[Case, Sequence[Rewrite]]) -> None:
        for sample, cases in map_reduce(rewrites, self._sample).items():
            candidates = [(case, each) for case in cases for each in rewrites[case]]
            for repair in repairs(self.scans, candidates, self.checks, sample):
                self.found = [each for each in self.found if not _is_replaced(each, repair)] + [repair]

    def _scoped(self, case: Case, rewrites: Sequence[Rewrite], dimensions: Sequence[Dimension]) -> Iterator[Rewrite]:
        """What would break the other records may be right for the segment that fails."""
        segments = (located(case, self._spreads[case, source], dimensions) for source in self._unexplained(case))
        for dimension, segment in filter(None, segments):
            if scope := dimension.scope and dimension.scope(segment.labels):
                fitting = (each for each in rewrites if each.fits_a_load or dimension.column not in LOAD_TIMES)
                yield from (each.within(scope, dimension.words(segment.labels)) for each in fitting)

    def _other_dimensions(self, cases: Failed) -> list[Dimension]:
        """Those in which some failures lie together, with their cells added to the spreads."""
        if not cases or not (dimensions := other_dimensions(next(iter(cases)).records.view)):
            return []
        spreads = self._spread(cases, dimensions, sample := Sample.enough_for(cases))
        if sample.one_in > 1:
            best = (located(case, spread, dimensions) for (case, _), spread in spreads.items())
            dimensions = list(dict.fromkeys(dimension for dimension, _ in filter(None, best)))
            spreads = self._spread(cases, dimensions, sample.exact) if dimensions else {}
        for key, spread in spreads.items():
            self._spreads[key].cells.update(spread.cells)
        return dimensions

    def _is_total(self, case: Case, source: str | None, dimensions: Sequence[Dimension]) -> bool:
        """Whether nearly all fail in some segment, which an old code set would not bring about."""
        segment = located(case, self._spreads[case, source], dimensions)
        return bool(segment and segment[1].rate >= _NEARLY_ALL)

    def _causes(self, case: Case, source: str | None) -> list[Cause]:
        return [each for each in self.found if each.failure == case.failure_in(source)]

    def _unexplained(self, case: Case) -> dict[str | None, int]:
        """The failures of each source in which no repair fixes most of them."""
        return {
            source: failed
            for source in self.cases[case]
            if (failed := self._spreads[case, source].whole.failed)
            if not any(each.kind is CauseKind.REPAIR and each.is_main for each in self._causes(case, source))
        }

    def _open(self) -> Failed:
        return {case: failed for case in self.cases if (failed := self._unexplained(case))}

    def _sample(self, case: Case) -> Sample:
        return Sample.enough_for({case: self._unexplained(case)})


def _is_replaced(cause: Cause, repair: Cause) -> bool:
    return cause.kind is CauseKind.JOIN and repair.is_main and cause.failure == repair.failure


def _no_cause(spread: Spread) -> str:
    failed, tested = spread.whole.failed, spread.whole.tested
    if not failed:
        return "No record fails now. Check again, for results of the data as it is."
    if failed >= _NEARLY_ALL * tested:
        return (
            f"{share(failed / tested)} fail, and no rewrite helps. Look at how the column is mapped, or ask the source."
        )
    if failed < _TOO_FEW:
        return "No rewrite helps, and the failures are too few to show a pattern."
    return "The failures are scattered: no rewrite helps, and no claim type, file, load, months or value holds them."
