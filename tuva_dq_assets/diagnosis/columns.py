"""A missing column is often there under another name."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches

from sqlglot import exp

from tuva_dq_assets.contract.families import families_match, type_family
from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.diagnosis.casts import column_named, conversions, plain_cast, select_line
from tuva_dq_assets.engine.rule import Field
from tuva_dq_assets.structural.columns import ActualColumn, ColumnDetail
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, literal

_OTHER_NAMES = {
    "sex": ("gender",),
    "gender": ("sex",),
    "person_id": ("patient_id", "member_id"),
    "patient_id": ("person_id",),
    "birth_date": ("dob", "date_of_birth"),
    "death_date": ("dod", "date_of_death"),
    "drg_code": ("ms_drg_code", "apr_drg_code"),
    "social_security_number": ("ssn",),
    "zip_code": ("zip", "postal_code"),
    "payer": ("payer_name", "payor"),
    "plan": ("plan_name",),
    "data_source": ("source", "source_system"),
}
_SHORT = {
    **dict.fromkeys(("num", "nbr", "no"), "number"),
    **dict.fromkeys(("dx", "diag"), "diagnosis"),
    "dt": "date",
    "cd": "code",
    "amt": "amount",
    "qty": "quantity",
    "clm": "claim",
    "mbr": "member",
    "proc": "procedure",
    "from": "start",
    "thru": "end",
    "copay": "copayment",
}
# A key may not be null, and one value can stand for these until the real ones are known.
_CONSTANT_KEYS = ("payer", "plan", "data_source")


def probable_names(missing: Collection[str], present: Collection[str], expected: Collection[str]) -> dict[str, str]:
    """By missing column. A guess from spelling takes only an extra column, once, and never another position."""
    extras = {_spelled_out(name): name for name in present if name not in expected}
    found = {name: extras.pop(_spelled_out(name)) for name in missing if _spelled_out(name) in extras}
    for name in (name for name in missing if name not in found):
        alike = [each for each in extras if re.findall(r"\d+", each) == re.findall(r"\d+", name)]
        if known := [other for other in _OTHER_NAMES.get(name, ()) if other in present]:
            found[name] = known[0]
        elif close := get_close_matches(_spelled_out(name), alike, n=1, cutoff=0.9):
            found[name] = extras.pop(close[0])
    return found


def select_lines(
    engine: Engine, missing: Sequence[ColumnDetail], actual: Mapping[str, ActualColumn], names: Mapping[str, str]
) -> list[str]:
    """A line of a select list for each missing column. Those that need a look come first."""
    lines = {}
    for column in missing:
        family, note = type_family(column.expected_data_type), ""
        value: Expression = plain_cast(exp.null(), family)
        if other := actual.get(names.get(column.column_name, "")):
            value, note = column_named(engine, other.actual_column_name), "a guess: check it"
            if not families_match(family, other.actual_type_family):
                value = conversions(engine, value, other.actual_type_family, family)[0].cast
        elif column.is_primary_key and column.column_name in _CONSTANT_KEYS:
            value, note = plain_cast(literal("unknown"), family), "a key may not be null: put the real name"
        elif column.is_primary_key:
            note = "a key may not be null: map this one"
        line = select_line(engine, column.column_name, value)
        lines[f"{line}{f'  -- {note}' if note else ''}"] = not note
    return sorted(lines, key=lines.__getitem__)


def stand_in(engine: Engine, name: str, actual: Mapping[str, Field], sources: Collection[str]) -> Expression | None:
    """What could fill the nulls of a key column: another column, or a constant. None if nothing could."""
    others = ("person_id",) if name == "member_id" else _OTHER_NAMES.get(name, ())
    if alike := [actual[other] for other in others if other in actual and actual[other].family is actual[name].family]:
        return column_named(engine, alike[0].physical_name)
    if name == DATA_SOURCE and sources:
        # A made-up name would be one more source, which every other table would then lack.
        return literal(next(iter(sources))) if len(sources) == 1 else None
    return literal("unknown") if name in _CONSTANT_KEYS else None


def _spelled_out(name: str) -> str:
    return "".join(_SHORT.get(word, word) for word in re.findall(r"[a-z]+|\d+", name))
