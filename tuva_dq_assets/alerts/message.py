"""One run's alert, as plain text in which nothing from the data can become markup or a mention."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tuva_dq_assets.names import printable, source_name
from tuva_dq_assets.report.text import check_name, worst_changes_first
from tuva_dq_assets.results import Change, Kind, RunStatus, Severity, State, Turn

MAX_CHANGES = 20

# Chat services read markup in plain text too, each in its own way, so these become their wide twins.
_TWINS = {ord(each): ord(each) + 0xFEE0 for each in "<>@*`~[]&|#!\\{}"}


@dataclass(frozen=True)
class Alert:
    run: RunStatus
    link: str
    changes: Sequence[Change]
    is_demo: bool = False


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    tone: str
    """As Apprise calls it."""


def message(alert: Alert, min_severity: Severity) -> Message | None:
    """None if nothing in it is of that severity. A run that could not evaluate is always told."""
    run, could_evaluate = alert.run, alert.run.state is not State.ERROR
    changes = worst_changes_first(each for each in alert.changes if each.incident.severity.rank >= min_severity.rank)
    if could_evaluate and not changes:
        return None
    counts = Counter(each.turn for each in changes)
    told = ", ".join(f"{counts[turn]} {turn}" for turn in Turn if counts[turn])
    lines = [f"{run.state.upper()}: {_inert(run.message)}", f"Run: {alert.link}"]
    shown = [each for each in changes if could_evaluate or each.incident.kind is not Kind.RUN]
    lines += [line for change in shown[:MAX_CHANGES] for line in _lines(change)]
    if len(shown) > MAX_CHANGES:
        lines += ["", f"And {len(shown) - MAX_CHANGES:,} more; see tuva-dq history show."]
    failing = [each.incident.severity for each in changes if each.turn is not Turn.RECOVERED]
    tone = "failure" if Severity.ERROR in failing or not could_evaluate else "warning" if failing else "success"
    title = f"tuva-dq{' DEMO' if alert.is_demo else ''}: {told if could_evaluate else 'could not evaluate'}"
    return Message(title, "\n".join(lines), tone)


def _lines(change: Change) -> Iterator[str]:
    incident = change.incident
    # A name such as uhc.com would be made a link.
    source = re.sub(r"\.(?=\w\w)", "\u2024", source_name(incident.data_source))
    yield ""
    yield f"{change.turn.upper()} ({incident.severity}): {_inert(check_name(incident))}"
    facts = {
        "Table": incident.table_name,
        "Source": source if incident.data_source is not None else None,
        "Observed": incident.observed,
        "Expected": incident.expected,
    }
    yield from (f"{label}: {_inert(fact)}" for label, fact in facts.items() if fact)
    # These two are the team's own words, and are meant to be links and mentions.
    yield from (
        f"{label}: {printable(fact)}"
        for label, fact in (("Owner", incident.owner), ("Runbook", incident.runbook))
        if fact
    )


def _inert(text: str) -> str:
    one_line = " ".join(printable(text).split("\n")).translate(_TWINS)
    return re.sub(r"\b_|_\b|:(?=\S)", lambda match: chr(ord(match[0]) + 0xFEE0), one_line)
