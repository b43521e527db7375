"""Which rules there are, by the settings and their data contracts."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE
from tuva_dq_assets.engine.rule import NotEvaluated, Readable, Rule
from tuva_dq_assets.plan.location import Location
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.checks import Kind, Subject
from tuva_dq_assets.settings import Request, RuleType
from tuva_dq_assets.suite.context import Context
from tuva_dq_assets.suites.rules.data_contracts import rules_of
from tuva_dq_assets.suites.rules.measuring import bound_rule
from tuva_dq_assets.suites.rules.planning import PlannedRule, StatedRule, plan_rules, state
from tuva_dq_assets.suites.rules.records import RULE_RESULTS
from tuva_dq_assets.suites.rules.rows import CannotJudgeError, Rows
from tuva_dq_assets.suites.rules.targets import Target, Targets
from tuva_dq_assets.warehouse.engines import engine_of_url
from tuva_dq_assets.warehouse.engines.duckdb import DuckDB


def stated_rules(request: Request, location: Location) -> list[StatedRule]:
    rules = [state(rule, engine_of_url(location.address.url).dialect) for rule in request.rules]
    return rules + [rule for entry in request.data_contracts for rule in rules_of(entry)]


@lru_cache(maxsize=8)
def rules_of_plan(plan: Plan) -> tuple[PlannedRule, ...]:
    """Kept, so that a data contract that is edited during a run does not change it."""
    targets = Targets(plan.wrappers, plan.manifest, plan.input_layer_ids if plan.manifest else ())
    dialect = engine_of_url(plan.location.address.url).dialect
    rules = plan_rules(stated_rules(plan.request, plan.location), targets, dialect)
    return tuple(_of_chosen_sources(rules, plan)) if plan.request.only_sources else rules


def _of_chosen_sources(rules: Iterable[PlannedRule], plan: Plan) -> Iterator[PlannedRule]:
    for rule in rules:
        if rule.target and rule.target.name in DOMAIN_OF_TABLE.keys() - plan.wrappers.keys():
            continue
        if not rule.settings.sources:
            yield rule
        elif chosen := tuple(each for each in rule.settings.sources if each in plan.request.only_sources):
            yield replace(rule, settings=rule.settings.model_copy(update={"sources": chosen}))


def has_check(context: Context, subject: Subject) -> bool:
    for rule in rules_of_plan(context.plan):
        if rule.name == subject.check_name and (rule.target and rule.target.name) == subject.table_name:
            if subject.kind == Kind.EVALUATION:
                return rule.settings.block_on_failure
            if subject.data_source is None and rule.settings.type is RuleType.CUSTOM_SQL:
                # Once each of its results is some source's, no pass will come for the rule as a whole.
                sources = {each.data_source for each in context.read(RULE_RESULTS) if each.rule_name == rule.name}
                return not sources or None in sources
            return not rule.settings.sources or subject.data_source in rule.settings.sources
    return False


def quarantining_rules(context: Context, table: str, staged: Mapping[str, Readable]) -> Iterator[Rule]:
    """Those that keep failing rows out of `table`, bound to the tables that are being loaded."""

    def find(target: Target) -> Readable | NotEvaluated:
        return staged.get(target.name, NotEvaluated("it is not loaded"))

    for rule in rules_of_plan(context.plan):
        if rule.settings.quarantine and rule.target and rule.target.name == table:
            # After the load it is run like any other rule, and then says why it cannot be.
            with suppress(CannotJudgeError):
                yield bound_rule(Rows(rule, find, DuckDB(), context.as_of))
