"""The settings of Logical Data Quality; see docs/logical.md."""

from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from tuva_dq_assets.settings.fields import Rate, Section, Text, listed, one_or_many
from tuva_dq_assets.settings.operation import SourceName
from tuva_dq_assets.settings.rules import Scope


def _column_of_a_table(value: str) -> str:
    if value.count(".") not in (2, 3) or not all(value.split(".")):
        raise ValueError("write it as schema.table.column or database.schema.table.column")
    return value


class Tolerance(Section):
    test: Text
    """A name, or a glob."""
    source: SourceName | None = None
    max_rate: Rate
    block: bool = False

    def is_of(self, test: str) -> bool:
        return fnmatchcase(test, self.test)

    def allows(self, failed: int, tested: int) -> bool:
        # As a float, 0.3 is a little less than 3 in 10.
        return failed <= tested * Fraction(str(self.max_rate))


class LogicalSettings(Section):
    scope: Scope = Scope.TABLE
    failure_keys: bool = False
    block_on_severity: Annotated[int, Field(ge=1, le=3, strict=True)] | None = None
    skip: Annotated[tuple[Text, ...], BeforeValidator(listed)] = ()
    code_sets: dict[str, Annotated[Text, AfterValidator(_column_of_a_table)]] = Field(default_factory=dict)
    tolerances: Annotated[tuple[Tolerance, ...], BeforeValidator(one_or_many)] = ()

    def tolerance(self, test: str, source: str | None) -> Tolerance | None:
        """One for the source comes first, then a name, then the longest glob, and then the strictest."""
        own = (each for each in self.tolerances if each.source in (None, source) and each.is_of(test))
        return min(
            own, key=lambda each: (not each.source, each.test != test, -len(each.test), each.max_rate), default=None
        )

    def tolerates(self, test: str, source: str | None, failed: int, tested: int) -> bool:
        tolerance = self.tolerance(test, source)
        return bool(tolerance and tolerance.allows(failed, tested))

    def blocks(self, test: str, severity: int, source: str | None = None) -> bool:
        """Without a `source`, whether it does for any."""
        tolerances = [self.tolerance(test, source)] if source is not None else self.tolerances
        is_held_to_it = any(each and each.block and each.is_of(test) for each in tolerances)
        return is_held_to_it or severity <= (self.block_on_severity or 0)
