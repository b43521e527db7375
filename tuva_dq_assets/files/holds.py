"""What an entry leaves unsettled although it decides a total. Each holds the gate."""

from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.files.casting import typed
from tuva_dq_assets.files.claim_amounts import repeated_claim_amounts
from tuva_dq_assets.files.denial_codes import denial_codes
from tuva_dq_assets.files.markers import unheeded_markers
from tuva_dq_assets.files.paid_twice import LEAST_CLAIMS, services_paid_twice
from tuva_dq_assets.files.proofs import disproof, large_drops
from tuva_dq_assets.files.quarantine import FILE, ROWS_BEFORE
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import OUTCOME
from tuva_dq_assets.files.select.mapping import fixed_source, is_call
from tuva_dq_assets.files.select.months import END, START
from tuva_dq_assets.files.select.repeats import LINE_NUMBER, PAID, money
from tuva_dq_assets.files.statements import call, filled, run
from tuva_dq_assets.files.stray_totals import stray_totals
from tuva_dq_assets.files.tracing import OF_THE_FILE
from tuva_dq_assets.names import counted, some
from tuva_dq_assets.results.mapping import LoadHold, LoadOutcome
from tuva_dq_assets.settings.files import open_questions
from tuva_dq_assets.warehouse.sql import Expression, is_null, literal, quoted

_SET_REPEATS = "Set `repeats` in its entry. `tuva-dq map DIR` shows what each answer would make of the total."
_PROVE_AGAIN = (
    "If it is right all the same, take `repeats_proved` out of the entry. "
    "Otherwise take out `repeats` too, and run `tuva-dq map DIR` for each answer's total."
)
_SETTLE_AGAIN = (
    "If the entry is right for such a file all the same, list the file's name in its `unread`. "
    "If it is right for all files, or once you have corrected it, take that line out of its `hold_when`. "
    "To be asked, with each answer's total, take the entry out and run `tuva-dq map DIR`."
)
_ACCEPT_DROP = (
    "If it is cut short, or its members have new ids, ask the payer. "
    "If they have really left, list the file's name in the entry's `unread`."
)
_WITHDRAWN = """
    SELECT COUNT(*) FROM (
        SELECT 1 FROM $rows GROUP BY $key
        HAVING min($order) FILTER (WHERE $outcome = $loaded) < max($order) FILTER (WHERE $outcome = $filtered)
    )
"""
_LISTED_AGAIN = """
    SELECT COUNT(DISTINCT member) FILTER (WHERE is_overlapped), COUNT(DISTINCT member) FILTER (WHERE is_cut_short),
        COUNT(DISTINCT member)
    FROM (
        SELECT $member AS member, lead($order) OVER spans <> $order
            AND lead($start) OVER spans <= COALESCE($end, 'infinity'::DATE) AS is_overlapped,
            is_overlapped AND lead($order) OVER spans > $order AND lead($start) OVER spans > $start
                AND (lead($end) OVER spans < COALESCE($end, 'infinity'::DATE) OR lead($plan) OVER spans <> $plan)
                AS is_cut_short
        FROM $rows WHERE $outcome = $loaded WINDOW spans AS (PARTITION BY $member ORDER BY $start, $order)
    )
"""
_PLAN, _NAMED = "plan", 4
_COPIES = """
    SELECT file_order, COUNT(*) FILTER (WHERE is_copy) AS copies FROM (
        SELECT $order AS file_order, $order > min($order) OVER (PARTITION BY hash($content)) AS is_copy
        FROM $rows WHERE $outcome = $loaded
    ) GROUP BY file_order HAVING copies > $share * COUNT(*) ORDER BY file_order LIMIT 1
"""
MANY = 0.25
"""A share of members or rows that come again, above which it is the files' habit. Fewer are for the checks to find."""
_UNSIGNED = """
    SELECT COUNT(*) FILTER (WHERE $paid > 0), COUNT(*) FILTER (WHERE $paid < 0) FROM $rows
    WHERE $outcome = $loaded AND $quantities < 0
"""
_QUANTITIES = ("service_unit_quantity", "quantity", "days_supply")
_UNPAID = """
    SELECT $order FROM $rows WHERE $outcome = $loaded GROUP BY 1
    QUALIFY COUNT($paid) = 0 AND COUNT(*) >= $least AND max(COUNT($paid)) OVER () > 0 ORDER BY 1 LIMIT 1
"""
_IN_CENTS = """
    SELECT file_order FROM (
        SELECT $order AS file_order, bool_and($paid = round($paid)) AS is_whole, COUNT(DISTINCT $paid) AS amounts,
            median(abs($paid)) AS usual
        FROM $rows WHERE $paid <> 0 GROUP BY 1
    ) QUALIFY is_whole AND amounts > $few AND usual > $times * median(usual) FILTER (WHERE NOT is_whole) OVER ()
    ORDER BY 1 LIMIT 1
"""
FEW_AMOUNTS = 20
"""So many different amounts may all be whole dollars by chance, or be those of a fee schedule."""
_TIMES_LARGER = 10
"""Cents are a hundred times larger than dollars, and no month's usual amount is ten times another's."""


