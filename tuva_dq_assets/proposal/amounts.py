"""Asks about amounts that may be in cents, or be a whole claim's although they stand on each of its lines."""

from collections.abc import Iterator
from dataclasses import replace

from tuva_dq_assets.files.holds import is_met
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
                each for option in asked.options for each in (*_ways(proposal, trial, target, option.value), option)
            ]
            yield target, replace(asked, options=options)
        elif (choice := proposal.choices.get(target)) and (once := _ways(proposal, trial, target, choice.sql)):
            text = f"{choice.column} seems to hold a whole claim's amount, on each of its lines or on one more."
            yield target, Decision(text, [*once, Setting(choice.sql, "it is each line's own")])


def _ways(proposal: Proposal, trial: Trial, target: str, sql: object) -> list[Setting]:
    return [*_without_total_rows(proposal, trial, sql), *_once(proposal, trial, target, sql)]


def _without_total_rows(proposal: Proposal, trial: Trial, sql: object) -> Iterator[Setting]:
    """Revenue code 0001 is the total of a bill, and some payers send a claim's header as its line 0."""
    claim = proposal.column("claim_id")
    for target, code in {"revenue_center_code": "1", "claim_line_number": ""}.items() if claim and sql else ():
        column = proposal.column(target)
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
