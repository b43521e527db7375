"""Finds the columns that mark denials, voids and adjustments. The format is described at the top of `signs.yml`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from tuva_dq_assets.proposal.choices import Proposal, as_sql, as_text
from tuva_dq_assets.proposal.words import name_of
from tuva_dq_assets.settings.fields import Section
from tuva_dq_assets.settings.yaml_text import read_own_yaml

_Words = Annotated[
    frozenset[str], BeforeValidator(lambda text: frozenset().union(*(name_of(each).words for each in text.split())))
]
_Phrases = Annotated[tuple[_Words, ...], BeforeValidator(lambda text: text.split("|"))]
_Codes = Annotated[tuple[str, ...], BeforeValidator(str.split)]
_ENOUGH_IDS = 20
"""If most of so many ids end in 00, that is no chance."""


class Marker(Section):
    names: _Phrases = ()
    denied: _Codes = ()
    void: _Codes = ()
    adjusted: _Codes = ()
    plain: _Codes = ()
    plain_alone: _Codes = ()
    of_members: bool = False
    open: bool = False


class Signs(Section):
    also: _Words
    markers: tuple[Marker, ...]
    bill_type: Marker
    file_name: Marker
    original: _Phrases
    sequence: _Phrases
    whole_claim: _Words


@dataclass(frozen=True)
class Marked:
    """A column, and what its codes mean."""

    column: str
    marker: Marker
    pattern: str = ""
    """Where in the value a code stands, as for `like`, unless it is the whole."""

    def is_among(self, codes: Sequence[str]) -> str:
        """Returns SQL that is never null."""
        if self.pattern:
            cell = f"upper(coalesce({as_sql(self.column)}, ''))"
            return " or ".join(f"{cell} like {as_text(self.pattern.format(each))}" for each in codes)
        test, codes = ("not in", ["", *self.marker.plain]) if "any" in codes else ("in", codes)
        return f"upper(coalesce({as_sql(self.column)}, '')) {test} ({', '.join(map(as_text, codes))})"


@dataclass(frozen=True)
class Noticed:
    marked: Sequence[Marked]
    original: str | None
    sequence: str | None
    suffixed: str | None
    """The claim's id, if its last two digits number its versions."""


@cache
def signs() -> Signs:
    return Signs.model_validate(read_own_yaml(Path(__file__).with_suffix(".yml")))


def notice(proposal: Proposal) -> Noticed:
    """A column that feeds the contract is no sign, unless that was a guess."""
    taken = {choice.column for name, choice in proposal.choices.items() if not choice.doubt or name == "claim_id"}
    values = proposal.layout.values
    free = [name for name in proposal.layout.columns if name not in taken]
    original = next((name for name in _named(free, signs().original) if not _are_codes(values[name].counts)), None)
    numbers = (name for name in _named(free, signs().sequence) if values[name].are("line"))
    # The number of an adjustment's line is no version.
    sequence = next((name for name in numbers if not {"line", "number"} <= name_of(name).words), None)
    marked = {
        name: Marked(name, marker)
        for marker in reversed(signs().markers)
        for name in _named(free, marker.names)
        if name not in (original, sequence) and ("status" in name_of(name).words or "id" not in name_of(name).words)
    }
    found = [marked[name] for name in free if name in marked]
    found += [Marked(bill, signs().bill_type, "%__{}")] if (bill := proposal.column("bill_type_code")) else []
    names, by_name = " ".join(part.base_name.upper() for part in proposal.layout.parts), signs().file_name
    seen = {
        kind: tuple(each for each in getattr(by_name, kind) if each in names) for kind in ("denied", "void", "adjusted")
    }
    found += [Marked("file_name", by_name.model_copy(update=seen), "%{}%")] if any(seen.values()) else []
    claim = proposal.column("claim_id")
    ids = [*values[claim].counts] if claim and not (original or sequence) else []
    is_suffixed = len(ids) >= _ENOUGH_IDS and 2 * sum(each.endswith("00") for each in ids) > len(ids)
    return Noticed(found, original, sequence, claim if is_suffixed else None)


def _named(columns: Sequence[str], phrases: Sequence[frozenset[str]]) -> Iterator[str]:
    """Yields the columns that fit, the likeliest first."""
    return (name for each in phrases for name in columns if each <= name_of(name).words <= each | signs().also)


def _are_codes(values: Iterable[str]) -> bool:
    """Says whether there are values, and all are single letters, as those of a flag are."""
    return {len(each) == 1 and each.isalpha() for each in values} == {True}