def holds_of(entry: EntryRun, staged: exp.Table) -> Iterator[LoadHold]:
    """`staged` has the entry's rows with their outcomes, perhaps beside those of earlier entries."""
    settings = entry.batch.entry
    conditions = [
        *settings.hold_when.values(),
        *(sql for key, sql in settings.ask_when.items() if key not in settings.model_fields_set),
    ]
    # As a rule none is met, which one pass can tell.
    is_any_met = bool(conditions) and is_met(entry, *conditions)
    found = [*open_questions(settings, lambda sql: is_any_met and is_met(entry, sql)), *_blanks_left_out(entry)]
    if is_any_met:
        found += _undone(entry)
    if settings.repeats_proved == settings.repeats and (reason := disproof(entry, settings.repeats)):
        found.append(
            (f"the files of {settings.match} no longer prove `repeats: {settings.repeats}`: {reason}.", _PROVE_AGAIN)
        )
    # A proof allows no drop at all.
    if settings.repeats_proved != settings.repeats and not settings.may_shrink:
        found += (
            (f"{part.name} drops {dropped:,} of {due:,} members who were still enrolled.", _ACCEPT_DROP)
            for part, dropped, due in large_drops(entry)
            if not any(map(part.fits, settings.unread))
        )
    own = exp.select("*").from_(staged).where(quoted(ROWS_BEFORE) >= min(entry.files, default=0)).subquery()
    if settings.columns and entry.files:
        found += [*stray_totals(entry, own), *repeated_claim_amounts(entry, own), *unheeded_markers(entry)]
        found += _unsigned_reversals(entry, own)
    if settings.columns and len(entry.files) > 1:
        found += [*_renumbered(entry, own), *_in_cents(entry, own), *_unpaid_files(entry, own)]
        if "repeats" not in {*settings.model_fields_set, *settings.questions}:
            found += ((reason, _SET_REPEATS) for reason in hidden_repeats(entry, own))
    # Any other hold may be the cause, and says more.
    if settings.columns and entry.files and not found:
        found += [*denial_codes(entry)] or services_paid_twice(entry, own)
    return (LoadHold(fixed_source(settings), entry.table.name, *each) for each in found)


def _undone(entry: EntryRun) -> Iterator[tuple[str, str]]:
    """Yields the lines of `hold_when` that a file meets, unless `unread` names that file."""
    settings = entry.batch.entry
    settled = {file.part.name for file in entry.files.values() if any(map(file.part.fits, settings.unread))}
    for meaning, sql in settings.hold_when.items():
        if names := sorted(_files_meeting(entry, sql) - settled):
            yield f"the mapping of {settings.match} may not hold for {some(names, _NAMED)}: {meaning}.", _SETTLE_AGAIN


def hidden_repeats(entry: EntryRun, rows: exp.Table | exp.Subquery) -> Iterator[str]:
    """Yields how later files send something again without failing the key, as any other repeat would."""
    settings, key = entry.batch.entry, [each.name for each in entry.table.columns if each.is_primary_key]
    given = _over(rows)
    if settings.where and key:
        query = filled(_WITHDRAWN, **given, key=call("row", *map(quoted, key)), filtered=LoadOutcome.FILTERED)
        if withdrawn := run(entry.database, query)[0][0]:
            yield (
                f"later files of {settings.match} send {counted(withdrawn, 'loaded row')} again, "
                "and `where` leaves out only the later ones."
            )
    if START in key and END in entry.bound.columns:
        member = call("row", *(quoted(name) for name in key if name not in (START, END, _PLAN)))
        plan = quoted(_PLAN) if _PLAN in entry.bound.columns else literal("")
        query = filled(_LISTED_AGAIN, **given, member=member, plan=plan, start=quoted(START), end=quoted(END))
        ((again, cut_short, members),) = run(entry.database, query)
        if again > MANY * members:
            yield (
                f"the files of {settings.match} seem to be full rosters, "
                "and a member whom a later one drops would stay enrolled."
            )
        elif cut_short:
            yield (
                f"later files of {settings.match} end a span or change a plan within an earlier one, which stays. "
                "If they are terminations or transfers, `join` them to the earlier rows for their end."
            )


def _over(rows: exp.Table | exp.Subquery) -> dict[str, object]:
    """Returns the values that the templates on an entry's rows share."""
    return {"rows": rows, "order": quoted(ROWS_BEFORE), "outcome": quoted(OUTCOME), "loaded": LoadOutcome.LOADED}


