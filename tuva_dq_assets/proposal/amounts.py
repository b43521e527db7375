"""Asks about amounts that may be in cents, or be a whole claim's although they stand on each of its lines."""

from collections.abc import Iterator
from dataclasses import replace

from tuva_dq_assets.files.claim_amounts import kinds_of_claims
from tuva_dq_assets.files.holds import is_met
from tuva_dq_assets.files.stray_totals import TOTAL_LINES
from tuva_dq_assets.lexicon.signs import is_named_as_claim_total
from tuva_dq_assets.proposal.choices import Decision, Finding, Proposal, Setting, as_sql, as_text
from tuva_dq_assets.proposal.evidence import may_be_cents
from tuva_dq_assets.proposal.trials import Trial

_TOTALS = ("paid_amount", "allowed_amount", "charge_amount", "total_cost_amount")
"""A copayment may well be the same on every line."""
_ANY_DIFFER = "SELECT EXISTS (SELECT 1 FROM $rows GROUP BY claim, file_order HAVING min(amount) <> max(amount))"


def ask_about_cents(proposal: Proposal) -> Iterator[Finding]:
    if (paid := proposal.column("paid_amount")) and may_be_cents(proposal.layout.values[paid]):
        yield "amounts", Decision(f"No value of {paid} has decimals.", [Setting("dollars"), Setting("cents")])


def ask_about_claim_totals(proposal: Proposal, trial: Trial) -> Iterator[Finding]:
    (has_lines,) = trial.fetch(
        "SELECT COUNT(DISTINCT row_key) > COUNT(DISTINCT claim) FROM $rows", rows=trial.trying({}).rows
    )
    for target in _TOTALS if has_lines else ():
        if asked := proposal.decisions.get(target):
            options = []
            for option in asked.options:
                once = _ways(proposal, trial, target, option.value)
                options += [*once, replace(option, value=f"own({option.value})") if once else option]
            yield target, replace(asked, options=options)
        elif (choice := proposal.choices.get(target)) and (once := _ways(proposal, trial, target, choice.sql)):
            text = f"{choice.column} seems to hold a whole claim's amount, on each of its lines or on one more."
            yield target, Decision(text, [*once, Setting(f"own({choice.sql})", "it is each line's own")])


def _ways(proposal: Proposal, trial: Trial, target: str, sql: object) -> list[Setting]:
    return [*_without_total_rows(proposal, trial, sql), *_once(proposal, trial, target, sql)]


def _without_total_rows(proposal: Proposal, trial: Trial, sql: object) -> Iterator[Setting]:
    claim = proposal.column("claim_id")
    for target, mark in TOTAL_LINES.items() if claim and sql else ():
        column, code = proposal.column(target), str(mark).lstrip("0")
        if column and any(each.lstrip("0") == code for each in proposal.layout.values[column].counts):
            is_total, amount = f"ltrim({as_sql(column)}, '0') = {as_text(code)}", f"amount({sql})"
            whole = f"sum({amount}) over (partition by {as_sql(str(claim))})"
            if is_met(trial.under({}), f"{is_total} and {amount} <> 0 and 2 * {amount} = {whole}"):
                # A total that stands alone is all that its claim has.
                has_others = f"count(*) over (partition by {as_sql(str(claim))}) > 1"
                sql_without = f"case when {is_total} and {has_others} then '0' else {sql} end"
                yield Setting(sql_without, f"the row that {column} marks is the total of the others")


def _once(proposal: Proposal, trial: Trial, target: str, sql: object) -> list[Setting]:
    """Returns the way to take the amount once, if the claims of any type repeat it."""
    if not isinstance(sql, str) or sql.startswith("once(") or (tried := trial.glancing({target: sql}, target)).refusal:
        return []
    kinds = kinds_of_claims(trial.landed, tried.rows, is_named_so=is_named_as_claim_total(sql))
    if not (repeating := [str(each.name) for each in kinds if each.repeats_amount]):
        return []
    bill, typed, claim = (
        proposal.column("bill_type_code"),
        proposal.choices.get("claim_type"),
        proposal.column("claim_id"),
    )
    tests = {}
    if bill and len(repeating) < len(kinds) and all(each.isdigit() for each in repeating):
        listed = ", ".join(map(as_text, repeating))
        tests["for these types of bill"] = f"left(ltrim({as_sql(bill)}, '0'), 2) in ({listed})"
    elif typed and kinds[1:] and repeating == ["institutional"]:
        tests["in institutional claims"] = f"({typed.sql}) = 'institutional'"
    ways = [
        Setting(f"case when {test} then once({sql}) else {sql} end", f"it is the claim's {how} alone")
        for how, test in tests.items()
    ]
    ways.append(Setting(f"once({sql})", "it is the claim's, and counts once"))
    if claim and trial.fetch(_ANY_DIFFER, rows=tried.rows)[0]:
        least, most = (f"{each}({sql}) over (partition by {as_sql(claim)})" for each in ("min", "max"))
        ways.append(
            Setting(
                f"case when {least} = {most} then once({sql}) else {sql} end",
                "it is the claim's wherever all lines have it",
            )
        )
    return ways
