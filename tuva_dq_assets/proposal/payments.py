"""Asks which column is the payment, wherever another that is not read could be it and would give another total."""

from collections.abc import Iterator, Sequence

from tuva_dq_assets.files.select.repeats import PAID
from tuva_dq_assets.lexicon.signs import may_be_payment
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.names import some
from tuva_dq_assets.proposal.choices import Decision, Proposal, Question, Setting, as_sql
from tuva_dq_assets.proposal.shapes import SHAPES

_MOST_OPTIONS = 6


def ask_about_the_payment(proposal: Proposal) -> None:
    """With no column chosen, nothing is paid. So any amount that is left over may be it."""
    if proposal.has("claim_id") and PAID not in (*proposal.choices, *proposal.questions, *proposal.decisions):
        values, has_cents = proposal.layout.values, SHAPES["money"].proves
        assert has_cents
        unread = (name for name in _unread(proposal) if values[name])
        amounts = [name for name in unread if may_be_payment(name) or values[name].share(has_cents) == 1]
        if amounts := sorted(amounts, key=may_be_payment, reverse=True)[:_MOST_OPTIONS]:
            text = f"No column is sure to be it, but it may be {some(amounts, _MOST_OPTIONS)}. "
            text += "If it is the sum of several, or is written in another form, write SQL for it."
            proposal.questions[PAID] = Question(text, [*map(as_sql, amounts)])


def weigh_other_payments(proposal: Proposal) -> None:
    """One that always has the row's payment, its claim's sum or nothing is no rival, as every load proves again."""
    choice, claim, values = proposal.choices.get(PAID), proposal.column("claim_id"), proposal.layout.values
    rivals = [name for name in _unread(proposal) if may_be_payment(name) and values[name].are("money")]
    if not (choice and choice.column and claim and rivals) or "lines" in proposal.settings:
        return
    own, of_claim = f"amount({choice.sql})", f"over (partition by {as_sql(claim)})"
    unless = {
        f"{name} has other amounts than {choice.column}": (
            f"amount({as_sql(name)}) not in (0, {own}, sum({own}) {of_claim})"
        )
        for name in rivals
    }
    options = [Setting(choice.sql, unless=unless), *_instead(choice.sql, rivals, of_claim)]
    text = f"{some([choice.column, *rivals], _MOST_OPTIONS)} may each be what the payer paid."
    proposal.decisions[PAID] = Decision(text, options[:_MOST_OPTIONS])


def _instead(paid: str, rivals: Sequence[str], of_claim: str) -> Iterator[Setting]:
    for name in rivals:
        # A stay that is paid by its DRG has its amount on the claim, and none on the lines.
        if name_of(paid).words & {"line"} and "line" not in name_of(name).words:
            has_paid_line = f"bool_or(regexp_matches({paid}, '[1-9]')) {of_claim}"
            sql = f"case when {has_paid_line} then {paid} else once({as_sql(name)}) end"
            yield Setting(sql, f"{name} counts once where no line is paid")
        yield Setting(as_sql(name))


def _unread(proposal: Proposal) -> list[str]:
    taken = {each.column for each in proposal.choices.values()}
    return [name for name in proposal.layout.columns if name not in taken]
