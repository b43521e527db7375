"""Proposes or asks what is to become of denied, voided and adjusted claims."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tuva_dq_assets.files.holds import is_met
from tuva_dq_assets.names import some
from tuva_dq_assets.proposal.choices import Decision, Finding, Proposal, Setting, as_sql, as_text
from tuva_dq_assets.proposal.signs import Marked, Noticed
from tuva_dq_assets.proposal.trials import Trial

_SIGNS = (
    "SELECT COUNT(*), COUNT(*) FILTER (WHERE amount > 0), COUNT(*) FILTER (WHERE amount < 0) FROM $rows WHERE is_loaded"
)
_EVERY_ROW = Setting(None, "every row counts")
_NAMED = 3
_OF_A_SERVICE = ("member_id", "claim_line_start_date", "dispensing_date", "hcpcs_code", "ndc_code")


def settle_denials(proposal: Proposal, noticed: Noticed, trial: Trial) -> Iterator[Finding]:
    denying = [each for each in noticed.marked if each.marker.denied]
    is_denied = _any(each.is_among(each.marker.denied) for each in denying)
    coded = [each for each in noticed.marked if not each.marker.open]
    doubts = {each.column: _is_strange(each, trial) for each in coded}
    unless = {f"{column} has codes whose meaning is not known": sql for column, sql in doubts.items()}
    names, is_seen = some([each.column for each in denying], _NAMED), bool(denying and _rows(trial, is_denied)[0])
    left_out = [Setting(f"not ({is_denied})", "denied claims are left out")] if denying else []
    if strange := [each for each in coded if is_met(trial.under({}), doubts[each.column])]:
        text = f"{some([each.column for each in strange], _NAMED)} has codes whose meaning we do not know. "
        text += (
            f"If some are not to count, write such a line as `where: {as_sql(strange[0].column)} not in ('4', '9')`."
        )
        is_known = " and ".join(_is_known(each) for each in strange) + (f" and not ({is_denied})" if denying else "")
        known = [Setting(is_known, "the unknown codes are left out too")] if _rows(trial, is_known)[0] else []
        yield "where", Decision(text, [*left_out, *known, _EVERY_ROW] if is_seen else [_EVERY_ROW, *known])
    elif is_seen:
        unless[f"a row that {names} marks as denied has a paid amount"] = f"({is_denied}) and {_paid(trial)} <> 0"
        text = f"{names} marks claims as denied, whose amounts may not have been paid."
        yield "where", Decision(text, [replace(left_out[0], unless=unless), _EVERY_ROW])
    elif denying or coded:
        names = some([each.column for each in noticed.marked if each in (*denying, *coded)], _NAMED)
        text = f"{names} marks claims as denied, or has codes whose meaning we do not know."
        yield "where", Decision(text, [*left_out, _EVERY_ROW], when=_any(filter(None, [is_denied, *doubts.values()])))


def settle_versions(proposal: Proposal, noticed: Noticed, trial: Trial) -> Iterator[Finding]:
    voids = {each.column: each.is_among(each.marker.void) for each in noticed.marked if each.marker.void}
    # The last digit of a bill type is its frequency. Nearly every feed has one, so it counts only once it is seen.
    bill, claim = proposal.column("bill_type_code"), proposal.column("claim_id")
    if bill and _rows(trial, is_cancelled := f"coalesce({as_sql(bill)}, '') like '%__8'")[0]:
        voids[bill] = is_cancelled
    links = [*filter(None, [noticed.original, noticed.sequence, noticed.suffixed])]
    if not claim or not (voids or links):
        return
    is_void, paid = _any(voids.values()), _paid(trial)
    options = [*_ways(proposal, noticed, is_void), _EVERY_ROW]
    replaced, kept = (trial.trying({"versions": each.value}) for each in (options[0], _EVERY_ROW))
    marks = [*voids.values(), *([_is_adjustment(proposal, noticed.original)] if noticed.original else [])]
    marks += [f"right({as_sql(claim)}, 2) <> '00'"] if noticed.suffixed else []
    names = some([*links, *voids], _NAMED)
    text = f"By {names}, some rows adjust or void others, and the files do not prove how their amounts count."
    # Adjustments that keep their key are for `repeats` to settle. With new ids, nothing says what they replace.
    if not links and not kept.repeated_keys:
        adjusting = (each for each in noticed.marked if each.marker.adjusted and not each.marker.open)
        marks += [each.is_among(each.marker.adjusted) for each in adjusting]
        text += " If an adjustment's id begins with its original's, `of` can take that part, as with `left(ID, 10)`."
    is_marked = _any(marks)
    rows, _, negative = _rows(trial, is_marked) if marks else (0, 0, 0)
    if not rows and not (noticed.sequence and (replaced.refusal or replaced.row_count != kept.row_count)):
        yield from [("versions", Decision(text, options, when=is_marked))] if marks else []
        return
    proof, balance = None, f"sum(case when {is_marked} then sign({paid}) end) over ()"
    if negative and (not links or trial.agree(replaced, kept)):
        unless = {f"by {names}, a file has more replacements than reversals": f"{balance} > 0"}
        unless |= {f"a row that {names} marks as void is positive": f"({is_void}) and {paid} > 0"} if voids else {}
        proof = Setting(None, f"the reversals that {names} marks are negative, so the rows add up as they are", unless)
    elif not links and trial.agree(replaced, kept):
        unless = {f"a row that {names} marks has a paid amount": f"({is_marked}) and {paid} <> 0"}
        proof = Setting(options[0].value, f"{names} marks claims as void, on which nothing is paid", unless)
    is_proved = proof and not is_met(trial.under({}), *proof.unless.values())
    yield "versions", proof if proof and is_proved else Decision(text, options)


def _paid(trial: Trial) -> str:
    """Returns the paid amount as a number, for a condition."""
    return f"amount({trial.assumed.get('paid_amount') or (trial.entry.columns or {}).get('paid_amount') or 'null'})"


def _ways(proposal: Proposal, noticed: Noticed, is_void: str) -> Iterator[Setting]:
    """Where nothing else tells versions apart, a void comes after the original, and a replacement after the void."""

    def versions(of: Sequence[str], order: Sequence[str]) -> dict[str, object]:
        keys: dict[str, object] = {"of": [*of] if of[1:] else of[0], "order": [*order] if order[1:] else order[0]}
        return keys | ({"void": is_void} if is_void else {})

    is_adjusted = _any(each.is_among(each.marker.adjusted) for each in noticed.marked if each.marker.adjusted)
    ranks = [f"when {sql} then {rank}" for sql, rank in ((is_void, 1), (is_adjusted, 2)) if sql]
    by_kind = [f"case {' '.join(ranks)} else 0 end"] if ranks else []
    claim, line, day = (
        str(proposal.column("claim_id")),
        proposal.column("claim_line_number"),
        proposal.column("paid_date"),
    )
    of, of_line = (
        [_original_id(proposal, noticed.original) if noticed.original else as_sql(claim)],
        [as_sql(line)] if line else [],
    )
    if noticed.sequence:
        order = [as_sql(noticed.sequence), *by_kind]
    elif noticed.suffixed:
        of, order = [f"left({as_sql(claim)}, length({as_sql(claim)}) - 2)"], [f"right({as_sql(claim)}, 2)", *by_kind]
    elif noticed.original:
        # Lines of one claim that were paid on several days would be taken for versions.
        days = [as_sql(day)] if day and all(len({*each}) == 1 for each in proposal.layout.within(claim, day)) else []
        is_later = f"case when {_is_adjustment(proposal, noticed.original)} then 1 else 0 end"
        order = [is_later, *days, *by_kind, as_sql(claim)]
    else:
        order = [*([as_sql(day)] if day else []), "file_date", *by_kind] if line else by_kind
        yield Setting(versions([*of, *of_line], order), "a void removes itself and the earlier rows with its key")
        service = [proposal.column(each) for each in _OF_A_SERVICE if proposal.column(each)]
        if len(service) > 2:
            same = [as_sql(str(each)) for each in service]
            yield Setting(versions(same, by_kind), "a void also removes the rows of its member, date and code")
        return
    yield Setting(versions(of, order), "a claim's last version replaces all its earlier lines")
    if line and not noticed.original:
        yield Setting(versions([*of, *of_line], order), "each line has versions of its own")
    yield Setting(versions(of, order) | {"add": True}, "later amounts are changes, and are added up")


def _original_id(proposal: Proposal, column: str) -> str:
    """Some payers write zeros or a dash where a claim adjusts none."""
    sql = as_sql(column)
    for filler in sorted(each for each in proposal.layout.values[column].counts if not each.strip("0-~")):
        sql = f"nullif({sql}, {as_text(filler)})"
    return sql


def _is_adjustment(proposal: Proposal, original: str) -> str:
    return f"{_original_id(proposal, original)} <> {as_sql(str(proposal.column('claim_id')))}"


def _is_known(marked: Marked) -> str:
    marker = marked.marker
    return marked.is_among(["", *marker.plain, *marker.adjusted, *marker.void, *marker.denied])


def _is_strange(marked: Marked, trial: Trial) -> str:
    """Returns SQL for a code that is not known. One that every row has tells no rows apart, whatever it means."""
    cell, is_unknown = as_sql(marked.column), f"not ({_is_known(marked)})"
    if not is_met(trial.under({}), _is_known(marked)):
        return f"min(coalesce({cell}, '')) over () <> max(coalesce({cell}, '')) over ()"
    # Beside `P`, an `A` is less likely to mean approved than adjusted.
    others = [each for each in marked.marker.plain if each not in marked.marker.plain_alone]
    beside = f"{marked.is_among(marked.marker.plain_alone)} and bool_or({marked.is_among(others)}) over ()"
    return f"{is_unknown} or {beside}" if marked.marker.plain_alone else is_unknown


def _rows(trial: Trial, condition: str) -> tuple[int, int, int]:
    """Returns how many rows meet the condition, and how many of them have a positive and a negative paid amount."""
    tried = trial.glancing({"where": condition, "versions": None, "repeats": "keep"})
    tried.require_rows()
    rows, positive, negative = trial.fetch(_SIGNS, rows=tried.rows)
    return rows, positive, negative


def _any(conditions: Iterable[str]) -> str:
    return " or ".join(conditions)
