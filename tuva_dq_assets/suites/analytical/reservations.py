"""What is no finding, and still keeps months from being relied on. No message has a figure: few may be meant."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tuva_dq_assets.engine.view import MEDICAL
from tuva_dq_assets.results.extents import ABSENT, COPIES, EXCESSIVE, NEGATIVE, NEGLIGIBLE, RECORDS, RUNOUT, Extent, Fit
from tuva_dq_assets.results.months import first_day
from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.analysis import Analysis
from tuva_dq_assets.suites.analytical.counts import ClaimCounts, TableCounts
from tuva_dq_assets.suites.analytical.runout import COMPLETE
from tuva_dq_assets.suites.analytical.series import Series, Span, months_of, ratio
from tuva_dq_assets.suites.analytical.statistics import raised

# Marts read these, and no Logical test asks that they be filled.
_UNASKED = {
    MEDICAL: {"discharge_disposition_code": Fit.NOT_USABLE, "diagnosis_code_2": Fit.CAUTION},
    "encounter": dict.fromkeys(
        ("encounter_type", "discharge_disposition_code", "drg_code", "primary_diagnosis_code"), Fit.NOT_USABLE
    ),
    "lab_result": {"result": Fit.NOT_USABLE},
    "observation": {"result": Fit.NOT_USABLE},
}
_INSTITUTIONAL_PAID = 0.5
"""The usual share of institutional claims in the paid amount."""
_TOWERS = 5
"""Times the usual month's paid amount. A real transplant seldom takes a month so high."""


def reservations(blank: Extent, analysis: Analysis) -> Iterator[Extent]:
    """`blank` names the source and the table."""
    counts, period = analysis.counts, analysis.period
    yield from _absences(replace(blank, check_name=ABSENT), counts)
    if analysis.runout and period:
        message = "The month is still in runout: not all of its records are in yet."
        shortfall = (1 - analysis.runout.paid) * (analysis.runout.paid < COMPLETE)
        yield from monthly(replace(blank, check_name=RUNOUT, column_names=RECORDS, message=message), period, shortfall)
    if counts.claims and period:
        told = months_of((each.span for each in analysis.found() if each.severity == 1), len(counts.whole.paid))
        judged = period.mask(len(told)) & ~told
        yield from _negatives(blank, counts.whole, judged)
        yield from _doubts(replace(blank, worst=Fit.CAUTION, is_doubt=True), counts.whole, period, judged)


def monthly(fault: Extent, period: Span, shares: Series, stay_shares: Series | None = None) -> Iterator[Extent]:
    for month in range(period.first, period.last + 1):
        share, stays = (
            round(float(each[month]), 3) for each in (shares, shares if stay_shares is None else stay_shares)
        )
        if share or stays:
            yield replace(within(fault, Span(month, month)), row_share=share, paid_share=share, stay_share=stays)


def within(fault: Extent, span: Span | None) -> Extent:
    return replace(fault, first_month=first_day(span.first), last_month=first_day(span.last)) if span else fault


def _absences(absent: Extent, counts: TableCounts) -> Iterator[Extent]:
    has_stays = not (counts.table == MEDICAL and counts.claims) or counts.whole.admission_count.sum() >= MIN_PEOPLE
    if not has_stays:
        message = "There are too few inpatient stays to judge."
        yield replace(absent, column_names=RECORDS, message=message, worst=Fit.NOT_EVALUATED, row_share=0, paid_share=0)
    for column, worst in _UNASKED.get(counts.table, {}).items():
        if not counts.fills(column) and (has_stays or column != "discharge_disposition_code"):
            yield replace(absent, column_names=column, message=f"{column} is never filled.", worst=worst)
    if claims := counts.claims.get("institutional"):
        stays, unpaid = claims.admission_count, replace(absent, column_names="paid_amount")
        unpriced = replace(unpaid, message="Some institutional claims have no line with a paid_amount.")
        yield from monthly(unpriced, Span(0, len(stays) - 1), _unpriced_shares(claims, counts.whole.paid))
        # Some stays are rightly denied.
        denied = replace(unpaid, message="Many inpatient stays are paid nothing.")
        yield from _where_raised(denied, np.minimum(claims.unpaid_stay_count, stays), stays, 0.3, weight=0.3)


