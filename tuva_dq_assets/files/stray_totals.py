"""Totals that stand among the records, of a file or of a claim. Loaded, they would double its dollars."""

from collections.abc import Iterator

from sqlglot import exp

from tuva_dq_assets.files.land.rows import is_dated
from tuva_dq_assets.files.paid_twice import LEAST_PART
from tuva_dq_assets.files.quarantine import FILE, POSITION
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import OUTCOME
from tuva_dq_assets.files.select.repeats import LINE_NUMBER, PAID
from tuva_dq_assets.files.statements import call, filled, run
from tuva_dq_assets.files.tracing import CODES
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.mapping import LoadOutcome
from tuva_dq_assets.warehouse.sql import is_null, quoted

_LEAST_SHARE = 0.25
"""Totals have half of a file's dollars. Subtotals of only some of its rows have less."""
_OF_FILES = """
    SELECT $file, min($position) FILTER (WHERE $is_bare) FROM $rows GROUP BY 1
    HAVING 2 * COUNT(*) FILTER (WHERE $is_bare) <= COUNT(*)
        AND SUM(abs(paid_amount)) FILTER (WHERE $is_bare) > $share * abs(SUM(paid_amount))
    ORDER BY 1 LIMIT 1
"""
TOTAL_LINES = {"revenue_center_code": 1, LINE_NUMBER: 0}
"""What marks a claim's total: the UB-04's revenue code 0001, or the line number of a header."""
_OF_CLAIMS = """
    SELECT COUNT(*) FILTER (WHERE round(total - others, 2) = 0) AS doubled FROM (
        SELECT SUM(paid_amount) FILTER (WHERE $is_total) AS total,
            SUM(paid_amount) FILTER (WHERE $is_total IS NOT TRUE) AS others
        FROM $rows WHERE claim_id IN (SELECT claim_id FROM $rows WHERE $is_total) GROUP BY claim_id
    ) WHERE total <> 0 AND others <> 0 HAVING 2 * doubled > COUNT(*)
"""
# With only two lines, half of a claim is what any two equal services come to.
_UNMARKED = """
    SELECT COUNT(*) FILTER (WHERE is_doubled) AS doubled FROM (
        SELECT round(2 * max(paid_amount) - SUM(paid_amount), 2) = 0 AS is_doubled FROM $rows WHERE paid_amount > 0
        GROUP BY claim_id HAVING COUNT(*) > 2
    ) HAVING doubled >= $enough AND 2 * doubled > COUNT(*)
"""
# A header need not have its lines' sum, but it has none of their codes, and pays more than a fee beside them.
_UNCODED = """
    SELECT COUNT(*) FILTER (WHERE has_header) AS headed FROM (
        SELECT min($kind) AS kind, COUNT(*) - COUNT($code) = 1 AND SUM(paid_amount) FILTER (WHERE $code IS NULL)
            >= $part * SUM(paid_amount) FILTER (WHERE $code IS NOT NULL) AS has_header
        FROM $rows WHERE paid_amount > 0 GROUP BY claim_id HAVING COUNT(*) > 1
    ) GROUP BY kind HAVING headed >= $enough AND 2 * headed > COUNT(*) ORDER BY 1 DESC LIMIT 1
"""
_ENOUGH_CLAIMS = 5
"""In fewer, the largest line may equal the others by chance."""


def stray_totals(entry: EntryRun, rows: exp.Subquery) -> Iterator[tuple[str, str]]:
    """Yields the reason and the next step. `rows` are the entry's, with their outcomes."""
    read = {name: source.file_columns[0] for name, source in entry.bound.columns.items() if source.file_columns}
    if PAID in read:
        loaded = exp.select("*").from_(rows).where(quoted(OUTCOME).eq(LoadOutcome.LOADED)).subquery()
        of_claims = [*_of_claims(entry, loaded, read)] or [*_unmarked(entry, loaded, read)]
        for reason, condition in (*_of_files(entry, loaded, read), *of_claims):
            yield reason, f"Leave them out, as with `where: {condition}` in {entry.batch.label}."
        if not of_claims and "claim_id" in read and not entry.bound.columns[PAID].is_own:
            yield from _uncoded(entry, loaded, read)


def _of_files(entry: EntryRun, rows: exp.Subquery, read: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Whatever its label, a total names no person and no day."""
    telling = (each.name for each in entry.table.columns if each.name == "person_id" or is_dated(each))
    if "person_id" in read:
        is_bare = exp.and_(*(is_null(quoted(name)) for name in telling if name in read))
        given = {"file": quoted(FILE), "position": quoted(POSITION), "share": _LEAST_SHARE}
        for file, position in run(entry.database, filled(_OF_FILES, rows=rows, is_bare=is_bare, **given)):
            yield (
                f"rows of {file} with no person and no date, the first at row {position:,}, have over "
                f"{_LEAST_SHARE:.0%} of its dollars. They seem to be totals.",
                f"{read['person_id']} is not null",
            )


def _unmarked(entry: EntryRun, rows: exp.Subquery, read: dict[str, str]) -> Iterator[tuple[str, str]]:
    query = filled(_UNMARKED, rows=rows, enough=_ENOUGH_CLAIMS)
    for (claims,) in run(entry.database, query) if "claim_id" in read else ():
        yield (
            f"in {counted(claims, 'claim')} of {entry.batch.entry.match}, one row pays what all the others do "
            "together. Those rows seem to be headers among their lines.",
            "RECORD_TYPE is distinct from 'H'",
        )


def _uncoded(entry: EntryRun, rows: exp.Subquery, read: dict[str, str]) -> Iterator[tuple[str, str]]:
    not_total = "IF(TRY_CAST($cell AS INTEGER) = $mark, NULL, $cell)"
    codes = (filled(not_total, cell=quoted(name), mark=TOTAL_LINES.get(name)) for name in CODES if name in read)
    kind = quoted("claim_type") if "claim_type" in entry.bound.columns else exp.null()
    code = call("coalesce", exp.null(), *codes)
    query = filled(_UNCODED, rows=rows, code=code, kind=kind, enough=_ENOUGH_CLAIMS, part=LEAST_PART)
    for (claims,) in run(entry.database, query):
        yield (
            f"in {counted(claims, 'claim')} of {entry.batch.entry.match}, one row pays for no service's code, beside "
            "rows that do. Those rows may be headers among their lines.",
            f"If they are, leave them out with `where`. If they were paid too, write `own(...)` around `{PAID}`'s SQL.",
        )


def _of_claims(entry: EntryRun, rows: exp.Subquery, read: dict[str, str]) -> Iterator[tuple[str, str]]:
    for name in (each for each in TOTAL_LINES if {each, "claim_id"} <= {*read}):
        is_total = exp.paren(filled("TRY_CAST($cell AS INTEGER) = $mark", cell=quoted(name), mark=TOTAL_LINES[name]))
        for (claims,) in run(entry.database, filled(_OF_CLAIMS, rows=rows, is_total=is_total)):
            yield (
                f"in {counted(claims, 'claim')} of {entry.batch.entry.match}, the line whose {read[name]} is "
                f"{TOTAL_LINES[name]} pays what all the others do together. Those lines seem to be totals.",
                f"try_cast({read[name]} as integer) is distinct from {TOTAL_LINES[name]}",
            )
