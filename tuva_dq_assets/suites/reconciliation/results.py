"""The totals as results, in the terminal, in the report and for `explain`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from more_itertools import map_reduce

from tuva_dq_assets.diagnosis.explanation import Advice, Explanation
from tuva_dq_assets.history.history import History
from tuva_dq_assets.names import counted, source_name
from tuva_dq_assets.results.checks import Kind, Subject
from tuva_dq_assets.results.months import months_in_words
from tuva_dq_assets.results.ties import CONTROL_TOTAL
from tuva_dq_assets.results.vocabulary import Severity, Status
from tuva_dq_assets.results.wording import subject_in_words, tally
from tuva_dq_assets.settings import Request
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suite.explaining import Question
from tuva_dq_assets.suite.priority import Priority
from tuva_dq_assets.suite.result import NOT_RUN, Read, Result, worst_first
from tuva_dq_assets.suite.sections import Panel, Section
from tuva_dq_assets.suite.suite import Judged
from tuva_dq_assets.suites.reconciliation.records import (
    DISCREPANCIES,
    EXTENTS,
    NOT_READY,
    RECONCILIATION,
    Reconciliation,
)

KIND = "reconciliation"
EXPECTED = "The data adds up to each of the payer's totals, within the tolerance."

_MOST_EXPLAINED, _MOST_LISTED = 24, 500


def reconciliation_results(read: Read, request: Request) -> Iterator[Result]:
    """One for each discrepancy, so that a waiver can cover some months and not others."""
    settings = request.control_totals
    blocks = bool(settings and settings.block)

    def result(source: str | None, table: str | None, status: Status, observed: str) -> Result:
        about = (KIND, CONTROL_TOTAL, table, source, status, Severity.ERROR if blocks else Severity.WARN)
        return Result(*about, observed, EXPECTED, is_required=blocks, note=_note(status, source))

    stated = map_reduce(_stated(read), lambda each: (each.data_source, each.input_table_name))
    for each in read(DISCREPANCIES):
        failure = result(each.data_source, each.input_table_name, Status.FAIL, each.message)
        months, our_parts = (each.first_month, each.last_month), {each.finding_id: each.our_part}
        yield replace(failure, months=months, measure=each.measure, finding=each.finding_id, our_parts=our_parts)
    for (source, table), own in stated.items():
        if unknown := [each for each in own if each.status is Status.NOT_EVALUATED]:
            observed = f"{counted(len(unknown), 'total')} could not be evaluated: {unknown[0].reason}"
            # A source that is not ready has its own alarm.
            is_required = blocks and unknown[0].reason != NOT_READY
            yield replace(result(source, table, Status.NOT_EVALUATED, observed), is_required=is_required)
        elif all(each.status is Status.PASS for each in own):
            yield result(source, table, Status.PASS, f"{counted(len(own), 'total')} tie{'' if own[1:] else 's'}.")
    if settings and not stated and not request.only_sources:
        # The release waits for a step that has not run, unless the run stops before it.
        yield replace(result(None, None, Status.NOT_EVALUATED, NOT_RUN), is_required=blocks and request.structural_only)


def _note(status: Status, source: str | None) -> str:
    words = "does not tie" if status is Status.FAIL else str(status)
    return words if source is None else f"{words} for {source_name(source)}"


def has_check(context: Context, subject: Subject) -> bool:
    """Only a run that has read the totals knows which sources and tables still have any."""
    request = context.plan.request
    if subject.kind == Kind.EVALUATION and not (request.control_totals and request.control_totals.block):
        return False
    places = {(each.data_source, each.input_table_name) for each in _stated(context.read)}
    own = (table == subject.table_name and subject.data_source in (None, source) for source, table in places)
    is_on = subject.check_name == CONTROL_TOTAL and bool(request.control_totals or request.demo)
    return is_on and (not places or any(own))


def reconciliation_priorities(judged: Judged) -> Iterator[Priority]:
    for each in (each for each in worst_first(judged.results) if each.kind == KIND):
        if each.blocks or (each.status is Status.FAIL and each.severity is not Severity.INFO):
            yield from map(Priority.of, _by_whose(each, judged.read))


def _by_whose(result: Result, read: Read) -> list[Result]:
    """A table's gaps are one result. The mapping's are set apart again, since the payer is not asked about them."""
    place, waived = (result.data_source, result.table_name), {each.finding for each in read(EXTENTS) if each.is_waived}
    gaps = (each for each in read(DISCREPANCIES) if (each.data_source, each.input_table_name) == place)
    unwaived = (each for each in gaps if each.finding_id not in waived)
    parts = map_reduce(unwaived, lambda each: bool(each.our_part))
    if not parts.get(True):
        return [result]
    return [
        replace(
            result,
            observed=" ".join(each.message for each in own),
            months=(min(each.first_month for each in own), max(each.last_month for each in own)),
            finding=own[0].finding_id,
            our_parts={each.finding_id: each.our_part for each in own},
        )
        for own in parts.values()
    ]


def reconciliation_sections(judged: Judged) -> Iterator[Section]:
    if rows := _stated(judged.read):
        unpassed = (
            each for each in worst_first(judged.results) if each.kind == KIND and each.status is not Status.PASS
        )
        lines = [f"{subject_in_words(each)}: {each.observed}" for each in unpassed]
        yield Section(f"Control totals: {tally(each.status for each in rows)}", lines)


def reconciliation_panel(judged: Judged, _: History) -> Iterator[Panel]:
    if rows := _worst_first(judged.read(RECONCILIATION)):
        values = {"rows": rows, "most": _MOST_LISTED, "tally": tally(each.status for each in rows), "scope": _scope}
        failing = sum(each.status is Status.FAIL for each in rows)
        pointers = {"totals": f"{counted(failing, 'control total')} did not tie"} if failing else {}
        yield Panel(Path(__file__).with_name("panel.html"), values, pointers, {"totals": "Control totals"})


def explain_totals(question: Question) -> Iterator[Explanation]:
    rows = _worst_first(each for each in _stated(question.context.read) if each.status is not Status.PASS)
    for result in question.among(question.results).get(CONTROL_TOTAL, ()):
        own = [
            each
            for each in rows
            if (each.data_source, each.input_table_name) == (result.data_source, result.table_name)
        ]
        lines = [f"{each.measure}, {_scope(each)}: {_figures(each)}{each.reason}" for each in own[:_MOST_EXPLAINED]]
        lines += [f"And {len(own) - len(lines):,} more, in `reconciliation`."] if own[len(lines) :] else []
        yield Explanation(CONTROL_TOTAL, f"{subject_in_words(result)}: {result.observed}", partial(Advice, lines))


def _stated(read: Read) -> list[Reconciliation]:
    """Returns the user's own totals, without those of files."""
    return [each for each in read(RECONCILIATION) if each.basis]


def _worst_first(rows: Iterable[Reconciliation]) -> list[Reconciliation]:
    order = [Status.FAIL, Status.NOT_EVALUATED, Status.PASS]
    return sorted(
        rows,
        key=lambda each: (
            order.index(each.status),
            not each.basis,
            str(each.data_source),
            each.input_table_name,
            each.measure,
            _scope(each),
        ),
    )


def _scope(row: Reconciliation) -> str:
    if not (row.first_month and row.last_month):
        return "one file"
    words = [row.segment, f"{row.basis} {months_in_words(row.first_month, row.last_month)}"]
    return ", ".join(filter(None, [*words, f"paid through {row.paid_through}" if row.paid_through else None]))


def _figures(row: Reconciliation) -> str:
    digits = 2 if row.measure.is_money else 0
    return "" if row.observed is None else f"stated {row.expected:,.{digits}f}, found {row.observed:,.{digits}f}. "
