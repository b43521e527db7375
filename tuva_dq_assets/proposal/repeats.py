"""What a later file does to earlier rows: proved by all the files, or else asked."""

from collections.abc import Iterator, Sequence

from tuva_dq_assets.files.holds import hidden_repeats
from tuva_dq_assets.files.rosters import START
from tuva_dq_assets.names import counted
from tuva_dq_assets.proposal.choices import Decision, Finding, Setting
from tuva_dq_assets.proposal.trials import Trial, Tried

_MEANINGS = {
    "claim": "a later file's claim replaces all its earlier lines",
    "latest": "a later file's row replaces the earlier row with its key",
    "add": "later amounts are changes or reversals, and are added up",
    "roster": "each file lists all who are enrolled, and whom it drops keeps the earlier months",
    "months": "a later file replaces every month that it covers",
    "all": "each file replaces all earlier ones",
    "keep": "every row counts",
}
_KEYS = """
    SELECT COUNT(*) FILTER (WHERE files > 1), COUNT(*) FILTER (WHERE reversals > 0),
        bool_and(reversals > 0 AND len(payments) - reversals IN (0, 1) AND list_has_all(payments, taken_back)
            AND files_with_content = contents)
    FROM (
        SELECT COUNT(DISTINCT file_order) AS files, COUNT(*) FILTER (WHERE amount < 0) AS reversals,
            list(amount) FILTER (WHERE amount >= 0) AS payments, list(-amount) FILTER (WHERE amount < 0) AS taken_back,
            COUNT(DISTINCT (content, file_order)) AS files_with_content, COUNT(DISTINCT content) AS contents
        FROM $rows WHERE row_key IN (SELECT row_key FROM $rows GROUP BY 1 HAVING COUNT(*) > 1 AND bool_or(is_loaded))
        GROUP BY row_key
    )
"""
"""Of the keys that repeat: those in several files, those with a negative row, and whether all are exact reversals."""
_CLAIMS = """
    SELECT bool_and(forms = 1), COUNT(*) FILTER (WHERE files > 1),
        COUNT(*) FILTER (WHERE first_file < (SELECT max(file_order) FROM $rows))
    FROM (
        SELECT COUNT(*) AS files, COUNT(DISTINCT form) AS forms, min(file_order) AS first_file
        FROM (SELECT claim, file_order, SUM(content::HUGEINT) AS form FROM $rows GROUP BY 1, 2) GROUP BY claim
    )
"""
"""Whether each claim is the same wherever it is sent, how many are sent again, and how many could have been."""
_ARE_MONTHLY = "SELECT bool_and(last_day(since) >= until_day AND until_day IS NOT NULL) FROM $rows"
_LINE = "claim_line_number"


def settle_repeats(trial: Trial, *, has_made_up_lines: bool = False) -> Iterator[Finding]:
    """Yields nothing where nothing is sent again. The default, `keep`, then lets a later repeat fail the key."""
    kept = trial.trying({})
    kept.require_rows()
    resent, reversed_keys, are_reversals = trial.fetch(_KEYS, rows=kept.rows)
    if trial.has(START):
        is_overlapping = len(trial.landed.files) > 1 and any(_overlaps(trial))
        yield from _of_members(trial, kept) if resent or is_overlapping else ()
    elif are_reversals and trial.trying({"repeats": "add"}).is_sound:
        yield "repeats", Setting("add", "each key that repeats is reversed to the cent, so the rows are added up")
    elif resent or reversed_keys:
        yield from _of_records(trial, kept, resent or reversed_keys, 2 * reversed_keys > resent, has_made_up_lines)


def _overlaps(trial: Trial) -> Iterator[str]:
    entry = trial.under({})
    return hidden_repeats(entry, entry.rows().subquery())


def _of_records(
    trial: Trial, kept: Tried, repeated: int, is_mostly_negative: bool, has_made_up_lines: bool
) -> Iterator[Finding]:
    are_copies, sent_again, earlier = trial.fetch(_CLAIMS, rows=kept.rows)
    whole, window = ("claim", "months") if trial.has(_LINE) else ("latest", "all")
    # Files that send most of their forerunners again may withdraw a claim by leaving it out.
    windows = list(dict.fromkeys([window, "all"])) if 2 * sent_again > earlier else []
    copied = trial.trying({"repeats": whole})
    if are_copies and sent_again and not copied.refusal:
        windowed = trial.trying({"repeats": window}) if windows else copied
        if windowed.refusal or windowed.row_count == copied.row_count:
            yield "repeats", Setting(whole, f"all that is sent again is an exact copy, so {_MEANINGS[whole]}")
            return
    answers = ["claim", "latest", "add"] if trial.has(_LINE) else ["latest"]
    # Where nearly all that comes again is negative, a file is no window.
    windows = [] if is_mostly_negative else windows
    if has_made_up_lines:
        # Numbered over all files, no line has another's key, and `keep` can be the answer.
        yield (
            _LINE,
            Setting("line_number", "no column has it, so it counts on over all files unless they replace claims"),
        )
        answers = ["claim"]
    text = f"{counted(repeated, 'key')} came more than once, and the files do not prove what the later rows do."
    yield _asking(trial, text, [*answers, *windows, "keep"])


def _of_members(trial: Trial, kept: Tried) -> Iterator[Finding]:
    """`latest` is never proved, since it would hide the first member whom a later roster drops."""
    latest, roster, months, whole = (trial.trying({"repeats": each}) for each in ("latest", "roster", "months", "all"))
    (are_monthly,) = trial.fetch(_ARE_MONTHLY, rows=kept.rows)
    if are_monthly and trial.agree(months, latest):
        yield (
            "repeats",
            Setting("months", f"no member is missing where a month is sent again, so {_MEANINGS['months']}"),
        )
    elif (
        not are_monthly and trial.agree(roster, latest) and (trial.agree(roster, whole) or trial.agree(roster, months))
    ):
        yield "repeats", Setting("roster", _MEANINGS["roster"])
    else:
        text = (
            "Later files list members again, and do not prove what becomes of a member or a span that they leave out."
        )
        yield _asking(
            trial,
            text,
            ["months", "latest", "all", "keep"] if are_monthly else ["roster", "latest", "months", "all", "keep"],
        )


def _asking(trial: Trial, text: str, answers: Sequence[str]) -> Finding:
    """An answer that the loader refuses is offered only if no answer is sound, for the sake of its reason."""
    tries = {each: trial.trying({"repeats": each}) for each in answers}
    has_sound = any(each.is_sound for each in tries.values())
    offered = (name for name, each in tries.items() if not (has_sound and each.refusal))
    sound_first = sorted(offered, key=lambda each: not tries[each].is_sound)
    return "repeats", Decision(text, [Setting(each, _MEANINGS[each]) for each in sound_first])
