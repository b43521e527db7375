"""Counts the rows of a join that find no partner, on both sides."""

from collections.abc import Iterator
from fractions import Fraction

from sqlglot import exp

from tuva_dq_assets.files.duckdb_casts import inlined
from tuva_dq_assets.files.quarantine import FILE, POSITION
from tuva_dq_assets.files.running import EntryRun
from tuva_dq_assets.files.select.joining import of_side
from tuva_dq_assets.files.select.mapping import Side, fixed_source
from tuva_dq_assets.files.statements import filled, run
from tuva_dq_assets.results.mapping import LoadHold, UnmatchedRows
from tuva_dq_assets.settings import Join

_COUNTS = """
    SELECT COUNT(DISTINCT ($file, $position)) FILTER (WHERE $file IS NOT NULL),
        COUNT(DISTINCT ($file, $position)) FILTER (WHERE $file IS NOT NULL AND $other_file IS NULL),
        (SELECT COUNT(*) FROM $partners),
        COUNT(DISTINCT ($other_file, $other_position)) FILTER (WHERE $file IS NOT NULL AND $other_file IS NOT NULL)
    FROM $joined
"""


def unmatched(entry: EntryRun, max_reject_rate: float) -> Iterator[UnmatchedRows | LoadHold]:
    """Claims whose two halves do not meet also hold the gate, if there are more than may be rejected."""
    joining, table, source = entry.compiled.joining, entry.table.name, fixed_source(entry.batch.entry)
    for side in joining.joins:
        join = side.series
        assert isinstance(join, Join)
        # That most rows find no partner in a lookup is no news.
        if join.optional and not joining.brings_lines(side):
            continue
        own_rows, alone, other_rows, matched = _counts(entry, side)
        own = UnmatchedRows(source, table, entry.batch.entry.match, join.match, alone, own_rows)
        other = UnmatchedRows(source, table, join.match, entry.batch.entry.match, other_rows - matched, other_rows)
        yield from (own, other)
        is_required = joining.is_by_claim(side) and not (join.optional or join.across or join.order)
        for each in (*([own] if is_required else ()), *([other] if joining.brings_lines(side) else ())):
            if each.unmatched_count > Fraction(str(max_reject_rate)) * each.row_count:
                normal = " If that is normal, set `optional: true` in the join." if each is own else ""
                yield LoadHold(
                    source,
                    table,
                    f"{each}, so claims are incomplete.",
                    f"Ask for the missing file, or correct `using` in {entry.batch.label}.{normal}",
                )


def _counts(entry: EntryRun, side: Side) -> tuple[int, ...]:
    names = {"file": FILE, "position": POSITION}
    columns = {key: exp.column(name, quoted=True) for key, name in names.items()}
    columns |= {f"other_{key}": exp.column(of_side(side, name), quoted=True) for key, name in names.items()}
    joined = f"with_{side.name}"
    query = filled(_COUNTS, joined=exp.table_(joined), partners=exp.table_(f"{side.name}_rows"), **columns)
    assert isinstance(query, exp.Select)
    return run(entry.database, inlined(entry.compiled.steps.select(query)))[0]
