"""Loads the files, writes models for them, and runs those to see that they give the same rows."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import duckdb
import jinja2
from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.connector import guards, models
from tuva_dq_assets.connector.macros import Macros
from tuva_dq_assets.connector.models import ARRIVED_AT, EntryModels
from tuva_dq_assets.connector.project import project_files
from tuva_dq_assets.connector.saving import refuse_other_folder, save
from tuva_dq_assets.contract.model import INGEST_DATETIME, Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.discovery import Batch
from tuva_dq_assets.files.loading import Loader
from tuva_dq_assets.files.mapped_rows import MappedRows
from tuva_dq_assets.files.quarantine import BOOKKEEPING, FAULTS, FILE, POSITION
from tuva_dq_assets.files.reading import loaded_name
from tuva_dq_assets.files.staging import Staging
from tuva_dq_assets.files.statements import count, filled
from tuva_dq_assets.names import counted, some
from tuva_dq_assets.paths.privacy import creating_privately
from tuva_dq_assets.pipeline.planning import make_plan
from tuva_dq_assets.settings import Request
from tuva_dq_assets.warehouse.sql import literal, quoted


def write_connector(folder: Path, request: Request) -> Iterator[str]:
    """Yields what there is to tell. In one that it wrote before, it renews the copies and the unedited files."""
    if not (request.files.dir and request.files.tables):
        raise TuvaDqError(
            "There is no saved mapping.", "Run `tuva-dq map DIR` on the folder of the payer's files first."
        )
    refuse_other_folder(folder)
    plan, copies = make_plan(request, builds=False), request.state.create("copies")
    with (
        creating_privately(),
        request.state.scratch() as scratch,
        duckdb.connect(scratch / "scratch.duckdb") as database,
    ):
        writer = Writer(Loader(database, str, request, "", datetime.now(UTC)), request.files.dir, scratch, copies)
        batches = writer.loader.find(request.files.dir, plan.contract).batches
        for table in plan.contract.tables:
            writer.add(table, batches.get(table.name, ()))
    files = project_files(plan.contract, plan.domains) | writer.files | {"macros/casting.sql": str(writer.macros)}
    files["tests/every_file_is_read.sql"] = guards.all_read(
        request.files.dir, [*writer.patterns, *request.files.ignore]
    )
    kept = save(folder, files)
    yield f"Wrote a dbt connector to {folder}."
    if any(name.startswith(("models/", "macros/")) for name in kept):
        yield "You have edited its SQL, so its rows were not compared with those that tuva-dq loads."
    else:
        yield from writer.comparisons
    yield from writer.remarks
    if kept:
        yield f"Kept, as you have edited them: {some(kept, 10)}. Delete one to have it anew."
    if any(rule.quarantine for rule in request.rules):
        yield "Rules with `quarantine: true` are not part of it: the rows that fail them are built."


@dataclass
class Writer:
    loader: Loader
    inbox: Path
    scratch: Path
    copies: Path
    macros: Macros = field(default_factory=Macros)
    files: dict[str, str] = field(default_factory=dict)
    patterns: list[str] = field(default_factory=list)
    """Of the files that are read where they lie."""
    comparisons: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def add(self, table: Table, batches: Sequence[Batch]) -> None:
        final, max_reject_rate = f"models/final/{table.name}.sql", self.loader.request.files.max_reject_rate
        staging = self.loader.stage(table, batches, on_text=self._copy_text)
        staging.quarantine.refuse_above(max_reject_rate, table.name, staging.rows_read, staging.in_their_words)
        if not batches:
            self.files[final] = models.empty_model(table)
        elif not all(batch.entry.columns for batch in batches):
            self._copy(
                exp.select(exp.Star(except_=list(map(quoted, BOOKKEEPING)))).from_(staging.quarantine.staged),
                table.name,
                0,
            )
            self.files[final] = self._from_copies(table.name, table.name)
        else:
            by_label = map_reduce(staging.mapped.values(), lambda rows: rows.batch.label)
            entries = [EntryModels(_entry_name(files[0], batches), files) for files in by_label.values()]
            mapped = {name: model for each in entries for name, model in each.arrivals().items()}
            mapped |= {each.mapped_name: each.mapped(self.macros, staging.tidied.floats) for each in entries}
            self.files[final] = models.table_model(table, entries)
            self.files[f"tests/{table.name}_is_whole.sql"] = guards.wholeness(entries, max_reject_rate)
            self.files[f"tests/{table.name}_has_no_rejects.sql"] = guards.rejects(entries)
            texts = self._texts(staging, entries, mapped | {table.name: self.files[final]})
            self.files |= {f"models/staging/{name}.sql": sql for name, sql in (texts | mapped).items()}

    def _texts(self, staging: Staging, entries: Sequence[EntryModels], others: dict[str, str]) -> dict[str, str]:
        """The files themselves if that gives the loader's rows, and else copies."""

        def texts(direct: Mapping[str, str | None]) -> dict[str, str]:
            return {
                each.text_name: direct.get(each.name) or models.from_copies(self._scratch_of(each.files[0].batch.label))
                for each in entries
            }

        direct = {each.name: each.from_files(self.inbox) for each in entries}
        tests = {each.name: guards.files_fit(each, self.inbox) for each in entries if direct[each.name]}
        differing = None
        with suppress(duckdb.Error):
            differing = self._differing(staging, texts(direct) | others) or sum(map(self._failing, tests.values()))
        if differing != 0:
            direct, tests, differing = {}, {}, self._differing(staging, texts({}) | others)
        self.files |= {f"tests/{name}__files_fit.sql": sql for name, sql in tests.items()}
        self.patterns += [each.files[0].batch.entry.match for each in entries if each.name in tests]
        name, rows = staging.table.name, counted(count(self.loader.database, staging.quarantine.staged), "row")
        same = f"{differing:,} rows are not as tuva-dq loads them" if differing else f"the same {rows} as tuva-dq loads"
        self.comparisons.append(f"{name}: {same}.")
        return {
            each.text_name: direct.get(each.name) or self._from_copies(each.files[0].batch.label, each.name)
            for each in entries
        }

    def _differing(self, staging: Staging, own: Mapping[str, str]) -> int:
        """Runs the models, which are in the order in which they refer to each other."""
        database = self.loader.database
        for name, model in own.items():
            database.execute(f"CREATE OR REPLACE TEMP VIEW {quoted(name).sql('duckdb')} AS {self._compiled(model)}")
        # A file's time may lie after `--as-of`, or after this machine's clock.
        columns = [quoted(column.name) for column in staging.table.columns if column.name != INGEST_DATETIME]
        built, loaded = (
            exp.select(*columns).from_(each)
            for each in (exp.table_(staging.table.name, quoted=True), staging.quarantine.staged)
        )
        return sum(
            count(database, one.except_(other, distinct=False).subquery())
            for one, other in ((built, loaded), (loaded, built))
        )

    def _failing(self, test: str) -> int:
        return len(self.loader.database.execute(self._compiled(test)).fetchall())

    def _compiled(self, model: str) -> str:
        """As dbt's first build would."""
        return jinja2.Template(f"{self.macros}\n{model}").render(
            ref=lambda other: quoted(other).sql("duckdb"), config=lambda **_: "", is_incremental=lambda: False
        )

    def _copy_text(self, rows: MappedRows, rows_before: int) -> None:
        cells = [quoted(loaded_name(name)).as_(name, quoted=True) for name in rows.file.columns]
        origin = (FILE, filled("rowid + 1").as_(POSITION), literal(rows.arrived_at).as_(ARRIVED_AT))
        self._copy(
            exp.select(*cells, *origin).from_(rows.text).where(quoted(FAULTS).eq("")), rows.batch.label, rows_before
        )

    def _copy(self, rows: exp.Select, label: str, rows_before: int) -> None:
        (folder := self._scratch_of(label)).mkdir(exist_ok=True)
        self.loader.database.sql(rows.sql("duckdb")).write_parquet(str(folder / f"{rows_before}.parquet"))

    def _scratch_of(self, label: str) -> Path:
        return self.scratch / sha256(label.encode()).hexdigest()

    def _from_copies(self, label: str, name: str) -> str:
        shutil.rmtree(self.copies / name, ignore_errors=True)
        self._scratch_of(label).rename(self.copies / name)
        self.remarks.append(
            f"{name} is read from a copy in {self.copies}, which is patient data. Run this again after each delivery."
        )
        return models.from_copies(self.copies / name)


def _entry_name(rows: MappedRows, batches: Sequence[Batch]) -> str:
    """The first keeps its name when a second payer is added."""
    place = batches.index(rows.batch)
    return f"{rows.table.name}_{place + 1}" if place else rows.table.name
