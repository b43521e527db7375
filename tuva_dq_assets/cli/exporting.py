"""`explain --export`: the keys of failing records, for the payer to find them by."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path

from sqlglot import exp

from tuva_dq_assets.diagnosis.explanation import Explanation
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.paths import replacing
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.sql import quoted

MAX_RECORDS = 1_000_000
"""A sheet holds little more."""


def refuse_unfit(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise TuvaDqError(f"The export is CSV, and {path.name} would not be what its name says.", "End it in .csv.")
    if not path.parent.is_dir():
        raise TuvaDqError(f"There is no folder {path.parent} for {path}.", "Correct the path.")
    if path.exists():
        raise TuvaDqError(f"{path} exists already.", "Name another file, or delete that one.")


def export_keys(path: Path, explanation: Explanation, warehouse: Warehouse, headings: Mapping[str, str]) -> int:
    """Returns the number of records. `headings` has the payer's names for columns."""
    assert explanation.records
    records = explanation.records().subquery("records")
    names, _ = warehouse.fetch_named(exp.select("*").from_(records).limit(0))
    spelled = {name.lower(): name for name in names}
    if not (key := [spelled[name] for name in explanation.key_columns if name in spelled]):
        raise TuvaDqError(f"The records of {explanation.name} have no known key.", "List them with `--sql` instead.")
    columns = list(map(quoted, key))
    rows = warehouse.fetch(exp.select(*columns).from_(records).order_by(*columns).limit(MAX_RECORDS + 1))
    if len(rows) > MAX_RECORDS:
        raise TuvaDqError(
            f"More than {MAX_RECORDS:,} records fail, which is the limit of an export.",
            "Give `--source`, or use `--sql`.",
        )
    # A key that is made of several of the payer's columns is none of them.
    theirs = [name if ", " in headings.get(name, ", ") else headings[name] for name in map(str.lower, key)]
    first = [each if theirs.count(each) == 1 else f"{each} ({ours})" for each, ours in zip(theirs, key, strict=True)]
    with replacing(path, private=True) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_inert, row) for row in (first, *rows))
    return len(rows)


def _inert(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula, also after a separator that it may split at."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    return re.sub(r"(^|[;\t\r\n])(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r\n])", r"\1'", value)
