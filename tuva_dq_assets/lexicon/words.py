"""A column's name as the plain words that it stands for: `MBR_DOB` and `memberBirthDt` are both member, birth, date."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tuva_dq_assets.lexicon.targets import all_words
from tuva_dq_assets.settings.yaml_text import read_own_yaml

# All-payer claims databases put an element's number in front of its name.
_ELEMENT = re.compile(r"^[A-Z]{2,5}\d{3}[A-Z]?[\W_]+(?=[A-Za-z])", re.IGNORECASE)
_REVISION = re.compile(
    r"(?<=icd)[\W_]?(9|10)([\W_]?(cm|pcs))?(?!\d)|(?<=cpt)[\W_]?4|(?<=ub)[\W_]?(04|92)|(?<=ndc)_?11|(?<=zip)_?[59]"
)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LONGEST = 40


@dataclass(frozen=True)
class Name:
    words: frozenset[str]
    position: int | None
    """As in `DX_3`."""
    is_inferred: bool
    """Whether a word was only made out from some of its letters."""


@dataclass(frozen=True)
class Lexicon:
    meanings: Mapping[str, tuple[str, ...]]
    contrary: frozenset[str]
    kinds: frozenset[str]
    common: frozenset[str]
    weak: frozenset[str]
    ordinals: Mapping[str, int]
    initials: Mapping[str, Mapping[str, str]]


@cache
def lexicon() -> Lexicon:
    written = read_own_yaml(Path(__file__).with_suffix(".yml"))
    sets = {name: frozenset(written[name].split()) for name in ("contrary", "kinds", "common", "weak")}
    plain = (*all_words(), *sets["contrary"], *sets["kinds"], *written["ordinals"])
    meanings: dict[str, tuple[str, ...]] = {word: (word,) for word in plain}
    for word, others in written["words"].items():
        meanings |= dict.fromkeys((word, *others.replace('"', "").split()), (word,))
    meanings |= {short: tuple(words.split()) for short, words in written["short_for"].items()}
    return Lexicon(
        meanings | dict.fromkeys(written["fillers"].split(), ()),
        **sets,
        ordinals=written["ordinals"],
        initials=written["initials"],
    )


@cache
def name_of(column: str) -> Name:
    parted = _CAMEL.sub(" ", _ELEMENT.sub("", column)).lower().replace("_", " ").replace("#", " number ")
    parted = re.sub(r"\bco\W(?=pay|ins)", "co", _REVISION.sub(" ", parted))
    words, numbers, is_inferred = list[str](), [], False
    for token in re.findall(r"1st|\d+(?:nd|rd|th)?|[^\W\d_]{2,}", parted):
        if token[0].isdigit() and token != "1st":
            # A longer one names a form, as in CMS 1500.
            numbers += [int(digits)] if len(digits := token.rstrip("ndrth")) < 3 else []
        elif (known := _known(token)) is not None or (known := _split(token)):
            words += known
        elif inferred := _inferred(token) or _after_an_initial(token):
            words, is_inferred = [*words, *inferred], True
        else:
            words.append(token)
    return Name(frozenset(words), numbers[-1] if numbers else None, is_inferred)


def _known(token: str) -> tuple[str, ...] | None:
    meanings = lexicon().meanings
    return meanings.get(token, meanings.get(token.removesuffix("s")) if len(token) > 3 else None)


@cache
def _split(token: str) -> tuple[str, ...] | None:
    """Words that are run together, in the fewest pieces. Short ones turn up by chance, so half must be longer."""

    def ways(rest: str, left: int) -> Iterator[tuple[str, ...]]:
        yield from [()] if not rest else []
        for end in range(len(rest), 1, -1) if left else ():
            if _known(rest[:end]) is not None:
                yield from ((rest[:end], *more) for more in ways(rest[end:], left - 1))

    found = ways(token, 5) if len(token) <= _LONGEST else ()
    sound = (pieces for pieces in found if _known(pieces[0]) and _known(pieces[-1]))
    best = min(
        (pieces for pieces in sound if 2 * sum(len(each) < 3 for each in pieces) <= len(pieces) + 1),
        key=len,
        default=None,
    )
    return None if best is None else tuple(word for piece in best for word in _known(piece) or ())


def _after_an_initial(token: str) -> tuple[str, ...] | None:
    """As in FDATE, from the days of eight letters to a name."""
    rest = _known(token[1:]) or _split(token[1:]) or ()
    meanings = (by_initial.get(token[0]) for word, by_initial in lexicon().initials.items() if word in rest)
    return next(((word, *rest) for word in meanings if word), None)


def _inferred(token: str) -> tuple[str, ...] | None:
    """From the start of a word, or from its consonants in order."""
    meanings, is_terse = lexicon().meanings, len(re.findall("[aeiou]", token[1:])) <= len(token) // 5
    if not 3 <= len(token) <= _LONGEST:
        return None
    skeleton = re.compile(".*".join(map(re.escape, token)))
    fitting = [
        word
        for word in meanings
        if (len(token) > 3 and word.startswith(token))
        or (is_terse and 2 * len(token) >= len(word) and skeleton.match(word))
    ]
    found = {meanings[word] for word in fitting}
    return found.pop() if len(found) == 1 else None
