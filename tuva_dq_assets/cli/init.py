"""`tuva-dq init`: says what the project holds, and writes its settings file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from tuva_dq_assets.paths import write_whole
from tuva_dq_assets.plan.model import Plan

_TEMPLATE = """\
# Settings for tuva-dq. Every key is optional; paths are relative to this file, and ${{NAME}} reads the environment.

# The warehouse, its credentials and the enabled tables come from dbt. To check fewer domains:
# domains: [{domains}]

# The contract: "1.0", "0.18", or the path of dbt YAML or a manifest. Default: the project's.
{contract}

# Where the results go.
# output_schema: {output_schema}

dbt:
{dbt}  # Run the connector's own dbt tests once the gate is open, and hold the release if one fails.
  test: false
  # Models to build only after the release.
  # downstream: "tag:core"
"""


def findings(plan: Plan) -> dict[str, str]:
    project = plan.location.project
    assert project
    return {
        "Project": f"{project.config.get('name')} in {project.folder}",
        "Target": project.target_name,
        "Warehouse": str(plan.location.address),
        "Contract": plan.contract.name,
        "Tables": ", ".join(plan.tables),
        "Results": plan.location.output_schema,
    }


def write_settings(path: Path, plan: Plan, options: Mapping[str, Any]) -> None:
    """Keeps the options that were given, so that they need not be given again."""
    dbt = "".join(f"  {line}\n" for line in yaml.safe_dump(options["dbt"]).splitlines()) if "dbt" in options else ""
    contract = (
        yaml.safe_dump({"contract": options["contract"]}).strip() if "contract" in options else '# contract: "1.0"'
    )
    text = _TEMPLATE.format(
        domains=", ".join(plan.domains), contract=contract, output_schema=plan.location.output_schema, dbt=dbt
    )
    write_whole(path, text.encode())
