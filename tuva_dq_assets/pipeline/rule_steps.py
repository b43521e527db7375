"""Users' rules: a step before the release, and one after it for those on downstream models."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tuva_dq_assets.engine.rule import Counts
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.pipeline.plan import Plan
from tuva_dq_assets.pipeline.step import Contents, Context, Step
from tuva_dq_assets.pipeline.structural_steps import structural
from tuva_dq_assets.results import RULE_RESULTS, RULE_SAMPLES, Relation
from tuva_dq_assets.rules.judging import not_evaluated
from tuva_dq_assets.rules.measuring import RuleRunner
from tuva_dq_assets.rules.planning import PlannedRule
from tuva_dq_assets.rules.tables import tables_in_warehouse
from tuva_dq_assets.rules.targets import Target
from tuva_dq_assets.warehouse.store import Store


@dataclass(frozen=True)
class DownstreamRule:
    rule_name: str


DOWNSTREAM_RULES = Relation("downstream_rules", DownstreamRule)


def rules_of_step(rules: Sequence[PlannedRule], step_name: str) -> list[PlannedRule]:
    return [rule for rule in rules if _step_name(rule) == step_name]


def rules_before_release(plan: Plan) -> list[Step]:
    writes: dict[Relation[Any], str] = {
        RULE_RESULTS: "Each rule's result per source.",
        RULE_SAMPLES: "Failing values of the rules that ask for `samples`.",
    }
    rules = rules_of_step(plan.rules, RULE_RESULTS.name)
    return [Step("rules", writes, (structural,), partial(_judge, rules))] if rules else []


def rules_after_release(plan: Plan, release: Step) -> list[Step]:
    rules = rules_of_step(plan.rules, DOWNSTREAM_RULES.name)

    def judge(context: Context) -> Contents:
        return {**_judge(rules, context), DOWNSTREAM_RULES: [DownstreamRule(rule.name) for rule in rules]}

    return [Step("rules", {DOWNSTREAM_RULES: ""}, (release,), judge, needs_release=True)] if rules else []


def rules_withdrawn(rules: Sequence[PlannedRule], store: Store, done: Collection[str], reason: str) -> Contents:
    """Only the results of steps that are `done` stay on show. Every other rule says why it has none."""
    current = {rule.name for rule in rules if _step_name(rule) in done}
    results = [each for each in store.read(RULE_RESULTS) if each.rule_name in current]
    return {
        RULE_RESULTS: results + [not_evaluated(rule, reason) for rule in rules if rule.name not in current],
        RULE_SAMPLES: [each for each in store.read(RULE_SAMPLES) if each.rule_name in current],
    }


def _step_name(rule: PlannedRule) -> str:
    return DOWNSTREAM_RULES.name if rule.downstream_models else RULE_RESULTS.name


def _judge(rules: Sequence[PlannedRule], context: Context) -> Contents:
    warehouse, read, names = context.warehouse, context.store.read, {rule.name for rule in rules}
    runner = RuleRunner(
        warehouse,
        tables_in_warehouse(warehouse),
        context.as_of,
        context.plan.request.max_sources,
        partial(_require_whole, context),
    )
    results = runner.results(rules)
    samples = list(runner.samples(rules, results))
    return {
        RULE_RESULTS: [*(each for each in read(RULE_RESULTS) if each.rule_name not in names), *results],
        RULE_SAMPLES: [*(each for each in read(RULE_SAMPLES) if each.rule_name not in names), *samples],
    }


def _require_whole(context: Context, target: Target, counts: Sequence[Counts]) -> None:
    if target.is_input_table and {each.data_source: each.total for each in counts} != context.row_counts(target.name):
        raise TuvaDqError(
            f"{target.name} changed after it passed the gate: its rules counted other records.",
            "Wait until nothing writes to it, then run everything again.",
        )
