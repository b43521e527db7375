"""Explains what holds the gate: the stored fixes, with what a scan can add to them."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.contract.families import type_family
from tuva_dq_assets.contract.model import DATA_SOURCE, FILE_NAME
from tuva_dq_assets.diagnosis.casts import caution, column_named, conversions, is_lost, least_loss, select_line
from tuva_dq_assets.diagnosis.columns import stand_in
from tuva_dq_assets.diagnosis.explanation import Advice, Explanation
from tuva_dq_assets.diagnosis.keys import LOAD_COLUMNS, Keyed, Repeats, numbering_copies, repeats_in_words
from tuva_dq_assets.engine.rule import Field, Readable
from tuva_dq_assets.names import counted, source_name
from tuva_dq_assets.results.gate import FIXES, GATE_HOLDS, MAPPING_SETTLED, Fix
from tuva_dq_assets.results.structural import KEY_FAILURE_COUNTS, MATRIX, Check, KeyFailure
from tuva_dq_assets.structural.columns import ACTUAL_COLUMNS, COLUMN_DETAILS, columns_by_name
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.explaining import Question
from tuva_dq_assets.suites.gate.steps import mapped
from tuva_dq_assets.warehouse.sql import count_rows, is_among, is_null, quoted


def explain_gate(question: Question) -> Iterator[Explanation]:
    context, subject, source = question.context, question.subject, question.source

    def is_wanted(fix: Fix) -> bool:
        names = (None, *fix.table_names.split(", "), f"{fix.table_names}.{fix.column_name}")
        is_shared = fix.data_source is None and fix.check_name is not Check.PRIMARY_KEY_CORRECT
        return subject in names and (source in (None, fix.data_source) or is_shared or fix.names_other_sources)

    for hold in context.store.read(GATE_HOLDS):
        if subject in (None, table := hold.input_table_name, MAPPING_SETTLED) and source in (None, hold.data_source):
            problem, advise = (
                f"{table}, {source_name(hold.data_source)}: {hold.reason}",
                partial(Advice, [hold.next_step]),
            )
            yield Explanation(table, problem, advise, table=table, structural_check=MAPPING_SETTLED)
    wanted = sorted(filter(is_wanted, context.store.read(FIXES)), key=lambda fix: fix.place)
    for fix in wanted:
        if fix.check_name is Check.DATA_TYPES_CORRECT:
            yield _wrong_type(context, fix, source)
        elif fix.check_name is not Check.PRIMARY_KEY_CORRECT:
            advise = partial(Advice, [fix.advice], fix.paste)
            yield Explanation(
                fix.table_names, fix.problem, advise, table=fix.table_names, structural_check=fix.check_name
            )
    keys = (fix for fix in wanted if fix.check_name is Check.PRIMARY_KEY_CORRECT)
    yield from (_keys(context, table, fixes) for table, fixes in map_reduce(keys, lambda fix: fix.table_names).items())


def _wrong_type(context: Context, fix: Fix, source: str | None) -> Explanation:
    table, name, engine = fix.table_names, str(fix.column_name), context.warehouse.engine
    keyed, wrapper = _keyed(context, table), context.warehouse.table(context.plan.wrappers[table])
    (detail,) = (
        each for each in context.store.read(COLUMN_DETAILS) if (each.table_name, each.column_name) == (table, name)
    )
    field, expected = keyed.table.fields[name], type_family(detail.expected_data_type)
    value = column_named(engine, field.physical_name)
    measure = partial(least_loss, context.warehouse, wrapper, value, conversions(engine, value, field.family, expected))

    def advise() -> Advice:
        loss = measure()
        said = f"The cast would lose {loss.lost:,} of the table's {loss.values:,} values"
        said += f"; `tuva-dq explain {table}.{name} --sql` lists them." if loss.lost else "."
        advice, paste = mapped(context).casting(table, name, loss)
        return Advice([said, (caution(field.family, expected) if paste else "") + advice], paste)

    def records() -> exp.Query:
        query = exp.select("*").from_(wrapper).where(is_lost(value, measure().conversion))
        named = keyed.table.fields.get(DATA_SOURCE)
        return query.where(is_among(quoted(named.physical_name), [source])) if source is not None and named else query

    return Explanation(f"{table}.{name}", fix.problem, advise, records, [*keyed.key, name], keyed.key, table)


def _keys(context: Context, table: str, fixes: Sequence[Fix]) -> Explanation:
    keyed, sources = _keyed(context, table), [fix.data_source for fix in fixes]
    counts = [
        each
        for each in context.store.read(KEY_FAILURE_COUNTS)
        if each.input_table_name == table and each.data_source in sources
    ]

    def advise() -> Advice:
        repeats = {
            each.data_source: keyed.repeats(context.warehouse, each.data_source)
            for each in counts
            if each.failure_type is KeyFailure.DUPLICATE_VALUE
        }
        lines = [
            f"{source_name(source)}: {line}"
            for source, own in repeats.items()
            for line in repeats_in_words(own, keyed.key)
        ]
        # Null keys come first, since records that lack one also repeat each other.
        nulls = list(
            dict.fromkeys(each.primary_key_columns for each in counts if each.failure_type is KeyFailure.NULL_VALUE)
        )
        if table in mapped(context).entries:
            exporting = f"`tuva-dq explain {table} --export FILE` writes their keys."
            return Advice([*lines, exporting, _of_entry(table, nulls, repeats.values())])
        lines.append(f"`tuva-dq explain {table} --sql` lists the records.")
        if not nulls and any(each.differing for each in repeats.values()):
            return Advice([*lines, "No SQL is offered, because keeping one row of each key would lose data."])
        advice, paste = (
            _without_nulls(context, table, keyed, nulls) if nulls else _without_copies(context, table, keyed)
        )
        return Advice([*lines, advice], paste)

    problem = "\n".join(fix.problem for fix in fixes)
    records, shown = partial(keyed.failing_records, sources), [*keyed.key, *LOAD_COLUMNS]
    # A record whose key is null can be found only by its file.
    return Explanation(
        table, problem, advise, records, shown, [*keyed.key, FILE_NAME], table, Check.PRIMARY_KEY_CORRECT
    )


def _of_entry(table: str, nulls: Sequence[str], repeats: Collection[Repeats]) -> str:
    if nulls:
        return (
            f"See how `files.tables.{table}` in tuva_dq.yml maps {', '.join(nulls)}. If that is right, ask the payer."
        )
    if any(each.of_two_people for each in repeats):
        return f"If a column tells the people apart, add it to the key's mapping in `files.tables.{table}`."
    return (
        f"If a later file sends a key again, set `repeats` in `files.tables.{table}`: `tuva-dq map DIR` does that "
        "where the files prove it, and else shows what each answer would make of the total. "
        "It works within one entry, so files that repeat each other's keys need one `match`. "
        "If one file repeats a key, ask the payer, or add to the key's mapping the column that tells the rows apart, "
        "such as a version."
    )


def _without_nulls(context: Context, table: str, keyed: Keyed, names: Sequence[str]) -> tuple[str, str]:
    mapping, engine, fields = mapped(context), keyed.engine, keyed.table.fields
    named = {row.data_source for row in context.store.read(MATRIX) if row.input_table_name == table and row.data_source}
    columns = {name: column_named(engine, fields[name].physical_name) for name in names}
    filled = [
        select_line(engine, name, exp.func("coalesce", column, other))
        for name, column in columns.items()
        if (other := stand_in(engine, name, fields, named))
    ]
    if filled:
        advice, paste = mapping.rewriting(table, filled, replaces=True)
        return (
            f"Best map the real values. If the source has none, this fills the nulls with a stand-in. {advice}",
            paste,
        )
    where = engine.render(exp.and_(*(exp.not_(is_null(column)) for column in columns.values())))
    advice, paste = mapping.filtering(table, where)
    lacking = exp.select(count_rows()).from_(keyed.table.source).where(exp.or_(*map(is_null, columns.values())))
    lost = f"{counted(int(context.warehouse.fetch(lacking)[0][0]), 'record')}, in all sources together"
    return (
        f"Best map the real values. Use this only if they are no real records: it drops {lost}, "
        f"and every later one that lacks its key. {advice}",
        paste,
    )


def _without_copies(context: Context, table: str, keyed: Keyed) -> tuple[str, str]:
    advice, paste = mapped(context).filtering(table, "version_rank = 1", numbering_copies(keyed))
    return f"This keeps the newest of the rows that are equal in all their data, so nothing is lost. {advice}", paste


def _keyed(context: Context, table: str) -> Keyed:
    """With the extra columns too: they often tell what makes two records differ."""
    actual = columns_by_name(context.store.read(ACTUAL_COLUMNS), table)
    fields = {name: Field(each.actual_column_name, each.actual_type_family) for name, each in actual.items()}
    details = sorted(context.store.read(COLUMN_DETAILS), key=lambda each: each.column_order)
    key = [each.column_name for each in details if each.table_name == table and each.is_primary_key]
    return Keyed(context.warehouse.engine, Readable(context.warehouse.table(context.plan.wrappers[table]), fields), key)
