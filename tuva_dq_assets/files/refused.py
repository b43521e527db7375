"""Tells whose files a refused load was about, so that a letter can name a source's own and no other's."""

import re
from collections.abc import Iterator

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.files.discovery import Delivery
from tuva_dq_assets.results.mapping import RefusedFile
from tuva_dq_assets.settings import Entry


def refused_files(cause: str, delivery: Delivery, run_id: str) -> Iterator[RefusedFile]:
    """Yields each line of an error's `cause` that names files of one source, and no other file."""
    owners: dict[str, set[tuple[str | None, str | None]]] = {part.name: {(None, None)} for part in delivery.others}
    for table, batches in delivery.batches.items():
        for batch in batches:
            for part in batch.parts:
                owners.setdefault(part.name, set()).add((_fixed_source(batch.entry), table))
    # The longest first, since one name can be a part of another.
    names = re.compile("|".join(map(re.escape, sorted(owners, key=len, reverse=True))))
    for line in dict.fromkeys(cause.splitlines()) if owners else ():
        named = {owner for name in names.findall(line) for owner in owners[name]}
        tables = sorted(table for _, table in named if table)
        if len(tables) == len(named) and len(sources := {source for source, _ in named}) == 1:
            yield RefusedFile(sources.pop(), tables[0], line.strip(), run_id)


def _fixed_source(entry: Entry) -> str | None:
    """Returns the source that the entry gives to all its rows, or None if the rows name their own."""
    text = re.fullmatch("'((?:[^']|'')*)'", ((entry.columns or {}).get(DATA_SOURCE) or "").strip())
    return text[1].replace("''", "'") if text else None
