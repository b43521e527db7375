"""What an entry leaves unsettled although it decides a total. Each holds the gate."""

from collections.abc import Iterator
from functools import partial

import sqlglot
from sqlglot import exp

from tuva_dq_assets.contract.model import LOAD_TIMES
from tuva_dq_assets.files.compiling import OUTCOME
from tuva_dq_assets.files.mapping import FILE_DATE, FILE_NAME, fixed_source
from tuva_dq_assets.files.quarantine import ROWS_BEFORE
from tuva_dq_assets.files.repeats import LINE_NUMBER
from tuva_dq_assets.files.rosters import END, START
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.statements import call, count, filled, run
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.mapping import LoadHold, LoadOutcome
from tuva_dq_assets.settings.files import open_questions
from tuva_dq_assets.warehouse.sql import Expression, is_null, quoted

_SET_REPEATS = "Set `repeats` in its entry. `tuva-dq map DIR` shows what each answer would make of the total."
_WITHDRAWN = """
    SELECT COUNT(*) FROM (
        SELECT 1 FROM $rows GROUP BY $key
        HAVING min($order) FILTER (WHERE $outcome = $loaded) < max($order) FILTER (WHERE $outcome = $filtered)
    )
"""
_LISTED_AGAIN = """
    SELECT COUNT(DISTINCT member) FILTER (WHERE is_overlapped), COUNT(DISTINCT member) FROM (
        SELECT $member AS member, lead($order) OVER spans <> $order
            AND lead($start) OVER spans <= COALESCE($end, 'infinity'::DATE) AS is_overlapped
        FROM $rows WHERE $outcome = $loaded WINDOW spans AS (PARTITION BY $member ORDER BY $start, $order)
    )
"""
_COPIES = """
    SELECT file_order, COUNT(*) FILTER (WHERE is_copy) AS copies FROM (
        SELECT $order AS file_order, $order > min($order) OVER (PARTITION BY hash($content)) AS is_copy
        FROM $rows WHERE $outcome = $loaded
    ) GROUP BY file_order HAVING copies > $share * COUNT(*) ORDER BY file_order LIMIT 1
"""
_MANY = 0.25
"""A share of members or rows that come again, above which it is the files' habit. Fewer are for the checks to find."""
OF_THE_FILE = (FILE_NAME, FILE_DATE, *LOAD_TIMES)
"""The columns in which two copies of a record differ."""


def holds_of(entry: EntryRun, staged: exp.Table) -> Iterator[LoadHold]:
    """`staged` has the entry's rows with their outcomes, perhaps beside those of earlier entries."""
    settings = entry.batch.entry
    found = [*open_questions(settings, partial(_is_met, entry)), *_blanks_left_out(entry)]
    if settings.columns and len(entry.files) > 1:
        own = exp.select("*").from_(staged).where(quoted(ROWS_BEFORE) >= min(entry.files)).subquery()
        found += _renumbered(entry, own)
        if "repeats" not in {*settings.model_fields_set, *settings.questions}:
            found += ((reason, _SET_REPEATS) for reason in hidden_repeats(entry, own))
    return (LoadHold(fixed_source(settings), entry.table.name, *each) for each in found)


def hidden_repeats(entry: EntryRun, rows: exp.Table | exp.Subquery) -> Iterator[str]:
    """Yields how later files send something again without failing the key, as any other repeat would."""
    settings, key = entry.batch.entry, [each.name for each in entry.table.columns if each.is_primary_key]
    given = {"rows": rows, "order": quoted(ROWS_BEFORE), "outcome": quoted(OUTCOME), "loaded": LoadOutcome.LOADED}
    if settings.where and key:
        query = filled(_WITHDRAWN, **given, key=call("row", *map(quoted, key)), filtered=LoadOutcome.FILTERED)
        if withdrawn := run(entry.database, query)[0][0]:
            yield (
                f"later files of {settings.match} send {counted(withdrawn, 'loaded row')} again, "
                "and `where` leaves out only the later ones."
            )
    if START in key and END in entry.bound.columns:
        member = call("row", *(quoted(name) for name in key if name not in (START, END)))
        query = filled(_LISTED_AGAIN, **given, member=member, start=quoted(START), end=quoted(END))
        ((again, members),) = run(entry.database, query)
        if again > _MANY * members:
            yield (
                f"the files of {settings.match} seem to be full rosters, "
                "and a member whom a later one drops would stay enrolled."
            )


