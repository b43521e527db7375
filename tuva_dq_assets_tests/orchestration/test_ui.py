"""Dagster's real UI, in a real browser."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import pytest
from playwright.sync_api import expect

from tuva_dq_assets_tests.support.claims import configure, write_claims_files
from tuva_dq_assets_tests.support.commands import REPOSITORY, SCRIPTS, heed_ctrl_c, tuva_dq
from tuva_dq_assets_tests.support.database import Database
from tuva_dq_assets_tests.support.servers import free_port, listening, wait_for

pytestmark = pytest.mark.slow

PATIENCE = 180_000


@contextmanager
def serving(*command, in_background=False):
    """A shell's background job, as under `nohup`, ignores SIGINT and is stopped with SIGTERM."""
    port = free_port()
    with Path("server.log").open("w") as log:
        prepare = (lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)) if in_background else heed_ctrl_c
        server = subprocess.Popen([*command, "--port", str(port)], stdout=log, stderr=log, preexec_fn=prepare)
    try:
        wait_for(lambda: listening(port) or server.poll() is not None)
        assert server.poll() is None, Path("server.log").read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        server.send_signal(signal.SIGTERM if in_background else signal.SIGINT)
        server.wait(120)


def see(locator):
    expect(locator.first).to_be_visible(timeout=PATIENCE)


def screenshot(page, name):
    page.screenshot(path=Path(os.environ.get("SCREENSHOTS", "."), f"{name}.png"), animations="disabled")


def launch(page, url):
    page.goto(f"{url}/asset-groups")
    with page.expect_response(lambda response: "LaunchPipelineExecution" in response.url) as launched:
        page.get_by_role("button", name="Materialize all").click()
    run_id = launched.value.json()["data"]["launchPipelineExecution"]["run"]["id"]
    # Drawing the run's progress would take a core from the run.
    page.goto("about:blank")
    return run_id


def reload(page, url):
    page.goto(f"{url}/asset-groups")
    page.get_by_role("button", name="Reload definitions").click()


@pytest.mark.exhaustive
def test_reload_and_every_run_read_the_settings_file_again(page, monkeypatch):
    def edit(*columns, **more):
        rule = {"table": "medical_claim", "type": "not_null", "block_on_failure": True}
        configure(
            files={"dir": "overridden"}, rules=[{**rule, "name": each, "column": each} for each in columns], **more
        )

    def materialize_all():
        run_id = launch(page, url)
        wait_for(lambda: instance.get_run_by_id(run_id).is_finished, 400)
        return instance.get_run_by_id(run_id).status.value, str(instance.all_logs(run_id))

    Path("theirs").mkdir()
    monkeypatch.setenv("DAGSTER_HOME", str(Path("theirs").resolve()))
    # Dagster greets a new home with a dialog.
    page.add_locator_handler(page.get_by_role("button", name="Skip"), lambda button: button.click())
    # On Windows these cannot replace a process.
    without_exec = "import os; del os.execv, os.execve; from tuva_dq_assets.cli.entry import main; main()"
    warehouse = Database("duckdb", ".tuva_dq/warehouse.duckdb", "")
    edit()
    with (
        serving(sys.executable, "-c", without_exec, "ui", *write_claims_files(), in_background=True) as url,
        dg.DagsterInstance.from_config("theirs") as instance,
    ):
        # The first rule is a step that the loaded definitions lack.
        edit("claim_id")
        status, log = materialize_all()
        assert (status, "rule_results" in log) == ("FAILURE", True)
        assert warehouse.sql("SELECT state FROM data_quality.run_status") == [("not ready",)]

        reload(page, url)
        see(page.get_by_text("Definitions reloaded"))
        assert materialize_all()[0] == "SUCCESS"
        assert warehouse.sql("SELECT rule_name, status FROM data_quality.rule_results") == [("claim_id", "pass")]

        edit("claim_id", "paid_date")
        assert materialize_all()[0] == "FAILURE"
        assert warehouse.sql("SELECT released, held_by LIKE 'paid_date%' FROM data_quality.release") == [(False, True)]

        edit()
        status, log = materialize_all()
        assert (status, "Press `Reload definitions`" in log) == ("FAILURE", True)

        edit("claim_id", rulez=[])
        status, log = materialize_all()
        assert (status, "rulez" in log) == ("FAILURE", True)
        reload(page, url)
        see(page.get_by_text("rulez"))
        screenshot(page, "typo")
        assert not instance.event_log_storage.get_pool_limits()
    assert not listening(int(url.rpartition(":")[2]))
    assert not Path("theirs/dagster.yaml").exists()


