"""When each file's content was first seen, which is its load time.

A copy, a new name or a new archive gives a file a new modification time, and would make an old delivery look fresh.
So the warehouse remembers a digest of each content, with the earliest modification time that it came with.
"""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from duckdb import BinderException, CatalogException, DuckDBPyConnection
from sqlglot import exp

from tuva_dq_assets.contract.model import FILLED_BY_THE_LOADER, Table
from tuva_dq_assets.files.land.text import chunks
from tuva_dq_assets.files.ownership import claim_database
from tuva_dq_assets.files.parts import Part
from tuva_dq_assets.files.statements import call, filled, run
from tuva_dq_assets.warehouse.engines.duckdb import open_file
from tuva_dq_assets.warehouse.sql import quoted

_CREATE = "CREATE TABLE IF NOT EXISTS main.tuva_dq_arrivals (digest VARCHAR PRIMARY KEY, first_seen_at TIMESTAMP)"
_LOADED_BEFORE = """
    WITH new_files AS (
        SELECT tuva_dq_rows_before, count(*) AS row_count, sum($row_hash) AS checksum
        FROM $staged WHERE $is_new GROUP BY ALL
    ), of_equal_length AS (
        SELECT file_name, ingest_datetime FROM $loaded GROUP BY ALL HAVING count(*) IN (SELECT row_count FROM new_files)
    ), loaded_files AS (
        SELECT file_name, ingest_datetime, sum($row_hash) AS checksum
        FROM $loaded SEMI JOIN of_equal_length USING (file_name, ingest_datetime) GROUP BY ALL
    )
    SELECT tuva_dq_rows_before, min(ingest_datetime)::TIMESTAMP
    FROM new_files JOIN loaded_files USING (checksum) GROUP BY 1
"""
_BACKDATE = "UPDATE $staged SET ingest_datetime = least(ingest_datetime, $moment) WHERE tuva_dq_rows_before = $start"


@dataclass(frozen=True)
class Arrival:
    digest: str
    first_seen_at: datetime
    is_new: bool


def arrival_of(part: Part, readable: Path, remembered: Mapping[str, datetime]) -> Arrival:
    """`readable` is the part's content, out of its archive or workbook."""
    content = hashlib.sha256()
    for chunk in chunks(readable):
        content.update(chunk)
    # A time in the future would keep the file fresh until then.
    modified_at = min(part.modified_at, datetime.now(UTC).replace(microsecond=0))
    seen_at = remembered.get(content.hexdigest())
    return Arrival(content.hexdigest(), min(modified_at, seen_at or modified_at), is_new=not seen_at)


def remember_arrivals(
    database: DuckDBPyConnection, table: Table, staged: exp.Table, loaded: exp.Table, arrivals: Mapping[int, Arrival]
) -> None:
    """`arrivals` is by file, which is known by the rows before it.

    A new file with the very rows of one that is `loaded` gets its load time. It may be those rows in another order or
    format, or a file of release 0.2.0, which remembered no digests.
    """
    new = [start for start, each in arrivals.items() if each.is_new]
    arrivals = dict(arrivals)
    for start, moment in _loaded_before(database, table, staged, loaded, new):
        if (loaded_at := moment.replace(tzinfo=UTC)) < arrivals[start].first_seen_at:
            arrivals[start] = replace(arrivals[start], first_seen_at=loaded_at)
            run(database, filled(_BACKDATE, staged=staged, moment=loaded_at, start=start))
    # Of two files with one content, the earliest comes last and is kept.
    latest_first = sorted(arrivals.values(), key=lambda each: each.first_seen_at, reverse=True)
    _remember(database, {each.digest: each.first_seen_at for each in latest_first})


def copy_arrivals(warehouse: Path, scratch: Path) -> None:
    """Creates a scratch database that remembers the same files as the warehouse that it stands in for."""
    claim_database(scratch, "files")
    with open_file(warehouse, read_only=True) as original, open_file(scratch) as copy:
        _remember(copy, first_seen(original))


def _loaded_before(
    database: DuckDBPyConnection, table: Table, staged: exp.Table, loaded: exp.Table, starts: Collection[int]
) -> list[tuple[int, datetime]]:
    values = (quoted(column.name) for column in table.columns if column.name not in FILLED_BY_THE_LOADER)
    parts = {"row_hash": call("hash", *values), "is_new": quoted("tuva_dq_rows_before").isin(*starts)}
    try:
        return run(database, filled(_LOADED_BEFORE, staged=staged, loaded=loaded, **parts)) if starts else []
    except (CatalogException, BinderException):
        # Nothing was loaded yet, or with other columns.
        return []


def first_seen(database: DuckDBPyConnection) -> dict[str, datetime]:
    """Returns when each content that the warehouse remembers was first seen, by its digest."""
    try:
        rows = database.execute("SELECT digest, first_seen_at FROM main.tuva_dq_arrivals").fetchall()
    except CatalogException:
        return {}
    return {digest: moment.replace(tzinfo=UTC) for digest, moment in rows}


def _remember(database: DuckDBPyConnection, times: Mapping[str, datetime]) -> None:
    if changed := times.items() - first_seen(database).items():
        digests, moments = zip(*((digest, moment.replace(tzinfo=None)) for digest, moment in changed), strict=True)
        database.execute(_CREATE)
        database.execute("INSERT OR REPLACE INTO main.tuva_dq_arrivals SELECT unnest(?), unnest(?)", [digests, moments])
