"""Writes the report from what is stored."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sqlglot import exp

from tuva_dq_assets.errors import UnknownSourceError
from tuva_dq_assets.history.history import History
from tuva_dq_assets.history.past import read_past
from tuva_dq_assets.history.records import MEASUREMENTS, Measurement
from tuva_dq_assets.paths import write_whole
from tuva_dq_assets.report.html.page import page, with_banner
from tuva_dq_assets.results import ABSENT_SOURCES, MATRIX, MonitorResult, Outcome, RunStatus
from tuva_dq_assets.warehouse.sql import is_among


def write_report(path: Path, outcome: Outcome, history: History, source: str | None = None) -> None:
    past = read_past(history)
    if source is not None:
        known = {row.data_source for row in outcome.rows(MATRIX)} | {
            each.data_source for each in outcome.rows(ABSENT_SOURCES)
        }
        if source not in known:
            raise UnknownSourceError(source, known)
    write_whole(path, page(outcome, past, partial(_points, history), source).encode())


def mark_report_as_old(path: Path, failed: RunStatus) -> None:
    earlier = path.read_text(encoding="utf-8") if path.exists() else ""
    write_whole(path, with_banner(earlier, failed).encode())


def _points(history: History, series: Sequence[MonitorResult]) -> Sequence[Measurement]:
    names = ("data_source", "input_table_name", "series_kind", "column_name")
    column = history.readable.column
    conditions = (exp.and_(*(is_among(column(name), [getattr(each, name)]) for name in names)) for each in series)
    return history.readable.select(MEASUREMENTS, exp.or_(*conditions))
