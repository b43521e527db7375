"""Successive deliveries, written down by month. Month 0 is January 2022, and each claim is paid $100."""

import math
from dataclasses import replace
from datetime import date

import pytest

from tuva_dq_assets.history.records import DeliveredMonth
from tuva_dq_assets.suites.analytical.restated.baseline_delivery import judge_delivery
from tuva_dq_assets.suites.analytical.restated.snapshots import Snapshot

START = (2022 - 1990) * 12
RUNOUT = [0.2, 0.7, 0.9, 0.95, 0.98]


def day(month):
    return date(2022 + month // 12, month % 12 + 1, 1)


def delivery(through, factors=None, *, usual=1000, table="pharmacy_claim", faulty=()):
    """`factors` has the months that do not have the `usual` number of claims or members."""
    months = []
    for month in range(through + 1):
        completion = RUNOUT[through - month] if through - month < len(RUNOUT) else 1
        if count := round(usual * (factors or {}).get(month, 1) * (1 if table == "eligibility" else completion)):
            about = ("a", table, True, day(through + 1), 0, None, day(month), completion, month in faulty)
            sums = (100 * count, count, count * math.log(100), 4 * count, 100**2 * count)
            figures = (count,) if table == "eligibility" else (count // 2, count, *sums)
            months.append(DeliveredMonth(*about, *figures))
    rows = sum(each.person_count for each in months)
    return Snapshot([replace(each, table_row_count=rows) for each in months], START + 48)


def judged(*deliveries):
    """For each after the first, its findings' months. Each is run twice, which must change nothing."""
    stored, spans = [], []
    for each in deliveries:
        verdict, stored = judge_delivery(each, stored)
        assert judge_delivery(each, stored) == (verdict, stored)
        assert len({(row.is_latest, row.month) for row in stored}) == len(stored)
        spans.append(
            None if isinstance(verdict, str) else [(one.span.first - START, one.span.last - START) for one in verdict]
        )
    assert spans[0] is None
    return spans[1:]


def of(first, last, factor):
    return dict.fromkeys(range(first, last + 1), factor)


@pytest.mark.parametrize(
    ("factors", "spans"),
    [
        ({}, []),
        ({10: 0.96}, []),
        ({10: 0.94}, [(10, 10)]),
        (of(8, 13, 0.98), []),
        (of(8, 13, 0.96), [(8, 13)]),
        (of(2, 15, 0.98) | {10: 0.9}, [(10, 10)]),
        ({5: 0, 12: 1.3}, [(5, 5), (12, 12)]),
        ({3: 0, 6: 0, 9: 0, 12: 0}, [(3, 3), (6, 6), (9, 9), (12, 12)]),
        (of(5, 9, 0.9) | {7: 0.97}, [(5, 9)]),
        ({20: 1.06}, []),
        ({20: 1.2}, [(20, 20)]),
        ({21: 0.5, 22: 1.5}, []),
        (of(18, 24, 0), [(18, 20)]),
        (of(0, 11, 0), []),
        (of(0, 2, 0) | {3: 0.5}, []),
        ({0: 0.1, 1: 0.4, 2: 0.8, 3: 0.94}, []),
        (of(0, 2, 0) | {8: 0.5}, [(8, 8)]),
        (of(0, 2, 0.6), [(0, 2)]),
        (of(0, 21, 0), [(0, 20)]),
    ],
)
def test_the_months_that_are_restated(factors, spans):
    assert judged(delivery(23), delivery(24, factors)) == [spans]


def test_a_window_that_reaches_further_back_restates_nothing():
    assert judged(delivery(23, of(0, 5, 0) | {6: 0.5}), delivery(24)) == [[]]


def test_a_few_claims_of_a_small_source_may_be_chance():
    assert judged(delivery(23, usual=60), delivery(24, {5: 0.85, 10: 0.5}, usual=60)) == [[(10, 10)]]


@pytest.mark.parametrize(
    ("usual", "factors", "spans"),
    [
        (1000, of(21, 23, 1.2), []),
        (1000, of(5, 10, 1.05), [(5, 10)]),
        (1000, of(0, 24, 0.9), [(0, 20)]),
        (1000, of(0, 5, 0.88), []),
        (100, of(5, 10, 0.9), []),
        (100, of(5, 10, 0.89), [(5, 10)]),
    ],
)
def test_the_months_of_a_roster_that_are_restated(usual, factors, spans):
    before, after = (delivery(*each, usual=usual, table="eligibility") for each in ((23,), (24, factors)))
    assert judged(before, after) == [spans]


LOST = of(10, 12, 0.7)


@pytest.mark.parametrize(
    ("third", "spans"),
    [
        pytest.param(delivery(25, LOST), [], id="the next delivery keeps it"),
        pytest.param(delivery(24), [], id="put back"),
        pytest.param(delivery(25), [], id="put back in the next delivery"),
        pytest.param(delivery(23), [], id="the first delivery again"),
        pytest.param(delivery(25, {4: 0.5}), [(4, 4)], id="put back, and another month lost"),
        pytest.param(delivery(25, of(10, 12, 1.3)), [(10, 12)], id="changed again"),
        pytest.param(delivery(24, LOST | {3: 0.998}), [(10, 12)], id="two records mended"),
    ],
)
def test_what_follows_a_restatement(third, spans):
    assert judged(delivery(23), delivery(24, LOST), third) == [[(10, 12)], spans]


def test_a_correction_that_is_undone_is_a_restatement():
    assert judged(delivery(23, LOST, faulty=LOST), delivery(24), delivery(25, LOST, faulty=LOST)) == [[(10, 12)]] * 2


def test_an_old_delivery_that_is_loaded_by_mistake_is_a_restatement():
    assert judged(delivery(17), delivery(23), delivery(17), delivery(24)) == [[], [(13, 20)], []]


def test_a_delivery_without_a_complete_month_is_no_yardstick():
    assert judged(delivery(2), delivery(3), delivery(4)) == [None, []]


def test_claims_that_move_to_the_next_month_are_one_finding():
    (found,), _ = judge_delivery(delivery(24, {10: 0.6, 11: 1.4}), delivery(23).months)
    assert "20% of pharmacy claims have moved between the months from 2022-11 to 2022-12. Did" in found.message


def test_a_month_whose_figures_are_withheld_is_no_pass():
    _, stored = judge_delivery(replace(delivery(23), to_hide={(None, day(10))}), [])
    verdict, _ = judge_delivery(delivery(24, {10: 0.5}), stored)
    assert "1 month are withheld" in verdict


def test_a_month_that_is_withheld_only_now_is_judged_on_its_true_figures():
    after = replace(delivery(24, {10: 0.3}, usual=50), to_hide={(None, day(10))})
    (found,), stored = judge_delivery(after, delivery(23, usual=50).months)
    assert (found.span.first, found.span.last) == (START + 10, START + 10)
    assert [each.claim_count for each in stored if each.month == day(10)] == [50, None]


def test_a_restatement_of_a_few_people_stands_though_the_figures_before_it_are_not_kept():
    def without_eight_people(row):
        return replace(row, person_count=row.person_count - 8, claim_count=600, paid_amount=60_000) if row.month == day(10) else row  # fmt: skip

    after = replace(delivery(24), months=[without_eight_people(row) for row in delivery(24).months])
    assert judged(delivery(23), after, after, replace(delivery(25), months=list(map(without_eight_people, delivery(25).months)))) == [[(10, 10)], [(10, 10)], []]  # fmt: skip
    _, stored = judge_delivery(after, delivery(23).months)
    assert {(row.person_count, row.claim_count, row.paid_amount) for row in stored if row.month == day(10)} == {(492, 600, 60_000)}  # fmt: skip
    assert not any(figure in str(row.restatement) for row in stored for figure in ("40%", "40000"))
