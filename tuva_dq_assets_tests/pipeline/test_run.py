"""The guard on each step, without Dagster: a later run performs single steps on what an earlier one left."""

from contextlib import contextmanager, nullcontext
from uuid import uuid4

import pytest

from tuva_dq_assets.errors import HeldError, TuvaDqError
from tuva_dq_assets.pipeline.planning import make_plan
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.settings import load_request
from tuva_dq_assets_tests.support.claims import CLAIM, check, configure, create_claims

LOGICAL, MATRIX, RELEASE = "logical_medical_claim", "structural", "release"


@contextmanager
def later(duck, locked=True):
    options = {"warehouse": duck.url, "schema_prefix": duck.prefix, "contract": "contract.yml"}
    with Run(make_plan(load_request(None, options), builds=False), str(uuid4())) as run:
        try:
            with run.attempting() if locked else nullcontext():
                yield run
        finally:
            run.finish()


def perform(run, *names):
    steps = {step.name: step for step in run.steps}
    for name in names:
        run.perform(steps[name])


def held(run, name):
    with pytest.raises(HeldError) as refusal:
        perform(run, name)
    return refusal.value.cause


def status(duck):
    (row,) = duck.read("run_status", "state, gate, message")
    return row


@pytest.fixture
def ready(duck):
    create_claims(duck)
    assert check(duck).status == 0
    return duck


def test_a_step_performed_again_outdates_what_rests_on_it_and_nothing_else(ready):
    with later(ready) as run:
        run.require_release()
        perform(run, LOGICAL)
        assert ready.read("logical_test_results") == ready.read("release") == []
        assert ready.read("run_status", "state, gate, finished_at") == [("running", "closed", None)]
        assert held(run, RELEASE) == "Not measured on this build of the input layer: logical_test_results."
        with pytest.raises(HeldError, match="Not measured"):
            run.require_release()
    assert status(ready) == ("not ready", "open", "logical_test_results has not run on this build of the input layer.")
    with later(ready) as run:
        perform(run, "logical_test_results", RELEASE)
        # The monitors have not run again, and nothing waits for them.
        run.require_release()
    assert status(ready)[:2] == ("ready", "open")


def test_a_refused_step_leaves_the_last_status_alone(duck):
    create_claims(duck)
    duck.create("pharmacy_claim", CLAIM)
    check(duck)
    before = duck.read("run_status")
    with later(duck) as run:
        assert held(run, LOGICAL) == "The gate is closed: the input layer is not ready."
        with pytest.raises(HeldError, match="gate is closed"):
            run.require_release()
    assert duck.read("run_status") == before


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE {}.input_layer_build SET build_id = '0'",
        "UPDATE {}.input_layer_build SET build_id = 'z'",
        "UPDATE {}.input_layer_evidence SET scope = 'other'",
        "UPDATE {}.run_status SET state = 'running'",
        "UPDATE {}.run_status SET state = 'error'",
        "DELETE FROM {}.run_status",
    ],
)
def test_only_whole_evidence_of_this_build_and_these_settings_counts(ready, change):
    ready.sql(change.format(f"{ready.prefix}_data_quality"))
    with later(ready) as run:
        assert "has not judged this build" in held(run, LOGICAL)
        assert "Not measured on this build" in held(run, MATRIX)


WAIVER = {"source": "a", "reason": "Known."}
RULE = {"name": "keyed", "table": "medical_claim", "type": "not_null", "column": "claim_id"}
BEHIND_THE_GATE = {LOGICAL, "analytical_results", "fitness_months", "causes", "monitor_results", RELEASE}


@pytest.mark.parametrize(
    ("settings", "outdated"),
    [
        ({"ui_url": "https://dagster.example.org", "recheck": {}}, set()),
        ({"rules": [RULE]}, {"fitness_months", "causes", "monitor_results", RELEASE}),
        ({"logical": {"block_on_severity": 1}}, BEHIND_THE_GATE - {"analytical_results"}),
        ({"waivers": [WAIVER | {"check": "volume_drop"}]}, {"analytical_results", "fitness_months", "causes"}),
        ({"fitness": {"require": ["financial_pmpm"]}}, {"fitness_months", "causes", RELEASE}),
        ({"causes": {"checks": 1}}, {"causes"}),
        ({"monitors": {"min_history": 5}}, {"monitor_results"}),
        ({"sources": [{"name": "b"}]}, {MATRIX, *BEHIND_THE_GATE}),
        ({"waivers": [WAIVER | {"check": "table_populated", "tables": ["eligibility"], "owner": "me"}]}, {MATRIX, *BEHIND_THE_GATE}),
    ],
)  # fmt: skip
def test_a_setting_outdates_the_steps_that_it_decides_and_no_other(ready, settings, outdated):
    configure(**settings)
    with later(ready) as run:
        done = run.build.done
    assert {"structural_primary_key_tests", MATRIX, *BEHIND_THE_GATE} - done == outdated


