"""Which of a payer's columns each contract column was made from, and how many values the mapping made null."""

from collections.abc import Iterator, Mapping

import duckdb
from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.files.select.mapping import Source
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.results.mapping import MappedColumn

_NULLED = """
    SELECT CAST(data_source AS VARCHAR), tuva_dq_rows_before, tuva_dq_nulled, COUNT(*) FROM $staged
    WHERE tuva_dq_position IS NOT NULL GROUP BY ALL
"""


def mapped_columns(
    database: duckdb.DuckDBPyConnection, staged: exp.Table, table: str, sources: Mapping[int, Mapping[str, Source]]
) -> Iterator[MappedColumn]:
    """`sources` is by file, which is known by the rows before it. A source's files may spell a column differently."""
    for source, rows in map_reduce(run(database, filled(_NULLED, staged=staged)), lambda row: row[0]).items():
        files = [sources[start] for start in sorted({start for _, start, *_ in rows})]
        for column in dict.fromkeys(name for each in files for name in each):
            names = {name.lower(): name for each in files if column in each for name in each[column].file_columns}
            nulled = sum(count for *_, columns, count in rows if column in columns.split())
            yield MappedColumn(source, table, column, ", ".join(names.values()) or None, nulled)
