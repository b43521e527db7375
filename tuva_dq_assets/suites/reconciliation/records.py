"""What the user states, and what the suite publishes."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from tuva_dq_assets.results.extents import Extent
from tuva_dq_assets.results.months import months_between
from tuva_dq_assets.results.ties import Summed, Tie
from tuva_dq_assets.results.vocabulary import Exposure, Relation, Status

NOT_READY = "the source is not ready"


class Basis(StrEnum):
    SERVICE = "service"
    PAID = "paid"


@dataclass(frozen=True)
class ControlTotal:
    """Its fields are the columns of the user's sheet."""

    data_source: str
    input_table_name: str
    measure: Summed
    basis: Basis
    first_month: date
    last_month: date
    expected: float | None
    segment: str | None = None
    paid_through: date | None = None

    @property
    def months(self) -> range:
        return months_between(self.first_month, self.last_month)

    @property
    def cut_off(self) -> date:
        return self.paid_through or date.max


@dataclass(frozen=True)
class Reconciliation:
    """One of the user's totals, or else one that a file states of itself, which has no basis and no months."""

    data_source: str | None
    input_table_name: str
    measure: Summed
    basis: Basis | None
    first_month: date | None
    last_month: date | None
    expected: float | None
    segment: str | None
    paid_through: date | None
    observed: float | None
    difference: float | None
    status: Status
    reason: str | None


@dataclass(frozen=True)
class Discrepancy:
    """All the gaps in one measure of a table that are waived, or not, together."""

    data_source: str | None
    input_table_name: str
    measure: Summed
    first_month: date
    last_month: date
    message: str
    finding_id: str
    our_part: str | None = None
    """Why it is the mapping's and not the payer's, if it is."""


RECONCILIATION = Relation("reconciliation", Reconciliation, Exposure.PUBLIC)
DISCREPANCIES = Relation("reconciliation_discrepancies", Discrepancy, Exposure.INTERNAL)
EXTENTS = Relation("reconciliation_extents", Extent, Exposure.INTERNAL)
TIES = Relation("reconciliation_ties", Tie, Exposure.INTERNAL)
