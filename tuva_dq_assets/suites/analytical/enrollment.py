"""Judges the roster: who is enrolled when, and whether the claims agree."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tuva_dq_assets.results.small_cells import MIN_PEOPLE, coarsened, is_small
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import PeopleCounts, Roster
from tuva_dq_assets.suites.analytical.finding import Found, against_normal, claims_in_words, percent
from tuva_dq_assets.suites.analytical.runout import Runout
from tuva_dq_assets.suites.analytical.series import Mask, Series, Span, months_of
from tuva_dq_assets.suites.analytical.statistics import raised, without_sound_months

_LEAST_STEP, _LEAST_MEMBERS = 0.1, 6
_LEAST_DEAD_SHARE = 0.001
"""Of the people with a record, month by month."""


def enrolled_period(roster: Roster, last_claim: int | None) -> Span | None:
    """Without the long thin tails that wrong dates and open spans give it."""
    if not roster.members.any():
        return None
    # Spans that start before the calendar do not say when the data begins.
    known = np.cumsum(roster.starts[1:]) > 0.02 * roster.starts[1:].sum()
    is_real = (roster.members >= 0.05 * roster.members.max()) & np.concatenate([[False], known])
    horizon = max(last_claim or 0, _last_start(roster), _last_closed(roster))
    return Span.around(is_real & (np.arange(len(is_real)) <= horizon))


def sent_through(roster: Roster, period: Span) -> int:
    """Where people join in most months, the roster says nothing new after the last that anyone did."""
    last_start = min(_last_start(roster), period.last)
    starts = roster.starts[period.first + 1 : last_start + 1]
    return last_start if len(starts) and (starts[-12:] > 0).mean() > 0.75 else period.last


def enrollment_shifts(roster: Roster, period: Span, medical: PeopleCounts | None) -> list[Found]:
    count = len(roster.members)
    empty = Span.runs(period.mask(count) & (roster.members == 0))
    found = [_shift(roster.members, span, "members") for span in empty]
    for series, noun, least in ((roster.members, "members", _LEAST_STEP), (roster.spans, "enrollment spans", 0.35)):
        for span in _there_and_back(series, period, least):
            is_new = not any(each.span and each.span.overlaps(span) for each in found)
            if is_new and not _is_real(roster, series, span, medical):
                found.append(_shift(series, span, noun))
    return found


def usual_members(roster: Roster, shifts: Iterable[Found]) -> Series:
    """Carried across the months in which the roster is wrong, so that these do not look like faults of the claims."""
    months, is_wrong = np.arange(len(roster.members)), months_of((each.span for each in shifts), len(roster.members))
    return np.interp(months, months[~is_wrong], roster.members[~is_wrong])


def without_claims(
    roster: Roster, enrolled: Span, claims: Span, runout: Runout, rate: float, table: str
) -> list[Found]:
    """`rate` is of claims per member month. An open or a future end date says nothing of when the extract ends."""
    last_paid = min(runout.last_paid_month or 0, _last_closed(roster))
    # The claims of the last two months need not have come yet, unless others were paid since.
    horizon = min(enrolled.last, max(_last_start(roster), last_paid))
    gaps = [
        (Span(enrolled.first, claims.first - 1), 1),
        (Span(claims.last + 1, horizon), 2 if last_paid >= horizon else 3),
    ]
    found = []
    for gap, least in gaps:
        members = gap.sum(roster.members)
        is_filled = gap.last - gap.first + 1 >= least and members >= 0.25 * len(gap) * claims.sum(roster.members) / len(
            claims
        )
        if is_filled and members * rate >= 30:
            share = members / (members + claims.sum(roster.members))
            what = f"{percent(share)} of the member months have no {claims_in_words(table, None)} at all,"
            cause = "Do the extracts cover different months?"
            found.append(Found(FindingKind.COVERAGE_MISMATCH, 1 if share >= 0.15 else 2, gap, what, cause, share, 0))
    return found


def without_enrollment(enrolled: Span, claims: Span, people: PeopleCounts, paid: Series) -> list[Found]:
    found = []
    for gap in (
        Span(claims.first, min(enrolled.first - 1, claims.last)),
        Span(max(enrolled.last + 1, claims.first), claims.last),
    ):
        if gap.sum(people.person_count) >= MIN_PEOPLE:
            share = gap.sum(people.row_count) / claims.sum(people.row_count)
            what = f"there is no enrollment for {percent(share)} of the claim lines,"
            cause = "Do the extracts cover different months?"
            severity = 1 if share >= 0.1 else 2 if share >= 0.02 else 3
            # The finding is the roster's, so nothing else keeps its dollars from giving away a hidden month of claims.
            paid_people = people.paid_person_count[gap.mask(len(paid))]
            fewest, impact = min(filter(None, paid_people), default=0), coarsened(-gap.sum(paid))
            found.append(
                Found(FindingKind.COVERAGE_MISMATCH, severity, gap, what, cause, share, 0, impact, people=fewest)
            )
    return found


def linkage_drops(people: PeopleCounts, judged: Mask, table: str) -> list[Found]:
    """By people, since one sick member can have most of a small source's claims."""
    found = []
    for span in raised(people.unlinked_person_count * judged, people.person_count * judged, 0.08, MIN_PEOPLE):
        most = span.max(people.unlinked_person_count)
        if most < 3:
            continue
        share = span.sum(people.unlinked_person_count * judged) / span.sum(people.person_count * judged)
        what = f"{percent(share)} of the people with {claims_in_words(table, None)} are not enrolled"
        cause = "Did the format of the ids change, or is a roster missing?"
        impact = -span.sum(people.unlinked_paid * judged)
        found.append(
            Found(
                FindingKind.LINKAGE_DROP,
                1 if share >= 0.2 else 2,
                span,
                what,
                cause,
                share,
                0,
                impact,
                column="person_id",
                people=most,
            )
        )
    return found


