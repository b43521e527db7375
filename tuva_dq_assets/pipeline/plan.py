"""The settings, resolved: which tables to check, where they are, and against which contract."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from tuva_dq_assets.contract.model import Contract, wrapper_name
from tuva_dq_assets.dbt.manifest import Manifest
from tuva_dq_assets.pipeline.location import Location
from tuva_dq_assets.results import Domain, TableName
from tuva_dq_assets.rules.planning import PlannedRule
from tuva_dq_assets.settings import Request


@dataclass(frozen=True)
class Plan:
    request: Request
    location: Location
    domains: tuple[Domain, ...]
    contract: Contract
    wrappers: Mapping[str, TableName]
    manifest: Manifest | None
    notices: tuple[str, ...]
    caveat: str = ""
    """What must be read with the verdict."""
    rules: tuple[PlannedRule, ...] = ()

    @property
    def tables(self) -> list[str]:
        return list(self.wrappers)

    @property
    def tests_with_dbt(self) -> bool:
        """Also where no project was found: only files and the demo have no connector that could have tests."""
        return self.request.dbt.test and not self.request.structural_only and not self.location.files

    @property
    def wrapper_ids(self) -> list[str]:
        models, names = self.manifest.models if self.manifest else {}, set(map(wrapper_name, self.tables))
        return [unique_id for unique_id, node in models.items() if node["name"] in names]

    @property
    def input_layer_ids(self) -> set[str]:
        """The wrappers and the models that they descend from."""
        assert self.manifest
        return self.manifest.with_ancestors(self.wrapper_ids) & self.manifest.models.keys()

    @property
    def keeps_failure_keys(self) -> bool:
        project, var = self.location.project, "enable_data_quality_failure_keys"
        by_var = project.switch(var) if project else self.request.dbt.vars.get(var)
        return self.request.logical.failure_keys or by_var is True

    @cached_property
    def scope(self) -> str:
        """Changes with whatever could change a verdict, so that evidence is never used for another plan."""
        wrappers = [(wrapper.schema, wrapper.name) for wrapper in self.wrappers.values()]
        gate = (self.request.gate, self.request.waivers, self.request.sources)
        rules = [(rule.settings, rule.schema, rule.target, str(rule.semantic_value)) for rule in self.rules]
        behind_the_gate = (self.request.structural_only, self.request.logical, self.tests_with_dbt, rules, gate)
        return hashlib.sha256(repr((self.contract.tables, wrappers, behind_the_gate)).encode()).hexdigest()[:16]
