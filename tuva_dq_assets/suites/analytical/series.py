"""Figures by month, and spans of months."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuva_dq_assets.results.months import first_day, months_in_words

Series = NDArray[Any]
Mask = NDArray[Any]


@dataclass(frozen=True)
class Packed:
    """Several series, kept without the months in which all of them are zero.

    The calendar has hundreds of months and a source fills a few dozen, while a run holds the series of every source.
    """

    months: Series
    figures: Series
    """Its last axis is of the `months`."""
    month_count: int

    @classmethod
    def of(cls, table: Series) -> "Packed":
        """The last axis of `table` is of the whole calendar."""
        months = np.flatnonzero(table.any(axis=tuple(range(table.ndim - 1))))
        return cls(months, np.take(table, months, axis=-1), table.shape[-1])

    def __getitem__(self, place: int | slice) -> Series:
        figures = self.figures[place]
        series = np.zeros((*figures.shape[:-1], self.month_count))
        series[..., self.months] = figures
        return series


def ratio(numerator: Series, denominator: Series) -> Series:
    """Returns zero where there is nothing to divide by."""
    # A month that is expected to have next to nothing may be infinitely far from that.
    with np.errstate(over="ignore"):
        return np.divide(numerator, denominator, out=np.zeros(np.shape(numerator)), where=denominator != 0)


@dataclass(frozen=True, order=True)
class Span:
    first: int
    last: int

    @classmethod
    def around(cls, months: Mask) -> "Span | None":
        found = np.flatnonzero(months)
        return cls(int(found[0]), int(found[-1])) if len(found) else None

    @classmethod
    def runs(cls, months: Mask) -> list["Span"]:
        edges = np.flatnonzero(np.diff(np.concatenate([[0], months.astype(int), [0]])))
        return [cls(int(first), int(after) - 1) for first, after in zip(edges[::2], edges[1::2], strict=True)]

    def __len__(self) -> int:
        return self.last - self.first + 1

    def __bool__(self) -> bool:
        return True

    def __str__(self) -> str:
        return months_in_words(first_day(self.first), first_day(self.last))

    def sum(self, series: Series) -> float:
        return float(series[self.first : self.last + 1].sum())

    def max(self, series: Series) -> float:
        return float(series[self.first : self.last + 1].max(initial=0))

    def mask(self, count: int) -> Mask:
        return (np.arange(count) >= self.first) & (np.arange(count) <= self.last)

    def common(self, other: "Span") -> int:
        """Returns the number of months that both have."""
        return max(min(self.last, other.last) - max(self.first, other.first) + 1, 0)

    def overlaps(self, other: "Span") -> bool:
        return self.common(other) > 0

    def lies_in(self, other: "Span") -> bool:
        """Says whether it does, give or take a month."""
        return self.first >= other.first - 1 and self.last <= other.last + 1


def months_of(spans: Iterable[Span | None], count: int) -> Mask:
    return reduce(np.logical_or, (span.mask(count) for span in spans if span), np.zeros(count, bool))