def _renumbered(entry: EntryRun, rows: exp.Subquery) -> Iterator[tuple[str, str]]:
    """`line_number` gives the rows of a claim that is sent again new numbers, and so new keys."""
    settings, line = entry.batch.entry, entry.bound.columns.get(LINE_NUMBER)
    if line and line.sql.find(exp.Placeholder) and not settings.lines and settings.repeats in ("keep", "latest", "add"):
        content = (quoted(name) for name in entry.bound.columns if name not in (LINE_NUMBER, *OF_THE_FILE))
        given = {"rows": rows, "order": quoted(ROWS_BEFORE), "outcome": quoted(OUTCOME), "loaded": LoadOutcome.LOADED}
        for order, copies in run(entry.database, filled(_COPIES, **given, content=call("row", *content), share=_MANY)):
            yield (
                f"{entry.files[order].part.name} has {counted(copies, 'row')} that earlier files had, "
                "and `line_number` makes new lines of them.",
                "If claims are sent again whole, set `repeats: claim`. List a mere copy in `files.ignore`.",
            )


def _blanks_left_out(entry: EntryRun) -> Iterator[tuple[str, str]]:
    """In SQL, `STATUS <> 'D'` does not hold for a blank status, which whoever wrote it hardly meant."""
    where = entry.batch.entry.where
    tests = (node for each in entry.bound.settings["where"] for node in each.sql.walk() if _is_negative(node))
    if not where or not any(map(_may_be_null, tests)):
        return
    written = exp.paren(sqlglot.parse_one(where, "duckdb"))
    meant = written.transform(lambda node: call("coalesce", node, exp.true()) if _is_negative(node) else node)
    if _is_met(entry, exp.and_(is_null(written), meant).sql("duckdb")):
        yield (
            f"the `where` of {entry.batch.entry.match} also leaves out blank cells, as SQL's `<>` and `not` do.",
            "To keep them, write `coalesce(STATUS, '') <> 'D'`. To leave them out, add `and STATUS is not null`.",
        )


def _is_negative(test: Expression) -> bool:
    return isinstance(test, exp.NEQ | exp.Not) or bool(test.args.get("negate"))


def _may_be_null(test: Expression) -> bool:
    """Says whether the test reads a cell other than through `is`, or through `coalesce` with a constant."""

    def is_guard(node: Expression) -> bool:
        has_default = isinstance(node, exp.Coalesce) and any(isinstance(each, exp.Literal) for each in node.expressions)
        return has_default or isinstance(node, exp.Is)

    return any(isinstance(node, exp.Column) for node in test.walk(prune=is_guard))


def _is_met(entry: EntryRun, condition: str) -> bool:
    """Says whether any row that was read meets the condition."""
    changes: dict[str, object] = {"where": condition, "repeats": "keep", "month": None, "versions": None}
    # Casting the other columns would take most of the time.
    changes["columns"] = entry.batch.entry.columns and dict([next(iter(entry.batch.entry.columns.items()))])
    asking = entry.with_entry(entry.batch.entry.model_copy(update=changes))
    rows = exp.select("1").from_(asking.rows().subquery()).where(quoted(OUTCOME).eq(LoadOutcome.LOADED)).limit(1)
    found: list[int] = []
    asking.attempt(lambda: found.append(count(entry.database, rows.subquery())))
    return any(found)
