"""The checks on the Data Quality assets."""

from collections.abc import Iterator, Sequence
from functools import partial

import dagster as dg

from tuva_dq_assets.logical.catalog import tests_of
from tuva_dq_assets.logical.measuring import counts_relation
from tuva_dq_assets.logical.relations import logical_relations
from tuva_dq_assets.orchestration.asset_check import AssetCheck, Judgement
from tuva_dq_assets.orchestration.rule_checks import rule_check
from tuva_dq_assets.pipeline.gated_steps import RELEASE
from tuva_dq_assets.pipeline.plan import Plan
from tuva_dq_assets.pipeline.rule_steps import rules_of_step
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.pipeline.step import Step
from tuva_dq_assets.report.markdown import table as markdown_table
from tuva_dq_assets.report.text import rate, source_name, worst_first
from tuva_dq_assets.results import (
    FINDINGS,
    LOGICAL_NOT_EVALUATED,
    LOGICAL_RESULTS,
    MATRIX,
    Check,
    Finding,
    Gate,
    Status,
)
from tuva_dq_assets.structural.evidence import DESCRIPTIONS


def checks_of(step: Step, plan: Plan) -> Iterator[AssetCheck]:
    """The checks on the step's first asset."""
    if step.name == MATRIX.name:
        for table in plan.tables:
            for check in Check:
                yield AssetCheck(f"{table}__{check}", DESCRIPTIONS[check], partial(_structural, table, check))
        yield AssetCheck("ready", "Every structural check passes for every source.", _ready, blocking=True)
    elif step.name == RELEASE.name:
        yield AssetCheck("released", "Everything that blocks has passed on this build.", _released, blocking=True)
    yield from map(rule_check, rules_of_step(plan.rules, step.name))
    for table in plan.tables:
        if step.name == counts_relation(table).name:
            for severity in sorted({test.severity for test in tests_of(table)}):
                description = f"No Logical test of severity {severity} finds a failure."
                yield AssetCheck(f"severity_{severity}", description, partial(_logical, table, severity))


def _structural(table: str, check: Check, run: Run) -> Judgement:
    findings = [each for each in run.store.read(FINDINGS) if (each.input_table_name, each.check_name) == (table, check)]
    findings.sort(key=lambda each: each.status is not Status.FAIL)
    passing = [
        row for row in run.store.read(MATRIX) if row.input_table_name == table and row.status(check) is Status.PASS
    ]
    rows = [(source_name(each.data_source), each.status, each.reason) for each in findings]
    rows += [(source_name(row.data_source), Status.PASS, "") for row in passing]
    details = markdown_table(("source", "status", "reason"), rows)
    return (
        Judgement(findings[0].status, findings[0].reason, details) if findings else Judgement(Status.PASS, "", details)
    )


def _ready(run: Run) -> Judgement:
    findings: Sequence[Finding] = sorted(run.store.read(FINDINGS), key=lambda each: each.status is not Status.FAIL)
    rows = [
        (source_name(each.data_source), each.input_table_name, each.check_name, each.status, each.reason)
        for each in findings
    ]
    details = markdown_table(("source", "table", "check", "status", "reason"), rows)
    if run.gate is Gate.OPEN:
        return Judgement(Status.PASS, "", details)
    return Judgement(Status.FAIL, f"results of the matrix that are not a pass: {len(findings):,}", details)


def _logical(table: str, severity: int, run: Run) -> Judgement:
    """Even an error blocks nothing by itself: it is `released` that holds the downstream models."""
    names = {test.name for test in tests_of(table) if test.severity == severity}
    counts = [count for count in run.store.read(counts_relation(table)) if count.test_name in names]
    relations = logical_relations([table], counts)
    failures, unknown = worst_first(relations[LOGICAL_RESULTS]), relations[LOGICAL_NOT_EVALUATED]
    rows = [
        (each.test_name, source_name(each.data_source), f"{each.failed_count:,} of {each.tested_count:,}", rate(each))
        for each in failures
    ]
    details = markdown_table(("test", "source", "failed", "rate"), rows)
    if unknown:
        details += "\n\n" + markdown_table(
            ("not evaluated", "reason"), [(each.test_name, each.reason) for each in unknown]
        )
    if failures:
        blocks = severity <= (run.plan.request.logical.block_on_severity or 0)
        reason = f"{len({each.test_name for each in failures})} of {len(names)} tests found failures"
        return Judgement(
            Status.FAIL, reason, details, dg.AssetCheckSeverity.ERROR if blocks else dg.AssetCheckSeverity.WARN
        )
    if unknown:
        return Judgement(Status.NOT_EVALUATED, f"{len(unknown)} of {len(names)} tests could not run", details)
    return Judgement(Status.PASS, "", details)


def _released(run: Run) -> Judgement:
    (release,) = run.store.read(RELEASE)
    details = markdown_table(["held by"], [[name] for name in release.held_by.splitlines()])
    return (
        Judgement(Status.PASS, "", details)
        if release.released
        else Judgement(Status.FAIL, "a blocking test did not pass", details)
    )