def _renumbered(entry: EntryRun, rows: exp.Subquery) -> Iterator[tuple[str, str]]:
    """`line_number` gives the rows of a claim that is sent again new numbers, and so new keys."""
    settings, line = entry.batch.entry, entry.bound.columns.get(LINE_NUMBER)
    if line and line.sql.find(exp.Placeholder) and not settings.lines and settings.repeats in ("keep", "latest", "add"):
        content = (quoted(name) for name in entry.bound.columns if name not in (LINE_NUMBER, *OF_THE_FILE))
        given = _over(rows)
        for order, copies in run(entry.database, filled(_COPIES, **given, content=call("row", *content), share=MANY)):
            yield (
                f"{entry.files[order].part.name} has {counted(copies, 'row')} that earlier files had, "
                "and `line_number` makes new lines of them.",
                "If claims are sent again whole, set `repeats: claim`. List a mere copy in `files.ignore`.",
            )


def _unsigned_reversals(entry: EntryRun, rows: exp.Subquery) -> Iterator[tuple[str, str]]:
    """Some payers mark a reversal by its quantity alone."""
    paid, quantities = entry.bound.columns.get(PAID), [name for name in _QUANTITIES if name in entry.bound.columns]
    if paid and quantities and not paid.is_own:
        given = {"paid": quoted(PAID), "quantities": call("least", *map(quoted, quantities))}
        ((positive, negative),) = run(entry.database, filled(_UNSIGNED, **_over(rows), **given))
        if positive >= max(LEAST_CLAIMS, negative):
            yield (
                f"{counted(positive, 'row')} of {entry.batch.entry.match} have a negative quantity and a positive "
                "payment. If they are reversals, the total is too high.",
                f"If they are, give `{PAID}` their sign, as in `if(QTY like '-%', '-' || PD_AMT, PD_AMT)`. "
                "If they were paid, write `own(...)` around it.",
            )


def _unpaid_files(entry: EntryRun, rows: exp.Subquery) -> Iterator[tuple[str, str]]:
    if PAID in entry.bound.columns:
        for (order,) in run(entry.database, filled(_UNPAID, **_over(rows), paid=quoted(PAID), least=LEAST_CLAIMS)):
            yield (
                f"{entry.files[order].part.name} has no paid amount on any row, though other files have.",
                f"If it has moved to another column, map `{PAID}` as the `coalesce` of both. "
                "If nothing was paid, write `coalesce(..., '0')` around it.",
            )


def _in_cents(entry: EntryRun, rows: exp.Subquery) -> Iterator[tuple[str, str]]:
    if PAID in entry.bound.columns and "amounts" not in entry.batch.entry.model_fields_set:
        given = {"rows": rows, "order": quoted(ROWS_BEFORE), "paid": quoted(PAID)}
        for (order,) in run(entry.database, filled(_IN_CENTS, **given, few=FEW_AMOUNTS, times=_TIMES_LARGER)):
            yield (
                f"the paid amounts of {entry.files[order].part.name} are whole and far larger than other files'.",
                "If they are cents, give such files an entry with `amounts: cents`. If not, set `amounts: dollars`.",
            )


def _blanks_left_out(entry: EntryRun) -> Iterator[tuple[str, str]]:
    """In SQL, `STATUS <> 'D'` does not hold for a blank status, which whoever wrote it hardly meant."""
    where = entry.batch.entry.where
    tests = (node for each in entry.bound.settings["where"] for node in each.sql.walk() if _is_negative(node))
    if not where or not any(map(_may_be_null, tests)):
        return
    written = exp.paren(sqlglot.parse_one(where, "duckdb"))
    meant = written.transform(lambda node: call("coalesce", node, exp.true()) if _is_negative(node) else node)
    if is_met(entry, exp.and_(is_null(written), meant).sql("duckdb")):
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


def _with_amounts(node: Expression) -> Expression:
    """`amount(X)` is the number in a cell, or zero, and `once` is of no account there."""
    if is_call(node, "once"):
        return exp.paren(node.expressions[0].transform(_with_amounts))
    if is_call(node, "amount"):
        cell = exp.cast(node.expressions[0].transform(_with_amounts), "text")
        return call("coalesce", money(typed(cell, Family.NUMERIC)), literal(0))
    return node


def is_met(entry: EntryRun, *conditions: str) -> bool:
    """Says whether any row that was read meets one of the conditions."""
    return bool(_files_meeting(entry, *conditions, any_one=True))


def _files_meeting(entry: EntryRun, *conditions: str, any_one: bool = False) -> set[str]:
    try:
        condition = exp.or_(*conditions, dialect="duckdb").transform(_with_amounts).sql("duckdb")
    except SqlglotError:
        raise entry.bound.mistaken(["`ask_when` or `hold_when`: a condition is no SQL."]) from None
    changes: dict[str, object] = {"where": condition, "repeats": "keep", "month": None, "versions": None}
    # Casting the other columns would take most of the time.
    changes["columns"] = entry.batch.entry.columns and dict([next(iter(entry.batch.entry.columns.items()))])
    asking = entry.with_entry(entry.batch.entry.model_copy(update=changes))
    files = exp.select(FILE).from_(asking.rows().subquery()).where(quoted(OUTCOME).eq(LoadOutcome.LOADED))
    files = files.limit(1) if any_one else files.distinct()
    return {name for (name,) in asking.attempt(lambda: run(entry.database, files))}
