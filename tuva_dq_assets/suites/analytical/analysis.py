"""What has been made of one source and table so far, and the kinds that it is judged for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tuva_dq_assets.engine.view import ELIGIBILITY, EVENT_DATES, MEDICAL, PHARMACY
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.counts import TableCounts
from tuva_dq_assets.suites.analytical.disclosure import Cells, Segment, cells_of
from tuva_dq_assets.suites.analytical.finding import Found, Verdicts
from tuva_dq_assets.suites.analytical.runout import Runout
from tuva_dq_assets.suites.analytical.series import Series, Span
from tuva_dq_assets.suites.analytical.volume import Volume

LEAST_MONTHS = 4

_OF_COLUMNS = (FindingKind.CODE_FORMAT, FindingKind.PLACEHOLDER_VALUES)
_BY_MONTH = (FindingKind.VOLUME_DROP, FindingKind.VOLUME_SPIKE, FindingKind.COMPLETENESS_SHIFT)


@dataclass
class Analysis:
    counts: TableCounts
    verdicts: Verdicts = field(default_factory=dict)
    period: Span | None = None
    runout: Runout | None = None
    volume: Volume | None = None
    volumes: Mapping[str, Volume] = field(default_factory=dict)
    """By claim type."""
    members: Series | None = None
    """As enrolled. The `volume` is judged by members with the roster's faults mended."""
    doubts: list[Found] = field(default_factory=list)
    """What the same judges find with a lower bar. They raise no alarm, and only fitness hears of them."""

    @cached_property
    def cells(self) -> Mapping[Segment, Cells]:
        """Which months may be shown, for each segment. It is asked for only once the period is known."""
        return cells_of(self.counts, self.period)

    def found(self, *kinds: FindingKind) -> list[Found]:
        return [
            each
            for kind in kinds or self.verdicts
            if not isinstance(own := self.verdicts.get(kind, ""), str)
            for each in own
        ]

    def add(self, found: Iterable[Found], *kinds: FindingKind) -> None:
        """The `kinds` have been evaluated."""
        found = list(found)
        for kind in kinds:
            self.verdicts[kind] = [*self.found(kind), *(each for each in found if each.kind is kind)]


def kinds_of(table: str) -> list[FindingKind]:
    """Immunizations follow the seasons too closely for their volume to be judged."""
    if table == ELIGIBILITY:
        own = [
            FindingKind.ENROLLMENT_SHIFT,
            FindingKind.COVERAGE_MISMATCH,
            FindingKind.AFTER_DEATH,
            FindingKind.IMPLAUSIBLE_LEVEL,
            FindingKind.RESTATED,
        ]
    elif table in (MEDICAL, PHARMACY):
        left_out = (FindingKind.ENROLLMENT_SHIFT, *([FindingKind.HEADER_AMOUNT_REPEATED] if table == PHARMACY else []))
        own = [kind for kind in FindingKind if kind not in left_out]
    else:
        own = (
            [*_BY_MONTH[2 if table == "immunization" else 0 :], FindingKind.AFTER_DEATH] if table in EVENT_DATES else []
        )
    return [kind for kind in FindingKind if kind in (*own, *_OF_COLUMNS)]
