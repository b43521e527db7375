"""Tells the months that have changed since the last delivery as findings."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tuva_dq_assets.names import counted
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.finding import Finding, as_multiple, claims_in_words, percent
from tuva_dq_assets.suites.analytical.restated.changes import Change
from tuva_dq_assets.suites.analytical.restated.snapshots import Snapshot
from tuva_dq_assets.suites.analytical.series import Series, Span, ratio
from tuva_dq_assets.suites.analytical.thresholds import thresholds

NOTHING_COMPLETE = "the last delivery had no complete month of enough people to compare with"

_TUNED = thresholds("restated")

Changes = Mapping[str | None, Change]


def restatements(by_segment: Changes, before: Snapshot, after: Snapshot) -> list[Finding] | str:
    """Returns the findings, or else why they cannot be told."""
    if not (by_segment[None].judged & (before.whole.people > 0)).any():
        return NOTHING_COMPLETE
    spans = restated_spans(by_segment)
    is_hidden = by_segment[None].months & (before.whole.is_hidden | after.stored.whole.is_hidden)
    if is_hidden.any() and not spans:
        months = counted(int(is_hidden.sum()), "month")
        return f"the figures of {months} are withheld, and cannot be compared; the other months have not changed"
    return [_graded(_found(by_segment, span, after.table), by_segment[None], span) for span in spans]


def restated_spans(by_segment: Changes) -> list[Span]:
    """In a small source a change can sink into chance for a month or two, and it is still the same change."""
    changed = np.any([each.in_counts | each.in_paid for each in by_segment.values()], axis=0)
    for gap in Span.runs(~changed)[1:-1]:
        if any(_goes_on(each, gap) for each in by_segment.values()):
            changed[gap.first : gap.last + 1] = True
    return Span.runs(changed)


def is_mended(whole: Change, span: Span) -> bool:
    return span.sum(whole.before.has_finding) >= len(span) / 2 and not span.sum(whole.after.has_finding)


def _goes_on(change: Change, gap: Span) -> bool:
    sides = [gap.first - 1, gap.last + 1]
    for changed, old, new in (
        (change.in_counts, change.before.count, change.after.count),
        (change.in_paid, change.before.paid, change.after.paid),
    ):
        if changed[sides].all():
            around = ratio(new - old, abs(old))[sides]
            within = gap.sum((new - old) * change.judged) / (gap.sum(abs(old) * change.judged) or 1)
            if not gap.sum(change.judged) or (
                (within * around > 0).all() and abs(within) > _TUNED.going_on * abs(around).min()
            ):
                return True
    return False


def _expected(change: Change, old: Series) -> Series:
    """With the runout that was due since."""
    completion = change.before.completion
    return np.asarray(old * np.maximum(ratio(change.after.completion, completion), 1))


def _totals(change: Change, span: Span, *, of_paid: bool) -> tuple[Series, Series]:
    """Each month's figure as it is, and as it was expected."""
    old, new = (each.paid if of_paid else each.count for each in (change.before, change.after))
    months = change.judged & span.mask(len(old))
    return new * months, (old if change.is_roster else _expected(change, old)) * months


def _shift(change: Change, span: Span, *, of_paid: bool) -> float:
    new, old = _totals(change, span, of_paid=of_paid)
    return float((new - old).sum())


def _segment(by_segment: Changes, span: Span, *, of_paid: bool) -> tuple[str | None, bool]:
    """The claim type that alone has changed, if any, and whether its claims have gone to another."""
    shifts = {name: _shift(each, span, of_paid=of_paid) for name, each in by_segment.items()}
    whole = shifts.pop(None)
    if len(shifts) < 2:
        return None, False
    name = max(shifts, key=lambda each: abs(shifts[each]))
    if abs(whole) < min(-min(shifts.values()), max(shifts.values())) / 2:
        return min(shifts, key=shifts.__getitem__), True
    size, whole_size = (abs(_totals(by_segment[each], span, of_paid=of_paid)[1].sum()) for each in (name, None))
    rest = abs(whole - shifts[name]) / max(whole_size - size, 1)
    return (name if rest < _TUNED.unshared * abs(shifts[name]) / max(size, 1) else None), False


def _found(by_segment: Changes, span: Span, table: str) -> Finding:
    of_paid = not any(span.sum(each.in_counts) for each in by_segment.values())
    segment, is_retyped = _segment(by_segment, span, of_paid=of_paid)
    change = by_segment[segment]
    noun = "members" if change.is_roster else claims_in_words(table, segment)
    new, old = _totals(change, span, of_paid=of_paid)
    observed, expected, moved = float(new.sum()), float(old.sum()), float(abs(new - old).sum())
    impact = None if change.is_roster or is_retyped else _shift(change, span, of_paid=True)
    column = "claim_type" if is_retyped else "paid_amount" if of_paid else None
    cause = "Did the payer re-price them?" if column == "paid_amount" else "Did the payer re-cut its history?"

    subject = f"what is paid on {noun} has" if of_paid else f"{noun} have"
    direction = (
        "moved" if is_retyped or abs(observed - expected) < moved / 2 else "fallen" if observed < expected else "risen"
    )
    # Something has changed, so it is about one person at least.
    people = max(span.max(change.people * change.judged), 1)

    def worded(what: str) -> Finding:
        what, few = (f"compared with the last delivery, {each}" for each in (what, f"{subject} {direction}"))
        about, size = (FindingKind.RESTATED, 2, span, what, cause), abs(observed / expected - 1) if expected else 1
        found = Finding(*about, observed, expected, impact, segment=segment, column=column, size=size)
        return replace(found, people=people, without_figures=few)

    if not expected and span.sum(change.before.is_hidden):
        return replace(worded(f"nearly all {noun} are new"), expected=None, paid_impact=None)
    if is_retyped:
        return worded(f"{percent(moved / abs(expected or moved))} of {noun} have another claim type")
    if abs(observed - expected) < moved / 2:
        share = moved / 2 / float(abs(old).sum() or moved)
        what = f"{percent(share)} of {subject} moved between the months"
        return replace(worded(what), observed=share, expected=None, paid_impact=None, size=share)
    return worded((_paid_in_words if of_paid else _count_in_words)(noun, observed, expected))


def _count_in_words(noun: str, observed: float, expected: float) -> str:
    if not (observed and expected):
        return f"all {noun} are {'new' if observed else 'gone'}"
    return f"there are {_by(observed / expected, 'fewer', 'many')} {noun}"


def _paid_in_words(noun: str, observed: float, expected: float) -> str:
    if observed * expected > 0:
        return f"{noun} are paid {_by(observed / expected, 'less', 'much')}"
    return f"{noun} are now paid {'more than ' if observed > 0 else 'less than ' if observed else ''}nothing"


def _by(factor: float, less: str, much: str) -> str:
    if multiple := as_multiple(factor):
        return f"{multiple} as {much}"
    return f"{percent(abs(factor - 1))} {less if factor < 1 else 'more'}"


def _graded(found: Finding, whole: Change, span: Span) -> Finding:
    """What mends a finding leaves no total wrong, and must not hold the release that was waiting for it."""
    if is_mended(whole, span):
        return replace(found, cause="It mends a finding of that delivery.", is_correction=True)
    for of_paid in (False, True):
        new, old = _totals(whole, span, of_paid=of_paid)
        everything = _totals(whole, Span(0, len(old)), of_paid=of_paid)[1]
        if abs(new - old).sum() > min(_TUNED.grave * abs(old).sum(), _TUNED.grave_of_all * abs(everything).sum()):
            return replace(found, severity=1)
    return found