def is_of_strangers(spike: Found, people: PeopleCounts) -> bool:
    """Claims per member are raised by the claims of people who are not among the members."""
    assert spike.span and spike.observed and spike.expected
    linked = 1 - spike.span.sum(people.unlinked_person_count) / spike.span.sum(people.person_count)
    return linked < 0.8 and linked * spike.observed < 1.35 * spike.expected


def enrollment_after_death(roster: Roster, period: Span) -> list[Found]:
    count, months = roster.overrun_count, period.sum(roster.overrun)
    if count < 3 or count < 0.1 * roster.dead_count:
        return []
    share, cause = months / period.sum(roster.members), "Are spans closed at death?"
    severity = 1 if share >= 0.1 else 2
    # The months after a few people's death would date it.
    span = None if is_small(count) else Span.around(period.mask(len(roster.overrun)) & (roster.overrun > 0))
    what = f"{count:,} members stay enrolled after their death, for {months:,.0f} member months"
    few = f"fewer than {MIN_PEOPLE} members stay enrolled for months after their death"
    return [
        Found(
            FindingKind.AFTER_DEATH,
            severity,
            span,
            what,
            cause,
            months,
            0,
            column="enrollment_end_date",
            people=count,
            without_figures=few,
        )
    ]


def services_after_death(people: PeopleCounts, table: str) -> list[Found]:
    """The counts are of people by month, so the same person may be in all of them."""
    dead, everyone = people.dead_person_count, people.person_count
    months = Span.around(dead > 0)
    if not months or dead.sum() < max(MIN_PEOPLE, _LEAST_DEAD_SHARE * everyone.sum()):
        return []
    what = f"there are {claims_in_words(table, None)} of people who had died more than a month before"
    cause = "Is the death date wrong, or do two people share an id?"

    def found(span: Span) -> Found:
        share = span.sum(dead) / span.sum(everyone)
        figures = (share, 0, span.sum(people.dead_paid) or None)
        severity = 1 if share >= 0.1 else 2
        return Found(FindingKind.AFTER_DEATH, severity, span, what, cause, *figures, people=span.max(dead))

    if is_small(dead.max()):
        # The months after a few people's death would date it.
        return [replace(found(Span(0, len(dead) - 1)), span=None)]
    return [found(span) for span in without_sound_months(months, dead, everyone, _LEAST_DEAD_SHARE)]


