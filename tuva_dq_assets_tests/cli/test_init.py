from pathlib import Path

import pytest

from tuva_dq_assets.settings import load_request
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.project import create_project
from tuva_dq_assets_tests.support.servers import PASSWORD

PACKAGE = Path("dbt_packages/the_tuva_project")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
def test_init_says_what_it_found_and_writes_settings_that_load(postgres):
    create_project(postgres)
    result = tuva_dq("init", "--target", "prod")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert {
        "Target prod",
        "Contract the_tuva_project 1.0.0",
        "Tables eligibility, medical_claim, pharmacy_claim",
    } <= set(lines)
    assert "Warehouse postgresql://127.0.0.1" in lines[2]
    assert PASSWORD not in result.stdout + Path("tuva_dq.yml").read_text()
    assert load_request(None, {}).dbt.target == "prod"
    tuva_dq("init").refused("exists already")


def test_only_tuva_0_18_has_its_invalid_contract_replaced(duck):
    create_project(duck)
    edit(PACKAGE / "models/contract.yml", "data_type: integer, ", "")
    tuva_dq("init").refused("claim_line_number has no data_type", "--contract PATH")
    edit(PACKAGE / "dbt_project.yml", "1.0.0", "0.18.0")
    assert "the repaired 0.18 contract is used" in tuva_dq("init").stdout
