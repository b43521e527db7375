"""The code sets that 44 tests look codes up in: the user's, or Tuva's, or else a public list of ours."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import Column, Table
from tuva_dq_assets.engine.code_lists import InUse, code_lists, listed
from tuva_dq_assets.engine.queries import union_of
from tuva_dq_assets.engine.rule import Field, NotEvaluated, Readable
from tuva_dq_assets.errors import QueryError
from tuva_dq_assets.results.vocabulary import QUERY_FAILED, TableName
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.sql import Expression, is_null, literal, quoted


@dataclass(frozen=True)
class TuvaTable:
    name: str
    columns: tuple[str, ...]
    schema: str = "terminology"


_WITH_CODE_SUFFIX = (
    "admit_source admit_type discharge_disposition place_of_service bill_type revenue_center ms_drg apr_drg"
)
_NAMED_AS_THE_SET = (
    "payer_type encounter_type observation_type cvx icd_9_cm icd_9_pcs icd_10_cm icd_10_pcs loinc snomed_ct"
)
CODE_SETS = {
    **{name: TuvaTable(name, (f"{name}_code",)) for name in _WITH_CODE_SUFFIX.split()},
    **{name: TuvaTable(name, (name,)) for name in _NAMED_AS_THE_SET.split()},
    "present_on_admission": TuvaTable("present_on_admission", ("present_on_admit_code",)),
    "race": TuvaTable("race", ("description",)),
    "ethnicity": TuvaTable("ethnicity", ("code",)),
    "state": TuvaTable(
        "ansi_fips_state", tuple(f"ansi_fips_state_{part}" for part in ("code", "abbreviation", "name"))
    ),
    "immunization_status": TuvaTable("immunization_status", ("status_code",)),
    "immunization_status_reason": TuvaTable("immunization_status_reason", ("reason_code",)),
    "ndc11": TuvaTable("coderx_packages", ("ndc11",)),
    "ndc_any": TuvaTable("coderx_packages", ("ndc11", "ndc")),
    "npi": TuvaTable("provider", ("npi",), "provider_data"),
}
# On BigQuery, a bare name that a table shares with its column means the whole row.
_ALIAS = "code_table"
_ENTITY_TYPE = "entity_type_code"


def code_set_files() -> dict[str, Table]:
    """The names that a file in `terminology/` may have, each with the columns that its header may name."""
    return {
        file: Table(file, tuple(Column(column, "varchar") for column in (*tuva.columns, "code", name)))
        for name, tuva in CODE_SETS.items()
        for file in (name, tuva.name)
    }


class Absent(NotEvaluated):
    """A set that nobody has given, unlike one that is given and cannot be read."""


class CodeSets(Mapping[str, Readable | NotEvaluated]):
    """Each set as a table with the text column `code`. A set is looked for when a test first reads it."""

    def __init__(
        self,
        warehouse: Warehouse,
        configured: Mapping[str, str],
        places: Callable[[str], Sequence[TableName]],
        in_use: Callable[[], InUse],
    ) -> None:
        """`configured` is `logical.code_sets`; `places` says where else a set may be, likeliest first."""
        self._warehouse, self._configured, self._places = warehouse, configured, places
        self._in_use = in_use
        self._found: dict[str, Readable | NotEvaluated] = {}

    def __getitem__(self, name: str) -> Readable | NotEvaluated:
        if name in CODE_SETS and name not in self._found:
            try:
                found = self._find(name)
                is_ours = isinstance(found, Absent) and name in code_lists()
                self._found[name] = listed(name, self._in_use) if is_ours else found
            except QueryError as error:
                error.raise_if_fatal()
                self._found[name] = NotEvaluated(f"{QUERY_FAILED} on the code set {name}. {error.cause}")
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(CODE_SETS)

    def __len__(self) -> int:
        return len(CODE_SETS)

    def _find(self, name: str) -> Readable | NotEvaluated:
        places, wanted = self._places(name), CODE_SETS[name].columns
        if name in self._configured:
            *database, schema, table, column = self._configured[name].split(".")
            places, wanted = [TableName(schema, table, next(iter(database), None))], (column.lower(),)
        existing = self._warehouse.existing(places)
        absent = NotEvaluated if name in self._configured else Absent
        if not existing:
            return absent(f"the code set {name} is absent: there is no table {places[0]}")
        physical = {column.name.lower(): column.name for column in self._warehouse.columns(existing[0])}
        if name not in self._configured and existing[0].name == name and wanted[0] not in physical:
            wanted = next(((column,) for column in (name, "code") if column in physical), wanted)
        if missing := [column for column in wanted if column not in physical]:
            return NotEvaluated(f"the code set {name} is absent: {existing[0]} has no column {missing[0]}")

        codes = [_text(physical[column]) for column in wanted]
        if name == "ndc_any":
            codes[-1] = exp.Replace(this=codes[-1], expression=literal("-"), replacement=literal(""))
        others = {_ENTITY_TYPE: _text(physical[_ENTITY_TYPE])} if _ENTITY_TYPE in physical else {}
        selects: list[exp.Query] = [
            exp.select(*(value.as_(alias, quoted=True) for alias, value in {"code": code, **others}.items()))
            .from_(exp.alias_(self._warehouse.table(existing[0]), _ALIAS, table=True))
            .where(exp.not_(is_null(code)))
            for code in codes
        ]
        query = union_of(selects)
        if not self._warehouse.fetch_once(exp.select("1").from_(query.subquery("codes")).limit(1)):
            return absent(f"the code set {name} is empty: {existing[0]} has no codes")
        return Readable(query, {alias: Field(alias, Family.STRING) for alias in ("code", *others)})


def _text(column: str) -> Expression:
    return exp.cast(exp.Column(this=quoted(column).this, table=exp.to_identifier(_ALIAS)), "text")
