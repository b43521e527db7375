"""What the files must show for a `repeats` to be proved. `map` looks at it once, and every load again."""

from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.files.tracing import traced
from tuva_dq_assets.names import counted

_NOT_REVERSED = """
    SELECT COUNT(*) FROM (
        SELECT list(amount) FILTER (WHERE amount >= 0) AS payments,
            list(-amount) FILTER (WHERE amount < 0) AS reversals,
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
        SELECT claim, file_order, SUM(CAST(content AS HUGEINT)) AS form,
            date_trunc('month', COALESCE(min(since), CAST('2000-01-01' AS DATE))) AS first_day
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


def disproof(entry: EntryRun, repeats: str) -> str | None:
    """Returns what speaks against `add`, which exact reversals prove, or `claim` and `latest`, which copies prove."""
    kept = entry.with_entry(entry.batch.entry.model_copy(update={"repeats": "keep", "month": None}))
    query = filled(_NOT_REVERSED if repeats == "add" else _NOT_COPIED, sent=traced(kept).subquery())
    (counts,) = kept.attempt(lambda: run(entry.database, query))
    told = [("key", "came again other than as an exact reversal and its replacement")]
    if repeats != "add":
        told = [("record", "came again with changes"), ("record", "did not come again, though most others did")]
    return (
        " and ".join(f"{counted(count, noun)} {how}" for count, (noun, how) in zip(counts, told, strict=True) if count)
        or None
    )
