"""The connector's models and tests: an entry's text, the loader's SELECT on it, and a table of all its entries."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlglot import UnsupportedError, exp

from tuva_dq_assets.connector.casts import WarehouseCasts
from tuva_dq_assets.connector.landing import casting_of, copy_name, plain_name
from tuva_dq_assets.connector.macros import MacroCasts, Printer, jinja
from tuva_dq_assets.connector.translating import Translator
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.casting import TYPES
from tuva_dq_assets.files.duckdb_casts import DuckDbCasts
from tuva_dq_assets.files.land.reading import loaded_name
from tuva_dq_assets.files.quarantine import FAULTS, FILE, POSITION
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.compiling import DOUBT, OUTCOME, Compiled
from tuva_dq_assets.files.select.mapping import Side
from tuva_dq_assets.files.select.steps import ARRIVED_AT, DELIVERY, FILE_ORDER, aliased
from tuva_dq_assets.files.staging import Staging
from tuva_dq_assets.files.statements import filled
from tuva_dq_assets.results.mapping import LoadOutcome
from tuva_dq_assets.warehouse.sql import Expression, quoted

_OF_EVERY_ROW = {
    FILE: "CAST($cell AS TEXT)",
    POSITION: "CAST($cell AS BIGINT)",
    FILE_ORDER: "CAST($cell AS BIGINT)",
    ARRIVED_AT: "CAST($cell AS TIMESTAMP)",
    # A CSV loader makes null of an empty text.
    DELIVERY: "COALESCE(CAST($cell AS TEXT), '')",
    FAULTS: "COALESCE(CAST($cell AS TEXT), '')",
}
_WITHOUT_DECIMAL = "CASE WHEN LTRIM($id, '0123456789') = '.0' AND $id <> '.0' THEN REPLACE($id, '.0', '') ELSE $id END"
_REJECTED = f"{OUTCOME} = '{LoadOutcome.QUARANTINED}'"
_TESTS = {
    "is_whole": f"""\
-- Fails if more than `files.max_reject_rate` of the rows are broken, cannot be cast, or are lines without a header.
select count(*) as rows_read from ({{rows}}) as entries
having sum(case when {_REJECTED} then 1 else 0 end) > {{rate:f}} * count(*)
""",
    "has_no_rejects": f"""\
-- Counts those rows, which the table leaves out.
{{{{{{{{ config(severity='warn') }}}}}}}}
select {FAULTS} from ({{rows}}) as entries where {_REJECTED}
""",
    "is_not_in_doubt": f"""\
-- Fails for the rows that make a total doubtful, as when one is replaced by its own negation.
select {DOUBT} from ({{rows}}) as entries where {DOUBT} is not null
""",
}


@dataclass
class Models:
    """With `copies`, they read the Parquet files in that folder, and otherwise dbt sources."""

    printer: Printer
    copies: Path | None
    is_portable: bool
    """Says whether they do without what only DuckDB has."""
    files: dict[str, str] = field(default_factory=dict)
    """By path. A model comes after those that it refers to."""
    sources: dict[str, list[str]] = field(default_factory=dict)
    """By table, the columns that it must have."""

    def add(self, staging: Staging, *, is_copied: bool) -> None:
        table, path = staging.table, f"models/final/{staging.table.name}.sql"
        if is_copied:
            self.files[path] = self._reading(table.name, exp.select("*"), [each.name for each in table.columns])
        elif staging.entries:
            names = [self._entry(entry, place) for place, entry in enumerate(staging.entries)]
            columns: dict[str, Expression] = {each.name: quoted(each.name) for each in table.columns}
            columns |= {name: filled(_WITHOUT_DECIMAL, id=quoted(name)) for name in sorted(staging.tidied.floats)}
            loaded = exp.select(*aliased(columns)).where(quoted(OUTCOME).eq(LoadOutcome.LOADED.value))
            selects = (self.printer.sql(loaded.from_(_ref(name))) for name in names)
            self.files[path] = "\nUNION ALL\n".join(selects) + "\n"
            rows = "\n    union all ".join(
                f"select {OUTCOME}, {FAULTS}, {DOUBT} from {{{{ ref('{each}') }}}}" for each in names
            )
            for name, test in _TESTS.items():
                self.files[f"tests/{table.name}_{name}.sql"] = test.format(rows=rows, rate=staging.max_reject_rate)
        else:
            nulls = {each.name: exp.cast(exp.null(), TYPES[each.family], dialect="duckdb") for each in table.columns}
            empty = exp.select(*aliased({**nulls})).limit(0)
            self.files[path] = f"-- No file was delivered for this table.\n{self.printer.sql(empty)}\n"

    def _entry(self, entry: EntryRun, place: int) -> str:
        """Adds the entry's models, and returns the name of the last."""
        bound, casting = entry.with_entry(entry.batch.entry).bound, casting_of(entry)
        own = WarehouseCasts(self.printer.engine, casting) if self.is_portable else DuckDbCasts({casting: ()})
        texts = [self._text(copy_name(entry.table, place, side), side) if side.files else None for side in bound.sides]
        try:
            if isinstance(own, WarehouseCasts):
                Translator(self.printer, own).translate(bound)
            select = Compiled(bound, texts, MacroCasts(self.printer, own)).select
            for step in select.ctes if self.printer.engine.repeats_expressions else ():
                step.set("materialized", True)
            model = self.printer.sql(select)
        except UnsupportedError as error:
            raise TuvaDqError(
                f"{entry.batch.label} cannot be carried over to {self.printer.engine.name}: {error}.",
                "Write it in the SQL that docs/connector.md lists, or leave it out and add it to the model afterwards.",
            ) from None
        name = f"{copy_name(entry.table, place)}__mapped"
        self.files[f"models/staging/{name}.sql"] = f"{model}\n"
        return name

    def _text(self, name: str, side: Side) -> Expression:
        cells = [plain_name(loaded_name(each)) for each in side.cells]
        own = {each: filled(template, cell=quoted(each)) for each, template in _OF_EVERY_ROW.items()}
        select = exp.select("*") if self.copies else exp.select(*map(quoted, cells), *aliased(own))
        self.files[f"models/staging/{name}__text.sql"] = self._reading(name, select, [*cells, *own])
        return _ref(f"{name}__text")

    def _reading(self, name: str, select: exp.Select, columns: Sequence[str]) -> str:
        self.sources[name] = list(columns)
        if not self.copies:
            return self.printer.sql(select.from_(exp.Table(this=jinja(f"source('landed', '{name}')")))) + "\n"
        copy = filled(
            "read_parquet($path, hive_partitioning = false)", path=glob.escape(f"{self.copies / name}.parquet")
        )
        return f"-- depends_on: {{{{ ref('landing') }}}}\n{self.printer.sql(select.from_(exp.Table(this=copy)))}\n"


def _ref(model: str) -> exp.Table:
    return exp.Table(this=jinja(f"ref('{model}')"))
