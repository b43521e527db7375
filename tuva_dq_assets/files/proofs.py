"""What the files must show for a `repeats` to be proved. `map` looks at it once, and every load again."""

from sqlglot import exp

from tuva_dq_assets.contract.model import LOAD_TIMES
from tuva_dq_assets.files.quarantine import ROWS_BEFORE
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import OUTCOME
from tuva_dq_assets.files.select.mapping import FILE_DATE, FILE_NAME
from tuva_dq_assets.files.select.repeats import LINE_NUMBER, PAID
from tuva_dq_assets.files.select.steps import comparable
from tuva_dq_assets.files.statements import call, filled, run
from tuva_dq_assets.names import counted
from tuva_dq_assets.results.mapping import LoadOutcome
from tuva_dq_assets.warehouse.sql import Expression, quoted

OF_THE_FILE = (FILE_NAME, FILE_DATE, *LOAD_TIMES)
"""The columns in which two copies of a record differ."""

_SENT = """
    SELECT $file_order AS file_order, hash($key) AS row_key, hash($claim) AS claim, hash($content, $outcome) AS content,
        $outcome = $loaded AS is_loaded, CAST($paid AS DECIMAL(28, 6)) AS paid,
        date_trunc('month', COALESCE(CAST($day AS DATE), CAST('2000-01-01' AS DATE))) AS first_day
    FROM $rows WHERE $outcome IN ($loaded, $filtered)
"""
_NOT_REVERSED = """
    SELECT COUNT(*) FROM (
        SELECT list(paid) FILTER (WHERE paid >= 0) AS payments, list(-paid) FILTER (WHERE paid < 0) AS reversals,
            COUNT(DISTINCT (content, file_order)) > COUNT(DISTINCT content) AS has_copies
        FROM (SELECT * FROM $sent QUALIFY COUNT(*) OVER (PARTITION BY row_key) > 1)
        GROUP BY row_key HAVING bool_or(is_loaded)
    )
    WHERE (len(payments) - len(reversals) IN (0, 1) AND list_has_all(payments, reversals)
        AND NOT has_copies) IS NOT TRUE
"""
# A file that sends again most of the one before, from some month on, may withdraw a claim by leaving it out.
_NOT_COPIED = """
    WITH claims AS (
        SELECT claim, file_order, SUM(CAST(content AS HUGEINT)) AS form, min(first_day) AS first_day
        FROM $sent GROUP BY claim, file_order
    ), followed AS (
        SELECT *, lead(form) OVER later <> form AS is_changed,
            COALESCE(lead(file_order) OVER later = file_order + 1, FALSE) AS is_resent
        FROM claims WINDOW later AS (PARTITION BY claim ORDER BY file_order)
    ), windows AS (
        SELECT *, avg(CAST(is_resent AS INT)) OVER own > 0.5
            AND first_day >= min(first_day) FILTER (WHERE is_resent) OVER own AS is_covered
        FROM followed WINDOW own AS (PARTITION BY file_order)
    )
    SELECT COUNT(*) FILTER (WHERE is_changed), COUNT(*) FILTER (WHERE is_covered AND NOT is_resent) FROM windows
"""
_DATES = ("claim_start_date", "dispensing_date", "claim_line_start_date")


def disproof(entry: EntryRun, repeats: str) -> str | None:
    """Returns what speaks against `add`, which exact reversals prove, or `claim` and `latest`, which copies prove."""
    kept = entry.with_entry(entry.batch.entry.model_copy(update={"repeats": "keep", "month": None}))
    query = filled(_NOT_REVERSED if repeats == "add" else _NOT_COPIED, sent=_sent(kept).subquery())
    (counts,) = kept.attempt(lambda: run(entry.database, query))
    told = [("key", "came again other than as an exact reversal and its replacement")]
    if repeats != "add":
        told = [("record", "came again with changes"), ("record", "did not come again, though most others did")]
    return (
        " and ".join(f"{counted(count, noun)} {how}" for count, (noun, how) in zip(counts, told, strict=True) if count)
        or None
    )


def _sent(entry: EntryRun) -> exp.Select:
    mapped = entry.bound.columns

    def first(*names: str) -> Expression:
        return next((quoted(name) for name in names if name in mapped), exp.null())

    key = {each.name: comparable(first(each.name)) for each in entry.table.columns if each.is_primary_key}
    rows = filled(
        _SENT,
        rows=entry.rows().subquery(),
        file_order=quoted(ROWS_BEFORE),
        outcome=quoted(OUTCOME),
        loaded=LoadOutcome.LOADED,
        filtered=LoadOutcome.FILTERED,
        key=call("row", exp.null(), *key.values()),
        claim=call("row", exp.null(), *(each for name, each in key.items() if name != LINE_NUMBER)),
        content=call("row", *(quoted(name) for name in mapped if name not in OF_THE_FILE)),
        paid=first(PAID),
        day=first(*_DATES),
    )
    assert isinstance(rows, exp.Select)
    return rows
