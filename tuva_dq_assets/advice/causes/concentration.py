"""Whether failures lie together by more than chance."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from more_itertools import consecutive_groups

FAIR_SHARE = 0.02
"""A cell with less of the failures is part of no segment."""
_MOST = 0.6
_CONTRAST = 4
"""A segment holds most of the failures, at so many times the rate outside it."""
_BEYOND_CHANCE = 12
"""A log-likelihood ratio that the best of some thousand random segments reaches about once in a hundred times."""


class Cell(NamedTuple):
    label: str
    tested: int
    failed: int


@dataclass(frozen=True)
class Segment:
    labels: Sequence[str]
    tested: int
    failed: int
    whole: Cell

    @property
    def rate(self) -> float:
        return self.failed / self.tested

    @property
    def rate_outside(self) -> float:
        return (self.whole.failed - self.failed) / (self.whole.tested - self.tested)

    @property
    def evidence(self) -> float:
        """How much likelier the failures are with a rate of its own than with one rate for all."""
        outside = _fit(self.whole.failed - self.failed, self.whole.tested - self.tested)
        return _fit(self.failed, self.tested) + outside - _fit(self.whole.failed, self.whole.tested)

    def stands_out(self, overdispersion: float) -> bool:
        """`overdispersion` is the number of records that fail together, as the lines of a claim do."""
        if not self.failed or self.failed < _MOST * self.whole.failed or self.tested == self.whole.tested:
            return False
        return self.rate >= _CONTRAST * self.rate_outside and self.evidence >= _BEYOND_CHANCE * overdispersion


def worst_cells(cells: Iterable[Cell], whole: Cell, most: int) -> Iterator[Segment]:
    """The worst one, the worst two, and so on."""
    worst = sorted((each for each in cells if each.failed), key=lambda each: (-each.failed / each.tested, each.label))
    return _growing([each for each in worst if each.failed >= FAIR_SHARE * whole.failed][:most], whole)


def ranges(cells: Sequence[Cell], whole: Cell) -> Iterator[Segment]:
    """Of cells that follow each other. One that holds most failures cannot begin after most of them."""
    for first, before in enumerate(accumulate((each.failed for each in cells[:-1]), initial=0)):
        if cells and cells[first].failed and before <= (1 - _MOST) * whole.failed:
            yield from _growing(cells[first:], whole)


def separate_runs(cells: Sequence[Cell], whole: Cell, overdispersion: float) -> Segment | None:
    """Returns several runs of the ordered `cells`, if they set the failures apart better than any one range does.

    The worst cells always fit better than a range, so each further run has to be beyond chance by itself.
    """
    places = {each.label: place for place, each in enumerate(cells)}

    def run_count(segment: Segment) -> int:
        return sum(1 for _ in consecutive_groups(sorted(places[label] for label in segment.labels)))

    def merit(segment: Segment) -> float:
        return segment.evidence - (run_count(segment) - 1) * _BEYOND_CHANCE * overdispersion

    worst = sorted((each for each in cells if each.failed), key=lambda each: -each.failed / each.tested)
    best = max((*ranges(cells, whole), *_growing(worst, whole)), key=merit, default=None)
    if best and run_count(best) > 1:
        return replace(best, labels=sorted(best.labels, key=places.__getitem__))
    return None


def _growing(cells: Sequence[Cell], whole: Cell) -> Iterator[Segment]:
    tested = failed = 0
    labels = [each.label for each in cells]
    for count, cell in enumerate(cells, start=1):
        tested, failed = tested + cell.tested, failed + cell.failed
        if cell.failed:
            yield Segment(labels[:count], tested, failed, whole)


def _fit(failed: int, tested: int) -> float:
    return sum(count * math.log(count / tested) for count in (failed, tested - failed) if count)
