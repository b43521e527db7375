"""Judges whether enrollment and services end at death. The months after a few people's death would date it."""

from dataclasses import replace

from tuva_dq_assets.results.small_cells import MIN_PEOPLE, is_small
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import Roster, Totals
from tuva_dq_assets.suites.analytical.finding import Finding, claims_in_words
from tuva_dq_assets.suites.analytical.series import Span
from tuva_dq_assets.suites.analytical.spans import without_sound_months
from tuva_dq_assets.suites.analytical.thresholds import thresholds

_TUNED = thresholds("deaths")


def enrollment_after_death(roster: Roster, period: Span) -> list[Finding]:
    count, months = roster.overrun_count, period.sum(roster.overrun)
    if count < max(_TUNED.least_people, _TUNED.least_share_of_the_dead * roster.dead_count):
        return []
    span = None if is_small(count) else Span.around(period.mask(len(roster.overrun)) & (roster.overrun > 0))
    severity = 1 if months >= _TUNED.severe_share * period.sum(roster.members) else 2
    what = f"{count:,} members stay enrolled after their death, for {months:,.0f} member months"
    few = f"fewer than {MIN_PEOPLE} members stay enrolled for months after their death"
    found = Finding(FindingKind.AFTER_DEATH, severity, span, what, "Are spans closed at death?", months, 0)
    return [replace(found, column="enrollment_end_date", people=count, without_figures=few)]


def services_after_death(people: Totals, table: str) -> list[Finding]:
    """The counts are of people by month, so the same person may be in all of them."""
    dead, everyone = people["dead"], people["people"]
    months = Span.around(dead > 0)
    if not months or dead.sum() < max(MIN_PEOPLE, _TUNED.least_share_of_people * everyone.sum()):
        return []
    what = f"there are {claims_in_words(table, None)} of people who had died more than a month before"
    cause = "Is the death date wrong, or do two people share an id?"

    def found(span: Span) -> Finding:
        share = span.sum(dead) / span.sum(everyone)
        about = (FindingKind.AFTER_DEATH, 1 if share >= _TUNED.severe_share else 2, span, what, cause, share, 0)
        return Finding(
            *about, span.sum(people["dead_paid"]) or None, touches="person_id", size=share, people=span.max(dead)
        )

    if is_small(dead.max()):
        return [replace(found(Span(0, len(dead) - 1)), span=None)]
    return [found(span) for span in without_sound_months(months, dead, everyone, _TUNED.least_share_of_people)]
