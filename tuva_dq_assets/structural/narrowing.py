"""On an embedded warehouse, finds the few rows that could fail the key check.

Sorting 64-bit hashes takes a fraction of the time and memory of grouping by the keys themselves. Equal keys
have equal hashes, so the rows that are left out are unique. Those that are kept go to the ordinary grouped
query, so a collision costs time, and never changes a count.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlglot import exp

from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.sql import Expression, is_null

MIN_ROWS = 200_000
"""Below this, importing NumPy takes longer than the grouped query."""

_NULL_KEY = 0
# With more suspects than this, looking them up costs more than grouping every row.
_MOST_SUSPECTS = 0.1


@dataclass(frozen=True)
class Narrowed:
    row_count: int
    is_suspect: Expression


def key_hash(parts: Sequence[Expression]) -> Expression:
    return exp.Anonymous(this="hash", expressions=[part.copy() for part in parts])


@contextmanager
def narrowed(warehouse: Warehouse, table: exp.Table, parts: Sequence[Expression]) -> Iterator[Narrowed]:
    import numpy as np

    hashed = exp.case().when(exp.or_(*map(is_null, parts)), str(_NULL_KEY)).else_(key_hash(parts))
    hashes = warehouse.fetch_array(exp.select(hashed).from_(table))
    hashes.sort()
    row_count, has_null_key = len(hashes), _NULL_KEY in hashes[:1]
    is_repeat = hashes[1:] == hashes[:-1]
    if np.count_nonzero(is_repeat) > _MOST_SUSPECTS * row_count:
        suspects = None
    else:
        suspects = np.unique(np.concatenate([hashes[1:][is_repeat], hashes[: int(has_null_key)]]))
    del hashes, is_repeat
    if suspects is None or not len(suspects):
        yield Narrowed(row_count, exp.convert(suspects is None))
        return
    with warehouse.lending_array(suspects) as lent:
        yield Narrowed(row_count, hashed.isin(query=exp.select("*").from_(lent)))
