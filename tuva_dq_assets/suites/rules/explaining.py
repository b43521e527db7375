"""Explains rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from tuva_dq_assets.diagnosis.explanation import Advice, Explanation
from tuva_dq_assets.diagnosis.records import Flagged
from tuva_dq_assets.names import source_name
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.explaining import Question, key_of, no_longer_runs, with_records
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suites.rules.listing import rules_of_plan
from tuva_dq_assets.suites.rules.measuring import bound_rule
from tuva_dq_assets.suites.rules.planning import PlannedRule
from tuva_dq_assets.suites.rules.records import RULE_RESULTS
from tuva_dq_assets.suites.rules.rows import CannotJudgeError, Rows
from tuva_dq_assets.suites.rules.steps import rule_tables
from tuva_dq_assets.suites.rules.windows import as_last_run
from tuva_dq_assets.suites.rules.wording import in_words


def explain_rules(question: Question) -> Iterator[Explanation]:
    """Behind an open gate, also the blocking rules that have not had their run."""
    context, rules = question.context, {rule.name: rule for rule in rules_of_plan(question.context.plan)}
    blocking = {each.rule_name for each in context.read(RULE_RESULTS) if each.blocking}
    blocking = blocking if context.decision.ready_sources else set()
    results = (replace(each, is_required=each.check_name in blocking) for each in question.results)
    return (_rule(context, rules.get(name), own) for name, own in question.among(results).items())


def _rule(context: Context, rule: PlannedRule | None, results: Sequence[Result]) -> Explanation:
    first = results[0]
    facts = {"Owner": first.owner, "Runbook": first.runbook}
    contacts = "".join(f"\n{label}: {text}" for label, text in facts.items() if text)
    words = in_words(rule) if rule else "It is no longer in the settings."
    problem = f"{first.check_name} ({first.severity}): {words}{contacts}"
    failed = [each for each in results if each.rate]
    if not (rule and failed and rule.settings.type.fails_rows and not rule.schema):
        lines = [f"{source_name(each.data_source)}: {each.status}: {each.observed}" for each in results]
        return Explanation(first.check_name, problem, partial(Advice, lines))

    @cache
    def flagged() -> Flagged:
        rows = Rows(as_last_run(rule, context), rule_tables(context), context.warehouse.engine, context.as_of)
        try:
            return Flagged(rows.engine, bound_rule(rows), rows.table)
        except CannotJudgeError as error:
            raise no_longer_runs(rule.name, str(error)) from None

    key = key_of(context, first.table_name)
    shown = [*key, *map(str.lower, rule.settings.column_names)] if key and rule.settings.column_names else []
    return with_records(context, problem, failed, flagged, shown)
