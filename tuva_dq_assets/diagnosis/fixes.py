"""What to do about each failure that holds the gate, as far as it can be said without a full scan."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.contract.families import Family, families_match, type_family
from tuva_dq_assets.contract.loading import BUNDLED, load_contract
from tuva_dq_assets.diagnosis.casts import Conversion, Loss, caution, column_named, conversions, least_loss, select_line
from tuva_dq_assets.diagnosis.columns import probable_names, select_lines
from tuva_dq_assets.diagnosis.sources import absent_source, empty_sources
from tuva_dq_assets.errors import QueryError
from tuva_dq_assets.names import source_name
from tuva_dq_assets.results.gate import Fix, waived_cells
from tuva_dq_assets.results.structural import Check, Finding, MatrixRow
from tuva_dq_assets.results.vocabulary import Status, TableName
from tuva_dq_assets.structural.columns import ActualColumn, ColumnDetail, columns_by_name
from tuva_dq_assets.structural.fingerprints import is_chosen
from tuva_dq_assets.structural.gate import Decision
from tuva_dq_assets.warehouse.connection import Warehouse
from tuva_dq_assets.warehouse.engines.base import Engine
from tuva_dq_assets.warehouse.sql import Expression, is_null, literal

MAX_WRONG_FOR_OTHER_CONTRACT = 20
_TRIED_VALUES = 10_000


@dataclass(frozen=True)
class Mapped:
    """The input layer's columns, and where its mapping is written."""

    warehouse: Warehouse
    wrappers: Mapping[str, TableName]
    contract: str
    details: Sequence[ColumnDetail]
    actual: Sequence[ActualColumn]
    models: Mapping[str, str]
    """By table: the connector's file, where the manifest knows it."""
    loaded: Mapping[str, exp.Table]
    """By table: where it is, if it was loaded from a file."""
    only_sources: Sequence[str] = ()
    entries: Collection[str] = ()
    """The tables that were loaded through a mapping."""

    @property
    def engine(self) -> Engine:
        return self.warehouse.engine

    def casting(self, table: str, name: str, loss: Loss) -> tuple[str, str | None]:
        """Where to put the cast that loses least, and what to paste there, if it is of any use."""
        if 2 * loss.lost > loss.values:
            return "That is too many to paste it. Look at their form, and parse that in the connector.", None
        cast = loss.conversion.guarded() if loss.lost else loss.conversion.cast
        return self.rewriting(table, [select_line(self.engine, name, cast)], replaces=True)

    def rewriting(self, table: str, lines: Sequence[str], replaces: bool = False) -> tuple[str, str]:
        """Where to put lines of a select list, and what to paste there."""
        if table not in self.loaded:
            place = "in place of that column" if replaces else "at the start of the select list"
            return f"Put this {place} in {self._model(table)}:", "\n".join(lines)
        body = "".join(f"    {line}\n" for line in lines)
        return self._copying(table, f"* REPLACE (\n{body})" if replaces else f"*,\n{body}")

    def filtering(self, table: str, condition: str, rank: str | None = None) -> tuple[str, str]:
        """Keeps the rows that meet `condition`, which may read the `rank` of each as `version_rank`."""
        if table in self.loaded:
            return self._copying(table, "* ", f"\nQUALIFY {rank} = 1" if rank else f"\nWHERE {condition}")
        rows = "(\n    -- the model's query\n) AS mapped"
        ranked = f"(SELECT *, {rank} AS version_rank FROM {rows}) AS ranked" if rank else rows
        return f"Wrap {self._model(table)} in this:", f"SELECT * FROM {ranked}\nWHERE {condition}"

    def _model(self, table: str) -> str:
        return self.models.get(table, f"the connector's {table} model")

    def _copying(self, table: str, select: str, clause: str = "") -> tuple[str, str]:
        """A file has no connector to edit, so it is written anew from what was loaded."""
        source, copy = map(self.engine.render, (self.loaded[table], literal(f"{table}.parquet")))
        advice = (
            f"Mend the export. Or run this on {self.warehouse.address}, with DuckDB's shell or Python package, "
            f"move the delivered file out of the folder, put {table}.parquet in, and check again before the next fix. "
            "Keep the original: the copy lacks any quarantined rows."
        )
        return advice, f"COPY (SELECT {select}FROM {source}{clause}) TO {copy};"


