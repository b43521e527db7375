import sys
from pathlib import Path

import pytest

from tuva_dq_assets_tests.support.claims import write_claims_files
from tuva_dq_assets_tests.support.commands import ended, start, tuva_dq


@pytest.mark.parametrize("command", ["run", "check"])
def test_the_wrong_folder_is_never_ready(command):
    tuva_dq(command).refused("--project-dir DIR", "--files DIR", "--demo")
    assert list(Path().iterdir()) == []


@pytest.mark.slow
def test_check_imports_neither_dagster_nor_dbt():
    script = "import sys; from tuva_dq_assets.cli.main import main\ntry: main()\nfinally: print(*sys.modules)"
    result = ended(start("-c", script, "check", *write_claims_files(), program=sys.executable))
    assert result.status == 0
    assert "duckdb" in result.stdout.split()
    assert not {"dagster", "dbt", "dbt_common"} & set(result.stdout.split())


@pytest.mark.slow
def test_the_summary_ends_with_what_to_fix_and_a_verdict():
    tuva_dq("demo", "in", "--broken")
    result = tuva_dq("check", "--files", "in", "--domains", "claims")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines() if line.strip()]
    assert "Medicare MSSP pharmacy_claim pass pass fail not evaluated 0" in lines
    fixes = lines[lines.index("To fix first") + 1 :]
    assert fixes[0] == "1. pharmacy_claim, Medicare MSSP: no records for this source"
    assert '- source: "Medicare MSSP"' in fixes
    assert "2. medical_claim, UHC Medicaid: 5 records share a key (claim_id, claim_line_number, data_source)" in fixes
    assert lines[-1] == "NOT READY: 2 of 6 source and table pairs do not pass the structural checks."


def test_an_unexpected_error_is_exit_2_and_its_message_is_withheld(monkeypatch):
    monkeypatch.setattr("tuva_dq_assets.structural.sources.data_sources", lambda *_: int("SECRET"))
    assert "SECRET" not in tuva_dq("check", *write_claims_files()).refused("unexpected ValueError").stderr


def test_verbose_says_where_an_error_arose_while_the_summary_was_printed(monkeypatch):
    def faulty_summary(*_, **__):
        raise ValueError

    monkeypatch.setattr("tuva_dq_assets.cli.output.summary", faulty_summary)
    result = tuva_dq("check", *write_claims_files(), "--structural-only", "--verbose")
    assert "in faulty_summary" in result.refused("unexpected ValueError").stderr