def test_the_broken_demo_shows_its_failed_check_and_the_command_line_waits_for_the_lock(page):
    tuva_dq("demo", "in", "--broken")
    with serving(SCRIPTS / "tuva-dq", "ui", "--files", "in", "--domains", "claims") as url:
        run_id = launch(page, url)
        warehouse = Database("duckdb", ".tuva_dq/warehouse.duckdb", "")
        # The UI's run has the lock by the time that it has made the database.
        wait_for(Path(warehouse.url).exists)
        assert tuva_dq("check", "--files", "in", "--domains", "claims").stderr.count("waiting for it to finish") == 1
        page.goto(f"{url}/runs")
        see(page.get_by_text("Failure", exact=True))
        page.set_viewport_size({"width": 1280, "height": 800})
        for tag in ("fix: Medicare MSSP", "fix_in: pharmacy_claim"):
            expect(page.get_by_text(tag).first).to_be_in_viewport(ratio=1, timeout=PATIENCE)

        page.goto(f"{url}/runs/{run_id}")
        failure = page.get_by_text("Failure: NOT READY: 2 of 6 source and table pairs").last
        expect(failure).to_be_in_viewport(timeout=PATIENCE)
        assert "Fix 1: pharmacy_claim, Medicare MSSP: no records" in failure.inner_text()
        screenshot(page, "run")

        page.goto(f"{url}/assets/data_quality/structural")
        page.set_viewport_size({"width": 1280, "height": 800})
        failed_key = page.get_by_role("cell", name="key: fail", exact=True).last
        # Dagster puts the columns' schema first. The matrix below it must need no scrolling sideways.
        failed_key.evaluate("cell => cell.closest('table').scrollIntoView({inline: 'start'})", timeout=PATIENCE)
        expect(failed_key).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("cell", name="populated: fail, key: not evaluated").last).to_be_in_viewport(ratio=1)
        screenshot(page, "matrix")

        # This is the picture in docs/dagster.md.
        page.set_viewport_size({"width": 1500, "height": 900})
        page.goto(f"{url}/assets/data_quality/structural?view=checks&checkDetail=ready")
        see(page.get_by_text("results of the matrix that are not a pass: 3"))
        page.get_by_text("[Show Markdown]").click()
        see(page.get_by_role("cell", name="5 records share a key"))
        screenshot(page, "ready-check")

        page.goto(f"{url}/assets/data_quality/logical_medical_claim")
        see(page.get_by_text("Failed in"))
        screenshot(page, "blocked")
        page.goto(f"{url}/assets/data_quality/logical_medical_claim?view=checks&checkDetail=severity_1")
        see(page.get_by_text("the gate is closed"))
        screenshot(page, "unevaluated")
    assert not re.search("DEBUG|Warning", Path("server.log").read_text())
    assert warehouse.sql("SELECT state, gate FROM data_quality.run_status") == [("not ready", "closed")]
    assert warehouse.sql("SELECT * FROM data_quality.logical_test_results") == []
    runs = warehouse.sql("SELECT state, finished_at, run_id FROM data_quality_history.runs ORDER BY started_at")
    assert [state for state, *_ in runs] == ["not ready"] * 2
    assert warehouse.sql("SELECT state, finished_at, run_id FROM data_quality.run_status") == runs[1:]


@pytest.mark.exhaustive
def test_dagster_dev_loads_the_workspace_with_the_demo_labelled(page):
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(REPOSITORY / name, name)
    with serving(SCRIPTS / "dagster", "dev", "-w", "workspace.yaml") as url:
        page.goto(f"{url}/assets/raw/eligibility")
        see(page.get_by_text("DEMO: made-up eligibility records."))
