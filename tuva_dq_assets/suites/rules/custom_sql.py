"""Turns the rows that a `custom_sql` query returns into results, each of the source that it is about."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE
from tuva_dq_assets.engine.rule import Counts
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.suites.rules.judging import NO_ROW, judge, listed_sources, not_evaluated
from tuva_dq_assets.suites.rules.planning import PlannedRule
from tuva_dq_assets.suites.rules.records import RuleResult
from tuva_dq_assets.suites.rules.rows import CannotJudgeError
from tuva_dq_assets.warehouse.sql import Expression

Answer = Sequence[Sequence[Any]]


def judge_answer(
    rule: PlannedRule, names: Sequence[str], answer: Answer, scanned: Sequence[Counts], known: Collection[str | None]
) -> list[RuleResult]:
    """`names` are the answer's columns, and `scanned` has the rows in scope of the rule's table, if it has one."""
    assert rule.sql
    names = [name.lower() for name in names]
    if DATA_SOURCE not in names or len(names) == 1:
        return _judge_whole(rule, [row[0] for row in answer], scanned)
    source_place = names.index(DATA_SOURCE)
    count_place = 1 if source_place == 0 else 0
    if _may_omit_sources(rule.sql):
        return _judge_whole(rule, [row[count_place] for row in answer], scanned)
    return _judge_by_source(rule, [(row[source_place], row[count_place]) for row in answer], scanned, known)


def _may_omit_sources(query: Expression) -> bool:
    """Whether it picks one source among those that fail, as `LIMIT 1` or `MAX(data_source)` does."""
    aliases = (each for each in query.find_all(exp.Alias) if each.alias.lower() == DATA_SOURCE)
    return bool(query.find(exp.Limit, exp.Fetch, exp.Qualify)) or any(each.find(exp.AggFunc) for each in aliases)


def _judge_whole(rule: PlannedRule, values: Sequence[object], scanned: Sequence[Counts]) -> list[RuleResult]:
    """The one count is of all the rule's `sources` together, so each of them gets it."""
    if len(values) != 1:
        raise CannotJudgeError(f"its query returns {'more than one row' if values else 'no row'}, not one count")
    tested = sum(each.tested for each in scanned) if rule.target else None
    whole, sources = judge(rule, None, tested, _count(values[0])), listed_sources(rule)
    if whole.reason and len(sources) > 1:
        whole = replace(whole, reason=f"{whole.reason}, in the rule's sources together")
    with_rows = {None, *(each.data_source for each in scanned if each.tested)}
    return [
        replace(whole, data_source=source) if source in with_rows else not_evaluated(rule, NO_ROW, source)
        for source in sources
    ]


def _judge_by_source(
    rule: PlannedRule, rows: Sequence[tuple[object, object]], scanned: Sequence[Counts], known: Collection[str | None]
) -> list[RuleResult]:
    """A source without a row has no failure. A value that is no known source may be a record's, and is not kept."""
    tested = {each.data_source: each.tested for each in scanned if each.data_source is not None}
    sources = {source for source in (*tested, *known) if source is not None}
    failed, unattributed = dict[str, int](), 0
    for source, value in rows:
        if not (isinstance(source, str) and source in sources):
            unattributed += _count(value)
        elif source in failed:
            raise CannotJudgeError("its query returns more than one row for a source")
        else:
            failed[source] = _count(value)

    def of_source(source: str) -> RuleResult:
        has_no_rate = rule.settings.max_rate is not None and not tested.get(source)
        if has_no_rate or (tested and not tested.get(source) and not failed.get(source)):
            return not_evaluated(rule, NO_ROW, source)
        return judge(rule, source, tested.get(source) or None, failed.get(source, 0))

    results = list(map(of_source, dict.fromkeys(rule.settings.sources or sorted({*(tested or sources), *failed}))))
    if unattributed:
        # No tolerance applies, since any one source could be taken over its own by these.
        result = not_evaluated(rule, f"{unattributed:,} failed in rows that name no known source")
        results.append(replace(result, status=Status.FAIL, failed_count=unattributed))
    if not results:
        raise CannotJudgeError(NO_ROW)
    return results


def _count(value: Any) -> int:
    if type(value) not in (int, float, Decimal) or not math.isfinite(value) or not 0 <= value < 2**63 or value % 1:
        raise CannotJudgeError("the first column of its query is not a count: a whole number, zero or more")
    return int(value)
