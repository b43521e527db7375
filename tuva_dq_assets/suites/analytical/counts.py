"""What is measured of one source and table. Each series has a value for every month up to the as-of date."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from tuva_dq_assets.suites.analytical.series import Packed, Series, Span
from tuva_dq_assets.suites.analytical.thresholds import thresholds

MAX_LAG = 24
AMOUNT_BINS = 31
"""People are counted by the remainder of their month's total. It is a prime, so that round amounts spread too."""

_Key = TypeVar("_Key")


def squares_of(total: str) -> str:
    return f"{total} squares"


def people_of(total: str) -> str:
    return f"{total} people"


def product_of(one: str, other: str) -> str:
    return f"{one} by {other}"


def bin_of(remainder: int) -> str:
    return f"bin {remainder}"


@dataclass(frozen=True, eq=False)
class Totals(Mapping[str, Series]):
    """One segment's totals, by their names in the catalog. Each was summed for every person first."""

    places: Mapping[str, int]
    packed: Packed

    @classmethod
    def of(cls, **series: Series) -> "Totals":
        table = np.array(list(series.values()) or np.zeros((0, 1)))
        return cls({name: place for place, name in enumerate(series)}, Packed.of(table))

    def __getitem__(self, name: str) -> Series:
        return self.packed[self.places[name]]

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def table(self) -> Series:
        """Returns a series for each of the `places`."""
        return self.packed[:]

    def squares(self, total: str) -> Series:
        """Returns the sum of the people's squares, which shows how much a few sick members weigh."""
        return self[squares_of(total)]

    def people(self, total: str) -> Series:
        """Returns the number of people for whom it is not zero. Of several segments, it is a lower bound."""
        return self[people_of(total)]

    def product(self, one: str, other: str) -> Series | float:
        """Totals of different grains have none."""
        return self.get(product_of(one, other), 0)

    def bins(self, month: int) -> list[float]:
        """Returns the month's people in each of the `AMOUNT_BINS`."""
        places = [self.places[bin_of(remainder)] for remainder in range(AMOUNT_BINS)]
        return list(self.packed.figures[:, self.packed.months == month][places].sum(axis=1))


@dataclass(frozen=True)
class Lags:
    """Each triangle is by service month, and then by the months until payment."""

    triangles: Packed
    last_days: Series
    """By month of payment, the day of its last."""

    @classmethod
    def of(cls, triangles: Series, last_days: Series) -> "Lags":
        return cls(Packed.of(triangles.swapaxes(1, 2)), last_days)

    @property
    def row_count(self) -> Series:
        return self.triangles[0].T

    @property
    def paid(self) -> Series:
        """Without signs, and with each line capped, so that one claim cannot set the pattern."""
        return self.triangles[1].T

    @property
    def net_paid(self) -> Series:
        return self.triangles[2].T


@dataclass(frozen=True)
class ColumnCounts:
    """Of one segment, perhaps of a sample. The last place in each series is of the rows that have no month."""

    row_count: Series
    filled: dict[str, Series]
    placeholders: dict[str, Series]
    malformed: dict[str, Series]


@dataclass(frozen=True)
class Mix:
    """One column's values, perhaps of a sample."""

    by_family: Packed
    """The people, the rows and the dollars, each by family and then by month."""
    families: Sequence[int]
    """Each is a bin of numbers, or else a rank by size, with 0 for all the lesser ones."""
    prefixes: Sequence[str | None]
    """Of the codes in each family, where the families are those of a public list."""
    is_ordered: bool
    piled: Series
    """By month, the people who have the commonest number, if they have it for different services."""
    people_at_ceiling: Series
    paid_at_ceiling: Series

    @property
    def people(self) -> Series:
        return self.by_family[0]

    @property
    def row_count(self) -> Series:
        return self.by_family[1]

    @property
    def paid(self) -> Series:
        return self.by_family[2]


@dataclass(frozen=True)
class Roster:
    members: Series
    spans: Series
    closed_members: Series
    """Those whose span states an end."""
    starts: Series
    stays: Counter[Span]
    """The people, by their very first and last month."""
    members_by_payer_type: dict[str, float]
    dead_count: int
    overrun_count: int
    """Of the dead, those who are enrolled for more than two months after."""
    overrun: Series
    under_65_count: int
    """Of Medicare's members."""
    unexplained_count: int


