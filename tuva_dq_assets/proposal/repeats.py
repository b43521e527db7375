"""What a later file does to earlier rows: proved by all the files, or else asked."""

from collections.abc import Iterator, Sequence

from tuva_dq_assets.files.holds import hidden_repeats
from tuva_dq_assets.files.proofs import changed_codes, disproof
from tuva_dq_assets.files.select.months import START
from tuva_dq_assets.files.select.repeats import LINE_NUMBER
from tuva_dq_assets.names import counted, some
from tuva_dq_assets.proposal.choices import Decision, Finding, Setting
from tuva_dq_assets.proposal.trials import Trial, Tried

_NAMED = 3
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
    SELECT COUNT(*) FILTER (WHERE files > 1), COUNT(*) FILTER (WHERE is_reversed) FROM (
        SELECT COUNT(DISTINCT file_order) AS files, bool_or(amount < 0) AS is_reversed
        FROM $rows GROUP BY row_key HAVING COUNT(*) > 1 AND bool_or(is_loaded)
    )
"""
"""Of the keys that repeat, those that are in several files, and those that have a negative row."""
_MOST_COME_AGAIN = """
    SELECT 2 * COUNT(*) FILTER (WHERE last_file > first_file)
        > COUNT(*) FILTER (WHERE first_file < (SELECT max(file_order) FROM $rows))
    FROM (SELECT min(file_order) AS first_file, max(file_order) AS last_file FROM $rows GROUP BY claim)
"""
_ARE_MONTHLY = "SELECT bool_and(last_day(since) >= until_day AND until_day IS NOT NULL) FROM $rows"


def settle_repeats(trial: Trial, *, has_made_up_lines: bool = False) -> Iterator[Finding]:
    """Yields nothing where nothing is sent again. The default, `keep`, then lets a later repeat fail the key."""
    kept = trial.trying({})
    kept.require_rows()
    resent, reversed_keys = trial.fetch(_KEYS, rows=kept.rows)
    whole = "claim" if trial.has(LINE_NUMBER) else "latest"
    if trial.has(START):
        overlaps = [*_overlaps(trial)] if len(trial.landed.files) > 1 else []
        yield from _of_members(trial, kept, overlaps) if resent or overlaps else ()
    elif reversed_keys and _is_proved(trial, "add"):
        yield from _proved("add", "each key that repeats is reversed to the cent, so the rows are added up")
    elif resent and _is_proved(trial, whole):
        yield from _proved(whole, f"all that is sent again is an exact copy, so {_MEANINGS[whole]}")
    elif resent or reversed_keys:
        yield from _of_records(trial, kept, resent or reversed_keys, 2 * reversed_keys > resent, has_made_up_lines)


def _is_proved(trial: Trial, repeats: str) -> bool:
    return not disproof(trial.under({}), repeats) and not trial.trying({"repeats": repeats}).refusal


def _proved(repeats: str, remark: str) -> Iterator[Finding]:
    yield "repeats", Setting(repeats, remark)
    yield "repeats_proved", Setting(repeats, "every load proves it again; take this out to make it your own answer")


def _overlaps(trial: Trial) -> Iterator[str]:
    entry = trial.under({})
    return hidden_repeats(entry, entry.rows().subquery())


def _of_records(
    trial: Trial, kept: Tried, repeated: int, is_mostly_negative: bool, has_made_up_lines: bool
) -> Iterator[Finding]:
    # Files that send most of their forerunners again, and not negated, may withdraw a claim by leaving it out.
    are_windows = trial.fetch(_MOST_COME_AGAIN, rows=kept.rows)[0] and not is_mostly_negative
    windows = (["months", "all"] if trial.has(LINE_NUMBER) else ["all"]) if are_windows else []
    answers = ["claim", "latest", "add"] if trial.has(LINE_NUMBER) else ["latest"]
    if has_made_up_lines:
        # Numbered over all files, no line has another's key, and `keep` can be the answer.
        yield (
            LINE_NUMBER,
            Setting("line_number", "no column has it, so it counts on over all files unless they replace claims"),
        )
        answers = ["claim"]
    text = f"{counted(repeated, 'key')} came more than once, and the files do not prove what the later rows do."
    if changed := changed_codes(trial.under({})):
        text += f" They differ in {some(changed, _NAMED)}. If that marks rows to be deleted, also write a `where`."
    yield _asking(trial, text, [*answers, *windows, "keep"])


def _of_members(trial: Trial, kept: Tried, overlaps: Sequence[str]) -> Iterator[Finding]:
    """`latest` is never proved, since it would hide the first member whom a later roster drops."""
    latest, roster, months, whole = (trial.trying({"repeats": each}) for each in ("latest", "roster", "months", "all"))
    (are_monthly,) = trial.fetch(_ARE_MONTHLY, rows=kept.rows)
    is_listed_whole = trial.agree(roster, latest) and (trial.agree(roster, whole) or trial.agree(roster, months))
    if are_monthly and trial.agree(months, latest) and _is_proved(trial, "months"):
        yield from _proved("months", f"no member is missing where a month is sent again, so {_MEANINGS['months']}")
    elif not are_monthly and is_listed_whole and _is_proved(trial, "roster"):
        yield from _proved("roster", _MEANINGS["roster"])
    else:
        text = (
            "Later files list members again, and do not prove what becomes of a member or a span that they leave out."
        )
        text += "".join(f" {each[0].upper()}{each[1:]}" for each in overlaps)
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
