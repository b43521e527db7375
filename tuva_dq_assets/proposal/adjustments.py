"""Proposes or asks what is to become of denied, voided and adjusted claims."""

from collections.abc import Iterable, Iterator, Sequence

from tuva_dq_assets.names import counted, some
from tuva_dq_assets.proposal.choices import Decision, Finding, Proposal, Setting, as_sql, as_text
from tuva_dq_assets.proposal.signs import Marked, Noticed
from tuva_dq_assets.proposal.trials import Trial

_SIGNS = (
    "SELECT COUNT(*), COUNT(*) FILTER (WHERE amount > 0), COUNT(*) FILTER (WHERE amount < 0) FROM $rows WHERE is_loaded"
)
_EVERY_ROW = Setting(None, "every row counts")
_NAMED = 3


def settle_denials(proposal: Proposal, noticed: Noticed, trial: Trial) -> Iterator[Finding]:
    denying = [each for each in noticed.marked if each.marker.denied]
    is_denied = _any(each.is_among(each.marker.denied) for each in denying)
    options = [Setting(f"not ({is_denied})", "denied claims are left out")] if denying else []
    names = some([each.column for each in denying], _NAMED)
    if strange := [each for each in noticed.marked if _has_strange_codes(proposal, each, trial)]:
        text = f"{some([each.column for each in strange], _NAMED)} has codes that we do not know. "
        text += (
            f"If some mean denied or void, write such a line as `where: {as_sql(strange[0].column)} not in ('4', '9')`."
        )
        is_known = " and ".join(_is_known(each) for each in strange) + (f" and not ({is_denied})" if denying else "")
        known = [Setting(is_known, "the unknown codes are left out too")] if _rows(trial, is_known)[0] else []
        seen = options if denying and _rows(trial, is_denied)[0] else []
        yield "where", Decision(text, [*seen, *known, _EVERY_ROW] if seen else [_EVERY_ROW, *known])
    elif denying:
        rows, positive, negative = _rows(trial, is_denied)
        if rows and not positive + negative:
            yield (
                "where",
                Setting(options[0].value, f"{names} marks {counted(rows, 'row')} as denied, on which nothing is paid"),
            )
        else:
            text = f"{names} marks claims as denied, whose amounts may not have been paid."
            yield "where", Decision(text, [*options, _EVERY_ROW], when="" if rows else is_denied)


def settle_versions(proposal: Proposal, noticed: Noticed, trial: Trial) -> Iterator[Finding]:
    voids = {each.column: each.is_among(each.marker.void) for each in noticed.marked if each.marker.void}
    # The last digit of a bill type is its frequency. Nearly every feed has one, so it counts only once it is seen.
    bill = proposal.column("bill_type_code")
    if bill and _rows(trial, is_cancelled := f"coalesce({as_sql(bill)}, '') like '%__8'")[0]:
        voids[bill] = is_cancelled
    original, sequence = noticed.original, noticed.sequence
    if not proposal.column("claim_id") or not (voids or original or sequence):
        return
    is_void, is_linked = _any(voids.values()), bool(original or sequence)
    options = [*_ways(proposal, noticed, is_void), _EVERY_ROW]
    replaced, kept = (trial.trying({"versions": each.value}) for each in (options[0], _EVERY_ROW))
    marks = [*voids.values(), *([_is_adjustment(proposal, original)] if original else [])]
    names = some([*filter(None, [original, sequence]), *voids], _NAMED)
    text = f"By {names}, some rows adjust or void others, and the files do not prove how their amounts count."
    # Adjustments that keep their key are for `repeats` to settle. With new ids, nothing says what they replace.
    if not is_linked and not kept.repeated_keys:
        marks += [
            each.is_among(each.marker.adjusted)
            for each in noticed.marked
            if each.marker.adjusted and not each.marker.open
        ]
        text += " If an adjustment's id begins with its original's, `of` can take that part, as with `left(ID, 10)`."
    rows, positive, negative = _rows(trial, _any(marks)) if marks else (0, 0, 0)
    _, positive_voids, negative_voids = _rows(trial, is_void) if voids else (0, 0, 0)
    # Where nothing links them, each replacement must have had its reversal.
    are_deltas = negative_voids if is_linked else negative and positive <= negative
    if not rows and not (sequence and (replaced.refusal or replaced.row_count != kept.row_count)):
        yield from [("versions", Decision(text, options, when=_any(marks)))] if marks else []
    elif are_deltas and not positive_voids and (not is_linked or trial.agree(replaced, kept)):
        yield (
            "versions",
            Setting(None, f"the reversals that {names} marks are negative, so the rows add up as they are"),
        )
    elif not is_linked and not positive and trial.agree(replaced, kept):
        yield "versions", Setting(options[0].value, f"{names} marks claims as void, on which nothing is paid")
    else:
        yield "versions", Decision(text, options)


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
    elif noticed.original:
        # Lines of one claim that were paid on several days would be taken for versions.
        days = [as_sql(day)] if day and all(len({*each}) == 1 for each in proposal.layout.within(claim, day)) else []
        is_later = f"case when {_is_adjustment(proposal, noticed.original)} then 1 else 0 end"
        order = [is_later, *days, *by_kind, as_sql(claim)]
    else:
        order = [*([as_sql(day)] if day else []), "file_date", *by_kind] if line else by_kind
        yield Setting(versions([*of, *of_line], order), "a void removes its line, and a later version replaces it")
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


def _has_strange_codes(proposal: Proposal, marked: Marked, trial: Trial) -> bool:
    """One code that every row has tells no rows apart, whatever it means."""
    if marked.marker.open or not (strange := _rows(trial, f"not ({_is_known(marked)})")[0]):
        return False
    return strange < _rows(trial, "1 = 1")[0] or len(proposal.layout.values[marked.column].counts) > 1


def _rows(trial: Trial, condition: str) -> tuple[int, int, int]:
    """Returns how many rows meet the condition, and how many of them have a positive and a negative paid amount."""
    tried = trial.glancing({"where": condition, "versions": None, "repeats": "keep"})
    tried.require_rows()
    rows, positive, negative = trial.fetch(_SIGNS, rows=tried.rows)
    return rows, positive, negative


def _any(conditions: Iterable[str]) -> str:
    return " or ".join(conditions)
