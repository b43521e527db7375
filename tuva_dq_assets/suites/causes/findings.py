"""Analytical findings: as cases where single records show the fault, and otherwise as segments."""

from dataclasses import replace
from functools import partial

from sqlglot import exp

from tuva_dq_assets.contract.model import DATA_SOURCE, LOAD_TIMES
from tuva_dq_assets.engine.rule import Rule
from tuva_dq_assets.engine.view import CLAIM_TYPES, EVENT_DATES, MEDICAL, PHARMACY, View, sql
from tuva_dq_assets.results.causes import Cause, CauseKind
from tuva_dq_assets.results.months import months_in_words
from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suites.analytical.records import AnalyticalFinding, AnalyticalPeriod
from tuva_dq_assets.suites.analytical.shapes import is_malformed, is_placeholder
from tuva_dq_assets.suites.causes.case import Case
from tuva_dq_assets.suites.causes.checks import Checks
from tuva_dq_assets.suites.causes.joins import COVERED, MEMBER, without
from tuva_dq_assets.suites.logical.catalog import tests_of
from tuva_dq_assets.warehouse.sql import Expression, is_null

_SERVICE = (DATA_SOURCE, "person_id", "claim_line_number", "hcpcs_code", "revenue_center_code", "ndc_code")
_HEADER_REPEATED = "MIN(:paid) = MAX(:paid) AND (MIN(:hcpcs) <> MAX(:hcpcs) OR MIN(:revenue) <> MAX(:revenue))"


def case_of(finding: AnalyticalFinding, checks: Checks) -> Case | None:
    """Its rule judges all the source's records, so that the months and claim type can stand out among them."""
    view, kind, column = checks.records.view, finding.kind, str(finding.column_name)
    case = partial(Case, str(kind), checks.records, sources=[finding.data_source], finding=finding.message)
    if kind is FindingKind.LINKAGE_DROP and view.table in (MEDICAL, PHARMACY):
        (test,) = (each for each in tests_of(view.table) if each.flag_column_name == COVERED)
        covered, keys = without(test.rule(view.today), MEMBER[1:]), MEMBER[:1]
        # Of what the test needs, only the last part, a plausible date.
        covered = replace(covered, applies_when=sql("person_id IS NOT NULL").and_(covered.applies_when.expression))
        return checks.as_join(case(partial(checks.bound, covered), columns=keys, reads=keys), covered, keys)
    if not (rule := _rule(finding, view)):
        return None
    columns = [column] if kind in (FindingKind.CODE_FORMAT, FindingKind.PLACEHOLDER_VALUES) else []
    if kind is FindingKind.CODE_FORMAT and column.startswith("diagnosis") and view.has("diagnosis_code_type"):
        columns.append("diagnosis_code_type")
    return case(lambda: rule, columns=columns, reads=columns)


def as_segment(finding: AnalyticalFinding, period: AnalyticalPeriod | None) -> Cause:
    """A finding has compared its months and its claim type with the rest already."""
    first, last, table = finding.first_month, finding.last_month, finding.input_table_name
    is_in_some = first and last and period and (first > period.first_month or last < period.last_month)
    months = months_in_words(first, last) if first and last and is_in_some else ""
    # The mix of claim types is of them all, whichever it names.
    claims = (
        f"in {finding.segment} claims" if finding.segment in CLAIM_TYPES and finding.column_name != "claim_type" else ""
    )
    cause = partial(Cause, str(finding.kind), finding.data_source, input_table_name=table, finding=finding.message)
    if not (where := " ".join(filter(None, [claims, months]))):
        return cause(None, None, "It is of the table as a whole: no claim type or months hold it.", None, None)
    column = "claim_type" if claims else EVENT_DATES.get(table, ("enrollment_start_date",))[0]
    return cause(CauseKind.SEGMENT, column, f"It lies {where}.", None, None)


def _rule(finding: AnalyticalFinding, view: View) -> Rule | None:
    kind, name, paid = finding.kind, str(finding.column_name), view.amount("paid_amount")
    rule = partial(Rule, str(kind), view.table)
    if kind in (FindingKind.CODE_FORMAT, FindingKind.PLACEHOLDER_VALUES) and finding.expected is not None:
        fails = is_malformed(view, name) if kind is FindingKind.CODE_FORMAT else is_placeholder(view, name)
        return rule(exp.not_(is_null(view.column(name))), fails) if fails else None
    if kind is FindingKind.COMPLETENESS_SHIFT and (finding.observed or 0) < (finding.expected or 0):
        return rule(view.claim_type.eq(finding.segment) if finding.segment else exp.true(), is_null(view.column(name)))
    if view.table not in (MEDICAL, PHARMACY):
        return None
    if kind is FindingKind.REVERSALS:
        return rule(exp.true(), paid < 0)
    if kind is FindingKind.DUPLICATE_CLAIMS:
        return rule(paid > 0, _copy_number(view) > 1)
    if kind is FindingKind.HEADER_AMOUNT_REPEATED:
        codes = {"hcpcs": view.column("hcpcs_code"), "revenue": view.column("revenue_center_code")}
        applies = sql("COUNT(*) > 1 AND MAX(:paid) > 0", paid=paid)
        return rule(applies, sql(_HEADER_REPEATED, paid=paid, **codes), ("claim_id", DATA_SOURCE))
    return None


def _copy_number(view: View) -> Expression:
    """Among the lines of one service. The one that came first is taken for the original."""
    service = [*map(view.column, filter(view.has, _SERVICE)), view.event_day, exp.Sign(this=view.amount("paid_amount"))]
    order = [view.column(name, "date") for name in filter(view.has, (*LOAD_TIMES, "paid_date"))]
    order += map(view.column, filter(view.has, ("claim_id",)))
    return exp.Window(this=exp.RowNumber(), partition_by=service, order=exp.Order(expressions=order))
