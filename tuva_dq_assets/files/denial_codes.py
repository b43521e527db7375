"""Finds an unread column that may mark denials, although neither its name nor its values say so.

The rows of one of its codes then look unpaid as the others do not, and yet some of them carry a paid amount.
"""

from collections.abc import Iterator
from itertools import compress

from sqlglot import exp

from tuva_dq_assets.files.land.reading import loaded_name
from tuva_dq_assets.files.markers import series_of_rows, unmentioned
from tuva_dq_assets.files.paid_twice import DAYS, LEAST_CLAIMS, LEAST_PART, TELLING_APART, service_of
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import OUTCOME
from tuva_dq_assets.files.select.mapping import FILE_NAME
from tuva_dq_assets.files.select.repeats import PAID
from tuva_dq_assets.files.statements import call, create, drop, filled, run
from tuva_dq_assets.files.tracing import CODES
from tuva_dq_assets.lexicon.signs import is_of_something_else
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.results.mapping import LoadOutcome
from tuva_dq_assets.warehouse.sql import Expression, quoted

MOST_CODES = 20
"""A column with more values than this holds names or notes, and no status."""
_MOST = 0.8
"""A sign is of a code if this share of its claims show it. Capitation or a deductible leaves fewer of a plan unpaid."""
_FEW = 0.2
"""The claims of the codes that are not suspected must show it in no more than this share."""
_LEAST_PAID = 0.001
"""Of the dollars. Codes for reporting quality are mostly unpaid, and a few are paid a token cent."""
_EXPLAINING = {"modifier", "tooth", "cap", "capitation", "capitated", "ffs", "cob", "deductible", "copay", "amount"}
"""A name with one of these words gives another reason for a service that is repeated or not paid."""
_SIGNS = {
    "is_copy": "repeat a service that a row with another code pays too",
    "is_undated": "have no paid date, although the others have",
    "is_disallowed": "have nothing allowed, although the others have",
    "is_unpaid": "are paid nothing, although the others are paid",
}
_OWED = ("allowed_amount", "deductible_amount", "copayment_amount", "coinsurance_amount")
_HAS_CODES = "min(COALESCE($cell, '')) <> max($cell) AND approx_count_distinct($cell) <= $most"
_LINES = """
    SELECT hash(claim_id) AS claim, IF($is_known, hash($service), NULL) AS service, COALESCE($paid, 0) AS amount,
        $paid_date IS NULL AS has_no_date, $allowed = 0 AS has_none_allowed, greatest($owed, 0) > 0 AS is_owed,
        ($claim_type = 'institutional' OR $revenue_code IS NOT NULL) IS TRUE AS is_of_facility,
        CAST(string_split($codes, ' ') AS UBIGINT[]) AS codes
    FROM $rows WHERE $outcome = $loaded
"""
# A facility may be paid on one line of a claim, so the others show nothing. A reversal or a supplement is no copy.
_SHOWN = """
    WITH copied AS (
        SELECT service FROM $lines WHERE amount <> 0 AND service IS NOT NULL GROUP BY service
        HAVING min(list_extract(codes, $place)) <> max(list_extract(codes, $place))
            AND min(amount) >= $part * max(amount)
    ), claims AS (
        SELECT list_extract(codes, $place) AS code, bool_or(amount > 0) AS is_paid, SUM(greatest(amount, 0)) AS paid,
            NOT bool_or(amount <> 0 OR is_owed) AS is_unpaid,
            bool_or(service IN (FROM copied)) FILTER (WHERE amount > 0) AS is_copy,
            bool_or(has_no_date) FILTER (WHERE amount > 0) AS is_undated,
            bool_or(has_none_allowed) FILTER (WHERE amount > 0) AS is_disallowed
        FROM $lines GROUP BY code, claim
        QUALIFY is_paid OR NOT (bool_or(is_of_facility) AND bool_or(is_paid) OVER (PARTITION BY claim))
    ), signs AS (
        SELECT code, sign, COUNT(*) FILTER (WHERE is_shown) AS shown, COUNT(*) AS claims, SUM(paid) AS dollars
        FROM claims UNPIVOT (is_shown FOR sign IN (is_copy, is_undated, is_disallowed, is_unpaid)) GROUP BY 1, 2
    ), others AS (
        SELECT sign, SUM(shown) AS others_shown, SUM(claims) AS others_claims FROM signs
        WHERE shown < $most * claims GROUP BY sign
    )
    SELECT sign FROM signs LEFT JOIN others USING (sign)
    WHERE dollars > IF(sign = 'is_unpaid', $least_paid * (SELECT SUM(paid) FROM claims), 0)
        AND shown >= greatest($least, $most * claims)
        AND (sign = 'is_copy' OR others_claims >= $least AND others_shown < $few * others_claims)
    ORDER BY sign LIMIT 1
"""