def _unpriced_shares(claims: ClaimCounts, all_paid: Series) -> Series:
    """Returns the share of each month's paid amount that institutional claims without an amount would have had.

    Stays and other claims are each valued at the mean of their kind. Where too few have a price to show it, the
    usual share of institutional claims sets a floor.
    """
    stays, others = claims.unpriced_stay_count, claims.unpriced_count - claims.unpriced_stay_count
    priced_stays = (claims.admission_count - stays).sum()
    priced_others = (claims.claim_count - claims.admission_count - others).sum()
    stay_price = claims.admission_paid.sum() / priced_stays if priced_stays >= MIN_PEOPLE else 0
    other_price = (claims.paid - claims.admission_paid).sum() / priced_others if priced_others >= MIN_PEOPLE else 0
    missing = stays * abs(stay_price) + others * abs(other_price)
    floor = _INSTITUTIONAL_PAID * ratio(claims.unpriced_count, claims.claim_count)
    return np.asarray(np.maximum(ratio(missing, abs(all_paid) + missing), floor))


def _negatives(blank: Extent, claims: ClaimCounts, judged: Series) -> Iterator[Extent]:
    """Sizes the Logical test of negative amounts, which cannot tell a reversal from a wrong sign.

    A negated amount takes twice itself from the total: the payment is missing, and is subtracted too.
    """
    message = "Some paid amounts are negative, and cancel no payment for the same person, day and code."
    test = f"{blank.input_table_name}__paid_amount_lt_zero"
    fault = replace(blank, check_name=test, column_names=f"paid_amount {NEGATIVE}", message=message)
    missing = 2 * claims.negative_paid
    shares = ratio(missing, claims.paid + missing) * judged
    for month in map(int, np.flatnonzero(shares >= NEGLIGIBLE)):
        is_of_few = bool(claims.negative_person_count[month] < MIN_PEOPLE)
        yield from monthly(replace(fault, is_of_few_people=is_of_few), Span(month, month), shares)


def _doubts(doubt: Extent, claims: ClaimCounts, period: Span, judged: Series) -> Iterator[Extent]:
    """In a small source, one stay that is sent again moves a month's figures."""
    paid, stays = ratio(claims.copy_paid, abs(claims.paid)), ratio(claims.admission_copy_count, claims.admission_count)
    copied = replace(doubt, check_name=FindingKind.DUPLICATE_CLAIMS, column_names=COPIES, is_of_few_people=True)
    # Two fills of one drug on a day are common, and one dear drug is much of a month.
    is_large = judged & (np.maximum(paid, stays) >= 0.05) & (doubt.input_table_name == MEDICAL)
    yield from monthly(
        replace(copied, message="Some claims seem to be there twice."), period, paid * is_large, stays * is_large
    )

    of_amounts = replace(doubt, check_name=FindingKind.AMOUNT_SHIFT, column_names="paid_amount")
    # It may be the allowed amount that is wrong.
    message, excess = "Some claims are paid more than was allowed.", claims.excess_paid
    overpaid = replace(of_amounts, column_names=f"paid_amount {EXCESSIVE}", message=message, is_of_few_people=True)
    shares = ratio(excess, abs(claims.paid - excess)) * judged
    yield from monthly(overpaid, period, shares * (shares >= NEGLIGIBLE))
    prices = ratio(claims.paid, claims.claim_count)
    if judged.any() and (usual := np.median(prices[judged])) > 0:
        towering = replace(of_amounts, message="A few claims make up most of the month's paid amount. Are they real?")
        yield from monthly(towering, period, judged & (prices > _TOWERS * usual))


def _where_raised(fault: Extent, bad: Series, total: Series, least: float, *, weight: float) -> Iterator[Extent]:
    """`weight` is the share of the paid amount that would be off if all were bad."""
    for span in raised(bad, total, least, 5):
        share = round(weight * span.sum(bad) / span.sum(total), 3)
        yield replace(within(fault, span), row_share=share, paid_share=share, stay_share=share)
