"""The asset checks. Dagster's have no third state, so `not evaluated` is shown as one that did not pass."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import dagster as dg
from more_itertools import map_reduce

from tuva_dq_assets.orchestration.execution import Execution
from tuva_dq_assets.orchestration.names import Names
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.report.markdown import markdown
from tuva_dq_assets.results.checks import Kind
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suite.step import AssetCheck, Step, Summary

Checks = Mapping[str, Mapping[dg.AssetCheckKey, AssetCheck]]
"""By step."""


def checks_of(steps: Iterable[Step], names: Names, models: Mapping[str, dg.AssetKey]) -> Checks:
    def key(step: Step, check: AssetCheck) -> dg.AssetCheckKey:
        return dg.AssetCheckKey(models[check.models[0]] if check.models else names.quality_key(step.name), check.name)

    return {step.name: {key(step, check): check for check in step.asset_checks} for step in steps}


def evaluated(run: Run, step: Step, checks: Mapping[dg.AssetCheckKey, AssetCheck]) -> list[dict[str, Any]]:
    """As the arguments of `AssetCheckResult` or `AssetCheckEvaluation`."""
    suite = run.steps[step]
    results = suite.judged(run.context.read, run.plan.request).results if suite and checks else []
    own = map_reduce(
        (each for each in results if each.kind != Kind.EVALUATION), lambda each: each.asset_check or each.check_name
    )
    return [
        _arguments(key, check.summarize(run.context, own.get(check.name, [])), own.get(check.name, []))
        for key, check in checks.items()
    ]


def show_unevaluated(run: Execution, checks: Checks, done: Collection[str], reason: str) -> None:
    """Says why of each check whose step is not `done`, and of each that the run planned and did not reach.

    Dagster would go on showing the last result of the former, and would show the latter as failed, with no reason.
    """
    steps = {key: step for step, own in checks.items() for key in own}
    for key, summary in run.instance.event_log_storage.get_asset_check_summary_records(list(steps)).items():
        if not (last := summary.last_check_execution_record):
            continue
        if last.status.name == "PLANNED":
            is_due = last.run_id == run.run.run_id or _has_ended(run.instance, last.run_id)
        else:
            shown = last.evaluation and last.evaluation.metadata.get("reason")
            is_due = steps[key] not in done and shown != dg.MetadataValue.text(reason)
        if is_due:
            unevaluated = Summary(Status.NOT_EVALUATED, reason, is_error=False)
            run.instance.report_runless_asset_event(dg.AssetCheckEvaluation(**_arguments(key, unevaluated)))


def _has_ended(instance: dg.DagsterInstance, run_id: str) -> bool:
    """What is reported now would hide the result of a run that is still queued."""
    run = instance.get_run_by_id(run_id)
    return run is None or run.is_finished


def _arguments(key: dg.AssetCheckKey, summary: Summary, results: Sequence[Result] = ()) -> dict[str, Any]:
    texts = {"status": summary.status, "reason": summary.reason, **summary.facts}
    metadata = {label: dg.MetadataValue.text(str(text)) for label, text in texts.items() if text}
    return {
        "asset_key": key.asset_key,
        "check_name": key.name,
        "passed": summary.status is Status.PASS,
        "severity": dg.AssetCheckSeverity.ERROR if summary.is_error else dg.AssetCheckSeverity.WARN,
        "metadata": {**metadata, **_numbers(results), "details": dg.MetadataValue.md(markdown(summary.details))},
    }


def _numbers(results: Sequence[Result]) -> dict[str, float]:
    """The UI plots them over time. What was not evaluated leaves a gap there, and no zero."""
    judged = [each for each in results if each.status is not Status.NOT_EVALUATED]
    numbers: dict[str, float] = (
        {"failing_results": sum(each.status is Status.FAIL for each in judged)} if judged else {}
    )
    if counted := [each for each in judged if each.tested_count]:
        failed, tested = (
            sum(each.failed_count or 0 for each in counted),
            sum(each.tested_count or 0 for each in counted),
        )
        numbers |= {"failed_count": failed, "tested_count": tested, "failure_rate": failed / tested}
    return numbers
