"""Tells whose files a refused load was about, so that a letter can name a source's own and no other's."""

import re
from collections.abc import Iterator

from tuva_dq_assets.files.discovery import Delivery
from tuva_dq_assets.files.select.mapping import fixed_source
from tuva_dq_assets.results.mapping import RefusedFile


def refused_files(cause: str, delivery: Delivery, run_id: str) -> Iterator[RefusedFile]:
    """Yields each line of an error's `cause` that names files of one source, and no other file."""
    owners: dict[str, set[tuple[str | None, str | None]]] = {part.name: {(None, None)} for part in delivery.others}
    for table, batches in delivery.batches.items():
        for batch in batches:
            for part in (part for _, parts in batch.series for part in parts):
                owners.setdefault(part.name, set()).add((fixed_source(batch.entry), table))
    # The longest first, since one name can be a part of another.
    names = re.compile("|".join(map(re.escape, sorted(owners, key=len, reverse=True))))
    for line in dict.fromkeys(cause.splitlines()) if owners else ():
        named = {owner for name in names.findall(line) for owner in owners[name]}
        tables = sorted(table for _, table in named if table)
        if len(tables) == len(named) and len(sources := {source for source, _ in named}) == 1:
            yield RefusedFile(sources.pop(), tables[0], line.strip(), run_id)
