"""Fills the report's template. Every list has a limit, so that the file stays small enough to send."""

import re
from collections.abc import Collection, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import map_reduce

from tuva_dq_assets.history.history import History
from tuva_dq_assets.history.past import read_past
from tuva_dq_assets.names import counted, source_name
from tuva_dq_assets.report import loads
from tuva_dq_assets.report.changes import worst_changes_first
from tuva_dq_assets.report.html.one_source import outcome_of, past_of, verdict_of_source
from tuva_dq_assets.report.html.verdict import Verdict, holds_of, verdict_of_run
from tuva_dq_assets.report.mapping import nulled, unmapped
from tuva_dq_assets.results import gate, mapping, structural, wording
from tuva_dq_assets.results.structural import MATRIX
from tuva_dq_assets.results.vocabulary import RunStatus, State, Status
from tuva_dq_assets.suite.answer import together
from tuva_dq_assets.suite.blaming import our_part
from tuva_dq_assets.suite.outcome import Outcome
from tuva_dq_assets.suite.result import Result
from tuva_dq_assets.suite.sections import Panel

if TYPE_CHECKING:
    from jinja2 import Environment

MAX_HEADLINES = 8

_BANNER = re.compile(r"<!--banner-->.*?<!--/banner-->", re.DOTALL)


def page(outcome: Outcome, history: History, source: str | None = None, change: str | None = None) -> str:
    """`change` says how the input layer has changed since it was checked, if it has."""
    past = read_past(history)
    if source is not None:
        outcome, past = outcome_of(source, outcome), past_of(source, past)
    verdict = verdict_of_run(outcome) if source is None else verdict_of_source(outcome)
    is_unfinished = outcome.status.state in (State.ERROR, State.RUNNING)
    is_old = is_unfinished or change is not None
    judged = next((run for run in past.runs if run.state is not State.ERROR), None) if is_unfinished else outcome.status
    drawn = [panel for each in outcome.by_suite if each.suite.panels for panel in each.suite.panels(each, history)]
    # A suite sums up those before it.
    drawn = [*(each for each in reversed(drawn) if each.leads), *(each for each in drawn if not each.leads)]
    holds = holds_of(outcome)
    template = _environment().get_template("report.html")
    return template.render(
        outcome=outcome,
        failed=outcome.status if is_old else None,
        change=None if is_unfinished else change,
        verdict=Verdict("none", "Unknown", "") if is_old else verdict,
        holds=holds,
        judged=judged,
        past=past,
        source=source,
        matrix=sorted(outcome.rows(MATRIX), key=lambda row: (row.ready, str(row.data_source), row.input_table_name)),
        is_tested=any(each.failed_count is not None and each.tested_count is not None for each in outcome.results),
        failures=_failures(outcome, set(holds)),
        our_part=partial(our_part, outcome.lineage),
        gaps=[*nulled(outcome), *unmapped(outcome)],
        unevaluated=_unevaluated(outcome),
        panels=[(_environment().from_string(each.template.read_text("utf-8")), each) for each in drawn],
        headlines=together(outcome.headlines, MAX_HEADLINES),
        contents=_contents(drawn, is_mapped=bool(outcome.lineage), has_loads=bool(outcome.rows(mapping.SHOWN_TOTALS))),
        pointers={anchor: words for panel in drawn for anchor, words in panel.pointers.items()},
    )


def is_report(text: str) -> bool:
    return bool(_BANNER.search(text))


def with_banner(earlier: str, failed: RunStatus) -> str:
    """The last report, marked as old. It needs no warehouse, which may be what failed."""
    if not is_report(earlier):
        earlier = _environment().get_template("frame.html").render(failed=None, source=None)
    return _BANNER.sub(lambda _: _environment().get_template("banner.html").render(failed=failed), earlier, count=1)


def _contents(panels: Sequence[Panel], *, is_mapped: bool, has_loads: bool) -> dict[str, str]:
    first, last = (
        {anchor: heading for panel in panels if panel.leads is leads for anchor, heading in panel.contents.items()}
        for leads in (True, False)
    )
    middle = {"findings": "Failures", "matrix": "Structure", "changes": "Changes", "unevaluated": "Not evaluated"}
    unmapped = {"mapping": "Unmapped"} if is_mapped else {}
    return {
        "fixes": "What to fix",
        **unmapped,
        **({"loads": "Loaded"} if has_loads else {}),
        **first,
        **middle,
        **last,
        "waivers": "Waivers",
        "incidents": "Incidents",
    }


def _failures(outcome: Outcome, holds: Collection[str]) -> list[Result]:
    def place(each: Result) -> tuple[int, float, str, str]:
        return 0 if each.hold in holds else each.level, -each.rate, each.check_name, str(each.data_source)

    of_records = (each for each in outcome.results if each.failed_count is not None)
    return sorted((each for each in of_records if each.status is Status.FAIL), key=place)


def _unevaluated(outcome: Outcome) -> dict[str, list[str]]:
    """The names of all that was not judged, by reason, so that the report never takes silence for a pass."""
    return map_reduce(
        (each for judged in outcome.by_suite for each in judged.suite.unevaluated(judged)),
        lambda each: each[0],
        lambda each: each[1] + ("" if each[2] is None else f" ({source_name(each[2])})"),
    )


@cache
def _environment() -> "Environment":
    # Most runs write no report, and should not wait for it.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "structural": structural,
        "gate": gate,
        "mapping": mapping,
        "loads": loads,
        "text": wording,
        "counted": counted,
    }
    environment.filters |= {"source": source_name, "worst_first": worst_changes_first}
    environment.filters |= {"moment": wording.moment, "number": wording.figure, "duration": wording.duration}
    return environment
