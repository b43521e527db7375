"""Asks which column is the payment, wherever another that is not read could be it and would give another total."""

import re
from collections.abc import Iterator, Sequence

from tuva_dq_assets.files.select.repeats import PAID
from tuva_dq_assets.lexicon.signs import is_no_payment, may_be_payment
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.names import some
from tuva_dq_assets.proposal.choices import MOST_OPTIONS, Decision, Proposal, Question, Setting, as_sql
from tuva_dq_assets.proposal.layouts import Layout
from tuva_dq_assets.proposal.shapes import SHAPES, Values


def ask_about_the_payment(proposal: Proposal) -> None:
    """With no column chosen, nothing is paid. So any amount that is left over may be it."""
    if proposal.has("claim_id") and PAID not in (*proposal.choices, *proposal.questions, *proposal.decisions):
        values = proposal.layout.values
        unread = (name for name in proposal.unread() if values[name])
        amounts = [name for name in unread if may_be_payment(name) or _share_with_cents(values[name]) == 1]
        if amounts := sorted(amounts, key=may_be_payment, reverse=True)[:MOST_OPTIONS]:
            text = f"No column is sure to be it, but it may be {some(amounts, MOST_OPTIONS)}. "
            text += "If it is the sum of several, or is written in another form, write SQL for it."
            proposal.questions[PAID] = Question(text, [*map(as_sql, amounts)])


def weigh_other_payments(proposal: Proposal) -> None:
    """One that always has the row's payment, its claim's sum or nothing is no rival, as every load proves again."""
    choice, claim, layout = proposal.choices.get(PAID), proposal.column("claim_id"), proposal.layout
    if not (choice and choice.column and claim) or "lines" in proposal.settings:
        return
    if not (rivals := [name for name in proposal.unread() if _is_rival(layout, name, choice.column)]):
        return
    own, of_claim = f"amount({choice.sql})", f"over (partition by {as_sql(claim)})"
    unless = {
        f"{name} has other amounts than {choice.column}": (
            f"amount({as_sql(name)}) not in (0, {own}, sum({own}) {of_claim})"
        )
        for name in rivals
    }
    options = [Setting(choice.sql, unless=unless), *_instead(choice.sql, rivals, of_claim, layout)]
    text = f"{some([choice.column, *rivals], MOST_OPTIONS)} may each be what the payer paid."
    proposal.decisions[PAID] = Decision(text, options[:MOST_OPTIONS])


def _is_rival(layout: Layout, name: str, paid: str) -> bool:
    """Its name may mean the payment, or it has amounts mostly where nothing is paid. An empty one may yet be filled."""
    values = layout.values[name]
    is_amount = bool(name_of(name).words & {"amount", "net"} or _share_with_cents(values) or not values)
    if not is_amount or (values and not values.are("money")) or is_no_payment(name):
        return False
    beside = [_is_zero(row[paid]) for row in layout.first_rows if not _is_zero(row[name])]
    return may_be_payment(name) or 2 * sum(beside) > len(beside)


def _instead(paid: str, rivals: Sequence[str], of_claim: str, layout: Layout) -> Iterator[Setting]:
    """A stay that is paid by its DRG has its amount on the claim, and none on the lines."""
    for name in sorted(rivals, key=lambda each: not layout.values[each]):
        if any(_is_zero(row.get(paid)) and not _is_zero(row[name]) for row in layout.first_rows):
            has_paid_line = f"bool_or(regexp_matches({paid}, '[1-9]')) {of_claim}"
            sql = f"case when {has_paid_line} then {paid} else once({as_sql(name)}) end"
            yield Setting(sql, f"{name} counts once where no line is paid")
        yield Setting(as_sql(name))


def _is_zero(cell: str | None) -> bool:
    return not re.search("[1-9]", cell or "")


def _share_with_cents(values: Values) -> float:
    return values.share(SHAPES["money"].proves or bool)
