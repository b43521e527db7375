"""Resolves each rule before any query, so that a malformed one stops the run at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from more_itertools import duplicates_everseen

from tuva_dq_assets.contract.model import DOMAIN_OF_TABLE, Column
from tuva_dq_assets.engine.users_sql import parse_query, parse_value, tables_in
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.settings import RuleSettings, Scope
from tuva_dq_assets.suites.rules.targets import Target, Targets
from tuva_dq_assets.warehouse.sql import Expression


@dataclass(frozen=True)
class StatedRule:
    """A rule with its SQL parsed."""

    settings: RuleSettings
    where: Expression | None = None
    sql: Expression | None = None
    """Its `fails_when` or its `sql`."""
    schema: tuple[Column, ...] = ()
    """If given, the rule is a data contract's: the table must have these columns, and no row is read."""


@dataclass(frozen=True, kw_only=True)
class PlannedRule(StatedRule):
    target: Target | None
    semantic_value: Expression | None
    referenced: Target | None
    named_in_sql: Mapping[str, Target]
    first_days: tuple[tuple[str | None, date], ...] = ()
    """Under `scope: latest_load`, the day from which each source is tested. By default it is the newest."""
    days: tuple[tuple[str | None, tuple[date, ...]], ...] = ()
    """The loads of each source that has several to be tested. `max_rate` applies to each."""

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def downstream_models(self) -> list[str]:
        """Its target's first."""
        read = [self.target, self.referenced, *self.named_in_sql.values()]
        return list(dict.fromkeys(each.downstream_model for each in read if each and each.downstream_model))


def state(rule: RuleSettings, dialect: str) -> StatedRule:
    parsed = {}
    for key, parse in (("where", parse_value), ("fails_when", parse_value), ("sql", parse_query)):
        try:
            parsed[key] = parse(text, dialect) if (text := getattr(rule, key)) else None
        except ValueError as error:
            raise malformed(rule, f"`{key}` {error}") from None
    return StatedRule(rule, parsed["where"], parsed["fails_when"] or parsed["sql"])


def plan_rules(rules: Sequence[StatedRule], targets: Targets, dialect: str) -> tuple[PlannedRule, ...]:
    for rule in duplicates_everseen((each.settings for each in rules), key=lambda each: each.name):
        raise malformed(rule, "another rule, or another data contract's, has this name")
    return tuple(_plan(rule, targets, dialect) for rule in rules)


def malformed(rule: RuleSettings, problem: str) -> TuvaDqError:
    return TuvaDqError(f"The rule {rule.name}: {problem}.", "Correct it and run again; see docs/rules.md.")


def _plan(stated: StatedRule, targets: Targets, dialect: str) -> PlannedRule:
    rule, value = stated.settings, None
    target = targets.find(rule.table) if rule.table else None
    if name := rule.dimension or rule.measure:
        target, text = targets.semantic("dimension" if rule.dimension else "measure", name)
        try:
            value = parse_value(text, dialect)
        except ValueError as error:
            raise malformed(rule, f"the `expr` of {name} {error}") from None
    referenced = targets.find(rule.references.rpartition(".")[0]) if rule.references else None
    named = {name: targets.find(name) for sql in (stated.where, stated.sql) if sql for name, _ in tables_in(sql)}
    is_narrowed = rule.where or rule.sources or rule.scope is Scope.LATEST_LOAD
    if rule.sql and is_narrowed and target and all(each.table != target.table for each in named.values()):
        raise malformed(rule, f"its `sql` does not read {target.name}, which `where`, `sources` and `scope` narrow")
    if rule.quarantine and (named or any(each.name not in DOMAIN_OF_TABLE for each in (target, referenced) if each)):
        raise malformed(rule, "a rule that quarantines may read only its input table, and `references` another")
    return PlannedRule(**vars(stated), target=target, semantic_value=value, referenced=referenced, named_in_sql=named)
