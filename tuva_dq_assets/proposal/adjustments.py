"""Proposes or asks what is to become of denied, voided and adjusted claims."""

from collections.abc import Iterable, Iterator

from tuva_dq_assets.names import counted, some
from tuva_dq_assets.proposal.choices import Decision, Finding, Proposal, Setting, as_sql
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
    if (bill := proposal.column("bill_type_code")) and _rows(trial, sql := f"coalesce({as_sql(bill)}, '') like '%__8'")[
        0
    ]:
        voids[bill] = sql
    claim, original, sequence = proposal.column("claim_id"), noticed.original, noticed.sequence
    if not claim or not (voids or original or sequence):
        return
    is_void, is_linked = _any(voids.values()), bool(original or sequence)
    is_marked = _any([*voids.values(), *([_is_adjustment(proposal, original)] if original else [])])
    last = _versions(proposal, noticed, claim, is_void)
    options = [
        Setting(last, "the last version replaces the others" + (", and a void removes the claim" if voids else ""))
    ]
    options += [Setting(last | {"add": True}, "later amounts are changes, and are added up")] if is_linked else []
    names = some([*filter(None, [original, sequence]), *voids], _NAMED)
    text = f"By {names}, some rows adjust or void others, and the files do not prove how their amounts count."
    replaced, kept = trial.trying({"versions": last}), trial.trying({"versions": None})
    marked = _rows(trial, is_marked)[0] if is_marked else 0
    _, positive, negative = _rows(trial, is_void) if voids else (0, 0, 0)
    if not marked and not (sequence and (replaced.refusal or replaced.row_count != kept.row_count)):
        yield from [("versions", Decision(text, [*options, _EVERY_ROW], when=is_marked))] if is_marked else []
    elif negative and not positive and (not is_linked or trial.agree(replaced, kept)):
        yield (
            "versions",
            Setting(None, f"the reversals that {names} marks are negative, so the rows add up as they are"),
        )
    elif not is_linked and not positive and trial.agree(replaced, kept):
        yield "versions", Setting(last, f"{names} marks claims as void, on which nothing is paid")
    else:
        yield "versions", Decision(text, [*options, _EVERY_ROW])


def _versions(proposal: Proposal, noticed: Noticed, claim: str, is_void: str) -> dict[str, object]:
    """Where nothing else tells versions apart, a void comes after the original, and a replacement after the void."""
    is_adjusted = _any(each.is_among(each.marker.adjusted) for each in noticed.marked if each.marker.adjusted)
    ranks = [f"when {sql} then {rank}" for sql, rank in ((is_void, 1), (is_adjusted, 2)) if sql]
    by_kind = [f"case {' '.join(ranks)} else 0 end"] if is_void else []
    line, day = proposal.column("claim_line_number"), proposal.column("paid_date")
    of = [as_sql(noticed.original or claim)]
    if noticed.sequence:
        order = [as_sql(noticed.sequence), *by_kind]
    elif noticed.original:
        # Lines of one claim that were paid on several days would be taken for versions.
        days = [as_sql(day)] if day and all(len({*each}) == 1 for each in proposal.layout.within(claim, day)) else []
        order = [
            f"case when {_is_adjustment(proposal, noticed.original)} then 1 else 0 end",
            *days,
            *by_kind,
            as_sql(claim),
        ]
    else:
        of += [as_sql(line)] if line else []
        order = [*([as_sql(day), "file_date"] if day and line else []), *by_kind]
    plain: dict[str, object] = {name: each if each[1:] else each[0] for name, each in (("of", of), ("order", order))}
    return plain | ({"void": is_void} if is_void else {})


def _is_adjustment(proposal: Proposal, original: str) -> str:
    return f"{as_sql(original)} <> {as_sql(str(proposal.column('claim_id')))}"


def _is_known(marked: Marked) -> str:
    marker = marked.marker
    return marked.is_among(["", *marker.plain, *marker.adjusted, *marker.void, *marker.denied])


def _has_strange_codes(proposal: Proposal, marked: Marked, trial: Trial) -> bool:
    """One code that every row has tells no rows apart, whatever it means."""
    if marked.marker.open or not marked.marker.plain or not (strange := _rows(trial, f"not ({_is_known(marked)})")[0]):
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
