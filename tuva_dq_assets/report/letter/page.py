"""Fills the letter's template."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from more_itertools import map_reduce

from tuva_dq_assets.report.html.environment import environment
from tuva_dq_assets.report.html.one_source import outcome_of
from tuva_dq_assets.report.letter.requests import FilesOf, Sender, requests_of
from tuva_dq_assets.report.letter.words import in_their_words, table_in_words
from tuva_dq_assets.results.gate import GATE_HOLDS
from tuva_dq_assets.results.mapping import MAPPED_COLUMNS, SHOWN_TOTALS
from tuva_dq_assets.results.structural import MATRIX
from tuva_dq_assets.results.vocabulary import State
from tuva_dq_assets.results.wording import sentences_of
from tuva_dq_assets.suite.outcome import Outcome

_MOST_TABLES = 4
"""Of a source that sends more, the footer counts only those that a request is about."""


def letter(whole: Outcome, source: str, files_of: FilesOf, change: str | None = None) -> str:
    """`change` says how the input layer has changed since it was checked, if it has."""
    outcome = outcome_of(source, whole)
    # Filtered rows that do not say whose they are may be this payer's. The letter shows none of these totals.
    outcome = replace(outcome, relations={**outcome.relations, SHOWN_TOTALS: whole.rows(SHOWN_TOTALS)})
    others = {each.data_source for each in whole.rows(MATRIX) if each.data_source and each.data_source != source}
    row_counts = {row.input_table_name: row.row_count for row in outcome.rows(MATRIX) if row.row_count}
    about = (outcome.request.rules, outcome.lineage, row_counts)
    requests = requests_of(outcome.priorities, Sender(files_of, *about, lambda text: _names_any(text, others, source)))
    counted = row_counts.keys() if len(row_counts) <= _MOST_TABLES else {each.table for each in requests}
    refusals = ((each.input_table_name, _refusal(each.reason)) for each in outcome.refused_files)
    unknown = (each for each in outcome.rows(MAPPED_COLUMNS) if each.nulled_count and each.file_columns)
    template = environment().from_string(Path(__file__).with_name("letter.html").read_text("utf-8"))
    return template.render(
        source=source,
        as_of=outcome.status.as_of,
        requests=requests,
        refusals=map_reduce(refusals, lambda each: table_in_words(each[0]), lambda each: each[1]),
        is_unfinished=outcome.status.state in (State.ERROR, State.RUNNING),
        has_changed=change is not None,
        is_tested=outcome.is_tested,
        is_unsettled=bool(outcome.rows(GATE_HOLDS)),
        unknown=sorted(unknown, key=lambda each: (-each.nulled_count, each.column_name)),
        received=[(table_in_words(table), count) for table, count in row_counts.items() if table in counted],
        table_in_words=table_in_words,
    )


def _refusal(reason: str) -> str:
    return " ".join(filter(None, map(in_their_words, sentences_of(reason)))) or "We could not read it."


def _names_any(text: str, others: Collection[str], source: str) -> bool:
    def words(name: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", name.casefold()), ""])

    return any(words(other) in words(text) and words(other) not in words(source) for other in others)
