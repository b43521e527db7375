"""What Dagster shows and starts follows the data and the settings as they are now."""

from pathlib import Path

import dagster as dg
import pytest

from tuva_dq_assets import build_definitions, require_release
from tuva_dq_assets.errors import HeldError
from tuva_dq_assets_tests.support.claims import configure, write_claims_files
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.dagster import QUIET, failure, materialize, materialized, quality
from tuva_dq_assets_tests.support.database import Database
from tuva_dq_assets_tests.support.jobs import execute, instance_here, shown
from tuva_dq_assets_tests.support.project import create_project, dbt, deliver

pytestmark = pytest.mark.slow

FILES = {"files": {"dir": "in"}, "contract": "contract.yml"}
RULE = {"name": "keyed", "table": "medical_claim", "type": "not_null", "column": "claim_id", "block_on_failure": True}
GREEN, UNEVALUATED = (True, "pass"), (False, "not evaluated")
warehouse = Database("duckdb", ".tuva_dq/warehouse.duckdb", "")


@pytest.fixture
def instance():
    with instance_here() as instance:
        yield instance


def repeat_a_key():
    Path("in/eligibility.csv").write_text("person_id,data_source\np1,a\np1,a\n")


def preview(instance, name):
    """As the asset's page has it, which shows only the last materialization's."""
    event = instance.get_latest_materialization_event(dg.AssetKey(["data_quality", name]))
    return event.asset_materialization.metadata["preview"].value


def test_after_a_plain_dbt_run_nothing_is_released_until_the_sensor_has_checked_again(duck, instance):
    def starts():
        with dg.build_sensor_context(instance, cursors[-1], definitions=definitions) as context:
            tick = sensor.evaluate_tick(context)
        cursors.append(tick.cursor)
        return len(tick.run_requests)

    def recheck():
        return definitions.resolve_job_def(sensor.job_name).execute_in_process(QUIET, instance, raise_on_error=False)

    create_project(duck)
    configure(output_schema=f"{duck.prefix}_data_quality", dbt={"downstream": "tag:core"}, recheck={"every_minutes": 5})
    deliver(duck, ("c1", "1"), ("c2", "1"), ("c3", "1"), ("c4", "1"))
    definitions, cursors = build_definitions(), [None]
    sensor = definitions.resolve_sensor_def("tuva_dq_changes")
    assert (sensor.default_status.value, sensor.minimum_interval_seconds, starts()) == ("RUNNING", 300, 0)
    assert materialize(definitions, None, instance).success
    assert starts() == 0

    deliver(duck, ("c1", "1"), ("c2", "1"), ("c3", "1"), ("c3", "1"))
    dbt("run", "--select", "+input_layer__medical_claim")
    with pytest.raises(HeldError, match=r"changed since it was checked: medical_claim \(a\)"):
        require_release("tuva_dq.yml")
    assert (duck.read("source_status", "state"), starts()) == ([("ready",)], 1)
    assert not any("input_layer" in each for each in materialized(recheck()))
    assert (duck.read("source_status", "state"), starts()) == ([("not ready",)], 0)

    # A state that cannot be evaluated starts one run, and its repair another.
    duck.sql(f"ALTER VIEW {duck.wrapper('eligibility')} RENAME TO aside")
    assert (starts(), recheck().success, starts()) == (1, False, 0)
    duck.sql(f"ALTER VIEW {duck.prefix}_input_layer.aside RENAME TO input_layer__eligibility")
    assert starts() == 1


@pytest.mark.parametrize("selection", [dg.AssetSelection.assets(["core", "core__totals"]), quality("release")])
def test_our_own_assets_do_not_go_on_from_the_evidence_of_other_rows(duck, selection):
    create_project(duck)
    configure(output_schema=f"{duck.prefix}_data_quality", dbt={"downstream": "tag:core"})
    deliver(duck, ("c1", "1"), ("c2", "1"))
    definitions = build_definitions()
    assert definitions.resolve_sensor_def("tuva_dq_changes").default_status.value == "STOPPED"
    dbt("run", "--select", "+input_layer__*")
    assert tuva_dq("check").status == 0
    duck.sql(f"DELETE FROM {duck.prefix}_raw.medical_claim WHERE claim_id = 'c2'")
    dbt("run", "--select", "+input_layer__medical_claim")

    result = materialize(definitions, selection)

    assert ("changed since it was checked" in failure(result), materialized(result)) == (True, set())
    assert (duck.read("run_status", "state"), duck.read("source_status")) == ([("error",)], [])


