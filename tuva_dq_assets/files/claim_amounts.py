"""Finds an amount that is a whole claim's, although it stands on each of its lines. `map` and every load look."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.mapping import is_call
from tuva_dq_assets.files.select.repeats import LINE_NUMBER, PAID
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.files.tracing import traced
from tuva_dq_assets.warehouse.sql import Expression, literal

_LIMITS = {"most": 0.9, "most_dollars": 0.5, "enough": 5}
"""An amount seems the claim's if `most` of the longer claims of a kind repeat it, or claims with `most_dollars` do.
Unless its name says so too, there must be `enough` of those claims."""
# One amount that all claims have says nothing.
_KINDS = """
    SELECT file_order, kind, (alike >= $most * claims OR alike_dollars >= $most_dollars * all_dollars)
        AND ($is_named_so OR alike >= $enough AND amounts > 1)
    FROM (
        SELECT $file AS file_order, kind, COUNT(*) AS claims, SUM(dollars) AS all_dollars,
            COUNT(*) FILTER (WHERE is_alike) AS alike, SUM(dollars) FILTER (WHERE is_alike) AS alike_dollars,
            COUNT(DISTINCT most) FILTER (WHERE is_alike) AS amounts
        FROM (
            SELECT file_order, min(COALESCE(bill::TEXT, claim_type::TEXT)) AS kind, max(amount) AS most,
                SUM(abs(amount)) AS dollars, min(COALESCE(amount, 0)) = max(amount) AS is_alike
            FROM $rows WHERE is_loaded GROUP BY claim, file_order
            HAVING COUNT(*) > 1 AND min(row_key) <> max(row_key) AND max(abs(amount)) > 0 AND $counts
        ) GROUP BY 1, 2
    ) ORDER BY 1, 2
"""
_HAS_NO_COPIES = "COUNT(*) = COUNT(DISTINCT row_key)"
# Therapy, dialysis and home care are billed as one service on many days, each at the same price.
_IS_NO_COURSE = "NOT (min(code) = max(code) AND min(service) <> max(service))"


class Kind(NamedTuple):
    file_order: int
    name: str | None
    """The first two digits of the type of bill, or else the claim's type."""
    repeats_amount: bool


def kinds_of_claims(
    entry: EntryRun, rows: Expression, *, is_named_so: bool = False, by_file: bool = False
) -> list[Kind]:
    """`rows` are as `traced` gives them.

    One file's few claims may well be courses of treatment, which are therefore left out `by_file`.
    """
    query = filled(
        _KINDS,
        rows=rows,
        file=exp.column("file_order") if by_file else exp.cast(literal(0), "int"),
        counts=filled(_IS_NO_COURSE if by_file else _HAS_NO_COPIES),
        is_named_so=is_named_so,
        **_LIMITS,
    )
    return [Kind(*row) for row in run(entry.database, query)]


def repeated_claim_amounts(entry: EntryRun, rows: exp.Subquery) -> Iterator[tuple[str, str]]:
    """Yields the reason and the next step. SQL with `own`, `once` or a window has settled whose the amount is."""
    paid, sql = entry.bound.columns.get(PAID), (entry.batch.entry.columns or {}).get(PAID)
    if not (paid and sql and paid.file_columns and LINE_NUMBER in entry.bound.columns):
        return
    if paid.is_own or any(isinstance(node, exp.Window) or is_call(node, "once") for node in paid.sql.walk()):
        return
    kinds = kinds_of_claims(entry, traced(entry, rows).subquery(), by_file=True)
    for kind in [each for each in kinds if each.repeats_amount][:1]:
        yield (
            f"in {entry.files[kind.file_order].part.name}, claims have the same {paid.file_columns[0]} on all their "
            "lines. If that is the whole claim's amount, the total is too high.",
            f"If it is, write `{PAID}: once({sql})`, in an entry for such files. "
            f"If it is each line's own, write `{PAID}: own({sql})`.",
        )
