"""Why a source has no records in a table, or none at all."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache

from more_itertools import map_reduce

from tuva_dq_assets.names import some, source_name
from tuva_dq_assets.results.gate import AbsentSource, Fix
from tuva_dq_assets.results.structural import Check, MatrixRow

_NAMED = 4
# Comparing every pair of names is quadratic.
_MOST_COMPARED = 200


def empty_sources(empty: Sequence[MatrixRow], matrix: Sequence[MatrixRow]) -> Iterator[Fix]:
    """Two spellings of one source leave each other's tables empty, which is one fault."""
    filled = map_reduce(
        (row for row in matrix if row.row_count), lambda row: row.data_source, lambda row: row.input_table_name
    )
    already_reported = set[frozenset[str | None]]()
    for source, tables in map_reduce(empty, lambda row: row.data_source, lambda row: row.input_table_name).items():
        problem = f"{some(tables, _NAMED)}, {source_name(source)}: no records for this source"
        if source is None:
            yield Fix(
                None,
                ", ".join(tables),
                Check.TABLE_POPULATED,
                problem,
                "No table of this domain has a named source. Load it, or leave it out of `--domains`.",
            )
            continue
        twins = [other for other in _alike(source, filled) if set(filled[other]) & set(tables)]
        if twins and frozenset([source, twins[0]]) not in already_reported:
            already_reported.add(frozenset([source, twins[0]]))
            places = (f"{name!r} is in {some(filled[name], _NAMED)}" for name in (source, twins[0]))
            advice = f"These look like one source: {'; '.join(places)}. Give it one data_source everywhere."
            yield Fix(source, ", ".join(tables), Check.TABLE_POPULATED, problem, advice, names_other_sources=True)
        if left := [table for table in tables if not twins or table not in filled[twins[0]]]:
            problem = f"{some(left, _NAMED)}, {source_name(source)}: no records for this source"
            advice = (
                f"It has records in {some(filled.get(source, []), _NAMED)}. Look for a missing file, or a filter "
                "in the connector. If it never sends these, add this to the `waivers` of tuva_dq.yml:"
            )
            yield Fix(
                source,
                ", ".join(left),
                Check.TABLE_POPULATED,
                problem,
                advice,
                _waiver(source, left),
            )


def absent_source(absent: AbsentSource, matrix: Sequence[MatrixRow]) -> Fix:
    twins = _alike(absent.data_source, {row.data_source for row in matrix})
    problem = f"{source_name(absent.data_source)}: it is declared in `sources`, and no table has it"
    advice = (
        f"The data has {twins[0]!r}. Spell both the same."
        if twins
        else "Load its delivery, or take it out of `sources`."
    )
    return Fix(absent.data_source, "", Check.TABLE_POPULATED, problem, advice, names_other_sources=bool(twins))


def _waiver(source: str, tables: Sequence[str]) -> str:
    """A JSON string is a YAML one, whatever it holds."""
    lines = [
        f"source: {json.dumps(source, ensure_ascii=not source.isprintable())}",
        f"tables: [{', '.join(tables)}]",
        f"check: {Check.TABLE_POPULATED}",
    ]
    return "waivers:\n  - " + "\n    ".join([*lines, "reason: by design  # say why", "owner: data team  # say who"])


def _alike(source: str, others: Collection[str | None]) -> list[str]:
    plain, numbers, is_short = _plain(source), re.findall(r"\d+", source), len(others) <= _MOST_COMPARED

    def is_close(other: str) -> bool:
        return re.findall(r"\d+", other) == numbers and SequenceMatcher(None, _plain(other), plain).ratio() >= 0.92

    named = (other for other in others if other is not None and other != source)
    return sorted(other for other in named if _plain(other) == plain or (is_short and is_close(other)))


@cache
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
