"""Finds the columns that mark denials, voids and adjustments."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tuva_dq_assets.files.denial_codes import MOST_CODES
from tuva_dq_assets.lexicon.signs import Marker, has_telling_word, is_of_something_else, named, signs
from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.proposal.choices import Proposal, as_sql, as_text
from tuva_dq_assets.proposal.layouts import Layout

_ENOUGH_IDS = 20
"""If most of so many ids end in 00, that is no chance."""
_ENOUGH_LINKS, _LEAST_LINKED = 5, 0.1
"""So many of a column's values, and such a share, are not a person's claim ids by chance."""


@dataclass(frozen=True)
class Marked:
    """A column, and what its codes mean."""

    column: str
    marker: Marker
    pattern: str = ""
    """Where in the value a code stands, as for `like`, unless it is the whole."""

    @property
    def label(self) -> str:
        """The load knows by the word in it that a file's name has been asked about."""
        words = " or ".join(self.marker.codes)
        return f"{words} in a file's name" if self.column == "file_name" else self.column

    def voids_all(self, layout: Layout) -> bool:
        """Says whether it marks every file of the layout as void, or every row of the sample."""
        void = self.marker.void
        if self.column == "file_name":
            return all(any(word in part.base_name.upper() for word in void) for part in layout.parts)
        cells = {(row[self.column] or "").upper() for row in layout.first_rows}
        return bool(cells) and (not cells & {"", *self.marker.plain} if "any" in void else cells <= {*void})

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


def notice_of_members(proposal: Proposal) -> list[Marked]:
    """A status marks its rows although it feeds the contract too."""
    values, end = proposal.layout.values, proposal.column("enrollment_end_date")
    free = [name for name in proposal.layout.columns if name != end]
    marked = {name: Marked(name, each) for each in reversed(signs().of_members) for name in named(free, each.names)}
    for name in (each for each in free if each not in marked):
        if len(codes := {*map(str.upper, values[name].counts)}) <= MOST_CODES and codes & {*signs().by_values.void}:
            marked[name] = Marked(name, signs().by_values)
        elif name_of(name).words & {"month", "months"} and codes and codes <= {*signs().member_months.codes}:
            marked[name] = Marked(name, signs().member_months)
    return [*(marked[name] for name in free if name in marked), *_in_file_names(proposal, ["void"])]


def notice(proposal: Proposal) -> Noticed:
    """A column that feeds the contract is no sign, unless that was a guess."""
    taken = {choice.column for name, choice in proposal.choices.items() if not choice.doubt or name == "claim_id"}
    values = proposal.layout.values
    free = [name for name in proposal.layout.columns if name not in taken]
    original = next((name for name in named(free, signs().original) if not _are_codes(values[name].counts)), None)
    original = original or next(_naming_other_claims(proposal, free), None)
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
        if marker := _marker_of(name, {*map(str.upper, values[name].counts)}):
            marked[name] = Marked(name, marker)
    found = [marked[name] for name in free if name in marked]
    found += [Marked(bill, signs().bill_type, "%__{}")] if (bill := proposal.column("bill_type_code")) else []
    found += _in_file_names(proposal, ["denied", "void", "adjusted"])
    claim = proposal.column("claim_id")
    ids = [*values[claim].counts] if claim and not (original or sequence) else []
    is_suffixed = len(ids) >= _ENOUGH_IDS and 2 * sum(each.endswith("00") for each in ids) > len(ids)
    return Noticed(found, original, sequence, claim if is_suffixed else None)


def _marker_of(name: str, codes: set[str]) -> Marker | None:
    """For a column whose name fits no marker's."""
    letters = signs().by_letters
    if len(codes) <= MOST_CODES and not is_of_something_else(name):
        if codes & {*signs().by_values.codes}:
            return signs().by_values
        if "status" in name_of(name).words:
            return signs().markers[0]
        if codes <= {*letters.codes} and codes & {*letters.plain} and codes - {*letters.plain}:
            return letters
    return signs().by_word if has_telling_word(name) else None


def _in_file_names(proposal: Proposal, kinds: Sequence[str]) -> list[Marked]:
    names, by_name = " ".join(part.base_name.upper() for part in proposal.layout.parts), signs().file_name
    seen = {kind: tuple(each for each in getattr(by_name, kind) if each in names) for kind in kinds}
    return [Marked("file_name", Marker(open=True).model_copy(update=seen), "%{}%")] if any(seen.values()) else []


def _naming_other_claims(proposal: Proposal, free: Sequence[str]) -> Iterator[str]:
    """Yields the columns that hold the ids of the same person's other claims, whatever they are called."""
    claim, person, rows = proposal.column("claim_id"), proposal.column("person_id"), proposal.layout.first_rows
    if claim and person:
        claims = {(row[person], row[claim]) for row in rows}
        for name in free:
            links = {(row[person], row[name]) for row in rows if row[name] not in (None, row[claim])}
            if len(links & claims) >= max(_ENOUGH_LINKS, _LEAST_LINKED * len(links)):
                yield name


def _are_codes(values: Iterable[str]) -> bool:
    """Says whether there are values, and all are single letters, as those of a flag are."""
    return {len(each) == 1 and each.isalpha() for each in values} == {True}
