"""How well a file column's name fits what a contract column may be called."""

from collections.abc import Iterable
from dataclasses import dataclass

from tuva_dq_assets.lexicon.targets import Target, series_of, targets
from tuva_dq_assets.lexicon.words import lexicon, name_of
from tuva_dq_assets.proposal.shapes import SHAPES

_MOST_STRANGE_WORDS = 2


@dataclass(frozen=True)
class Reading:
    place: int
    """Of the phrase that fits, among the target's. The contract's very name comes before them all."""
    is_doubtful: bool = False
    strange: frozenset[str] = frozenset()
    """The name's other words, of which it is not known whether they matter."""

    @property
    def is_unsure(self) -> bool:
        return self.is_doubtful or bool(self.strange)

    @property
    def is_exact(self) -> bool:
        return self.place < 0


def telling_words(wanted: Iterable[Target]) -> frozenset[str]:
    """Those that would make a name another column's."""
    own = (phrase for target in wanted for phrase in target.names)
    return lexicon().contrary.union(lexicon().kinds, *own) - lexicon().common


def reading_of(column: str, target_name: str, target: Target, telling: frozenset[str]) -> Reading | None:
    """The surest one, if there is any."""
    plain, name, is_series = "_".join(column.lower().split()), name_of(column), target_name.endswith("_N")
    if target_name in (plain, series_of(plain)):
        return Reading(-1)
    if name.words & target.never or (name.position not in (None, 1) and not is_series):
        return None
    allowed = (
        target.also
        | {*filter(None, [target.prefers])}
        | _allowed_by_shape(target)
        | {*(lexicon().ordinals if is_series else ())}
    )
    against = (telling - target.words) | lexicon().kinds
    sure = (*target.names, name_of(target_name.removesuffix("_N")).words)
    readings = []
    for place, phrase in enumerate((*sure, *target.doubtful)):
        reading = Reading(place, place >= len(sure), name.words - phrase - allowed)
        most = 0 if len(phrase) == 1 and phrase <= lexicon().weak else _MOST_STRANGE_WORDS - reading.is_doubtful
        if phrase <= name.words and not reading.strange & against and len(reading.strange) <= most:
            readings.append(reading)
    return min(readings, key=lambda each: (each.is_unsure, len(each.strange), each.place), default=None)


def _allowed_by_shape(target: Target) -> frozenset[str]:
    if target.shape in SHAPES:
        return targets().allowed_by_shape[SHAPES[target.shape].allows]
    return targets().allowed_by_shape["code" if target.shape == "listed" else "date"]