def denial_codes(entry: EntryRun) -> Iterator[tuple[str, str]]:
    """Yields the reason and the next step. The code itself is a record's value, and is not named."""
    is_of_claims = {PAID, "claim_id"} <= {*entry.bound.columns}
    if (
        not is_of_claims
        or all(each.name != FILE_NAME for each in entry.table.columns)
        or not (columns := [*_coded_columns(entry)])
    ):
        return
    lines = exp.table_("tuva_dq_coded_lines", "main", "temp")
    entry.attempt(lambda: create(entry.database, lines, _lines(entry, columns), temporary=True))
    given = {"lines": lines, "part": LEAST_PART, "least": LEAST_CLAIMS, "most": _MOST, "few": _FEW}
    given["least_paid"] = _LEAST_PAID
    found = {
        column.name: sign
        for place, column in enumerate(columns, start=1)
        for (sign,) in run(entry.database, filled(_SHOWN, **given, place=place))
    }
    drop(entry.database, lines)
    for name, sign in found.items():
        yield (
            f"{name}, which {entry.batch.entry.match} does not read, may mark denials: most claims with one of its "
            f"codes {_SIGNS[sign]}. Yet paid amounts with that code are in the total.",
            f"Look {name} up in the payer's data dictionary. If a code is not to count, leave it out with `where` and "
            "`is distinct from`. If all were paid, list the column in the entry's `unread`.",
        )


def _coded_columns(entry: EntryRun) -> Iterator[exp.Column]:
    """A blank is one of the codes."""
    of_another_payer = name_of("primary_payer").words
    for side, landing, files in series_of_rows(entry):
        names = [
            name
            for name in unmentioned(entry, files)
            if not is_of_something_else(name)
            if not ((words := name_of(name).words) & _EXPLAINING or words >= of_another_payer)
        ]
        tests = (filled(_HAS_CODES, cell=quoted(loaded_name(each)), most=MOST_CODES) for each in names)
        found = run(entry.database, exp.select(*tests).from_(landing.quarantine.staged))[0] if names else ()
        yield from (exp.column(name, side, quoted=True) for name in compress(names, found))


def _lines(entry: EntryRun, columns: list[exp.Column]) -> Expression:
    """The codes' hashes go through the entry's SELECT in place of the file's name, which decides no row's outcome."""
    settings = entry.batch.entry
    hashes = ", ".join(f"hash(upper(coalesce({each.sql('duckdb')}, null)))" for each in columns)
    needed = {PAID, "person_id", "paid_date", "drg_code", settings.month, *DAYS, *CODES, *TELLING_APART, *_OWED}
    needed |= {each.name for each in entry.table.columns if each.is_primary_key}
    mapped = {name: sql for name, sql in (settings.columns or {}).items() if sql and name in needed}
    coded = entry.with_entry(settings.model_copy(update={"columns": mapped | {FILE_NAME: f"concat_ws(' ', {hashes})"}}))

    def cell(name: str) -> Expression:
        return quoted(name) if name in mapped else exp.null()

    return filled(
        _LINES,
        rows=coded.rows().subquery(),
        **service_of(mapped),
        paid=quoted(PAID),
        claim_type=cell("claim_type"),
        revenue_code=cell("revenue_center_code"),
        paid_date=cell("paid_date"),
        allowed=cell("allowed_amount"),
        owed=call("greatest", *map(cell, _OWED)),
        codes=quoted(FILE_NAME),
        outcome=quoted(OUTCOME),
        loaded=LoadOutcome.LOADED,
    )
