"""Judges single columns: whether they are filled, and with what."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tuva_dq_assets.contract.model import LOAD_TIMES
from tuva_dq_assets.names import some
from tuva_dq_assets.results.small_cells import MIN_PEOPLE
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import ColumnCounts, TableCounts
from tuva_dq_assets.suites.analytical.finding import Found, percent
from tuva_dq_assets.suites.analytical.series import Series, Span, ratio
from tuva_dq_assets.suites.analytical.shapes import SYSTEMS
from tuva_dq_assets.suites.analytical.statistics import Departures, raised

# In the order in which they are named, when several have one fault.
_RELIED_ON = """
    person_id diagnosis_code_1 diagnosis_code_2 diagnosis_code_3 hcpcs_code ndc_code revenue_center_code bill_type_code
    place_of_service_code drg_code discharge_disposition_code admission_date discharge_date rendering_npi billing_npi
    facility_npi prescribing_provider_npi dispensing_provider_npi days_supply quantity claim_start_date claim_end_date
    dispensing_date paid_date paid_amount allowed_amount birth_date death_date sex gender member_id plan payer
    enrollment_start_date diagnosis_code_type diagnosis_code_4 diagnosis_code_5 procedure_code_1 source_code result
"""
_RANKS = {name: rank for rank, name in enumerate(_RELIED_ON.split())}
_ABOUT_THE_FILE = ("file_name", *LOAD_TIMES)
LEAST_ROWS = 30


def completeness_shifts(table: TableCounts, period: Span, completion: Series, told: Sequence[Found]) -> list[Found]:
    """Within each claim type, since types fill different columns. `told` explain a shift in just their months."""
    assert table.people
    found = []
    for segment, counts in table.columns.items():
        rows = counts.row_count[:-1] * period.mask(len(completion))
        claims, people = table.claims.get(segment), table.people
        squares = (
            ratio(claims.claims_squared, claims.claim_count**2)
            if claims
            else ratio(people.rows_squared, people.row_count**2)
        )
        # A sample has more chance in it than all the rows.
        squares = squares * np.maximum(ratio((claims or people).row_count, rows), 1)
        # One person's rows are alike, and an admission has many.
        chance = np.where(rows > 0, 2 * np.maximum(squares, ratio(np.ones(len(rows)), rows)), np.inf)
        for name, filled in counts.filled.items():
            if name not in _ABOUT_THE_FILE and filled.any():
                shifts = _shifts(name, ratio(filled[:-1], rows), rows, chance, completion, period)
                found += [replace(each, segment=None if len(table.columns) < 2 else segment) for each in shifts]
    explained = [each for each in told if each.span]
    found = [
        each
        for each in found
        if not any(
            each.span
            and other.span
            and each.span.lies_in(other.span)
            and (other.column == each.column or other.column is None)
            for other in explained
        )
    ]
    return _together(found, lambda each: (each.observed or 0) < (each.expected or 0))


def malformed_codes(table: TableCounts, period: Span | None) -> list[Found]:
    found = []
    for name, bad, total in _by_column(table, lambda counts: counts.malformed, of_filled=True):
        system = SYSTEMS[name]
        for span, share in _raised(bad, total, period, 0.03):
            what = f"{percent(share)} of the values of {name} are not {system.shape}"
            found.append(
                Found(
                    FindingKind.CODE_FORMAT,
                    _severity(name, share >= 0.05),
                    span,
                    what,
                    system.cause,
                    share,
                    0,
                    column=name,
                )
            )
    return _together(found, lambda each: SYSTEMS[str(each.column)])


def placeholders(table: TableCounts, period: Span | None) -> list[Found]:
    found, cause = [], "Does the export write them for null?"
    for name, bad, total in _by_column(table, lambda counts: counts.placeholders, of_filled=False):
        for span, share in _raised(bad, total, period, 0.02):
            what = f"{name} holds a blank or another stand-in for null in {percent(share)} of the rows"
            found.append(
                Found(
                    FindingKind.PLACEHOLDER_VALUES,
                    _severity(name, share >= 0.04),
                    span,
                    what,
                    cause,
                    share,
                    0,
                    column=name,
                )
            )
    for name, (most, filled) in table.commonest.items():
        # A small practice has one clinician, and a delivery of one month may have one day of payment.
        is_sure = not name.endswith("_npi") and name != "paid_date"
        if most >= max(3 * LEAST_ROWS if table.people else LEAST_ROWS, 0.5 * filled) and all(
            each.column != name for each in found
        ):
            what = f"{name} holds one and the same value in {percent(most / filled)} of the rows that have any"
            found.append(
                Found(
                    FindingKind.PLACEHOLDER_VALUES,
                    _severity(name, is_sure),
                    period,
                    what,
                    "Is it a filler?",
                    most / filled,
                    column=name,
                )
            )
    return _together(found, lambda each: each.cause)


def _shifts(
    name: str, shares: Series, rows: Series, chance: Series, completion: Series, period: Span
) -> Iterator[Found]:
    """The emptier months are taken for the fault, unless the column is seldom filled at all."""
    known = shares[rows > 0]
    if len(known) < 4 or np.ptp(known) < 0.04:
        return
    # On this scale a share's chance does not depend on its size.
    angles, noise, seen = _angle(shares), np.sqrt(chance), rows > 0
    is_usual = seen & (angles >= np.quantile((angles - noise)[seen], 0.8) - 2.5 * noise - 0.12)
    usual = float(np.average(shares[is_usual], weights=rows[is_usual]))
    departures = Departures((angles - _angle(usual)) * seen, chance, 0.05**2 + (0.3 * (1 - completion)) ** 2)
    for span in departures.spans(period, (-0.4, 0.5), (-0.35, 0.45)):
        share = span.sum(shares * rows) / span.sum(rows)
        if abs(share - usual) >= 0.2 or (share <= 0.1 * usual and usual >= 0.04):
            what = f"{name} is filled in {percent(share)} of the rows, against {percent(usual)} in other months,"
            yield Found(
                FindingKind.COMPLETENESS_SHIFT,
                _severity(name, True),
                span,
                what,
                "Did the layout change?",
                share,
                usual,
                column=name,
            )


def _angle(share: Any) -> Series:
    return np.asarray(2 * np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def _by_column(
    table: TableCounts, counted: Callable[[ColumnCounts], Mapping[str, Series]], *, of_filled: bool
) -> Iterator[tuple[str, Series, Series]]:
    parts = list(table.columns.values())
    for name in counted(parts[0]):
        # A blank in a column of institutional claims is not diluted by the professional ones.
        own = [part for part in parts if part.filled[name].any()]
        if any(counted(part)[name].any() for part in own):
            totals = (part.filled[name] - part.placeholders[name] if of_filled else part.row_count for part in own)
            yield name, np.sum([counted(part)[name] for part in own], axis=0), np.sum(list(totals), axis=0)


def _raised(bad: Series, total: Series, period: Span | None, least: float) -> Iterator[tuple[Span | None, float]]:
    inside = period.mask(len(bad)) if period else np.zeros(len(bad), bool)
    spans = raised(bad * inside, total * inside, least, LEAST_ROWS / 2)
    yield from ((span, span.sum(bad) / span.sum(total)) for span in spans)
    if not spans and bad.sum() >= max(MIN_PEOPLE, least * total.sum()):
        yield None, bad.sum() / total.sum()


def _severity(column: str, is_large: bool) -> int:
    return 2 if is_large and column in _RANKS else 3


def _together(found: Sequence[Found], cause: Callable[[Found], object]) -> list[Found]:
    """Columns that go wrong in the same way in the same months are one finding, named for the one that matters most."""
    rest, kept = (
        sorted(
            found, key=lambda each: (each.severity, _RANKS.get(str(each.column), len(_RANKS)), -len(each.span or ()))
        ),
        [],
    )
    while rest:
        first = rest[0]
        alike = [each for each in rest if cause(each) == cause(first) and _coincide(each.span, first.span)]
        others = list(dict.fromkeys(str(each.column) for each in alike if each.column != first.column))
        cause_and_others = f"{first.cause} Likewise: {some(others, 4)}." if others else first.cause
        segment = first.segment if all(each.segment == first.segment for each in alike) else None
        what = f"in {segment} claims, {first.what}" if segment else first.what
        kept.append(replace(first, what=what, cause=cause_and_others, segment=segment, likewise=tuple(others)))
        rest = [each for each in rest if each not in alike]
    return kept


def _coincide(span: Span | None, other: Span | None) -> bool:
    """A thinly filled column shows the same fault with blurred edges."""
    if span is None or other is None:
        return span == other
    return span.common(other) >= 0.6 * min(len(span), len(other))
