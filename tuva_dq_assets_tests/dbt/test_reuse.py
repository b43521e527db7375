"""`tuva-dq check` on what the user built with dbt."""

from pathlib import Path

import pytest

from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.project import create_project, dbt, deliver


@pytest.mark.slow
def test_check_uses_dbts_manifest_unless_it_is_for_another_target_or_other_vars(duck):
    create_project(duck)
    deliver(duck, ("c1", "1"))
    tuva_dq("check").refused("no dbt manifest", "tuva-dq run")

    dbt("run", "--vars", "{month: 2025-01-01}")
    tuva_dq("check").refused("other vars (month)")
    tuva_dq("check", "--vars", "{month: 2025-01-01}", "--target", "prod").refused("for the target dev, not prod")
    result = tuva_dq("check", "--vars", "{month: 2025-01-01}")
    assert (result.status, "Running dbt" in result.stderr) == (0, False)
    tuva_dq("check", "--vars", "{month: 2025-01-01}", "--domains", "claims,clinical").refused("clinical_enabled")

    # `dbt parse` leaves no record of its arguments, but the schemas give the target away.
    Path("target/run_results.json").unlink()
    tuva_dq("check", "--schema-prefix", "prod").refused("another tuva_schema_prefix")
    tuva_dq("check", "--target", "prod").refused(f"for the schema {duck.prefix}_input_layer")
