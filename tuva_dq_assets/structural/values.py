"""Values in a form that is the same for the same data, whichever engine and type hold it."""

from dataclasses import dataclass
from typing import Self

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.engine.view import sql
from tuva_dq_assets.structural.columns import ActualColumn
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, literal

NUMBERS = {Family.INTEGER, Family.NUMERIC, Family.BOOLEAN}
MOMENTS = {Family.DATE, Family.TIMESTAMP}

# Only arithmetic on doubles, which every engine does alike; they round and print each in their own way.
_NUMBER_AS_TEXT = """
    CASE WHEN ABS(:value) < 1e12 THEN CAST(CAST(FLOOR(:value * 1e6 + 0.5) AS BIGINT) AS TEXT)
         WHEN ABS(:value) < 9e18 THEN 'whole ' || CAST(CAST(FLOOR(:value) AS BIGINT) AS TEXT)
         ELSE REPLACE(LOWER(CAST(:value AS TEXT)), 'infinity', 'inf') END
"""
_NUMBER = "CASE WHEN ABS(:value) < 1e12 THEN FLOOR(:value * 1e6 + 0.5) / 1e6 ELSE :value END"
# Snowflake and BigQuery have no float of four bytes to cast to. Veltkamp's splitting rounds as that cast would, from
# 53 significant bits to 24. The product is exact, so an engine that fuses it with the sum gets the same.
_SCALED = f"(:value * {2 ** (53 - 24)} + :value)"
_SINGLE_PRECISION = f"CASE WHEN ABS(:value) < 1e38 THEN {_SCALED} - ({_SCALED} - :value) ELSE :value END"


@dataclass(frozen=True)
class Form:
    """What both sides' values of one column are brought to."""

    family: Family
    is_single: bool = False
    """Whether a side holds floats of four bytes, whose few digits are then all that can be compared."""

    @classmethod
    def of(cls, *sides: tuple[Engine, ActualColumn]) -> Self:
        families = {column.actual_type_family for _, column in sides}
        if families <= NUMBERS and Family.NUMERIC in families:
            is_single = any(column.actual_data_type.lower() == engine.single_float for engine, column in sides)
            return cls(Family.NUMERIC, is_single)
        if families <= NUMBERS:
            return cls(Family.INTEGER)
        if families <= MOMENTS:
            return cls(Family.TIMESTAMP if Family.TIMESTAMP in families else Family.DATE)
        return cls(Family.STRING)

    def double(self, value: Expression, family: Family) -> Expression:
        double = exp.cast(_without_booleans(value, family), "double")
        return sql(_SINGLE_PRECISION, value=double) if self.is_single else double

    def typed(self, engine: Engine, value: Expression, family: Family) -> Expression:
        """For an engine that holds both sides, and is quicker without text."""
        match self.family:
            case Family.NUMERIC:
                return sql(_NUMBER, value=self.double(value, family))
            case Family.INTEGER:
                return exp.cast(_without_booleans(value, family), "int128")
            case Family.DATE | Family.TIMESTAMP:
                return exp.cast(value, self.family.value)
        return self.text(engine, value, family)

    def text(self, engine: Engine, value: Expression, family: Family) -> Expression:
        """Null only for a null."""
        match self.family:
            case Family.NUMERIC:
                return sql(_NUMBER_AS_TEXT, value=self.double(value, family))
            case Family.TIMESTAMP:
                moment = exp.TimeToStr(this=exp.cast(value, "timestamp"), format=literal("%Y-%m-%d %H:%M:%S.%f"))
                # PostgreSQL formats `infinity` as a null.
                return exp.Coalesce(this=moment, expressions=[exp.cast(value, "text")])
        if family is Family.STRING:
            return engine.exact(value)[0]
        return exp.cast(_without_booleans(value, family), "text")


def _without_booleans(value: Expression, family: Family) -> Expression:
    return exp.cast(value, "int") if family is Family.BOOLEAN else value
