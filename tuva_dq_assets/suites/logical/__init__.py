"""Logical Data Quality: Tuva's tests of the records. The tests themselves are data, in `catalog/`."""

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE
from tuva_dq_assets.suite.suite import Suite, nothing
from tuva_dq_assets.suites.logical.evidence import EVIDENCE
from tuva_dq_assets.suites.logical.explaining import explain_tests
from tuva_dq_assets.suites.logical.loads import LOGICAL_LOADS, LOGICAL_WINDOWS
from tuva_dq_assets.suites.logical.losses import TUVA_LOSSES
from tuva_dq_assets.suites.logical.measuring import LOGICAL_EXTENTS, counts_relation
from tuva_dq_assets.suites.logical.relations import PUBLISHED, stale_tests
from tuva_dq_assets.suites.logical.results import KIND, has_check, logical_results, remarks, shared_tests
from tuva_dq_assets.suites.logical.showing import logical_sections
from tuva_dq_assets.suites.logical.steps import logical_steps, refuse_unknown_tests

SUITE = Suite(
    "logical",
    (KIND,),
    (*PUBLISHED, LOGICAL_EXTENTS, LOGICAL_LOADS, LOGICAL_WINDOWS, TUVA_LOSSES, *map(counts_relation, DOMAIN_OF_TABLE)),
    logical_steps,
    logical_results,
    has_check,
    is_noisy=True,
    when_stale=stale_tests,
    validate=refuse_unknown_tests,
    remarks=remarks,
    sections=logical_sections,
    panels=nothing,
    shared_with=shared_tests,
    explain=explain_tests,
    evidence=EVIDENCE,
)
