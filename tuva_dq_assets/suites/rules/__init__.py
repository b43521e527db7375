"""Users' rules and data contracts, turned into the engine's rules and judged."""

from tuva_dq_assets.suite.suite import Suite, nothing, unevaluated
from tuva_dq_assets.suites.rules.evidence import EVIDENCE
from tuva_dq_assets.suites.rules.explaining import explain_rules
from tuva_dq_assets.suites.rules.listing import has_check, quarantining_rules, stated_rules
from tuva_dq_assets.suites.rules.records import (
    DOWNSTREAM_RULES,
    RULE_EXTENTS,
    RULE_RESULTS,
    RULE_SAMPLES,
    RULE_WORDINGS,
)
from tuva_dq_assets.suites.rules.results import KIND, rule_priorities, rule_results, rules_section, shared_rules
from tuva_dq_assets.suites.rules.steps import rule_steps, stale_rules
from tuva_dq_assets.suites.rules.windows import RULE_LOAD_SIZES, RULE_WINDOWS

SUITE = Suite(
    "rules",
    (KIND,),
    (RULE_RESULTS, RULE_SAMPLES, DOWNSTREAM_RULES, RULE_WORDINGS, RULE_EXTENTS, RULE_WINDOWS, RULE_LOAD_SIZES),
    rule_steps,
    rule_results,
    has_check,
    when_stale=stale_rules,
    validate=stated_rules,
    quarantines=quarantining_rules,
    sections=rules_section,
    priorities=rule_priorities,
    panels=nothing,
    unevaluated=unevaluated,
    shared_with=shared_rules,
    explain=explain_rules,
    evidence=EVIDENCE,
)