def test_a_new_rule_runs_alone_and_voids_only_the_release(instance):
    write_claims_files()
    configure(**FILES)
    assert materialize(build_definitions(), None, instance).success
    configure(**FILES, rules=[RULE])
    definitions = build_definitions()

    assert materialize(definitions, quality("rule_results").required_multi_asset_neighbors(), instance).success

    assert shown(instance, "rule_results", "keyed") == shown(instance, "structural", "ready") == GREEN
    assert shown(instance, "logical_medical_claim", "severity_3") == (False, "fail")
    assert (shown(instance, "release", "released"), warehouse.sql("FROM data_quality.release")) == (UNEVALUATED, [])
    assert materialize(definitions, quality("release"), instance).success

    # A step that is refused changes nothing, here or in the warehouse.
    configure(**FILES, rules=[RULE], gate="per_source")
    refused = materialize(build_definitions(), quality("logical_medical_claim"), instance)
    assert "with the settings as they are now" in failure(refused)
    assert shown(instance, "structural", "ready") == shown(instance, "release", "released") == GREEN
    assert warehouse.sql("SELECT released FROM data_quality.release") == [(True,)]


def test_checks_behind_a_closed_gate_say_so_on_every_red_run_and_a_retry_reads_the_mended_files(instance):
    def behind_the_gate():
        keys = [
            key
            for key in build_definitions().resolve_asset_graph().asset_check_keys
            if key.asset_key.path[1] != "structural"
        ]
        summaries = instance.event_log_storage.get_asset_check_summary_records(keys).values()
        evaluations = [each.last_check_execution_record.evaluation for each in summaries]
        assert len(evaluations) > 25
        return {
            (each.severity.value, each.metadata["status"].value, each.metadata["reason"].value) for each in evaluations
        }

    write_claims_files()
    configure(**FILES)
    repeat_a_key()
    for _ in range(2):
        red = execute(instance)
        assert behind_the_gate() == {("WARN", "not evaluated", "the gate is closed")}

    write_claims_files()
    assert execute(instance, retrying=red).success
    assert warehouse.sql("SELECT state FROM data_quality.run_status") == [("ready",)]
    assert "| a | ready |" in preview(instance, "source_status")
    assert "| eligibility | a | 1 |" in preview(instance, "structural_source_populations")

    repeat_a_key()
    assert not execute(instance).success
    assert "| a | not ready |" in preview(instance, "source_status")
    assert "| key: fail | a | eligibility | 2 |" in preview(instance, "structural")


def test_a_retry_builds_a_mended_connector_again(duck, instance):
    create_project(duck)
    configure(output_schema=f"{duck.prefix}_data_quality")
    deliver(duck, ("c1", "1"), ("c1", "1"))
    red = execute(instance)
    assert duck.read("run_status", "state") == [("not ready",)]
    model = Path("models/stg_claims.sql")
    model.write_text(f"select distinct * from ({model.read_text()})")
    assert execute(instance, retrying=red).success
    assert duck.read("run_status", "state") == [("ready",)]


def test_the_reason_of_a_rules_check_gives_each_count_its_source():
    write_claims_files()
    Path("in/eligibility.csv").write_text("person_id,data_source\np1,a\np1,b\n")
    for table in ("medical_claim", "pharmacy_claim"):
        Path(f"in/{table}.csv").write_text(
            "claim_id,claim_line_number,paid_date,data_source\nc1,1,,a\nc1,1,,b\nc2,1,,b\n"
        )
    configure(**FILES, rules=[RULE | {"column": "paid_date"}])
    assert tuva_dq("check").status == 1
    result = materialize(build_definitions(), quality("rule_results").required_multi_asset_neighbors())
    (evaluation,) = result.get_asset_check_evaluations()
    reasons = sorted(evaluation.metadata["reason"].value.split(". "))
    assert [each[:9] for each in reasons] == ["a: 1 of 1", "b: 2 of 2"]
