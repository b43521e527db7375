"""Wording that the terminal and the UI share."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from tuva_dq_assets.results import Change, Kind, LogicalTestResult, Subject, Turn, WaiverState, WaiverUse


def printable(text: str) -> str:
    """Control characters, which could drive a terminal, become their escapes."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)


def source_name(source: str | None) -> str:
    """Quoted where it could be taken for another source, or for the null one."""
    if source is None:
        return "(null)"
    is_plain = source and source.isprintable() and source == source.strip() and source != "(null)"
    return source if is_plain else repr(source)


def some(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def rate(result: LogicalTestResult) -> str:
    share = result.failed_count / result.tested_count
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if share >= 0.001 else "<0.1%"


def worst_first(results: Sequence[LogicalTestResult]) -> list[LogicalTestResult]:
    """The results that have failures, by severity and then by rate."""
    return sorted(
        (result for result in results if result.failed_count),
        key=lambda each: (
            each.severity,
            -each.failed_count / each.tested_count,
            each.test_name,
            str(each.data_source),
        ),
    )


def figure(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def moment(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if time else ""


def duration(seconds: int | None) -> str:
    if seconds is None:
        return ""
    size, unit = next((each for each in ((86_400, "days"), (3600, "hours")) if seconds >= 2 * each[0]), (60, "min"))
    return f"{seconds / size:,.0f} {unit}"


def waiver_in_words(waiver: WaiverUse) -> str:
    until = f" until {waiver.expires}" if waiver.expires else ""
    state = {
        WaiverState.APPLIED: f"waived{until}",
        WaiverState.UNUSED: "the waiver is unused, and can go",
        WaiverState.EXPIRED: f"the waiver expired after {waiver.expires}",
        WaiverState.EXCEEDED: f"the waiver is exceeded: it allows {waiver.max_failed} failed",
    }[waiver.state]
    return f"{state}; {waiver.owner}: {waiver.reason}"


def check_name(subject: Subject) -> str:
    return f"{subject.check_name} could not be evaluated" if subject.kind is Kind.EVALUATION else subject.check_name


def subject_in_words(subject: Subject) -> str:
    source = None if subject.data_source is None else source_name(subject.data_source)
    return ", ".join(filter(None, [subject.table_name, source, check_name(subject)]))


def change_in_words(change: Change) -> str:
    observed = f": {change.incident.observed}" if change.turn is not Turn.RECOVERED else ""
    return f"{change.turn}: {subject_in_words(change.incident)}{observed}"


def worst_changes_first(changes: Iterable[Change]) -> list[Change]:
    return sorted(
        changes,
        key=lambda each: (
            each.turn is Turn.RECOVERED,
            -each.incident.severity.rank,
            list(Kind).index(each.incident.kind),
        ),
    )
