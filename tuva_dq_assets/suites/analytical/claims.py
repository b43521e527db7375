"""Judges whether claims are counted more than once."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import ClaimCounts, TableCounts
from tuva_dq_assets.suites.analytical.finding import Found, against_normal, claims_in_words, percent
from tuva_dq_assets.suites.analytical.series import Span, ratio
from tuva_dq_assets.suites.analytical.statistics import Departures, raised, trend

_LEAST = 12
LEAST_VARIED = 12


def duplicates(table: str, segment: str, counts: ClaimCounts) -> Iterator[Found]:
    """Many people must have them: dialysis and therapy can repeat a service within a day."""
    loose = raised(counts.copy_count, counts.claim_count, 0.09, _LEAST)
    exact = raised(counts.exact_copy_count, counts.claim_count, 0.02, _LEAST)
    for span in (*exact, *(each for each in loose if not any(map(each.overlaps, exact)))):
        people, everyone = span.sum(counts.copied_person_count), span.sum(counts.person_count)
        is_spread = span.sum(counts.copy_count) * everyone <= 2 * people * span.sum(counts.claim_count)
        if is_spread and people >= max(_LEAST, (0.03 if span in exact else 0.1) * everyone):
            share = span.sum(counts.copy_count) / span.sum(counts.claim_count)
            what = f"{percent(share)} of the {claims_in_words(table, segment)} repeat a service under a new claim id"
            cause = "Were they sent again, or are adjustments not resolved?"
            yield Found(
                FindingKind.DUPLICATE_CLAIMS,
                1 if share >= 0.08 else 2,
                span,
                what,
                cause,
                share,
                0,
                span.sum(counts.copy_paid),
                segment,
                "claim_id",
                people=span.max(counts.copied_person_count),
            )


def doubled(table: str, found: Found, period: Span) -> Iterator[Found]:
    """When all of a few months' claims are there twice, it is the file that was repeated."""
    if found.span and found.observed and found.observed >= 0.38 and len(found.span) <= len(period) / 2:
        factor = 1 / (1 - found.observed)
        what = f"{claims_in_words(table, found.segment)} are {against_normal(factor)}"
        yield replace(
            found,
            kind=FindingKind.VOLUME_SPIKE,
            what=what,
            cause="Was a file loaded twice?",
            observed=factor,
            expected=1,
            column=None,
        )


def reversals(table: str, segment: str, counts: ClaimCounts) -> Iterator[Found]:
    for span in raised(counts.reversal_count, counts.positive_count, 0.045, _LEAST):
        if span.sum(counts.negative_count) > 5 * span.sum(counts.positive_count):
            # The sign is reversed, which is an amount shift.
            continue
        share = span.sum(counts.reversal_count) / span.sum(counts.positive_count)
        what = f"{percent(share)} of the {claims_in_words(table, segment)} are cancelled by a negative twin"
        cause = "Are adjustments netted? Until they are, claims are overcounted."
        yield Found(
            FindingKind.REVERSALS, 1 if share >= 0.2 else 2, span, what, cause, share, 0, 0, segment, "paid_amount"
        )


def repeated_headers(table: str, segment: str, counts: ClaimCounts) -> Iterator[Found]:
    """Among claims of different services. Those of one service are rightly paid the same on every line."""
    for span in raised(counts.repeated_count, counts.varied_count, 0.2, LEAST_VARIED):
        share, excess = (
            span.sum(counts.repeated_count) / span.sum(counts.varied_count),
            span.sum(counts.repeated_excess),
        )
        claims = f"about {percent(share)} of the" if share < 0.995 else "all"
        what = f"{claims} {claims_in_words(table, segment)} for several services are paid the same on every line"
        severity = 1 if excess >= 0.1 * span.sum(counts.paid) else 2
        yield Found(
            FindingKind.HEADER_AMOUNT_REPEATED,
            severity,
            span,
            what,
            "Was the claim's total joined to its lines?",
            share,
            0,
            excess,
            segment,
            "paid_amount",
            people=span.max(counts.repeated_person_count),
        )


def fanned_out(table: TableCounts, period: Span) -> Iterator[Found]:
    """More lines for the same claims. Facilities bill a service day by day, so their twins alone prove nothing."""
    twinned = {name: list(_twinned(counts)) for name, counts in table.claims.items()}
    is_proven = any(spans for name, spans in twinned.items() if name != "institutional")
    for name, counts in table.claims.items():
        plain = twinned[name] if is_proven else []
        grown = (each for each in _grown(counts, period) if not any(each[0].overlaps(span) for span, _ in plain))
        for span, factor in (*plain, *grown):
            what = f"lines per claim on {claims_in_words(table.table, name)} are {against_normal(factor)}"
            lines, paid = span.sum(counts.row_count) / span.sum(counts.claim_count), span.sum(counts.paid)
            figures, severity = (lines, lines / factor, paid - paid / factor), 1 if factor >= 1.7 else 2
            yield Found(FindingKind.VOLUME_SPIKE, severity, span, what, "Does a join fan out?", *figures, name)


def _twinned(counts: ClaimCounts) -> Iterator[tuple[Span, float]]:
    """Where the claims of one line have all become two or three alike. It needs no normal month to compare with."""
    for span in raised(counts.twin_count, counts.twin_count + counts.single_count, 0.9, 30):
        if span.sum(counts.twin_count) >= 0.1 * span.sum(counts.claim_count):
            yield span, round(span.sum(counts.twin_row_count) / span.sum(counts.twin_count))


def _grown(counts: ClaimCounts, period: Span) -> Iterator[tuple[Span, float]]:
    known = period.mask(len(counts.paid)) & (counts.claim_count >= 5)
    logs = np.log(np.maximum(ratio(counts.row_count, counts.claim_count), 1))
    chance = np.where(known, ratio(np.ones(len(logs)), np.minimum(counts.claim_count, 2 * counts.person_count)), np.inf)
    departures = Departures((logs - trend(logs, known, 0.002, 0.25)) * known, 0.6 * chance, 0.05**2)
    for span in departures.spans(period, (-np.inf, 0.4), (-np.inf, 0.3)):
        yield span, float(np.exp(departures.mean(span)))
