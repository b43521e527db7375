"""Finds services that the loaded rows pay more than once. `map` and every load look.

A replacement that nothing nets, a reversal without its minus and a claim whose id has changed all end so, whatever
the payer calls the columns that mark them.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlglot import exp

from tuva_dq_assets.files.quarantine import ROWS_BEFORE
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import OUTCOME
from tuva_dq_assets.files.select.repeats import PAID
from tuva_dq_assets.files.statements import call, filled, run
from tuva_dq_assets.files.tracing import CODES
from tuva_dq_assets.results.mapping import LoadOutcome
from tuva_dq_assets.warehouse.sql import Expression, is_null, quoted

DAYS = ("claim_line_start_date", "dispensing_date", "claim_start_date")
TELLING_APART = (
    "data_source",
    "claim_type",
    "hcpcs_modifier_1",
    "hcpcs_modifier_2",
    "rendering_npi",
    "billing_npi",
    "dispensing_provider_npi",
)
"""One person may well have one code twice on a day, if any of these differs."""
LEAST_CLAIMS = 5
"""Fewer are a payer's slips, and no habit of its files."""
LEAST_PART = 0.5
"""A further payment below this part of the service's largest is taken for a supplement."""

# Lines of one claim that come in one file and are paid on one day are one payment, however alike they are.
# A void has missed its claim if it replaced no row of its service, and an earlier file's payment still stands.
_TWICE = """
    WITH lines AS (
        SELECT hash($service) AS service, claim_id AS claim, $file_order AS file_order, $paid_on AS paid_on,
            $outcome AS outcome, $paid AS amount
        FROM $rows WHERE $is_known AND $outcome IN ($loaded, $replaced, $voided)
    ), payments AS (
        SELECT service, claim, file_order, paid_on, outcome, SUM(amount) AS amount FROM lines
        WHERE service IN (
            SELECT service FROM lines GROUP BY service
            HAVING min(hash(claim, file_order, paid_on)) <> max(hash(claim, file_order, paid_on))
        ) GROUP BY ALL
    ), weighed AS (
        SELECT *, outcome = $loaded AND amount >= $part * max(amount) OVER own AND amount > 0 AS is_full,
            COUNT(*) FILTER (WHERE outcome = $loaded AND amount < 0) OVER own AS reversals,
            max(file_order) FILTER (WHERE outcome = $voided AND amount >= 0) OVER own AS voided_in,
            bool_or(outcome = $replaced) OVER own AS has_replaced
        FROM payments WINDOW own AS (PARTITION BY service)
    ), surplus AS (
        SELECT *, voided_in > file_order AND NOT has_replaced AND reversals = 0 AS is_missed FROM weighed WHERE is_full
        QUALIFY is_missed
            OR ROW_NUMBER() OVER (PARTITION BY service ORDER BY file_order, paid_on, claim) > 1 + reversals
    )
    SELECT file_order, twice / dollars AS share FROM (
        SELECT file_order, SUM(amount) AS twice FROM surplus GROUP BY 1 HAVING COUNT(DISTINCT claim) >= $least_claims
    ) JOIN (
        SELECT file_order, SUM(amount) AS dollars FROM lines WHERE outcome = $loaded AND amount > 0 GROUP BY 1
    ) USING (file_order)
    WHERE share > $most ORDER BY share DESC, file_order LIMIT 1
"""


class PaidTwice(NamedTuple):
    file: str
    share: float
    """Of the dollars that the file pays."""

    def __str__(self) -> str:
        return (
            f"{self.share:.1%} of the dollars in {self.file} are for services that another claim or payment "
            "pays or voids too, for the same person, day, code and provider"
        )


def service_of(mapped: Collection[str]) -> dict[str, Expression]:
    """Returns the `service` of a row and whether it `is_known`, for a template."""
    day = call("coalesce", exp.null(), *(quoted(name) for name in DAYS if name in mapped))
    codes = [quoted(name) for name in (*CODES, "drg_code") if name in mapped]
    # Without a code, only the amount tells two services of a day apart.
    uncoded = filled(
        "IF($code IS NULL, abs($paid), NULL)", code=call("coalesce", exp.null(), *codes), paid=quoted(PAID)
    )
    others = (quoted(name) for name in TELLING_APART if name in mapped)
    person = quoted("person_id") if "person_id" in mapped else exp.null()
    return {
        "service": call("row", person, day, uncoded, *codes, *others),
        "is_known": exp.not_(exp.or_(is_null(person), is_null(day))),
    }


def paid_twice(entry: EntryRun, rows: Expression | None = None) -> PaidTwice | None:
    """Returns the file with the highest share, if that is above `max_paid_twice`. By default the SELECT is run."""
    mapped = entry.bound.columns
    if not {*DAYS} & {*mapped} or not {PAID, "person_id", "claim_id"} <= {*mapped}:
        return None
    query = filled(
        _TWICE,
        rows=rows or entry.rows().subquery(),
        **service_of(mapped),
        file_order=quoted(ROWS_BEFORE),
        paid_on=quoted("paid_date") if "paid_date" in mapped else exp.cast(exp.null(), "date"),
        outcome=quoted(OUTCOME),
        paid=quoted(PAID),
        loaded=LoadOutcome.LOADED,
        replaced=LoadOutcome.REPLACED,
        voided=LoadOutcome.VOIDED,
        part=LEAST_PART,
        least_claims=LEAST_CLAIMS,
        most=entry.batch.entry.max_paid_twice,
    )
    found = entry.attempt(lambda: run(entry.database, query))
    return next((PaidTwice(entry.files[order].part.name, share) for order, share in found), None)


def services_paid_twice(entry: EntryRun, rows: exp.Subquery) -> Iterator[tuple[str, str]]:
    """Yields the reason and the next step."""
    if found := paid_twice(entry, rows):
        yield (
            f"{found}. If one of each pair replaces or reverses the other, the total is too high.",
            "To be asked, with each answer's total, take the entry out and run `tuva-dq map DIR`. "
            "If both were paid, set its `max_paid_twice` above that share, such as 0.2 for 20%.",
        )
