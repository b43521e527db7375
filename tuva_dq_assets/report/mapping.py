"""What a mapping did and left undone, for the terminal, `explain` and the report."""

from collections.abc import Iterator
from dataclasses import dataclass

from more_itertools import map_reduce

from tuva_dq_assets.contract.marts import most_needed_first
from tuva_dq_assets.contract.model import FILLED_BY_THE_LOADER
from tuva_dq_assets.names import counted, some, source_name
from tuva_dq_assets.results.lineage import Blame
from tuva_dq_assets.results.mapping import MAPPED_COLUMNS
from tuva_dq_assets.structural.columns import EXPECTED_COLUMNS
from tuva_dq_assets.suite.outcome import Outcome
from tuva_dq_assets.suite.sections import Section

_NAMED = 6


@dataclass(frozen=True)
class Gap:
    data_source: str | None
    table: str
    text: str

    def __str__(self) -> str:
        return f"{source_name(self.data_source)}, {self.table}: {self.text}"


def nulled(outcome: Outcome) -> list[Gap]:
    return [
        Gap(
            each.data_source,
            each.input_table_name,
            f"the mapping turned {counted(each.nulled_count, 'value')} of {each.file_columns} ({each.column_name}) "
            "into null.",
        )
        for each in sorted(outcome.rows(MAPPED_COLUMNS), key=lambda each: (-each.nulled_count, each.column_name))
        if each.nulled_count
    ]


def unmapped(outcome: Outcome) -> Iterator[Gap]:
    """Only the columns that some mart needs."""
    expected = map_reduce(outcome.rows(EXPECTED_COLUMNS), lambda each: each.table_name, lambda each: each.column_name)
    mapped = map_reduce(
        outcome.rows(MAPPED_COLUMNS),
        lambda each: (each.data_source, each.input_table_name),
        lambda each: each.column_name,
    )
    for (source, table), columns in sorted(mapped.items(), key=lambda each: str(each[0])):
        left = {*expected.get(table, ())} - {*columns, *FILLED_BY_THE_LOADER}
        if needed := [name for name, marts in most_needed_first(table, left).items() if marts]:
            yield Gap(source, table, f"not mapped, and needed by marts: {some(needed, _NAMED)}.")


def mapping_sections(outcome: Outcome) -> Iterator[Section]:
    losses = nulled(outcome)
    if gaps := [*losses, *unmapped(outcome)]:
        yield Section(Blame.UNMAPPED, list(map(str, gaps)), most=100, brief=min(len(losses), 10) + 3)
