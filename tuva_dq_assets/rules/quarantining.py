"""The rules that keep failing rows out of a load of files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from tuva_dq_assets.engine.rule import NotEvaluated, Readable, Rule
from tuva_dq_assets.rules.measuring import bound_rule
from tuva_dq_assets.rules.planning import PlannedRule
from tuva_dq_assets.rules.rows import CannotJudgeError, Rows
from tuva_dq_assets.rules.targets import Target
from tuva_dq_assets.warehouse.engines.duckdb import DuckDB


def quarantining_rules(
    rules: Sequence[PlannedRule], as_of: datetime, table: str, staged: Mapping[str, Readable]
) -> Iterator[Rule]:
    """Those of `table`, bound to the tables that are being loaded."""

    def find(target: Target) -> Readable | NotEvaluated:
        return staged.get(target.name, NotEvaluated("it is not loaded"))

    for rule in rules:
        if rule.settings.quarantine and rule.target and rule.target.name == table:
            # After the load it is run like any other rule, and then says why it cannot be.
            with suppress(CannotJudgeError):
                yield bound_rule(Rows(rule, find, DuckDB(), as_of))
