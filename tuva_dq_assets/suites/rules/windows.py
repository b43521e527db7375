"""Widens a rule's `scope: latest_load` to every load since the last one that it tested."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from more_itertools import map_reduce

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.errors import QueryError
from tuva_dq_assets.results.vocabulary import Exposure, Relation, Status
from tuva_dq_assets.settings import RuleType, Scope
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.load_windows import Loads, LoadWindow, loads_by_source
from tuva_dq_assets.suite.result import Read
from tuva_dq_assets.suite.step import Contents, Stale
from tuva_dq_assets.suites.rules.judging import NO_ROW
from tuva_dq_assets.suites.rules.planning import PlannedRule
from tuva_dq_assets.suites.rules.records import RuleResult
from tuva_dq_assets.suites.rules.rows import TIMES, CannotJudgeError, Rows
from tuva_dq_assets.warehouse.sql import quoted
from tuva_dq_assets.warehouse.store import Store


@dataclass(frozen=True)
class LoadSizes:
    """The loads of one month, as a rule last saw them."""

    rule_name: str
    data_source: str | None
    month: date
    row_counts: str
    """As JSON, by the day of the month."""


RULE_WINDOWS = Relation("rule_load_windows", LoadWindow, Exposure.INTERNAL)
RULE_LOAD_SIZES = Relation("rule_load_sizes", LoadSizes, Exposure.INTERNAL)


def loads_of(rows: Rows, context: Context) -> dict[str | None, Loads]:
    """Empty unless the rule judges each row by itself. The others are about the rows of one load."""
    settings = rows.settings
    if settings.scope is not Scope.LATEST_LOAD or not settings.type.fails_rows or settings.type is RuleType.UNIQUE:
        return {}
    try:
        loaded, named = rows.field(settings.load_column, TIMES), rows.table.fields.get(DATA_SOURCE)
        source = rows.engine.exact(quoted(named.physical_name)) if named else []
        table, today = rows.table.source, rows.as_of.date()
        return loads_by_source(context.warehouse, table, source, quoted(loaded.physical_name), today)
    except CannotJudgeError:
        # The rule's own scan will say why, and the other rules go on.
        return {}
    except QueryError as error:
        error.raise_if_fatal()
        return {}


def widened(rule: PlannedRule, loads: Mapping[str | None, Loads], context: Context) -> PlannedRule:
    """A rule that has never run starts at the newest load."""
    if not loads:
        return rule
    # A run that publishes nothing still has to test what the last published one did not.
    store = Store(context.warehouse, context.store.schema) if context.plan.request.no_publish else context.store
    last = {each.data_source: each for each in store.read(RULE_WINDOWS) if each.subject == rule.name}
    known = {
        (each.data_source, each.month.replace(day=int(day))): int(count)
        for each in store.read(RULE_LOAD_SIZES)
        if each.rule_name == rule.name
        for day, count in json.loads(each.row_counts).items()
    }

    def first_day(source: str | None, own: Loads) -> date:
        if source not in last:
            return max(own.days)
        # A load may come late, with an older time than the last tested one.
        grown = (day for day, (count, _) in own.days.items() if count > known.get((source, day), 0))
        return min([own.first_untested_day(last[source]), *grown])

    first_days = tuple((source, first_day(source, own)) for source, own in loads.items())
    days = tuple((source, tuple(loads[source].days_from(first))) for source, first in first_days)
    return replace(rule, first_days=first_days, days=tuple(each for each in days if each[1][1:]))


def as_last_run(rule: PlannedRule, context: Context) -> PlannedRule:
    """The rule over the loads that its last results are of."""
    windows = context.read(RULE_WINDOWS) if rule.settings.scope is Scope.LATEST_LOAD else ()
    return replace(
        rule, first_days=tuple((each.data_source, each.first_day) for each in windows if each.subject == rule.name)
    )


def windows_of(
    rule: PlannedRule, loads: Mapping[str | None, Loads], results: Sequence[RuleResult]
) -> Iterator[LoadWindow]:
    unsettled = {
        each.data_source
        for each in results
        if each.rule_name == rule.name
        and (
            each.blocking
            if each.status is Status.FAIL
            else each.status is Status.NOT_EVALUATED and each.reason != NO_ROW
        )
    }
    for source, first_day in rule.first_days:
        yield loads[source].window(source, rule.name, first_day, is_settled=not unsettled & {source, None})


def remembered(windows: Sequence[LoadWindow], loads: Mapping[str, Mapping[str | None, Loads]], read: Read) -> Contents:
    """Adds `windows`, and the sizes of each rule's `loads`, to those of the other rules and sources."""
    if not windows:
        return {}
    renewed = {(each.subject, each.data_source): each for each in windows}
    sizes = [each for each in read(RULE_LOAD_SIZES) if (each.rule_name, each.data_source) not in renewed]
    for name, source in renewed:
        for month, days in map_reduce(loads[name][source].days.items(), lambda each: each[0].replace(day=1)).items():
            sizes.append(LoadSizes(name, source, month, json.dumps({day.day: count for day, (count, _) in days})))
    others = (each for each in read(RULE_WINDOWS) if (each.subject, each.data_source) not in renewed)
    return {RULE_WINDOWS: [*others, *windows], RULE_LOAD_SIZES: sizes}


def kept_windows(stale: Stale) -> Contents:
    """They outlast their build, since they say what later runs have still to test."""
    windows = stale.read(RULE_WINDOWS)
    return {RULE_WINDOWS: windows, RULE_LOAD_SIZES: stale.read(RULE_LOAD_SIZES)} if windows else {}
