"""Dagster's real UI, in a real browser."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tuva_dq_assets_tests.support.commands import REPOSITORY, SCRIPTS, heed_ctrl_c, tuva_dq
from tuva_dq_assets_tests.support.database import Database
from tuva_dq_assets_tests.support.servers import free_port, listening, wait_for

PATIENCE = 180_000


@contextmanager
def serving(*command):
    port = free_port()
    with Path("server.log").open("w") as log:
        server = subprocess.Popen([*command, "--port", str(port)], stdout=log, stderr=log, preexec_fn=heed_ctrl_c)
    try:
        wait_for(lambda: listening(port) or server.poll() is not None)
        assert server.poll() is None, Path("server.log").read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        server.send_signal(signal.SIGINT)
        server.wait(120)


def see(locator):
    expect(locator.first).to_be_visible(timeout=PATIENCE)


def screenshot(page, name):
    page.screenshot(path=Path(os.environ.get("SCREENSHOTS", "."), f"{name}.png"), animations="disabled")


def test_the_broken_demo_shows_its_failed_check_and_the_command_line_waits_its_turn(page):
    tuva_dq("demo", "in", "--broken")
    with serving(SCRIPTS / "tuva-dq", "ui", "--files", "in", "--domains", "claims") as url:
        page.goto(f"{url}/asset-groups")
        with page.expect_response(lambda response: "LaunchPipelineExecution" in response.url):
            page.get_by_role("button", name="Materialize all").click()
        warehouse = Database("duckdb", ".tuva_dq/warehouse.duckdb", "")
        # The UI's run has the turn by the time that it has made the database.
        wait_for(Path(warehouse.url).exists)
        assert tuva_dq("check", "--files", "in", "--domains", "claims").stderr.count("waiting for it to finish") == 1
        page.goto(f"{url}/runs")
        see(page.get_by_text("Failure", exact=True))

        page.goto(f"{url}/assets/data_quality/structural?view=checks&checkDetail=ready")
        see(page.get_by_text("results of the matrix that are not a pass: 3"))
        page.get_by_text("[Show Markdown]").click()
        see(page.get_by_role("cell", name="5 records share a key"))
        screenshot(page, "check")

        page.goto(f"{url}/assets/data_quality/logical_medical_claim")
        see(page.get_by_text("Failed in"))
        screenshot(page, "blocked")
    assert warehouse.sql("SELECT state, gate FROM data_quality.run_status") == [("not ready", "closed")]
    assert warehouse.sql("SELECT * FROM data_quality.logical_test_results") == []
    runs = warehouse.sql("SELECT state, finished_at, run_id FROM data_quality_history.runs ORDER BY started_at")
    assert [state for state, *_ in runs] == ["not ready"] * 2
    assert warehouse.sql("SELECT state, finished_at, run_id FROM data_quality.run_status") == runs[1:]


def test_dagster_dev_loads_the_workspace_with_the_demo_labelled(page):
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(REPOSITORY / name, name)
    with serving(SCRIPTS / "dagster", "dev", "-w", "workspace.yaml") as url:
        page.goto(f"{url}/assets/raw/eligibility")
        see(page.get_by_text("DEMO: made-up eligibility records."))
