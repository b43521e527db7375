"""A Dagster check for each rule."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import dagster as dg

from tuva_dq_assets.names import source_name
from tuva_dq_assets.orchestration.asset_check import AssetCheck, Judgement
from tuva_dq_assets.orchestration.session import POOL, RESOURCE_KEY, current_run, quality_key
from tuva_dq_assets.pipeline.plan import Plan
from tuva_dq_assets.pipeline.rule_steps import rules_of_step
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.pipeline.step import Step
from tuva_dq_assets.report.markdown import as_text, table
from tuva_dq_assets.results import RULE_RESULTS, Severity, Status
from tuva_dq_assets.rules.planning import PlannedRule
from tuva_dq_assets.rules.wording import in_words

_WORST_FIRST = [Status.FAIL, Status.NOT_EVALUATED, Status.PASS]


def rule_check(rule: PlannedRule) -> AssetCheck:
    """Before the release it is `released` that blocks, so that the release is recorded as held."""
    name = re.sub(r"[^A-Za-z0-9_]", "_", rule.name)
    if name != rule.name or "__" in name:
        name += "_" + hashlib.sha256(rule.name.encode()).hexdigest()[:6]
    blocks = rule.settings.block_on_failure and bool(rule.downstream_models)
    return AssetCheck(name, as_text(in_words(rule)), partial(_judge, rule.name), blocks)


def downstream_checks(step: Step, plan: Plan, keys: Mapping[str, dg.AssetKey]) -> dg.AssetChecksDefinition:
    """They sit on the models' own assets, so that a blocking one holds every asset that reads the model."""
    checks, specs = [], []
    for rule in rules_of_step(plan.rules, step.name):
        asset, *others = (keys[model] for model in rule.downstream_models)
        checks.append(rule_check(rule))
        specs.append(checks[-1].spec(asset, [*others, *(quality_key(need.name) for need in step.needs)]))

    @dg.multi_asset_check(
        name=f"data_quality__{step.name}",
        specs=specs,
        can_subset=True,
        required_resource_keys={RESOURCE_KEY},
        pool=POOL,
    )
    def judged(context: dg.AssetCheckExecutionContext) -> Iterator[Any]:
        with current_run(context) as run:
            run.perform(step)
            run.save()
            results = [
                check.result(spec.asset_key, run)
                for check, spec in zip(checks, specs, strict=True)
                if spec.key in context.selected_asset_check_keys
            ]
        yield from results

    return judged


def _judge(name: str, run: Run) -> Judgement:
    results = [each for each in run.store.read(RULE_RESULTS) if each.rule_name == name]
    results.sort(key=lambda each: _WORST_FIRST.index(each.status))
    rows = [
        (source_name(each.data_source), each.status, each.tested_count, each.failed_count, each.reason)
        for each in results
    ]
    worst = results[0]
    is_error = worst.blocking or (worst.severity is Severity.ERROR and worst.status is not Status.NOT_EVALUATED)
    facts = {
        "rule": name,
        "scope": worst.scope,
        "severity": worst.severity,
        "owner": worst.owner,
        "runbook": worst.runbook,
    }
    return Judgement(
        worst.status,
        worst.reason or "",
        table(("source", "status", "tested", "failed", "reason"), rows),
        dg.AssetCheckSeverity.ERROR if is_error else dg.AssetCheckSeverity.WARN,
        {label: str(fact) for label, fact in facts.items() if fact},
    )
