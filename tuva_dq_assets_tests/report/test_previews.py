"""A preview that is cut shows the worst rows, and says that it is cut."""

import pytest

from tuva_dq_assets.advice.fitness.records import FITNESS, Fitness
from tuva_dq_assets.history.records import ChartStatus
from tuva_dq_assets.report.markdown import markdown
from tuva_dq_assets.results.causes import CAUSES
from tuva_dq_assets.results.extents import Fit
from tuva_dq_assets.results.gate import Fix
from tuva_dq_assets.results.structural import Check
from tuva_dq_assets.suite.sections import preview
from tuva_dq_assets.suites.logical.measuring import LogicalCount, counts_relation
from tuva_dq_assets.suites.monitors.records import MONITOR_RESULTS


def test_the_worst_of_four_sources_leads_the_preview_of_fitness():
    statuses = {"a": Fit.USABLE, "b": Fit.NOT_EVALUATED, "c": Fit.CAUTION, "d": Fit.NOT_USABLE}
    rows = [Fitness(name, f"m{n}", fit, None, None, None) for name, fit in statuses.items() for n in range(17)]
    lead, _, _, _, *lines = markdown([preview(FITNESS, rows)]).splitlines()
    assert lead.startswith("**50 of 68 rows**")
    assert "".join(line[2] for line in lines[:50]) == "d" * 17 + "c" * 17 + "b" * 16


def test_failures_and_charts_out_of_bounds_come_first():
    counts = [LogicalCount("t", "a", 9, 9, failed) for failed in (0, 2, 0, 7)]
    assert [row[4] for row in preview(counts_relation("eligibility"), counts).rows] == [7, 2, 0, 0]
    charts = [MONITOR_RESULTS.record("a", *[None] * 8, status) for status in ChartStatus]
    assert [row[-1] for row in preview(MONITOR_RESULTS, charts).rows[:2]] == ["OUT_OF_BOUNDS", "WARNING"]


@pytest.mark.parametrize(
    ("advice", "shown"),
    [
        ("`tuva-dq explain medical_claim` looks at these.", "`tuva-dq explain medical_claim` looks at these."),
        ("Is it `a` [b](c)?", "` Is it a [b](c)? `"),
        ("Is it `a``b`?", "Is it ab?"),
    ],
)
def test_a_command_in_advice_is_code_and_a_name_is_never_markup(advice, shown):
    assert markdown([Fix("a", "medical_claim", next(iter(Check)), "It fails.", advice)]).endswith(f"How: {shown}")


def test_a_causes_message_is_in_view_and_its_bookkeeping_is_not():
    headings = preview(CAUSES, []).headings
    assert (headings[:2], {"identity", "place"} & {*headings}) == (["data_source", "message"], set())
