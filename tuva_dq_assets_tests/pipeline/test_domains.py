from pathlib import Path

import pytest

from tuva_dq_assets_tests.support.claims import write_claims_files
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.database import Database


def check_files(*options):
    return tuva_dq("check", "--files", "in", "--json", "--structural-only", *options)


@pytest.fixture(autouse=True)
def files():
    write_claims_files()
    for table in ("patient", "provider_attribution"):
        Path("in", f"{table}.csv").write_text("person_id,data_source\np1,a\n")


@pytest.mark.parametrize(
    ("options", "domains", "tables"),
    [
        ([], "claims,provider_attribution,clinical", 15),
        (["--domains", "claims"], "claims", 3),
        (["--vars", "{clinical_enabled: false}"], "claims,provider_attribution", 4),
        (["--domains", "clinical, provider_attribution"], "clinical", 11),
    ],
)
def test_domains_come_from_the_option_the_vars_or_the_files(options, domains, tables):
    result = check_files(*options)
    assert (result.json["run_status"][0]["domains"], len(result.rows("structural"))) == (domains, tables)
    assert ("Domains found" in result.stderr) == ("--domains" not in options)
    assert ("needs the claims domain" in result.stderr) == (domains == "clinical")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--domains", ""], "No domain is enabled"),
        (["--domains", "provider_attribution"], "needs the claims domain"),
        (["--vars", "{claims_enabled: 'true'}"], "true or false, without quotes"),
        (["--vars", "{data_quality_enabled: false}"], "data_quality_enabled is false"),
        (["--vars", "{claims_enabled: false}", "--domains", "claims"], "disagree"),
    ],
)
def test_nothing_checked_never_reads_as_ready(options, words):
    check_files(*options).refused(words)


@pytest.mark.slow
def test_a_domain_that_has_vanished_is_an_error_until_it_is_acknowledged():
    check_files()
    Path("in/patient.csv").unlink()
    for _ in range(2):
        check_files().refused("The last run had the domain clinical", "--domains claims,provider_attribution")
    assert check_files("--domains", "claims,provider_attribution").status == 1
    assert check_files().status == 1


@pytest.mark.slow
def test_a_domain_that_a_var_switches_on_is_never_dropped():
    Path("in/patient.csv").unlink()
    check_files()
    Path("tuva_dq.yml").write_text("dbt: {project_dir: ., vars: {clinical_enabled: true}}")
    assert len(check_files().rows("structural")) == 15
    Path("tuva_dq.yml").unlink()
    check_files("--domains", "claims")
    tuva_dq("check", "--vars", "{clinical_enabled: true}").refused("input_layer__patient")


def test_the_prefix_names_both_schemas():
    check_files("--vars", "{tuva_schema_prefix: dev}", "--domains", "claims")
    database = Database("duckdb", ".tuva_dq/warehouse.duckdb", "dev")
    assert database.sql(f"SELECT person_id FROM {database.wrapper('eligibility')}") == [("p1",)]
    assert len(database.read("structural")) == 3
