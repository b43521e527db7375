"""With a mapping, a failure is the payer's or our own, and is told in the payer's column names."""

from collections.abc import Sequence
from dataclasses import replace

from tuva_dq_assets.engine.view import ELIGIBILITY
from tuva_dq_assets.results.causes import CauseKind
from tuva_dq_assets.results.extents import ENROLLED, RECORDS, SCORED
from tuva_dq_assets.results.gate import MAPPING_SETTLED
from tuva_dq_assets.results.lineage import Blame, Lineage
from tuva_dq_assets.results.mapping import LoadOutcome, LoadTotal
from tuva_dq_assets.results.ties import CONTROL_TOTAL, FILTERED_ROWS, our_part_of_gaps
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.results.wording import sentence
from tuva_dq_assets.settings import FindingKind, RuleSettings
from tuva_dq_assets.suite.priority import Priority, Urgency
from tuva_dq_assets.suite.result import Result

_OF_MISSING_RECORDS = (
    *(RECORDS, FindingKind.VOLUME_DROP, FindingKind.ENROLLMENT_SHIFT, FindingKind.COVERAGE_MISMATCH),
    *("table_populated", "timeline_gaps rule", "freshness rule"),
)
_OF_MISSING_ENROLLMENT = (ENROLLED, SCORED, FindingKind.LINKAGE_DROP, FindingKind.COVERAGE_MISMATCH)
_LEAST_FILTERED = 0.1
"""Of the estimated dollars of missing claims. Filtered rows that were paid less cannot be those claims."""


def our_part(lineage: Lineage, result: Result) -> str:
    if result.check_name == CONTROL_TOTAL:
        return our_part_of_gaps(result.our_parts.values())
    missing_count = (result.failed_count or 0) if result.is_about_nulls else None
    return lineage.our_part(result.data_source, result.table_name, result.columns, missing_count)


def blame(lineage: Lineage, result: Result) -> Blame:
    if result.status is Status.NOT_EVALUATED:
        return Blame.NOT_EVALUATED
    return Blame.UNMAPPED if result.check_name == MAPPING_SETTLED or our_part(lineage, result) else Blame.SENT


def blamed(priority: Priority, lineage: Lineage, *, theirs_alone: bool) -> Priority:
    """Nothing is asked of the payer for what is ours."""
    place, result, fix = (priority.data_source, priority.table_name), priority.result, priority.fix
    ours = priority.our_part or _our_part_in(priority, lineage)
    problem, names = lineage.worded(priority.problem, *place, theirs_alone=theirs_alone), lineage.names(*place)
    problem = problem.replace(f" {ours}", "") if ours else problem
    theirs = list(dict.fromkeys(names[name] for name in priority.columns if name in names))
    if result and result.is_about_nulls and not ours and (nulled := lineage.nulled_count(*place, priority.columns)):
        problem += f" Up to {nulled:,} of them were sent, as values that the mapping does not know."
    if fix:
        unsaid = ", ".join(name for name in theirs if name not in problem)
        rest = [each for each in (unsaid and f"In the file: {unsaid}.", ours) if each]
        fix = replace(fix, problem=" ".join([sentence(problem), *rest]) if rest else problem)
    is_unmapped = ours and priority.urgency in (Urgency.HARMS, Urgency.OTHER) and not theirs and priority.columns
    return replace(
        priority,
        urgency=Urgency.UNMAPPED if is_unmapped else priority.urgency,
        problem=problem,
        file_columns=theirs,
        is_asked=priority.is_asked and not ours,
        our_part=ours,
        fix=fix,
    )


def filtered_table(priority: Priority, loads: Sequence[LoadTotal], rules: Sequence[RuleSettings]) -> str:
    """Returns the table whose filter may have left out the records that are missing, if there is one."""
    filtered = [each for each in loads if each.outcome is LoadOutcome.FILTERED and each.row_count]

    def may_have_them(table: str | None, paid: float | None) -> bool:
        # A row that does not say whose it is may be anyone's.
        own = (each for each in filtered if each.data_source in (priority.data_source, None))
        amounts = [each.paid_amount for each in own if each.input_table_name == table]
        if not paid or table == ELIGIBILITY or None in amounts:
            return bool(amounts)
        return sum(abs(each or 0) for each in amounts) >= _LEAST_FILTERED * paid

    if priority.check_name == CONTROL_TOTAL:
        return str(priority.table_name) if FILTERED_ROWS in priority.problem.lower() else ""
    names = {f"{each.type} rule" for each in rules if each.name == priority.check_name}
    names = names or {priority.check_name, priority.aspect}
    if names.intersection(_OF_MISSING_RECORDS) and may_have_them(priority.table_name, priority.paid_amount):
        return str(priority.table_name)
    return ELIGIBILITY if names.intersection(_OF_MISSING_ENROLLMENT) and may_have_them(ELIGIBILITY, None) else ""


def _our_part_in(priority: Priority, lineage: Lineage) -> str:
    place, result = (priority.data_source, priority.table_name), priority.result
    if priority.check_name == CONTROL_TOTAL:
        return ""
    if result and (ours := our_part(lineage, result)):
        return ours
    # Where one part of a join fails, the failure is that column's, and the mapping may have made it up.
    joined = [each.column_name for each in priority.causes if each.kind is CauseKind.JOIN and each.column_name]
    if joined[:1] in (["payer"], ["plan"]) and (
        ours := lineage.our_part(priority.data_source, ELIGIBILITY, joined[:1])
    ):
        return lineage.our_part(*place, joined[:1]) or f"In eligibility: {ours}"
    if joined or priority.check_name != FindingKind.COMPLETENESS_SHIFT:
        return lineage.our_part(*place, joined[:1] or priority.columns)
    # The size of a finding is an estimate, so most of it is enough.
    return lineage.our_part(*place, priority.columns, (priority.record_count or 0) // 2)