def fixes(mapped: Mapped, matrix: Sequence[MatrixRow], findings: Sequence[Finding], decision: Decision) -> list[Fix]:
    """Root causes first, each once. A check that is not evaluated follows from one of them."""
    waived = waived_cells(decision.waivers)
    failing = [
        each
        for each in findings
        if each.status is Status.FAIL and (each.data_source, each.input_table_name, each.check_name) not in waived
    ]
    empty = {(each.data_source, each.input_table_name) for each in failing if each.check_name is Check.TABLE_POPULATED}
    found = [
        *_other_contract(mapped),
        *_missing_columns(mapped),
        *(_wrong_type(mapped, column) for column in mapped.details if column.is_mismatched),
        *(absent_source(each, matrix) for each in decision.absent),
        *empty_sources([row for row in matrix if (row.data_source, row.input_table_name) in empty], matrix),
        *(_key(each) for each in failing if each.check_name is Check.PRIMARY_KEY_CORRECT),
    ]
    return [replace(fix, place=place) for place, fix in enumerate(found)]


def _other_contract(mapped: Mapped) -> Iterator[Fix]:
    tables = list(dict.fromkeys(column.table_name for column in mapped.details))
    families = {(column.table_name, column.column_name): column.actual_type_family for column in mapped.actual}
    faults = sum(not column.is_compatible for column in mapped.details)
    for name in BUNDLED.keys() - {mapped.contract} if faults else ():
        theirs = sum(
            not families_match(column.family, families.get((table.name, column.name), Family.UNSUPPORTED))
            for table in load_contract(name, tables).tables
            for column in table.columns
        )
        # A few columns fewer among many wrong ones is chance, and the advice would lead away from the cause.
        if 2 * theirs <= faults and theirs <= MAX_WRONG_FOR_OTHER_CONTRACT:
            problem = (
                f"The tables fit contract {name} better: {theirs:,} columns are wrong for it, {faults:,} for this one"
            )
            advice = f"If you use Tuva {name}, check with `--contract {name}` first. If not, go on below."
            yield Fix(None, ", ".join(tables), Check.COLUMNS_EXIST, problem, advice)


def _missing_columns(mapped: Mapped) -> Iterator[Fix]:
    for table, columns in map_reduce(mapped.details, lambda column: column.table_name).items():
        if missing := [each for each in columns if each.is_missing]:
            actual, names = columns_by_name(mapped.actual, table), [each.column_name for each in missing]
            guesses = probable_names(names, actual, {each.column_name for each in columns})
            guessed = "".join(
                f"{name} is probably {actual[other].actual_column_name}. " for name, other in guesses.items()
            )
            guessed += "A null will do for what the source does not have. " if len(guesses) < len(names) else ""
            advice, paste = mapped.rewriting(table, select_lines(mapped.engine, missing, actual, guesses))
            yield Fix(
                None, table, Check.COLUMNS_EXIST, f"{table}: missing: {', '.join(names)}", guessed + advice, paste
            )


def _wrong_type(mapped: Mapped, column: ColumnDetail) -> Fix:
    table, name = column.table_name, column.column_name
    actual, expected = columns_by_name(mapped.actual, table)[name], type_family(column.expected_data_type)
    value = column_named(mapped.engine, actual.actual_column_name)
    loss = _tried(mapped, table, value, conversions(mapped.engine, value, actual.actual_type_family, expected))
    advice, paste = mapped.casting(table, name, loss)
    lost = f"The cast loses {loss.lost:,} of the first {loss.values:,} values. " if loss.lost else ""
    advice = f"{lost}{caution(actual.actual_type_family, expected) if paste else ''}{advice}"
    if loss.conversion.is_possible:
        advice = f"`tuva-dq explain {table}.{name}` tries the cast on all the values. {advice}"
    problem = f"{table}: {name} is {column.actual_data_type}, not {column.expected_data_type}"
    return Fix(None, table, Check.DATA_TYPES_CORRECT, problem, advice, paste, name)


def _tried(mapped: Mapped, table: str, value: Expression, ways: list[Conversion]) -> Loss:
    """On a few values, which show their form. A full scan for each column is left to `explain`."""
    if ways[0].is_possible:
        values = exp.select(value).from_(mapped.warehouse.table(mapped.wrappers[table])).where(exp.not_(is_null(value)))
        values = values.where(is_chosen(mapped.engine, mapped.actual, table, mapped.only_sources))
        try:
            return least_loss(mapped.warehouse, values.limit(_TRIED_VALUES).subquery("first_values"), value, ways)
        except QueryError as error:
            error.raise_if_fatal()
    return Loss(ways[0], 0, 0)


def _key(finding: Finding) -> Fix:
    table = finding.input_table_name
    problem = f"{table}, {source_name(finding.data_source)}: {finding.reason}"
    return Fix(
        finding.data_source, table, finding.check_name, problem, f"`tuva-dq explain {table}` looks at these records."
    )
