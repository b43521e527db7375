"""Finds the columns that mark denials, voids and adjustments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tuva_dq_assets.lexicon.signs import Marker, has_telling_word, named, signs
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.proposal.choices import Proposal, as_sql, as_text

_ENOUGH_IDS = 20
"""If most of so many ids end in 00, that is no chance."""
_MOST_CODES = 20
"""A column with more values than this holds names or notes, in which any word may turn up."""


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


def notice(proposal: Proposal) -> Noticed:
    """A column that feeds the contract is no sign, unless that was a guess."""
    taken = {choice.column for name, choice in proposal.choices.items() if not choice.doubt or name == "claim_id"}
    values = proposal.layout.values
    free = [name for name in proposal.layout.columns if name not in taken]
    original = next((name for name in named(free, signs().original) if not _are_codes(values[name].counts)), None)
    numbers = (name for name in named(free, signs().sequence) if values[name].are("line"))
    # The number of an adjustment's line is no version.
    sequence = next((name for name in numbers if not {"line", "number"} <= name_of(name).words), None)
    marked = {
        name: Marked(name, marker)
        for marker in reversed(signs().markers)
        for name in named(free, marker.names)
        if name not in (original, sequence) and ("status" in name_of(name).words or "id" not in name_of(name).words)
    }
    for name in (each for each in free if each not in (*marked, original, sequence)):
        codes = {each.upper() for each in values[name].counts}
        if codes.intersection(signs().by_values.codes) and len(codes) <= _MOST_CODES:
            marked[name] = Marked(name, signs().by_values)
        elif has_telling_word(name):
            marked[name] = Marked(name, signs().by_word)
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


def _are_codes(values: Iterable[str]) -> bool:
    """Says whether there are values, and all are single letters, as those of a flag are."""
    return {len(each) == 1 and each.isalpha() for each in values} == {True}
