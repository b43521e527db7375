"""Analytical DQ: whether a source's data is believable as a whole, from its own history by service month."""

from tuva_dq_assets.settings import FindingKind
from tuva_dq_assets.suite.suite import Suite
from tuva_dq_assets.suites.analytical.evidence import EVIDENCE
from tuva_dq_assets.suites.analytical.explaining import explain_findings
from tuva_dq_assets.suites.analytical.panel import analytical_panel
from tuva_dq_assets.suites.analytical.records import ASSETS, BESIDE
from tuva_dq_assets.suites.analytical.results import (
    KIND,
    analytical_priorities,
    analytical_results,
    analytical_sections,
    has_check,
)
from tuva_dq_assets.suites.analytical.steps import analytical_steps, refuse_mistaken_measures

SUITE = Suite(
    "analytical",
    (KIND,),
    (*ASSETS, *BESIDE),
    analytical_steps,
    analytical_results,
    has_check,
    waivable=tuple(FindingKind),
    validate=refuse_mistaken_measures,
    priorities=analytical_priorities,
    sections=analytical_sections,
    panels=analytical_panel,
    explain=explain_findings,
    evidence=EVIDENCE,
)