def _there_and_back(series: Series, period: Span, least: float) -> Iterator[Span]:
    """Between a step and the next that undoes it. A step alone is a group that joins or leaves."""
    steps = np.diff(np.log(series + 0.5), prepend=0)
    months = range(period.first + 1, period.last + 1)
    usual = np.median(abs(steps[months])) if months else 0
    large = [
        at
        for at in months
        if abs(steps[at]) >= max(least, 4 * usual) and abs(series[at] - series[at - 1]) >= _LEAST_MEMBERS
    ]
    after = 0
    for first in large:
        undoing = (at for at in large if at > first >= after and 0.6 <= -steps[at] / steps[first] <= 1.6)
        if back := next(undoing, None):
            after = back + 1
            yield Span(first, back - 1)


def _is_real(roster: Roster, series: Series, span: Span, medical: PeopleCounts | None) -> bool:
    """A group may well come for a plan year, or go at its end. Its claims then come and go with it."""
    if span.first % 12 and (span.last + 1) % 12 and len(span) < 6 and not _are_two_groups(roster, series, span):
        return False
    if not medical:
        return len(span) > 1
    factor, beside = _factor(series, span), _factor(medical.person_count, span)
    if factor < 1:
        return span.sum(medical.unlinked_person_count) <= 0.3 * (1 - factor) * span.sum(medical.person_count)
    return beside - 1 >= 0.4 * (factor - 1)


def _are_two_groups(roster: Roster, series: Series, span: Span) -> bool:
    """Whether the step back is made by other people than the first. A wrong roster has the same ones in both."""
    step = series[span.last + 1] - series[span.last]
    if step > 0:
        return bool(sum(count for stay, count in roster.stays.items() if stay.first == span.last + 1) >= 0.6 * step)
    leavers = (count for stay, count in roster.stays.items() if stay.last == span.last and stay.first < span.first)
    return bool(sum(leavers) >= -0.6 * step)


def _factor(series: Series, span: Span) -> float:
    return span.sum(series) / len(span) / (float(series[span.first - 1] + series[span.last + 1]) / 2 or 1)


def _shift(series: Series, span: Span, noun: str) -> Found:
    factor, observed = _factor(series, span), span.sum(series) / len(span)
    expected = float(series[span.first - 1] + series[span.last + 1]) / 2
    what = f"{noun} are {against_normal(factor)}" if factor else "nobody is enrolled"
    cause = "Was a roster left out?" if factor < 1 else "Was a roster loaded twice?"
    # The months on either side are what it is compared with.
    beside = min(filter(None, series[[span.first - 1, span.last + 1]]), default=0)
    return Found(
        FindingKind.ENROLLMENT_SHIFT,
        1 if abs(factor - 1) >= 0.2 else 2,
        span,
        what,
        cause,
        observed,
        expected,
        people=beside,
    )


def _last_start(roster: Roster) -> int:
    """A stray start in the future does not count."""
    later = np.cumsum(roster.starts[::-1])[::-1]
    return int(np.flatnonzero(later >= min(later[0], max(3, 0.002 * later[0])))[-1])


def _last_closed(roster: Roster) -> int:
    closed = np.flatnonzero(
        (roster.closed_members > 0.5 * roster.members) & (roster.members >= 0.05 * roster.members.max())
    )
    return int(closed[-1]) if len(closed) else 0
