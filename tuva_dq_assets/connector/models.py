"""The connector's models: an entry's text, that text mapped and cast, and a table of all its entries."""

import glob
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlglot import exp

from tuva_dq_assets.connector.macros import Macros, constant, inert, rendered
from tuva_dq_assets.contract.model import FILE_NAME, INGEST_DATETIME, Column, Table
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.files.casting import TYPES
from tuva_dq_assets.files.footers import NO_RECORD, most_trailer_fields
from tuva_dq_assets.files.mapped_rows import MappedRows
from tuva_dq_assets.files.quarantine import FAULTS, FILE, POSITION
from tuva_dq_assets.files.reading import Csv, loaded_name
from tuva_dq_assets.files.rows import Casting, is_typed, uncast
from tuva_dq_assets.warehouse.sql import quoted

ARRIVED_AT = "tuva_dq_arrived_at"
_FIRST_SEEN_AT = "tuva_dq_first_seen_at"

_FROM_FILES = """\
-- The payer's files, as text. In another warehouse, select the same columns from the table that your loader fills.
with lines as (
    select *, row_number() over () as {position}
    from read_csv(
        {pattern},
        delim = {delimiter}, quote = {quote}, escape = {quote}, skip = {skip}, header = true, comment = '',
        all_varchar = true, union_by_name = true, null_padding = true, parallel = false, hive_partitioning = false,
        filename = 'tuva_dq_path'
    )
),

counted as (
    select *, list_filter(
        list_value(*columns(* exclude ({position}, tuva_dq_path))), lambda cell: trim(cell) <> ''
    ) as tuva_dq_cells
    from lines
)

select
    counted.* exclude (tuva_dq_path, tuva_dq_cells),
    tuva_dq_path[{start}:] as {file},
    make_timestamp(floor(epoch(files.last_modified))::bigint * 1000000) as {arrived_at}
from counted
join read_blob({pattern}) as files on files.filename = counted.tuva_dq_path
-- An empty row, a total or a trailer is no record.
where len(tuva_dq_cells) > {most} or not list_bool_or(
    [len(tuva_dq_cells) = 0]
    || list_transform(tuva_dq_cells, lambda cell: cell = 'T' or regexp_full_match(cell, {footer}))
)
"""
_FROM_COPIES = """\
-- dbt cannot read these files as tuva-dq does, so this reads its copy. Run `tuva-dq map --dbt` again after each
-- delivery, or select the same columns from the table that your loader fills.
select * from read_parquet({pattern}, union_by_name = true, hive_partitioning = false)
"""
_ARRIVALS = """\
-- Every version of every file that a build has met, with a digest of its rows. A copy of a file has a new modification
-- time and the same digest, so it keeps the load time of the original. A full refresh must not forget them.
{{{{ config(materialized='incremental', full_refresh=false) }}}}

select {file}, {arrived_at}, cast(sum(md5_number_lower(
    concat_ws(chr(31), *columns(* exclude ({file}, {position}, {arrived_at})))
)) as varchar) as digest
from {{{{ ref('{text}') }}}}
group by {file}, {arrived_at}
{{% if is_incremental() %}}
except select * from {{{{ this }}}}
{{% endif %}}
"""
_WITH_FIRST_SEEN = """
left join (
    select {file}, {arrived_at}, max(first_seen_at) as {first_seen_at}
    from (select *, min({arrived_at}) over (partition by digest) as first_seen_at from {{{{ ref('{arrivals}') }}}})
    group by {file}, {arrived_at}
) as arrivals using ({file}, {arrived_at})"""
_MAPPED = """\
with cells as (
    select
        {cells}
    from {{{{ ref('{text}') }}}}
),

-- The mapping.
mapped as (
    select
        {mapped}
    from cells
),

typed as (
    select
        *,
        {typed}
    from mapped
)

select
    {columns},
    concat_ws(
        '; ',
        {faults}
    ) as {fault_column},
    {file}
from typed{first_seen}
"""
_TABLE = """\
with entries as (
    {entries}
)

select
    {columns}
from entries
"""
_ENTRY = """\
select * from {{{{ ref('{mapped}') }}}}
    where {faults} = ''"""
_LATEST = """
    -- A key that a later file sends again replaces the earlier row.
    qualify {has_null}
        or rank() over (partition by {key} order by parse_filename({file}) desc, {file} desc) = 1"""