def test_nothing_is_measured_until_all_that_failed_to_build_has_been_built(ready):
    with later(ready) as run, run.building(["a", "b"], known="ab"):
        run.built("a")
    with later(ready) as run:
        with run.building(["a"], known="ab"):
            run.built("a")
        assert held(run, "structural_actual_columns") == "The last build of b did not succeed."
        with run.building([], known="a"):
            perform(run, "structural_actual_columns")
        assert "has not judged this build" in held(run, LOGICAL)


@pytest.mark.parametrize("settings", [{"logical": {"block_on_severity": 1}}, {"gate": "per_source"}])
def test_a_blocking_failure_or_a_partial_gate_holds_what_waits_for_the_release(duck, settings):
    create_claims(duck, "ab")
    if "gate" in settings:
        duck.create("pharmacy_claim", CLAIM, [("c1", 1, None, "a")])
    configure(**settings)
    assert check(duck).status == 1
    with later(duck) as run, pytest.raises(HeldError, match="The release is held"):
        run.require_release()


def test_each_check_is_a_build_of_its_own(ready):
    (before,) = ready.read("input_layer_build", "build_id")
    check(ready)
    assert len({before, *ready.read("input_layer_build", "build_id"), (None,)}) == 3


def test_a_second_step_is_refused_after_the_first_failed_and_does_not_wait_for_its_own_run(ready, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("it waits"))
    ready.create_table(ready.result("structural"), "theirs integer")
    with pytest.raises(TuvaDqError, match="other columns"), later(ready, locked=False) as run:
        for words in ("other columns", "This run has failed"):
            with pytest.raises(TuvaDqError, match=words), run.attempting():
                pytest.fail("the step is taken")


@pytest.mark.parametrize(("is_queued", "state"), [(False, "error"), (True, "ready")])
def test_ctrl_c_while_planning_is_recorded_without_waiting_for_another_run(ready, monkeypatch, is_queued, state):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    with later(ready, locked=is_queued), monkeypatch.context() as patch:
        patch.setattr("time.sleep", lambda _: pytest.fail("it waits"))
        patch.setattr("tuva_dq_assets.pipeline.check.make_plan", interrupted)
        check(ready).refused("interrupted")
    assert status(ready)[0] == state
    check(ready)
    states = ready.sql(f"SELECT state FROM {ready.prefix}_data_quality_history.runs ORDER BY started_at")
    assert states == [("ready",), ("error",), ("ready",)]


def test_an_error_in_a_later_step_takes_back_all_evidence(ready):
    ready.sql(f"ALTER TABLE {ready.wrapper('medical_claim')} RENAME TO gone")
    with pytest.raises(TuvaDqError, match="Not in"), later(ready) as run:
        perform(run, "structural_expected_columns", "structural_actual_columns")
    assert (status(ready)[:2], ready.read("input_layer_evidence")) == (("error", "closed"), [])
    assert ready.read("run_status", "domains") == [("claims",)]


def test_a_run_that_was_overtaken_between_its_steps_leaves_the_later_one_alive(ready):
    options = {"warehouse": ready.url, "schema_prefix": ready.prefix, "contract": "contract.yml"}

    def step(run_id, name, *, is_last=False):
        with Run(make_plan(load_request(None, options), builds=False), run_id, is_shared=True) as run, run.attempting():
            perform(run, name)
            run.finish() if is_last else run.save()

    step("a", "structural_expected_columns")
    step("b", "structural_expected_columns")
    with pytest.raises(HeldError, match="ended in another step"):
        step("a", "structural_actual_columns")
    step("b", "structural_actual_columns", is_last=True)
    runs = ready.sql(f"SELECT run_id, state FROM {ready.prefix}_data_quality_history.runs WHERE run_id IN ('a', 'b')")
    assert sorted(runs) == [("a", "error"), ("b", "not ready")]
