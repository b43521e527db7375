"""Explains findings, with a query for the rows of the worst of each kind."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from tuva_dq_assets.diagnosis.explanation import Advice, Explanation
from tuva_dq_assets.engine.binding import UNIT, aliased
from tuva_dq_assets.engine.queries import source_of
from tuva_dq_assets.engine.view import ELIGIBILITY
from tuva_dq_assets.names import source_name
from tuva_dq_assets.results.months import first_day, month_of
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.explaining import Question, key_of, no_longer_runs
from tuva_dq_assets.suites.analytical.records import FINDINGS, AnalyticalFinding
from tuva_dq_assets.suites.analytical.results import worst_findings_first
from tuva_dq_assets.warehouse.sql import is_among, literal

_SHOWN = (
    "claim_id",
    "claim_line_number",
    "person_id",
    "claim_start_date",
    "dispensing_date",
    "enrollment_start_date",
    "enrollment_end_date",
    "paid_amount",
)
_OF_WHAT_IS_MISSING = (
    FindingKind.VOLUME_DROP,
    FindingKind.COVERAGE_MISMATCH,
    FindingKind.ENROLLMENT_SHIFT,
    FindingKind.RESTATED,
)


def explain_findings(question: Question) -> Iterator[Explanation]:
    findings = worst_findings_first(question.context.read(FINDINGS))
    for kind, results in question.among(question.results).items():
        places = {(each.data_source, each.table_name) for each in results}
        own = [each for each in findings if each.kind == kind and (each.data_source, each.input_table_name) in places]
        lines = [
            f"{source_name(each.data_source)}, {each.input_table_name}, severity {each.severity}: {each.message}"
            for each in own
        ]
        lines += [
            f"{source_name(each.data_source)}, {each.table_name}: not evaluated: {each.observed}"
            for each in results
            if each.status is Status.NOT_EVALUATED and (question.subject == kind or each.blocks)
        ]
        if own:
            lines.append(f"`tuva-dq explain {kind} --sql` lists the rows{' of the first' if own[1:] else ''}.")
            shown = [*_SHOWN, str(own[0].column_name)]
            records, key = (
                partial(_records, question.context, own[0]),
                key_of(question.context, own[0].input_table_name),
            )
            yield Explanation(kind, kind, partial(Advice, lines), records, shown, key, own[0].input_table_name)
        elif lines:
            yield Explanation(kind, kind, partial(Advice, lines))


def _records(context: Context, finding: AnalyticalFinding) -> exp.Select:
    # It needs NumPy, for which `--structural-only` should not wait.
    from tuva_dq_assets.suites.analytical.failing_rows import fails_when

    view = context.view(finding.input_table_name)
    if not view:
        raise no_longer_runs(finding.kind, f"no source of {finding.input_table_name} is ready")
    conditions = [
        is_among(source_of(view.engine, view.readable)[0], [finding.data_source]),
        *filter(None, [fails_when(context, view, finding)]),
    ]
    if finding.segment:
        is_own = finding.column_name in context.plan.request.analytical.segments
        segment = view.column(str(finding.column_name)) if is_own else view.claim_type
        # A claim type that is missing has no rows to show.
        conditions += [] if finding.column_name == "claim_type" else [segment.eq(literal(finding.segment))]
    # Where nobody is enrolled, there may be no span anywhere near.
    is_unenrolled = (finding.kind, view.table) == (FindingKind.COVERAGE_MISMATCH, ELIGIBILITY)
    if finding.first_month and finding.last_month and not is_unenrolled:
        # What is missing shows only beside the months around it.
        margin = int(finding.kind in _OF_WHAT_IS_MISSING)
        first, after = (
            first_day(month_of(finding.first_month) - margin),
            first_day(month_of(finding.last_month) + 1 + margin),
        )
        start = finish = view.event_day
        if view.table == ELIGIBILITY:
            start, finish = view.column("enrollment_start_date", "date"), view.column("enrollment_end_date", "date")
            finish = exp.func("coalesce", finish, literal(after))
        conditions += [start.copy() < literal(after), finish.copy() >= literal(first)]
    return exp.select("*").from_(aliased(view.readable, UNIT)).where(*conditions)