@dataclass(frozen=True)
class EntryModels:
    name: str
    files: Sequence[MappedRows]

    @property
    def text_name(self) -> str:
        return f"{self.name}__text"

    @property
    def mapped_name(self) -> str:
        return f"{self.name}__mapped"

    @property
    def arrivals_name(self) -> str:
        return f"{self.name}__arrivals"

    @property
    def replaces(self) -> bool:
        return self.files[0].batch.entry.repeats == "latest"

    @property
    def file_columns(self) -> list[str]:
        """Those that the mapping reads."""
        return list(dict.fromkeys(name for source in self.files[-1].sources.values() for name in source.file_columns))

    def from_files(self, folder: Path) -> str | None:
        """None if DuckDB's reader cannot take them as they lie."""
        first, entry = self.files[0].file, self.files[0].batch.entry
        is_plain = all(not each.part.member and each.part.suffix != ".xlsx" for each in self.files)
        if not (isinstance(first, Csv) and is_plain and entry.encoding.startswith("utf-8")):
            return None
        texts = {
            "pattern": pattern_in(folder, entry.match),
            "delimiter": first.header.delimiter,
            "quote": '"' if first.is_quoted else "",
            "footer": NO_RECORD,
        }
        return _FROM_FILES.format(
            **{name: constant(text) for name, text in texts.items()},
            skip=first.header.title_lines,
            start=name_start(folder),
            most=most_trailer_fields(len(first.columns)),
            position=POSITION,
            file=FILE,
            arrived_at=ARRIVED_AT,
        )

    def arrivals(self) -> dict[str, str]:
        """The model that remembers when each content was first seen, by name, unless the files bring a load time."""
        model = _ARRIVALS.format(text=self.text_name, file=FILE, position=POSITION, arrived_at=ARRIVED_AT)
        return {self.arrivals_name: model} if self.files[-1].is_dated_by_arrival else {}

    def mapped(self, macros: Macros, floats: Collection[str]) -> str:
        """`floats` are the columns whose values lose a `.0`."""
        rows, casting = self.files[-1], self._casting
        cells = [f"{macros.cleaned(name, casting)} as {_name(loaded_name(name))}" for name in self.file_columns]
        mapped = [
            f"nullif({rendered(exp.cast(source.sql, 'text'))}, '') as {_name(name)}"
            if not isinstance(source.sql, exp.Column)
            else f"{rendered(source.sql)} as {_name(name)}"
            for name, source in rows.sources.items()
        ]
        typed = {
            each: quoted(f"{each.name} typed")
            for each in rows.table.columns
            if each.name in rows.sources and is_typed(each)
        }
        fillings = {FILE_NAME: FILE, INGEST_DATETIME: f"coalesce({_FIRST_SEEN_AT}, {ARRIVED_AT})"}
        first_seen = _WITH_FIRST_SEEN.format(
            arrivals=self.arrivals_name, file=FILE, arrived_at=ARRIVED_AT, first_seen_at=_FIRST_SEEN_AT
        )

        def value(column: Column) -> str:
            if column in typed:
                return rendered(typed[column])
            if column.name in rows.sources:
                return macros.without_decimal(column.name) if column.name in floats else _name(column.name)
            return f"cast({fillings.get(column.name, 'null')} as {TYPES[column.family].lower()})"

        faults = (macros.fault(quoted(each.name), cell, uncast(each), casting) for each, cell in typed.items())
        return _MAPPED.format(
            text=self.text_name,
            cells=_listed([*cells, FILE, POSITION, ARRIVED_AT], 8),
            mapped=_listed([*mapped, FILE, ARRIVED_AT], 8),
            typed=_listed([f"{macros.typed(each, casting)} as {rendered(cell)}" for each, cell in typed.items()], 8),
            columns=_listed([f"{value(each)} as {_name(each.name)}" for each in rows.table.columns], 4),
            faults=_listed([*faults] or ["null"], 8),
            fault_column=FAULTS,
            first_seen=first_seen if rows.is_dated_by_arrival else "",
            file=FILE,
        )

    @property
    def _casting(self) -> Casting:
        formats = {each.casting.date_format for each in self.files} - {None}
        if len(formats) > 1:
            raise TuvaDqError(
                f"{self.files[0].batch.label}: some of its files have the month first in dates, and others the day.",
                "Give each kind an entry, with its `date_format`.",
            )
        return replace(self.files[-1].casting, date_format=next(iter(formats), None))


def pattern_in(folder: Path, pattern: str) -> str:
    return f"{glob.escape(str(folder))}/{pattern}"


def name_start(folder: Path) -> int:
    """Where the name within `folder` starts in a file's path. SQL counts from 1."""
    return len(f"{folder}/") + 1


def from_copies(folder: Path) -> str:
    return _FROM_COPIES.format(pattern=constant(pattern_in(folder, "*.parquet")))


def table_model(table: Table, entries: Sequence[EntryModels]) -> str:
    key = [_name(column.name) for column in table.columns if column.is_primary_key]
    latest = _LATEST.format(has_null=" or ".join(f"{name} is null" for name in key), key=", ".join(key), file=FILE)
    selects = (
        _ENTRY.format(mapped=each.mapped_name, faults=FAULTS) + (latest if each.replaces else "") for each in entries
    )
    columns = _listed([_name(column.name) for column in table.columns], 4)
    return _TABLE.format(entries="\n    union all\n    ".join(selects), columns=columns)


def empty_model(table: Table) -> str:
    nulls = [f"cast(null as {TYPES[each.family].lower()}) as {_name(each.name)}" for each in table.columns]
    return f"-- No file was delivered for this table.\nselect\n    {_listed(nulls, 4)}\nwhere false\n"


def _name(column: str) -> str:
    return inert(quoted(column).sql("duckdb"))


def _listed(items: Sequence[str], indent: int) -> str:
    return (",\n" + " " * indent).join(items)
