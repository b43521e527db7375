"""The monitors' rows as results, and as asset checks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from tuva_dq_assets.history.records import ChartStatus, SeriesKind
from tuva_dq_assets.results.checks import Subject
from tuva_dq_assets.results.vocabulary import Severity, Status
from tuva_dq_assets.results.wording import figure
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.result import Read, Result
from tuva_dq_assets.suite.sections import preview
from tuva_dq_assets.suite.step import AssetCheck, Summary
from tuva_dq_assets.suite.suite import Judged, Unevaluated
from tuva_dq_assets.suites.monitors.health import fresh_within_days
from tuva_dq_assets.suites.monitors.records import ALARMS, MONITOR_RESULTS, TABLE_HEALTH, Alarm, Health, MonitorResult

FRESHNESS, CHART = "freshness", "chart"

_HEALTH = {Health.HEALTHY: Status.PASS, Health.STALE: Status.FAIL, Health.UNKNOWN: Status.NOT_EVALUATED}
_TOO_FEW_LOADS = "there are too few loads in the history"
_TOO_FEW_PEOPLE = "the latest load may be of too few people for a mean"


def monitor_results(read: Read, _: Request) -> Iterator[Result]:
    """A breach too small for an alert neither opens an incident nor closes one."""
    for health in read(TABLE_HEALTH):
        yield Result(
            *(FRESHNESS, "fresh", health.input_table_name, health.data_source),
            *(_HEALTH[health.health_state], Severity.WARN, health.health_reason, "A recent load."),
            warning=health.health_reason,
            loaded_at=health.watermark,
        )
    alarms = set(read(ALARMS))
    for each in read(MONITOR_RESULTS):
        is_alarm = Alarm.of(each) in alarms
        if is_alarm or each.status in (ChartStatus.IN_BOUNDS, ChartStatus.WARNING):
            name = f"{each.series_kind}{f' of {each.column_name}' if each.column_name else ''}"
            observed = f"{figure(each.latest_value)} in the latest load"
            expected = f"About {figure(each.mean)}, from {figure(each.lower_limit)} to {figure(each.upper_limit)}."
            yield Result(
                *(CHART, name, each.input_table_name, each.data_source),
                *(Status.FAIL if is_alarm else Status.PASS, Severity.WARN, observed, expected),
                asset_check="in_bounds",
                warning=f"{observed}. {expected}",
                is_routine=not is_alarm,
            )


def has_check(context: Context, subject: Subject) -> bool:
    is_watched = _has_limit(context, subject) if subject.kind == FRESHNESS else subject.kind == CHART
    return is_watched and context.plan.request.monitors.enabled


def _has_limit(context: Context, subject: Subject) -> bool:
    return fresh_within_days(context.plan, subject.data_source, str(subject.table_name)) is not None


def unmonitored(judged: Judged) -> Iterator[Unevaluated]:
    read = judged.read
    if not read(TABLE_HEALTH):
        yield from (("the monitors did not run", name, None) for name in ("freshness", "control charts"))
    for health in read(TABLE_HEALTH):
        if health.health_state is Health.UNKNOWN:
            # What comes before is the table's age.
            reason = health.health_reason.rpartition("; ")[2]
            yield reason, f"freshness of {health.input_table_name}", health.data_source
    young = (
        each
        for each in read(MONITOR_RESULTS)
        if each.status is ChartStatus.INSUFFICIENT_HISTORY and not _is_withheld(each)
    )
    for each in filter(_is_withheld, read(MONITOR_RESULTS)):
        yield _TOO_FEW_PEOPLE, f"mean of {each.input_table_name}.{each.column_name}", each.data_source
    for table, source in dict.fromkeys((each.input_table_name, each.data_source) for each in young):
        yield _TOO_FEW_LOADS, f"control charts of {table}", source


def _is_withheld(result: MonitorResult) -> bool:
    return result.series_kind is SeriesKind.COLUMN_AVG and result.latest_value is None


def _in_bounds(context: Context, results: Sequence[Result]) -> Summary:
    charts = context.read(MONITOR_RESULTS)
    details = [preview(MONITOR_RESULTS, [each for each in charts if each.status is ChartStatus.OUT_OF_BOUNDS])]
    if alarms := sum(each.status is Status.FAIL for each in results):
        return Summary(Status.FAIL, f"{alarms:,} series are far out of bounds", details, is_error=False)
    if all(each.status is ChartStatus.INSUFFICIENT_HISTORY for each in charts):
        return Summary(Status.NOT_EVALUATED, _TOO_FEW_LOADS, details, is_error=False)
    return Summary(Status.PASS, "", details)


def _fresh(context: Context, results: Sequence[Result]) -> Summary:
    health = sorted(context.read(TABLE_HEALTH), key=lambda each: each.health_state is not Health.STALE)
    warning = partial(Summary, details=[preview(TABLE_HEALTH, health)], is_error=False)
    counts = Counter(each.status for each in results if _has_limit(context, each))
    if stale := counts[Status.FAIL]:
        return warning(Status.FAIL, f"{stale:,} source and table pairs are stale")
    if unknown := counts[Status.NOT_EVALUATED]:
        return warning(Status.NOT_EVALUATED, f"{unknown:,} source and table pairs have no watermark")
    if not counts:
        return warning(Status.NOT_EVALUATED, "no source has both a watermark and `fresh_within_days`")
    return warning(Status.PASS, is_error=True)


ASSET_CHECKS = (
    AssetCheck("in_bounds", "No series has a breach that deserves an alert.", _in_bounds),
    AssetCheck("fresh", "Each source's newest load is within its `fresh_within_days`.", _fresh),
)
