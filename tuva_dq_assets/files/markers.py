"""Signs of denied or void rows that the entry does not mention, as those that first come after `map` has run."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from tuva_dq_assets.files.land.landing import LandedFile, Landing
from tuva_dq_assets.files.land.reading import loaded_name
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.mapping import MAIN
from tuva_dq_assets.files.select.months import START
from tuva_dq_assets.files.select.repeats import PAID
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.lexicon.signs import is_of_something_else, may_be_payment, may_mark_rows, signs
from tuva_dq_assets.warehouse.sql import quoted

# The comparisons spare most cells the pattern.
_HAS_WORD = "bool_or(IF($cell >= 'A' AND strlen($cell) >= $shortest, regexp_full_match($cell, $words), FALSE))"
_SETTLE = (
    "If it does, take the entry out and run `tuva-dq map DIR`, or give such files an entry of their own. "
    "If not, list {} in the entry's `unread`."
)


def unheeded_markers(entry: EntryRun) -> Iterator[tuple[str, str]]:
    """Yields the reason and the next step."""
    if START in entry.bound.columns or PAID in entry.bound.columns:
        for _, landing, files in series_of_rows(entry):
            yield from _unheeded(entry, landing, files)


def series_of_rows(entry: EntryRun) -> Iterator[tuple[str, Landing, Sequence[LandedFile]]]:
    """Yields the entry's own files and those of its claims' lines, each with the name of their side."""
    yield MAIN, entry.landings[0], [*entry.files.values()]
    for side, landing in zip(entry.bound.sides[1:], entry.landings[1:], strict=True):
        if (files := [each for each in landing.files if each.records]) and entry.compiled.joining.brings_lines(side):
            yield side.name, landing, files


def unmentioned(entry: EntryRun, files: Sequence[LandedFile]) -> dict[str, LandedFile]:
    """Returns the columns that the entry names nowhere, each with the first file that has it."""
    written = entry.batch.entry.model_dump_json(exclude_defaults=True)
    first_in = {name: file for file in reversed(files) for name in file.columns}
    return {
        name: file for name, file in first_in.items() if not re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", written)
    }


def _unheeded(entry: EntryRun, landing: Landing, files: Sequence[LandedFile]) -> Iterator[tuple[str, str]]:
    settings, is_of_members = entry.batch.entry, START in entry.bound.columns
    written, unread = settings.model_dump_json(exclude_defaults=True), unmentioned(entry, files)
    known = {*map(str.lower, files[0].columns)}
    new = [name for name in unread if name.lower() not in known and may_mark_rows(name, is_of_members=is_of_members)]
    for name in new:
        yield (
            f"{unread[name].part.name} has the new column {name}, which may mark rows as denied, void or adjusted.",
            _SETTLE.format("the column"),
        )
    for name in (each for each in unread if each.lower() not in known and not is_of_members and may_be_payment(each)):
        yield (
            f"{unread[name].part.name} has the new column {name}, which may hold what was paid.",
            _SETTLE.format("the column"),
        )
    others = [name for name in unread if name not in new and not is_of_something_else(name)]
    for name in _with_telling_values(landing, others, is_of_members):
        yield (
            f"{name}, which {settings.match} does not read, has values such as VOID or DENIED, and may mark rows so.",
            _SETTLE.format("the column"),
        )
    for word in (*signs().file_name.denied, *signs().file_name.void):
        named = [each.part.name for each in files if word in each.part.base_name.upper()]
        if named and word not in written and word not in settings.match.upper():
            yield f"the name of {named[0]} may mark its rows as denied or void.", _SETTLE.format(word)


def _with_telling_values(landing: Landing, names: list[str], is_of_members: bool) -> list[str]:
    marker = signs().by_values
    words = marker.void if is_of_members else (*marker.void, *marker.denied)
    given = {"words": f"(?i)({'|'.join(words)}) *", "shortest": min(map(len, words))}
    tests = [filled(_HAS_WORD, cell=quoted(loaded_name(name)), **given) for name in names]
    found = run(landing.quarantine.database, exp.select(*tests).from_(landing.quarantine.staged))[0] if tests else ()
    return [name for name, has_word in zip(names, found, strict=True) if has_word]
