"""`tuva-dq land`: the files, held to all of the loader's guards, as tables of text for a connector to read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from more_itertools import duplicates_everseen
from sqlglot import exp

from tuva_dq_assets.contract.model import Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.arrivals import copy_arrivals
from tuva_dq_assets.files.casting import Casting
from tuva_dq_assets.files.discovery import Batch
from tuva_dq_assets.files.lacking import lacking_members
from tuva_dq_assets.files.loading import Loader
from tuva_dq_assets.files.ownership import claim_database
from tuva_dq_assets.files.quarantine import BOOKKEEPING
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.mapping import MAIN, Side
from tuva_dq_assets.files.staging import Staging
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.paths.privacy import creating_privately
from tuva_dq_assets.pipeline.planning import make_plan
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.settings import Request
from tuva_dq_assets.warehouse.engines.duckdb import open_file
from tuva_dq_assets.warehouse.sql import Expression, quoted

COPIES, _ARRIVALS = "copies", "arrivals.duckdb"
# A line that could not be parsed is a row with a fault, so that the connector's tests count it.
_WITH_BROKEN_LINES = """
    SELECT * EXCLUDE (tuva_dq_record) FROM $text UNION ALL BY NAME
    SELECT file AS tuva_dq_file, reason AS tuva_dq_faults FROM $rejected WHERE list_contains($files, file)
"""


@dataclass
class Landed:
    """The loader's rows in a scratch database, and the copies in a scratch folder."""

    plan: Plan
    loader: Loader
    folder: Path
    as_csv: bool
    stagings: list[Staging] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """Those of the copies, without a suffix."""
    copied_whole: list[str] = field(default_factory=list)
    """The tables with files in the contract's columns, which are copied as the loader has them."""

    def add(self, table: Table, batches: Sequence[Batch]) -> None:
        is_mapped = all(batch.entry.columns for batch in batches)

        def copy_text(entry: EntryRun) -> None:
            casting_of(entry)
            for side, text, own in zip(entry.bound.sides, entry.texts, entry.landings, strict=True):
                if text:
                    rows = filled(_WITH_BROKEN_LINES, text=text, rejected=own.quarantine.rejected, files=[*side.files])
                    self._copy(copy_name(table, batches.index(entry.batch), side), rows)

        staging = self.loader.stage(table, batches, on_entry=copy_text if is_mapped else None)
        staging.quarantine.refuse_above(staging.max_reject_rate, table.name, staging.rows_read, staging.in_their_words)
        for hold in staging.holds:
            raise TuvaDqError(f"{table.name}: {hold.reason}", hold.next_step)
        if not is_mapped:
            rows = exp.select(exp.Star(except_=list(map(quoted, BOOKKEEPING)))).from_(staging.quarantine.staged)
            self._copy(table.name, rows)
            self.copied_whole.append(table.name)
        self.stagings.append(staging)

    def _copy(self, name: str, query: Expression) -> None:
        rows = self.loader.database.sql(query.sql("duckdb"))
        names = dict(zip(rows.columns, map(plain_name, rows.columns), strict=True))
        for twice in duplicates_everseen(names.values()):
            raise TuvaDqError(f"Two columns of {name} would both be called {twice}.", "Have one of them renamed.")
        rows = rows.select(", ".join(quoted(old).as_(new, quoted=True).sql("duckdb") for old, new in names.items()))
        rows.write_parquet(str(self.folder / f"{name}.parquet"))
        if self.as_csv:
            rows.write_csv(str(self.folder / f"{name}.csv"))
        self.names.append(name)


@contextmanager
def landing(request: Request, *, as_csv: bool = False) -> Iterator[Landed]:
    """Loads the files. If the block ends well, their copies replace the earlier ones in the state folder."""
    if not (request.files.dir and request.files.tables):
        raise TuvaDqError(
            "There is no saved mapping.", "Run `tuva-dq map DIR` on the folder of the payer's files first."
        )
    plan, copies = make_plan(request, builds=False), request.state.create(COPIES)
    with creating_privately(), request.state.scratch() as scratch:
        claim_database(copies / _ARRIVALS, "files")
        copy_arrivals(copies / _ARRIVALS, path := scratch / "scratch.duckdb")
        with open_file(path) as database:
            landed = Landed(plan, Loader(database, str, request, "", datetime.now(UTC)), scratch, as_csv)
            delivery = landed.loader.find(request.files.dir, plan.contract)
            for hold in lacking_members(delivery, plan.tables):
                raise TuvaDqError(f"{hold.input_table_name}: {hold.reason}", hold.next_step)
            for table in plan.contract.tables:
                landed.add(table, delivery.batches.get(table.name, ()))
            yield landed
        copy_arrivals(path, copies / _ARRIVALS)
        new = [each.replace(copies / each.name) for each in [*scratch.iterdir()] if each.stem in landed.names]
        for stale in {*copies.glob("*.parquet"), *copies.glob("*.csv")} - {*new}:
            stale.unlink()


def copy_name(table: Table, place: int, side: Side | None = None) -> str:
    """Returns the name of an entry, or of one of its joins. The first keeps its name when a second payer is added."""
    name = f"{table.name}_{place + 1}" if place else table.name
    return f"{name}__{side.name}" if side and side.name != MAIN else name


def plain_name(column: str) -> str:
    """Returns a name that every warehouse takes, such as `paid_amount` for `paid amount`."""
    name = re.sub(r"[^a-z0-9_]", lambda odd: "_" if odd[0] in " -" else f"_x{ord(odd[0]):x}", column)
    return f"_{name}" if name[:1].isdigit() else name


def casting_of(entry: EntryRun) -> Casting:
    """Returns how the entry's text is read. The loader decides that for each file, and a model for all of them."""
    first, *others = entry.casts.files
    if any(each.date_format != first.date_format for each in others):
        raise TuvaDqError(
            f"{entry.batch.label}: some of its files have the month first in dates, and others the day.",
            "Give each kind an entry, with its `date_format`.",
        )
    if first.first_birth_year != entry.batch.entry.first_birth_year:
        raise TuvaDqError(
            f"{entry.batch.label}: the century of its births was inferred from the files, which a model cannot do.",
            f"Set `first_birth_year: {first.first_birth_year}` in it, and run `tuva-dq map --dbt` again.",
        )
    return replace(first, grouped=all(each.grouped for each in entry.casts.files), today=exp.CurrentDate())
