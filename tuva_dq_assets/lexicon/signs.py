"""Reads the signs of denials, voids and adjustments. The format is described at the top of `signs.yml`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from tuva_dq_assets.lexicon.words import name_of
from tuva_dq_assets.settings.fields import Section
from tuva_dq_assets.settings.yaml_text import read_own_yaml

_Words = Annotated[
    frozenset[str], BeforeValidator(lambda text: frozenset().union(*(name_of(each).words for each in text.split())))
]
_Phrases = Annotated[tuple[_Words, ...], BeforeValidator(lambda text: text.split("|"))]
_Codes = Annotated[tuple[str, ...], BeforeValidator(str.split)]


class Marker(Section):
    names: _Phrases = ()
    denied: _Codes = ()
    void: _Codes = ()
    adjusted: _Codes = ()
    plain: _Codes = ()
    plain_alone: _Codes = ()
    ended: _Codes = ()
    open: bool = False

    @property
    def codes(self) -> tuple[str, ...]:
        return *self.plain, *self.adjusted, *self.void, *self.denied


class Signs(Section):
    also: _Words
    markers: tuple[Marker, ...]
    of_members: tuple[Marker, ...]
    member_months: Marker
    other_subjects: _Words
    by_letters: Marker
    telling_words: _Words
    other_words: _Words
    by_values: Marker
    by_word: Marker
    bill_type: Marker
    file_name: Marker
    original: _Phrases
    sequence: _Phrases
    whole_claim: _Words
    payment: _Words
    not_payment: _Words


@cache
def signs() -> Signs:
    return Signs.model_validate(read_own_yaml(Path(__file__).with_suffix(".yml")))


def named(columns: Sequence[str], phrases: Iterable[frozenset[str]]) -> Iterator[str]:
    """Yields the columns that fit one of the phrases, the likeliest first."""
    return (name for each in phrases for name in columns if each <= name_of(name).words <= each | signs().also)


def has_telling_word(column: str) -> bool:
    """Says whether a name speaks of voids or denials, whatever else it says, as `CLM_VOID_RSN` does."""
    words = name_of(column).words
    return bool(words & signs().telling_words) and not words & signs().other_words


def is_of_something_else(column: str) -> bool:
    """Says whether a column's status is, by its name, not that of the row, as that of `AUTH_STATUS` is not."""
    return bool(name_of(column).words & signs().other_subjects)


def may_mark_rows(column: str, *, is_of_members: bool) -> bool:
    """Says whether, by its name, a column may mark rows as denied, void or adjusted."""
    if is_of_members:
        return any(named([column], (each for marker in signs().of_members for each in marker.names)))
    phrases = [*(each for marker in signs().markers for each in marker.names), *signs().original, *signs().sequence]
    return has_telling_word(column) or any(named([column], phrases))


def may_be_payment(column: str) -> bool:
    """Says whether, by its name, a column may hold what the payer paid. `PLAN` alone names a plan."""
    words = name_of(column).words
    return bool(words & signs().payment) and not is_no_payment(column) and words not in ({"plan"}, {"benefit"})


def is_no_payment(column: str) -> bool:
    return bool(name_of(column).words & signs().not_payment)


def is_named_as_claim_total(text: str) -> bool:
    words = name_of(text).words
    return bool(words & signs().whole_claim) and "line" not in words
