"""Lands the files in the folder `in` in a database in memory, which is far quicker than a whole `check`."""

from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.model import Column, Table
from tuva_dq_assets.files.land.landing import Landing, Mapped
from tuva_dq_assets.files.parts import parts_in
from tuva_dq_assets.files.quarantine import Quarantine
from tuva_dq_assets.settings import Request, Series

COLUMNS = {"claim_id": "varchar", "line": "integer", "name": "varchar", "paid_date": "date", "paid_amount": "float"}
CLAIMS = Table("claims", tuple(Column(name, kind, name in ("claim_id", "line")) for name, kind in COLUMNS.items()))


def write(name, content, encoding="utf-8"):
    path = Path("in", name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def land(*, is_mapped=True, **series):
    """Returns the sound `rows`, the `rejected` ones as file, position and reason, and the landed `files`."""
    database = duckdb.connect()
    quarantine = Quarantine(database, exp.table_("staged"), exp.table_("rejected"), "", datetime.now(UTC))
    quarantine.begin()
    mapped = Mapped(list(COLUMNS), ["claim_id", "line"]) if is_mapped else None
    landing = Landing(quarantine, CLAIMS, Request().state, mapped)
    parts = [part for path in sorted(Path("in").iterdir()) for part in parts_in(path, path.name, ())]
    landing.land(Series(match="*", **series), parts)
    rows = "SELECT COLUMNS(lambda name: name NOT LIKE 'tuva_dq_%') FROM staged WHERE tuva_dq_faults = '' ORDER BY rowid"
    faulty = """SELECT tuva_dq_file, rowid - tuva_dq_rows_before + 1, tuva_dq_faults FROM staged
        WHERE tuva_dq_faults NOT IN ('', 'it is no record')"""
    rejected = f"SELECT file, position, reason FROM rejected UNION ALL {faulty} ORDER BY ALL"
    return SimpleNamespace(
        rows=database.sql(rows).fetchall(),
        rejected=database.sql(rejected).fetchall(),
        files=landing.files,
        database=database,
    )
