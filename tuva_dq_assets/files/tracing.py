"""An entry's rows, cut down to what tells claims, keys and copies apart. The proofs and `map`'s trials read these."""

from collections.abc import Iterable

from sqlglot import exp

from tuva_dq_assets.contract.model import LOAD_TIMES
from tuva_dq_assets.files.quarantine import ROWS_BEFORE
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import DOUBT, OUTCOME
from tuva_dq_assets.files.select.mapping import FILE_DATE, FILE_NAME
from tuva_dq_assets.files.select.months import END, START
from tuva_dq_assets.files.select.repeats import LINE_NUMBER, PAID
from tuva_dq_assets.files.select.steps import comparable
from tuva_dq_assets.files.statements import call, filled
from tuva_dq_assets.results.mapping import LoadOutcome
from tuva_dq_assets.warehouse.sql import Expression, quoted

OF_THE_FILE = (FILE_NAME, FILE_DATE, *LOAD_TIMES)
"""The columns in which two copies of a record differ."""
CODES = ("hcpcs_code", "revenue_center_code", "ndc_code")
SERVICE = ("member_id", "claim_line_start_date", "dispensing_date", *CODES)
"""Rows that agree in these seem to be of one service."""
_STARTS = (START, "claim_start_date", "dispensing_date", "claim_line_start_date")

_ROWS = """
    SELECT $file_order AS file_order, $outcome = $loaded AS is_loaded, $doubt AS doubt, hash($key) AS row_key,
        hash($claim) AS claim, hash($service) AS service, hash($code) AS code, hash($content, $outcome) AS content,
        $person AS person, $claim_type AS claim_type, NULLIF(regexp_extract($bill, '^0*([1-9][0-9])', 1), '') AS bill,
        TRY_CAST($amount AS DECIMAL(28, 6)) AS amount, CAST($start AS DATE) AS since, CAST($end AS DATE) AS until_day
    FROM $rows WHERE $outcome IN ($loaded, $filtered) OR $doubt IS NOT NULL
"""


def traced(entry: EntryRun, rows: Expression | None = None, amount: str = PAID) -> exp.Select:
    """Returns those that are loaded, filtered or in doubt. By default the entry's SELECT is run for them."""
    mapped = entry.bound.columns

    def first(*names: str) -> Expression:
        return next((quoted(name) for name in names if name in mapped), exp.null())

    def together(names: Iterable[str]) -> Expression:
        return call("row", exp.null(), *(comparable(quoted(name)) for name in names if name in mapped))

    key = [each.name for each in entry.table.columns if each.is_primary_key]
    query = filled(
        _ROWS,
        rows=rows or entry.rows().subquery(),
        file_order=quoted(ROWS_BEFORE),
        outcome=quoted(OUTCOME),
        doubt=quoted(DOUBT),
        loaded=LoadOutcome.LOADED,
        filtered=LoadOutcome.FILTERED,
        key=together(key),
        claim=together(name for name in key if name != LINE_NUMBER),
        service=together(SERVICE),
        code=together(CODES),
        content=call("row", exp.null(), *(quoted(name) for name in mapped if name not in OF_THE_FILE)),
        person=comparable(first("person_id")),
        claim_type=first("claim_type"),
        bill=exp.cast(first("bill_type_code"), "text"),
        amount=first(amount),
        start=first(*_STARTS),
        end=first(END),
    )
    assert isinstance(query, exp.Select)
    return query
