"""Asks which rows of enrollment count, and when they end."""

from collections.abc import Iterator

from tuva_dq_assets.files.holds import is_met
from tuva_dq_assets.files.select.months import END
from tuva_dq_assets.names import some
from tuva_dq_assets.proposal.choices import Decision, Finding, Proposal, Question, Setting, as_sql
from tuva_dq_assets.proposal.signs import notice_of_members
from tuva_dq_assets.proposal.trials import Trial

_NAMED = 3


def ask_about_the_end(proposal: Proposal) -> None:
    """With no end, everyone stays enrolled. So any date that is left over may be it."""
    if not proposal.has(END) or END in (*proposal.choices, *proposal.questions):
        return
    if dates := [name for name in proposal.unread() if proposal.layout.values[name].date_formats]:
        text = f"No name says when a span ends, but {some(dates, _NAMED)} has dates."
        proposal.questions[END] = Question(text, [*map(as_sql, dates)])


def settle_void_members(proposal: Proposal, trial: Trial) -> Iterator[Finding]:
    if not (marked := notice_of_members(proposal)):
        return
    end = proposal.column(END)
    is_open = f" and coalesce({as_sql(end)}, '999') like '%999%'" if end else ""
    conditions = {
        each.label: each.is_among(each.marker.void)
        + (f" or {each.is_among(each.marker.ended)}{is_open}" if each.marker.ended else "")
        for each in marked
    }
    is_void = " or ".join(conditions.values())
    seen = [name for name, condition in conditions.items() if is_met(trial.under({}), condition)]
    text = f"{some(seen or [*conditions], _NAMED)} marks rows as void, not covered, or ended with no end date."
    options = [Setting(f"not ({is_void})", "such rows are left out"), Setting(None, "every row counts")]
    yield "where", Decision(text, options, when="" if seen else is_void)
