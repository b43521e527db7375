"""`logical.scope: latest_load`: the tests of single records read each source's loads since the last tested one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import cache

from more_itertools import map_reduce
from sqlglot import exp

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE, INGEST_DATETIME
from tuva_dq_assets.engine.binding import bind
from tuva_dq_assets.engine.rule import NotEvaluated, Readable, Readables, Rule
from tuva_dq_assets.engine.view import View
from tuva_dq_assets.results.extents import RECORDS, Extent, Fit
from tuva_dq_assets.results.vocabulary import Exposure, Relation
from tuva_dq_assets.settings import LogicalSettings, Scope
from tuva_dq_assets.structural.columns import ACTUAL_COLUMNS, columns_by_name
from tuva_dq_assets.structural.fingerprints import rows_checksum
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.explaining import key_of
from tuva_dq_assets.suite.load_windows import EARLIEST_LOAD, Loads, LoadWindow, digest, loads_by_source
from tuva_dq_assets.suites.logical.catalog import LogicalTest, tests_of
from tuva_dq_assets.suites.logical.coding import rule_of
from tuva_dq_assets.warehouse.sql import Expression, is_among, is_null, literal, quoted

UNTESTED = 0.2
"""The share that stands for an unknown one: it counts against what a mart needs, and not against what it only uses."""


@dataclass(frozen=True)
class Load:
    """A source that has older records too. Without a row here, all of its records were tested."""

    data_source: str | None
    input_table_name: str
    loaded_on: date
    """The first day that was tested."""
    row_count: int
    untested_count: int


LOGICAL_LOADS = Relation("logical_loads", Load, Exposure.PUBLIC)
LOGICAL_WINDOWS = Relation("logical_load_windows", LoadWindow, Exposure.INTERNAL)
"""It outlasts its build, since it says what later runs need not test."""


@dataclass(frozen=True)
class Untested:
    """A table's loads that have still to be tested."""

    table: str
    loads: Mapping[str | None, Loads]
    checks: Mapping[str | None, str]
    """By source, a digest of the tests that can run, and of how each is judged."""
    earlier: Sequence[LoadWindow]

    def first_day(self, source: str | None) -> date:
        """Every load is tested on a first run, for other tests than before, and if older records have changed."""
        own = self.loads[source]
        for last in self.earlier:
            is_alike = (last.data_source, last.subject, last.checks) == (source, self.table, self.checks[source])
            if is_alike and not own.has_changed_before(last):
                return own.first_untested_day(last)
        return min(own.days)

    def days_apart(self, source: str | None) -> list[date]:
        """The loads that must each be within a tolerance: on a first run the newest, and then all untested ones."""
        own = self.loads[source]
        for last in self.earlier:
            if (last.data_source, last.subject) == (source, self.table):
                return own.days_from(max(own.first_untested_day(last), last.apart_from or date.min)) or [max(own.days)]
        return [max(own.days)]

    def partial_loads(self) -> Iterator[Load]:
        for source, own in self.loads.items():
            if older := own.count_before(first_day := self.first_day(source)):
                yield Load(source, self.table, first_day, own.row_count - older, older)

    def windows(self, unsettled: Collection[str | None]) -> list[LoadWindow]:
        """What to remember once they are tested. A source that was not read keeps its window."""
        return [
            *(each for each in self.earlier if each.subject != self.table or each.data_source not in self.loads),
            *(self._window(source, is_settled=source not in unsettled) for source in self.loads),
        ]

    def _window(self, source: str | None, *, is_settled: bool) -> LoadWindow:
        own, checks = self.loads[source], self.checks[source]
        window = own.window(source, self.table, self.first_day(source), is_settled=is_settled, checks=checks)
        return replace(window, apart_from=self.days_apart(source)[0])


def untested_loads(context: Context, table: str, readables: Readables) -> Untested | None:
    """None if the settings ask for the whole table, or if it has no load times."""
    settings, view = context.plan.request.logical, context.view(table)
    if settings.scope is not Scope.LATEST_LOAD or not view or not view.has(INGEST_DATETIME):
        return None
    if view.readable.fields[INGEST_DATETIME].family not in (Family.DATE, Family.TIMESTAMP):
        return None
    # Reading every column of the older loads would cost as much as testing them.
    watched = {INGEST_DATETIME, *key_of(context, table)}
    columns = [
        column
        for name, column in sorted(columns_by_name(context.read(ACTUAL_COLUMNS), table).items())
        if view.has(name) and (name in watched or column.actual_type_family is Family.NUMERIC)
    ]
    loaded, checksum = _column(view, INGEST_DATETIME), rows_checksum(view.engine, columns)
    loads = loads_by_source(context.warehouse, view.readable.source, _source(view), loaded, view.today, checksum)
    tests = [
        test
        for test in tests_of(table)
        if test.name not in settings.skip
        and not isinstance(bind(rule_of(test, view.today, readables), readables, view.engine), NotEvaluated)
    ]
    # A test judges other codes once it has a set for another system, or the user's set in place of ours.
    sets = [(name, type(readables[name]).__name__) for test in tests for name in test.code_sets]
    checks = {source: digest([*sets, *(_judging(test, source, settings) for test in tests)]) for source in loads}
    return Untested(table, loads, checks, context.read(LOGICAL_WINDOWS))


def _judging(test: LogicalTest, source: str | None, settings: LogicalSettings) -> tuple[str, bool, float | None]:
    tolerance = settings.tolerance(test.name, source)
    return test.name, settings.blocks(test.name, test.severity, source), tolerance.max_rate if tolerance else None


def of_loads(view: View, loads: Sequence[Load]) -> Readable:
    """With bounds on the column itself, by which a warehouse can skip the older loads."""
    loaded = view.engine.moment(_column(view, INGEST_DATETIME))
    by_day = map_reduce(loads, lambda each: each.loaded_on, lambda each: each.data_source)
    conditions = [is_null(loaded), loaded < _midnight(EARLIEST_LOAD)]
    conditions += [
        is_among(_source(view)[0], sources).and_(loaded >= _midnight(day)) for day, sources in by_day.items()
    ]
    others = is_among(_source(view)[0], [each.data_source for each in loads]).not_()
    return replace(view.readable, source=exp.select("*").from_(_whole(view)).where(exp.or_(*conditions, others)))


def is_of_one_record(rule: Rule) -> bool:
    """The others compare a claim's lines or a person's spans, which may be of several loads."""
    return not (
        rule.group_by or rule.derived or any(each.find(exp.Window) for each in (rule.applies_when, rule.fails_when))
    )


@cache
def is_scoped(test_name: str, table: str) -> bool:
    return any(is_of_one_record(each.rule(date(2000, 1, 1))) for each in tests_of(table) if each.name == test_name)


def doubt(load: Load) -> Extent:
    """So that fitness does not take what was not looked at for sound."""
    message = f"The tests of single records covered only the loads since {load.loaded_on}."
    about = (load.data_source, load.input_table_name, "logical.scope", RECORDS, message, Fit.CAUTION)
    return Extent(*about, None, None, UNTESTED, UNTESTED, UNTESTED, is_doubt=True)


def _midnight(day: date) -> Expression:
    return literal(datetime.combine(day, time()))


def _column(view: View, name: str) -> Expression:
    return quoted(view.readable.fields[name].physical_name)


def _source(view: View) -> list[Expression]:
    return view.engine.exact(_column(view, DATA_SOURCE))


def _whole(view: View) -> Expression:
    source = view.readable.source
    return source if isinstance(source, exp.Table) else source.subquery("whole")
