"""What control totals state, and what one that ties vouches for."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

LEFT_OUT = "rows that the mapping filters out", "rows that later ones replaced", "rows that were voided"
FILTERED_ROWS, REPLACED_ROWS, VOIDED_ROWS = LEFT_OUT
"""What the payer sent and the mapping leaves out on purpose, as the message of a gap calls it."""
OURS = "The payer's total has rows that the mapping leaves out."
MAY_BE_OURS = "The payer's total may have rows that the mapping leaves out."
"""One of these two ends the message of a gap that such rows account for."""
NOT_BY_MONTH = "tied out, but not by month"
"""Is said of a month that only a longer total covers."""
CONTROL_TOTAL = "control_total"
"""The name of the check."""


def our_part_of_gaps(parts: Collection[str | None]) -> str:
    """Returns why the gaps are the mapping's and not the payer's, if that is so of each."""
    return (MAY_BE_OURS if MAY_BE_OURS in parts else OURS) if parts and all(parts) else ""


class Summed(StrEnum):
    """What a control total adds up. Users know it as its measure."""

    PAID_AMOUNT = "paid_amount"
    ALLOWED_AMOUNT = "allowed_amount"
    CLAIM_COUNT = "claim_count"
    ROW_COUNT = "row_count"
    MEMBER_MONTHS = "member_months"

    @property
    def is_money(self) -> bool:
        return self in (Summed.PAID_AMOUNT, Summed.ALLOWED_AMOUNT)

    def in_words(self, size: float) -> str:
        """Cents are given only where there is little else."""
        if self.is_money:
            return f"${abs(size):,.{0 if abs(size) >= 100 else 2}f}"
        noun = self.removesuffix("_count").removesuffix("s").replace("_", " ")
        return f"{abs(size):,.0f} {noun}{'' if abs(size) == 1 else 's'}"

    def difference_in_words(self, difference: float) -> str:
        return f"{self.in_words(difference)} {'short' if difference < 0 else 'over'}"


@dataclass(frozen=True)
class Tie:
    """A month of service that is covered by totals which agree with the payer's."""

    data_source: str | None
    input_table_name: str
    measure: Summed
    month: date
    margin: float
    """The share of the month that could be lost, and still tie."""
    first_month: date
    last_month: date
    """Of the totals that cover it. Errors between these may cancel."""
    paid_through: date | None

    @property
    def is_monthly(self) -> bool:
        """Says whether the month itself is known to agree. Claims can move between the months of a longer total."""
        return self.first_month == self.last_month
