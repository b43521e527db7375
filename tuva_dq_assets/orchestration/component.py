"""`build_definitions` as a Dagster Component, for a `defs.yaml`."""

import json
import os
from dataclasses import dataclass
from typing import Annotated, Any

import dagster as dg
from pydantic import BaseModel, Field

from tuva_dq_assets.errors import telling_no_secret
from tuva_dq_assets.orchestration.definitions import build_definitions
from tuva_dq_assets.paths import write_whole
from tuva_dq_assets.settings import settings_in
from tuva_dq_assets.settings.loading import with_each_text

_SETTINGS = """\
# Every key is optional; see docs/settings.md of tuva-dq. Paths are relative to this file.
dbt:
  project_dir: {}
"""


class _Parameters(BaseModel):
    project_dir: str = Field(".", description="The dbt project: the connector.")


class _Scaffolder(dg.Scaffolder[_Parameters]):
    @classmethod
    def get_scaffold_params(cls) -> type[_Parameters]:
        return _Parameters

    def scaffold(self, request: dg.ScaffoldRequest[_Parameters]) -> None:
        dg.scaffold_component(request, {"settings": "tuva_dq.yml"})
        project = os.path.relpath(request.params.project_dir, request.target_path)
        write_whole(request.target_path / "tuva_dq.yml", _SETTINGS.format(json.dumps(project)).encode())


def _template(description: str) -> Any:
    """For what YAML cannot hold, and a template variable gives."""
    return dg.Resolver.default(model_field_type=str | None, description=description)


def _as_typed(context: dg.ResolutionContext, value: Any) -> Any:
    """Only templates are resolved: Dagster would turn the code "250.00" into the number 250.0."""
    return with_each_text(value, lambda text: context.resolve_value(text) if "{{" in text or "{%" in text else text)


@dg.scaffold_with(_Scaffolder)
@dataclass
class TuvaDqComponent(dg.Component, dg.Resolvable):
    """Checks a Tuva Input Layer per data source, and holds back what depends on it until it is ready."""

    settings: Annotated[
        str | dict[str, Any],
        dg.Resolver(
            _as_typed,
            description="The path of a tuva_dq.yml, or its keys. Paths are relative to this file.",
            inject_before_resolve=False,
        ),
    ] = "tuva_dq.yml"
    name: Annotated[str | None, dg.Resolver.default(description="Prefixes all names, for several connectors.")] = None
    compact: Annotated[bool, dg.Resolver.default(description="At most four steps, for a process per step.")] = False
    automation_condition: Annotated[Any, _template("As `{{ dg.AutomationCondition.eager() }}`.")] = None
    translator: Annotated[Any, _template("Your DagsterDbtTranslator, from a template variable.")] = None
    dbt_assets: Annotated[Any, _template("Your own @dbt_assets, from a template variable.")] = None

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        folder = context.path if context.path.is_dir() else context.path.parent
        with telling_no_secret():
            settings = folder / self.settings if isinstance(self.settings, str) else settings_in(folder, self.settings)
        return build_definitions(
            settings,
            self.dbt_assets,
            name=self.name,
            translator=self.translator,
            automation_condition=self.automation_condition,
            compact=self.compact,
        )
