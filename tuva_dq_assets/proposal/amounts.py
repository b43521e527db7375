"""Asks about amounts that may be in cents, or be a whole claim's although they stand on each of its lines."""

from collections.abc import Iterator
from dataclasses import replace

from tuva_dq_assets.proposal.choices import Decision, Finding, Proposal, Setting, as_sql, as_text
from tuva_dq_assets.proposal.evidence import may_be_cents
from tuva_dq_assets.proposal.signs import signs
from tuva_dq_assets.proposal.trials import Trial
from tuva_dq_assets.proposal.words import name_of

_TOTALS = ("paid_amount", "allowed_amount", "charge_amount", "total_cost_amount")
"""A copayment may well be the same on every line."""
_MOST, _MOST_DOLLARS, _ENOUGH_CLAIMS = 0.9, 0.5, 5
"""An amount seems the claim's if this share of the longer claims of a kind repeat it, or claims with this share of
their dollars do. Unless its name says so too, there must be enough of those claims."""
_KINDS = """
    SELECT list((kind, is_repeating) ORDER BY kind) FROM (
        SELECT kind, COUNT(*) FILTER (WHERE is_alike) AS alike, COUNT(DISTINCT most) FILTER (WHERE is_alike) AS amounts,
            (alike >= $most * COUNT(*) OR SUM(dollars) FILTER (WHERE is_alike) >= $most_dollars * SUM(dollars))
                AND ($is_named_so OR alike >= $enough AND amounts > 1) AS is_repeating
        FROM (
            SELECT min(COALESCE(CASE WHEN regexp_full_match(bill, '[1-9][0-9]') THEN bill END, claim_type)) AS kind,
                min(COALESCE(amount, 0)) = max(amount) AS is_alike, max(amount) AS most, SUM(abs(amount)) AS dollars
            FROM $rows WHERE is_loaded GROUP BY claim, file_order
            HAVING COUNT(*) > 1 AND COUNT(*) = COUNT(DISTINCT row_key) AND max(abs(amount)) > 0
        ) GROUP BY kind
    )
"""
"""For each type of bill, or else of claim, whether it repeats the amount. One amount that all have says nothing."""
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
            options = [
                each for option in asked.options for each in (*_once(proposal, trial, target, option.value), option)
            ]
            yield target, replace(asked, options=options)
        elif (choice := proposal.choices.get(target)) and (once := _once(proposal, trial, target, choice.sql)):
            text = f"{choice.column} is the same on all lines of many claims, so it may be the whole claim's."
            yield target, Decision(text, [*once, Setting(choice.sql, "it is each line's own")])


def _once(proposal: Proposal, trial: Trial, target: str, sql: object) -> list[Setting]:
    """Returns the way to take the amount once, if the claims of any type repeat it."""
    if not isinstance(sql, str) or sql.startswith("once(") or (tried := trial.glancing({target: sql}, target)).refusal:
        return []
    words = name_of(sql).words
    limits = {"most": _MOST, "most_dollars": _MOST_DOLLARS, "enough": _ENOUGH_CLAIMS}
    is_named_so = bool(words & signs().whole_claim) and "line" not in words
    (kinds,) = trial.fetch(_KINDS, rows=tried.rows, is_named_so=is_named_so, **limits)
    if not (repeating := [kind for kind, is_repeating in kinds or () if is_repeating]):
        return []
    bill, typed, claim = (
        proposal.column("bill_type_code"),
        proposal.choices.get("claim_type"),
        proposal.column("claim_id"),
    )
    tests = {}
    if bill and len(repeating) < len(kinds) and all(str(each).isdigit() for each in repeating):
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
