"""Series of loads, straight into the charts."""

from datetime import UTC, date, datetime, timedelta
from itertools import accumulate

import pytest

from tuva_dq_assets.history.records import SeriesKind
from tuva_dq_assets.settings import MonitorSettings
from tuva_dq_assets.suites.monitors.metrics import Metric, metrics
from tuva_dq_assets.suites.monitors.watching import Load, Watch

MONDAY = datetime(2025, 1, 6, tzinfo=UTC)
# The first load has no growth. These have a mean of 10,000 and a deviation of 1,000.
USUAL = [5000, 9000, 11_000, 9000, 11_000, 9000, 11_000, 9000, 11_000, 10_000]


def watch(sizes, nulls=None, every=7, **settings):
    states = {}
    for number, (rows, null) in enumerate(zip(accumulate(sizes), accumulate(nulls or sizes), strict=True)):
        day = MONDAY + timedelta(every * number)
        last = Watch(MonitorSettings(**settings), "", day, states)
        column = [Metric(SeriesKind.COLUMN_NULL_PCT, "c", 100 * null, rows)] if nulls else []
        last.chart(Load("a", "t", rows, day), [*metrics(rows, [], {}, {}), *column])
    return last


def verdict(last, kind="TABLE_ROW_COUNT"):
    (result,) = (each for each in last.results if each.series_kind == kind)
    return result.status, kind in [each.series_kind for each in last.alarms]


@pytest.mark.parametrize(
    ("size", "status", "alerts"),
    [
        (12_000, "IN_BOUNDS", False),
        (12_001, "WARNING", False),
        (7000, "WARNING", False),
        (13_001, "OUT_OF_BOUNDS", False),
        (5000, "OUT_OF_BOUNDS", True),
        (20_000, "OUT_OF_BOUNDS", True),
    ],
)
def test_growth_per_load_is_judged_at_two_and_three_sigma(size, status, alerts):
    last = watch([*USUAL, size])
    assert verdict(last) == (status, alerts)
    assert [(each.latest_value, each.mean, each.lower_limit, each.upper_limit) for each in last.results] == [
        (size, 10_000, 7000, 13_000)
    ]


def test_too_few_loads_are_not_judged():
    assert verdict(watch([*USUAL[:8], 1])) == ("INSUFFICIENT_HISTORY", False)
    assert verdict(watch([*USUAL[:9], 1])) == ("OUT_OF_BOUNDS", True)


def test_a_shift_stays_a_breach_until_it_is_accepted():
    shifted = [*USUAL, *[30_000] * 40]
    assert verdict(watch(shifted)) == ("OUT_OF_BOUNDS", True)
    accepted = [{"table": "t", "since": date(2025, 1, 6) + timedelta(7 * len(USUAL))}]
    assert verdict(watch(shifted, new_normal=accepted)) == ("IN_BOUNDS", False)
    assert verdict(watch([*shifted, 10_000], new_normal=accepted)) == ("OUT_OF_BOUNDS", True)


@pytest.mark.parametrize(
    ("sizes", "change", "alerts"),
    [([1000] * 12, 1003, False), ([9000] + [0] * 11, 30, False), ([9000] + [0] * 11, -4500, True)],
)
def test_a_flat_series_minds_only_a_real_change(sizes, change, alerts):
    assert verdict(watch([*sizes, change])) == ("OUT_OF_BOUNDS" if alerts else "IN_BOUNDS", alerts)


@pytest.mark.parametrize(("nulls", "expected"), [(3, ("IN_BOUNDS", False)), (1000, ("OUT_OF_BOUNDS", True))])
def test_a_column_gone_null_shows_however_large_the_table(nulls, expected):
    assert verdict(watch([10**8, *[1000] * 12], [*[0] * 12, nulls]), "COLUMN_NULL_PCT") == expected


@pytest.mark.parametrize(
    ("sunday", "status", "alerts"),
    [
        (1000, "IN_BOUNDS", False),
        (710, "IN_BOUNDS", False),
        (500, "OUT_OF_BOUNDS", True),
        (10_000, "OUT_OF_BOUNDS", True),
    ],
)
def test_a_daily_feed_is_compared_with_the_same_weekday(sunday, status, alerts):
    week = [10_000] * 6 + [1000]
    last = watch([*week * 4, *week[:6], sunday], every=1)
    assert (verdict(last, "WEEKDAY_ROW_COUNT"), len(last.alarms)) == ((status, alerts), alerts)


def test_one_early_empty_load_does_not_blind_the_chart():
    assert verdict(watch([10_000, 1000, 0, *[1000] * 6, 500])) == ("OUT_OF_BOUNDS", True)
