"""What was not evaluated has not passed, and older results do not look current."""

import sys
from pathlib import Path

import pytest

from tuva_dq_assets import build_definitions
from tuva_dq_assets_tests.support.alerts import told
from tuva_dq_assets_tests.support.claims import check, configure, create_claims, write_claims_files
from tuva_dq_assets_tests.support.commands import start, tuva_dq
from tuva_dq_assets_tests.support.dagster import materialize, quality
from tuva_dq_assets_tests.support.database import Database
from tuva_dq_assets_tests.support.listeners import webhook

RULE = {"name": "dated", "table": "medical_claim", "type": "not_null", "column": "paid_date"}


def history(duck, query):
    return duck.sql(query.replace("FROM ", f"FROM {duck.prefix}_data_quality_history."))


def report(duck):
    assert tuva_dq("report", *duck.options, "-o", "now.html").status == 0
    return Path("now.html").read_text()


def has_banner(text):
    return 'role="alert"' in text


def test_a_test_that_did_not_run_or_applied_to_nothing_is_no_pass(duck):
    create_claims(duck)
    configure(logical={"block_on_severity": 1, "skip": "pharmacy_claim__paid_date_null"})
    result = check(duck)
    assert "blocking Logical tests." in result.json["run_status"][0]["message"]
    unknown = {row["test_name"] for row in result.json["logical_tests_not_evaluated"]}
    idle = {row["test_name"] for row in result.json["logical_test_results"] if not row["tested_count"]}
    passed = {name for (name,) in history(duck, "SELECT check_name FROM results WHERE status = 'pass'")}
    assert (bool(unknown), bool(idle), passed & (unknown | idle)) == (True, True, set())


def test_the_report_counts_freshness_and_dbt_tests_among_what_was_not_evaluated(duck):
    create_claims(duck)
    configure(dbt={"test": True})
    check(duck)
    text = report(duck)
    assert ("freshness of medical_claim" in text, "the dbt tests" in text, "Every check" in text) == (True, True, False)


@pytest.mark.slow
def test_a_check_that_found_the_file_locked_shows_in_the_report(duck, monkeypatch):
    create_claims(duck)
    check(duck)
    assert not has_banner(report(duck))
    holding = "import duckdb, sys; file = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    holder = start("-c", holding, duck.url, program=sys.executable, stdin=-1)
    holder.stdout.readline()
    monkeypatch.setattr("tuva_dq_assets.warehouse.engines.duckdb.LOCK_WAIT_SECONDS", 0)
    check(duck).refused(f"PID {holder.pid}")
    holder.communicate("\n")
    assert has_banner(report(duck))
    check(duck)
    assert not has_banner(report(duck))


def test_invalid_yaml_shows_in_the_report_and_in_the_one_that_was_written(duck):
    create_claims(duck)
    configure(report="latest.html")
    check(duck)
    Path("tuva_dq.yml").write_text("rules: [")
    check(duck).refused("not valid YAML")
    configure()
    assert has_banner(report(duck))
    assert has_banner(Path("latest.html").read_text())
    check(duck)
    assert history(duck, "SELECT state FROM runs ORDER BY started_at") == [("ready",), ("error",), ("ready",)]


@pytest.mark.slow
def test_a_deleted_rules_incident_is_retired_and_not_recovered(duck):
    create_claims(duck)
    with webhook() as hook:
        for rules in ([RULE], [RULE], []):
            configure(rules=rules, alerts=[hook.url])
            check(duck)
        assert told(hook)[1:] == ["1 retired"]
    closing = "SELECT closed_at IS NOT NULL, seconds_to_fix FROM incidents WHERE check_name = 'dated'"
    assert history(duck, closing) == [(True, None)]


def test_a_rule_that_was_only_not_run_keeps_its_incident(duck):
    create_claims(duck)
    configure(rules=[RULE])
    check(duck)
    check(duck, "--structural-only")
    assert history(duck, "SELECT closed_at FROM incidents WHERE check_name = 'dated'") == [(None,)]


@pytest.mark.slow
@pytest.mark.parametrize("more", [{}, {"rulez": []}])
def test_the_demo_alerts_no_one(more):
    with webhook() as hook:
        configure(alerts=[hook.url], rules=[RULE], **more)
        assert tuva_dq("check", "--demo", "--domains", "claims").status == (2 if more else 0)
        assert hook.received == []
    assert not list(Path().glob(".tuva_dq/alerts/**/*.json"))


@pytest.mark.slow
def test_testing_one_table_alone_recovers_no_other_tables_incidents():
    write_claims_files()
    configure(files={"dir": "in"}, contract="contract.yml", logical={"block_on_severity": 1})
    definitions, own = build_definitions(), Database("duckdb", ".tuva_dq/warehouse.duckdb", "")
    materialize(definitions)
    query = "SELECT check_name FROM data_quality_history.incidents WHERE closed_at IS NULL ORDER BY 1"
    before = own.sql(query)
    assert materialize(definitions, quality("logical_eligibility")).success
    assert own.sql(query) == before != []
