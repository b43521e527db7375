"""What is measured of one source and table. Each series has a value for every month up to the as-of date."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from tuva_dq_assets.suites.analytical.series import Series, Span

MAX_LAG = 24
AMOUNT_BINS = 31
"""People are counted by the remainder of their month's total. It is a prime, so that round amounts spread too."""

Counts = TypeVar("Counts", "ClaimCounts", "PeopleCounts")


@dataclass(frozen=True)
class ClaimCounts:
    """Of one segment. Sums of squares are over people: they show how much a few sick members weigh."""

    person_count: Series
    claim_count: Series
    row_count: Series
    paid: Series
    claims_squared: Series
    positive_count: Series
    negative_count: Series
    log_paid: Series
    """Of the claims that are paid more than nothing."""
    log_paid_squared: Series
    log_paid_by_count: Series
    positives_squared: Series
    copy_count: Series
    """Claims for a service that another claim is paid for too."""
    copy_paid: Series
    exact_copy_count: Series
    copied_person_count: Series
    reversal_count: Series
    varied_count: Series
    """The lines of paid claims for different services, but at most five of a claim."""
    repeated_count: Series
    """Those of the claims whose lines are all paid the same."""
    repeated_excess: Series
    admission_count: Series
    admission_paid: Series
    unpriced_count: Series
    """Claims with no amount on any line."""
    unpriced_stay_count: Series
    unpaid_stay_count: Series
    single_count: Series
    """Claims of one line."""
    twin_count: Series
    """Claims of two or three lines that are alike in code, charge and payment."""
    twin_row_count: Series
    admission_copy_count: Series
    paid_squared: Series
    """Over claims: it shows how much a few large ones weigh."""
    paid_person_count: Series
    """The people whose claims do not sum to zero."""
    repeated_person_count: Series
    excess_paid: Series
    """What claims are paid beyond their allowed amount."""
    negative_paid: Series
    """How far below zero the services are that net to less than nothing. A reversal and its original net to zero."""
    negative_person_count: Series

    @property
    def net_count(self) -> Series:
        return np.asarray(self.claim_count - self.copy_count - 2 * self.reversal_count)


@dataclass(frozen=True)
class PeopleCounts:
    person_count: Series
    row_count: Series
    rows_squared: Series
    unlinked_person_count: Series
    unlinked_paid: Series
    dead_person_count: Series
    """Those whose month is at least the second after that of their death."""
    dead_paid: Series
    paid_person_count: Series
    """The people whose amounts do not sum to zero."""


@dataclass(frozen=True)
class Lags:
    """By service month, and then by the months until payment."""

    row_count: Series
    paid: Series
    """Without signs, and with each line capped, so that one claim cannot set the pattern."""


@dataclass(frozen=True)
class ColumnCounts:
    """Of one segment, perhaps of a sample. The last place in each series is of the rows that have no month."""

    row_count: Series
    filled: dict[str, Series]
    placeholders: dict[str, Series]
    malformed: dict[str, Series]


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
    columns: dict[str, ColumnCounts] = field(default_factory=dict)
    commonest: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By column: the rows of its commonest value, and the rows that are filled."""
    people: PeopleCounts | None = None
    undated_people: float = 0
    """The people behind the records that have no month."""
    claims: dict[str, ClaimCounts] = field(default_factory=dict)
    amount_bins: dict[str, Series] = field(default_factory=dict)
    """By claim type, the people in each of the `AMOUNT_BINS`, as a series for each bin."""
    lags: dict[str, Lags] = field(default_factory=dict)
    roster: Roster | None = None
    parts: dict[tuple[str, str], "TableCounts"] = field(default_factory=dict)
    """By each column of `analytical.segments`, and its value."""

    @cached_property
    def whole(self) -> ClaimCounts:
        """The claims of all segments."""
        return ClaimCounts(*np.sum([list(vars(part).values()) for part in self.claims.values()], axis=0))

    def fills(self, column: str) -> bool:
        return any(column in each.filled and each.filled[column].any() for each in self.columns.values())


def tabulated(rows: Iterable[Sequence[Any]], width: int, month_count: int) -> Series:
    """Each row is a month and then `width` figures. A last place is added for the rows that have no month."""
    table = np.zeros((width, month_count + 1))
    for month, *figures in rows:
        table[:, month_count if month is None else int(month)] += [float(figure or 0) for figure in figures]
    return table


def counts_of(kind: type[Counts], rows: Iterable[Sequence[Any]], month_count: int) -> Counts:
    return kind(*tabulated(rows, len(fields(kind)), month_count)[:, :-1])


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


def sizeable(sizes: Mapping[str, Series]) -> list[str]:
    """The segments that are enough of the whole to be named."""
    total = sum(each.sum() for each in sizes.values())
    return [name for name, each in sizes.items() if each.sum() >= 0.02 * total]