@dataclass
class TableCounts:
    table: str
    month_count: int
    columns: dict[str, ColumnCounts] = field(default_factory=dict)
    commonest: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """By column: the rows of its commonest value, the rows that are filled, and the number of values."""
    people: Totals | None = None
    """Those of the grain `person`, and in a table of events, those of its rows too."""
    members: Totals | None = None
    """Those of the grain `member`."""
    fingerprints: Series | None = None
    """Of the members' ids, birth dates and sexes; see `member_query.py`."""
    mixes: dict[tuple[str, str], Mix] = field(default_factory=dict)
    """By the name of what is watched, and for a number by claim type."""
    undated_people: float = 0
    """The people behind the records that have no month."""
    claims: dict[str, Totals] = field(default_factory=dict)
    lags: dict[str, Lags] = field(default_factory=dict)
    """Both are by claim type."""
    stay_lags: Lags | None = None
    roster: Roster | None = None
    parts: dict[tuple[str, str], "TableCounts"] = field(default_factory=dict)
    """By each column of `analytical.segments`, and its value."""
    probed: dict[str, Sequence[Sequence[Any]]] = field(default_factory=dict)
    """By the name of a probe, the source's rows of its query."""
    person_count: int = 0
    """Of a roster."""
    failures: dict[str, str] = field(default_factory=dict)
    """By name, why a measure of the user's is not among the totals."""

    @cached_property
    def whole(self) -> Totals:
        """The claims of all types. One person may have claims of several."""
        places = next(iter(self.claims.values())).places
        stacked = np.array([each.table() for each in self.claims.values()])
        of_people = [place for name, place in places.items() if name.endswith(people_of(""))]
        table = stacked.sum(0)
        table[of_people] = stacked[:, of_people].max(0)
        return Totals(places, Packed.of(table))

    @cached_property
    def sampled_rows(self) -> Series:
        """By month, the rows that the mixes were counted on, going by the fullest column."""
        return np.asarray(
            np.max([each.row_count.sum(0) for (name, _), each in self.mixes.items() if "*" not in name], axis=0)
        )

    def fills(self, column: str) -> bool:
        return any(column in each.filled and each.filled[column].any() for each in self.columns.values())


def tabulated(rows: Iterable[Sequence[Any]], width: int, month_count: int) -> Series:
    """Each row is a month and then `width` figures. A last place is added for the rows that have no month."""
    table = np.zeros((width, month_count + 1))
    for month, *figures in rows:
        table[:, month_count if month is None else int(month)] += [float(figure or 0) for figure in figures]
    return table


def totals_from(rows: Iterable[Sequence[Any]], places: Mapping[str, int], month_count: int) -> Totals:
    table = tabulated(rows, max(places.values()) + 1, month_count)
    return Totals(places, Packed.of(table[:, :-1]))


def roster_of(rows: Iterable[Sequence[Any]], month_count: int) -> Roster:
    members, spans, closed, starts, overrun = np.zeros((5, month_count))
    by_payer_type, dead, overrunning, young, unexplained = defaultdict[str, float](float), 0, 0, 0, 0
    stays = Counter[Span]()
    for payer_type, first, first_new, last, is_open, overrun_from, final, *counts in rows:
        count, people, deaths, under_65, no_reason = map(int, counts)
        new = slice(int(first_new), int(last) + 1)
        spans[int(first) : int(last) + 1] += count
        members[new] += count
        closed[new] += 0 if is_open else count
        starts[int(first)] += count
        by_payer_type[payer_type] += people
        dead, young, unexplained = dead + deaths, young + under_65, unexplained + no_reason
        if final is not None:
            stays[Span(int(first), int(final))] += people
        if overrun_from is not None:
            overrun[max(int(overrun_from), new.start) : new.stop] += count
            overrunning += people
    return Roster(members, spans, closed, starts, stays, by_payer_type, dead, overrunning, overrun, young, unexplained)


def sizeable(sizes: Mapping[_Key, Series]) -> list[_Key]:
    """Returns the segments that are enough of the whole to be named."""
    least = thresholds("judging").least_segment_share * sum(each.sum() for each in sizes.values())
    return [name for name, each in sizes.items() if each.sum() >= least]
