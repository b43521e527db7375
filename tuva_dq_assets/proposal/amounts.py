"""Asks about amounts that may be in cents, or be a whole claim's although they stand on each of its lines."""

from collections.abc import Iterator
from dataclasses import replace

from tuva_dq_assets.proposal.choices import Decision, Finding, Proposal, Setting, as_text
from tuva_dq_assets.proposal.evidence import may_be_cents
from tuva_dq_assets.proposal.signs import signs
from tuva_dq_assets.proposal.trials import Trial
from tuva_dq_assets.proposal.words import name_of

_TOTALS = ("paid_amount", "allowed_amount", "charge_amount", "total_cost_amount")
"""A copayment may well be the same on every line."""
_MOST, _ENOUGH_CLAIMS = 0.9, 5
"""Unless its name says so too, an amount seems the claim's if most of at least so many longer claims repeat it."""
_ALIKE = """
    SELECT list([claim_type, claims::TEXT, alike::TEXT] ORDER BY claim_type), max(amounts) FROM (
        SELECT claim_type, COUNT(*) AS claims, COUNT(*) FILTER (WHERE least = most) AS alike,
            COUNT(DISTINCT most) AS amounts
        FROM (
            SELECT min(claim_type) AS claim_type, min(COALESCE(amount, 0)) AS "least", max(amount) AS most
            FROM $rows WHERE is_loaded GROUP BY claim, file_order
            HAVING COUNT(*) > 1 AND COUNT(*) = COUNT(DISTINCT row_key) AND max(abs(amount)) > 0
        ) GROUP BY claim_type
    )
"""


def ask_about_cents(proposal: Proposal) -> Iterator[Finding]:
    if (paid := proposal.column("paid_amount")) and may_be_cents(proposal.layout.values[paid]):
        yield "amounts", Decision(f"No value of {paid} has decimals.", [Setting("dollars"), Setting("cents")])


def ask_about_claim_totals(proposal: Proposal, trial: Trial) -> Iterator[Finding]:
    (has_lines,) = trial.fetch(
        "SELECT COUNT(DISTINCT row_key) > COUNT(DISTINCT claim) FROM $rows", rows=trial.trying({}).rows
    )
    for target in _TOTALS if has_lines else ():
        if asked := proposal.decisions.get(target):
            options = [
                each for option in asked.options for each in (*_once(proposal, trial, target, option.value), option)
            ]
            yield target, replace(asked, options=options)
        elif (choice := proposal.choices.get(target)) and (once := _once(proposal, trial, target, choice.sql)):
            text = f"{choice.column} is the same on all lines of a claim, so it may be the whole claim's."
            yield target, Decision(text, [*once, Setting(choice.sql, "it is each line's own")])


def _once(proposal: Proposal, trial: Trial, target: str, sql: object) -> list[Setting]:
    """Returns the way to take the amount once, if the claims of any type repeat it."""
    if not isinstance(sql, str) or sql.startswith("once(") or (tried := trial.glancing({target: sql}, target)).refusal:
        return []
    by_type, amounts = trial.fetch(_ALIKE, rows=tried.rows)
    is_named_so = bool(name_of(sql).words & signs().whole_claim) and "line" not in name_of(sql).words
    # Where all those claims have one and the same amount, the lines say nothing.
    repeating = [
        kind
        for kind, claims, alike in by_type or ()
        if int(alike) >= _MOST * int(claims) and (is_named_so or (int(claims) >= _ENOUGH_CLAIMS and amounts > 1))
    ]
    typed = proposal.choices.get("claim_type")
    if typed and repeating == ["institutional"] and by_type[1:]:
        only = f"case when ({typed.sql}) = {as_text(repeating[0])} then once({sql}) else {sql} end"
        return [
            Setting(only, "it is the claim's in institutional claims alone"),
            Setting(f"once({sql})", "it is the claim's in all"),
        ]
    return [Setting(f"once({sql})", "it is the claim's, and counts once")] if repeating else []
