"""`explain` with a mapping: in the payer's column names, and sorted by whose each failure is."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import sqlglot
import yaml
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.diagnosis.explanation import Advice, Explanation
from tuva_dq_assets.names import source_name
from tuva_dq_assets.results.causes import Cause
from tuva_dq_assets.results.lineage import Blame, Lineage
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.structural.columns import EXPECTED_COLUMNS
from tuva_dq_assets.suite.blaming import blame, our_part
from tuva_dq_assets.suite.outcome import Outcome
from tuva_dq_assets.suite.result import Result


def by_blame(found: Sequence[Explanation], outcome: Outcome, source: str | None) -> dict[str, list[Explanation]]:
    """By heading. What is no failure of a mapped table, such as a mart's status, has none."""
    parts: dict[str, list[Explanation]] = {heading: [] for heading in ("", *Blame)}
    for explanation in found:
        heading, blamed = _blamed(explanation, outcome, source) if outcome.lineage else ("", explanation)
        parts[heading].append(blamed)
    return {heading: own for heading, own in parts.items() if own}


def in_their_words(causes: Iterable[Cause], outcome: Outcome) -> Iterator[Cause]:
    """That no cause was found is no news where the mapping is the cause."""
    lineage = outcome.lineage
    ours = {each.place for each in outcome.results if each.status is Status.FAIL and our_part(lineage, each)}
    for cause in causes:
        place = (cause.data_source, cause.input_table_name)
        if not lineage.columns(*place):
            yield cause
        elif cause.kind or (cause.check_name, cause.input_table_name, cause.data_source) not in ours:
            line = _line_of_the_mapping(cause, outcome)
            where = "Write this there:" if line else "This is in the contract's columns and types:"
            advice = f" The mapping is `files.tables.{cause.input_table_name}`. {where}" if cause.paste else ""
            yield replace(cause, message=lineage.worded(cause.message, *place) + advice, paste=line or cause.paste)


def _line_of_the_mapping(cause: Cause, outcome: Outcome) -> str | None:
    """If the fix is of one column, and reads only text that is taken from the file as it is."""
    if not cause.fix or "\n" in str(cause.paste):
        return None
    table, fix = cause.input_table_name, sqlglot.parse_one(f"({cause.fix})", "duckdb")
    names = outcome.lineage.names(cause.data_source, table)
    entries = [entry.columns or {} for entry in outcome.request.files.tables.get(table, ())]
    expected = (each for each in outcome.rows(EXPECTED_COLUMNS) if each.table_name == table)
    texts = {each.column_name for each in expected if each.expected_type_family is Family.STRING}
    for column in list(fix.find_all(exp.Column)):
        name = column.name.lower()
        if name not in texts or not any(str(each.get(name)).lower() == names.get(name, "").lower() for each in entries):
            return None
        column.replace(exp.column(names[name]))
    return yaml.safe_dump({cause.column_name: fix.this.sql("duckdb")}, width=sys.maxsize).strip()


def _blamed(explanation: Explanation, outcome: Outcome, source: str | None) -> tuple[str, Explanation]:
    lineage = outcome.lineage
    own = [
        each
        for each in outcome.results
        if each.status is not Status.PASS and (source is None or each.data_source in (None, source))
        if each.check_name == explanation.check_name and explanation.table in (None, each.table_name)
    ]
    failed = [each for each in own if each.status is Status.FAIL]
    tables = {each.table_name for each in failed or own}
    table = explanation.table or (tables.pop() if len(tables) == 1 else None)
    # Two payers have other names for one column.
    sources = {each.data_source for each in failed}
    only = sources.pop() if len(sources) == 1 else source
    problem = lineage.worded(explanation.problem, only, table)
    notes = [f"{source_name(each.data_source)}: {note}" for each in failed if (note := _note(each, lineage, problem))]
    places = {each.place for each in failed}
    to_fix = (each for each in outcome.priorities if each.place in places)
    filtered = [each for each in to_fix if each.filtered_table and not each.our_part]
    notes += (f"{source_name(each.data_source)}: {each.filter_in_words}" for each in filtered)

    def advise() -> Advice:
        advice = explanation.advise()
        return replace(
            advice, lines=[*(lineage.worded(line, only, table) for line in advice.lines), *dict.fromkeys(notes)]
        )

    blames = {blame(lineage, each) for each in own} | ({Blame.NOT_EVALUATED} if explanation.is_unevaluated else set())
    heading = Blame.FILTERED if filtered else next((each for each in Blame if each in blames), "")
    return heading, replace(explanation, problem=problem, advise=advise)


def _note(result: Result, lineage: Lineage, problem: str) -> str:
    names = lineage.names(result.data_source, result.table_name)
    unsaid = [f"{name} is {names[name]}" for name in result.columns if name in names and names[name] not in problem]
    return our_part(lineage, result) or (f"in its files, {', '.join(unsaid)}." if unsaid else "")
