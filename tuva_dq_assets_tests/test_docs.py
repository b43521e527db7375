import os
import re
import runpy
import shlex
from dataclasses import fields, replace
from pathlib import Path

import pytest
import yaml

from tuva_dq_assets.pipeline.reading import all_relations
from tuva_dq_assets.results.vocabulary import Exposure
from tuva_dq_assets.settings import Request
from tuva_dq_assets_tests.support import acme
from tuva_dq_assets_tests.support.claims import write_claims_files
from tuva_dq_assets_tests.support.commands import REPOSITORY, SCRIPTS, ended, start, tuva_dq
from tuva_dq_assets_tests.support.listeners import webhook
from tuva_dq_assets_tests.support.project import create_project, deliver

DOCS = REPOSITORY / "docs"
# With the exit status of a check of the demo's claims under the page's settings.
ON_FILES = {"files": 0, "gate": 0, "control-totals": 0, "analytical": 0, "measures": 0, "fitness": 0, "marts": 1, "causes": 0, "sources": 0, "scans": 0, "logical": 0, "rules": 0, "data-contracts": 1, "monitors": 0, "production": 0, "fixing": 1, "results": 0, "letter": 0, "contracts": 0}  # fmt: skip
ON_A_CONNECTOR = ("getting-started", "moving-from-tuva", "settings", "deploying")


def test_the_list_of_logical_tests_is_current(capsys):
    runpy.run_path(str(DOCS / "list_logical_tests.py"))
    assert (DOCS / "logical-tests.md").read_text() == capsys.readouterr().out, "run `make docs`"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def follow(page):
    """Types each of the page's commands, and agrees to any question. The UI has tests of its own."""
    for line in re.findall(r"^\$ tuva-dq (?!ui)(.*)", page.read_text(), re.MULTILINE):
        result = tuva_dq(*shlex.split(line.partition(">")[0], comments=True), typed="y\n")
        assert result.status in ((0, 1) if line.startswith(("run", "check")) else (0,)), line + result.stderr
        assert result.stdout, line


def test_no_page_with_an_example_is_left_out():
    pages = {page.stem for page in DOCS.glob("*.md") if "```" in page.read_text()}
    assert pages == {*ON_FILES, *ON_A_CONNECTOR, "architecture", "cms", "diff", "extracts", "map", "walkthrough"}


@pytest.mark.parametrize("name", ON_FILES)
@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_examples_on_files_work(monkeypatch, name):
    page = DOCS / f"{name}.md"
    lines = "24000" if name in ("fitness", "control-totals", "production") else "300"
    tuva_dq("demo", "deliveries", "--claim-lines", lines, *(["--broken"] if name == "fixing" else []))
    for promise in blocks(page, "yml"):
        for path in map(Path, ("old/orders.yml", "contracts/orders.yml", "contracts/roster.yml")):
            path.parent.mkdir(exist_ok=True)
            path.write_text(promise.replace("shop.orders", f"shop.{path.stem}"))
    # The first of several that names its folder is whole, and the others are fragments.
    example = max(blocks(page, "yaml") or [""], key=lambda block: "dir: deliveries" in block)
    files = "" if "files:" in example else "files: {dir: deliveries}\n"
    Path("tuva_dq.yml").write_text(f"domains: [claims]\n{files}{example}")
    with webhook() as hook:
        for variable in ("ALERT_URL", "PAGER_URL"):
            monkeypatch.setenv(variable, hook.url)
        assert tuva_dq("check").status == ON_FILES[name]
        follow(page)


@pytest.mark.parametrize("name", ["extracts", "files", "map"])
def test_the_fragments_of_settings_are_valid(name):
    for fragment in map(yaml.safe_load, blocks(DOCS / f"{name}.md", "yaml")):
        entry = {"match": "*", "columns": {"claim_id": "CLM_NBR"}} | fragment
        assert Request.model_validate(
            fragment if "files" in fragment else {"files": {"tables": {"medical_claim": entry}}}
        )


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_examples_on_a_raw_extract_work():
    acme.deliver(claim_lines=300)
    follow(DOCS / "extracts.md")
    Path("tuva_dq.yml").write_text(blocks(DOCS / "extracts.md", "yaml")[0])
    for name in ("RX_202401.txt", "MEMBERS_202401.txt"):
        Path("inbox", name).unlink()
    assert tuva_dq("check", "--structural-only").status == 1


@pytest.mark.slow
def test_the_examples_on_a_connector_work(duck, monkeypatch):
    """In one folder, so that dbt parses as seldom as it can."""
    create_project(duck, "connector")
    deliver(duck, ("c1", "1"))
    (code,) = blocks(DOCS / "deploying.md", "python")
    Path("my_location.py").write_text(code)
    listed = ended(start("job", "list", "-f", "my_location.py", program=SCRIPTS / "dagster"))
    assert (listed.status, "Job: refresh" in listed.stdout) == (0, True), listed.stderr

    monkeypatch.chdir("connector")
    write_claims_files("DIR")
    for page in (DOCS / "getting-started.md", REPOSITORY / "README.md"):
        follow(page)
        Path("tuva_dq.yml").write_text("".join(blocks(page, "yaml")))
    assert duck.sql(f"SELECT * FROM {duck.prefix}_core.core__totals") == [(1,)]

    for page in (DOCS / "moving-from-tuva.md", DOCS / "settings.md"):
        Path("tuva_dq.yml").write_text("".join(blocks(page, "yaml")))
        follow(page)
    monkeypatch.setenv("WAREHOUSE_URL", duck.url)
    deliver(replace(duck, prefix=f"{duck.prefix}_prod"), ("c1", "1"))
    assert tuva_dq("run", "--input-layer-moved").status == 1
    assert duck.sql("SELECT contract FROM dq_history.runs ORDER BY started_at") == [
        *[("the_tuva_project 1.0.0",)] * 2,
        ("1.0",),
    ]


def test_the_relations_are_listed_with_their_columns():
    text = re.sub(r" \(`.*?\)", "", (DOCS / "relations.md").read_text())
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", text, re.MULTILINE))
    for relation in (each for each in all_relations() if each.exposure is not Exposure.INTERNAL):
        assert listed[relation.name].split(", ") == [field.name for field in fields(relation.record)]


def test_links_lead_to_files():
    pages = [REPOSITORY / "README.md", *DOCS.glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_walkthrough_prints_what_it_shows(page):
    """With `SCREENSHOTS=$PWD/docs`, it also takes the page's pictures."""
    statuses = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (DOCS / "walkthrough.md").read_text(), re.DOTALL):
        if language == "yaml":
            with Path("tuva_dq.yml").open("a") as settings:
                settings.write(block)
        elif language == "python":
            exec(block)
        for command, shown in re.findall(r"^\$ tuva-dq (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
            result = tuva_dq(*shlex.split(command))
            statuses.append(result.status)
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in (shown or "...").split("..."))
            assert re.fullmatch(pattern, " ".join(result.stdout.split())), result.stdout + result.stderr
    assert statuses == [0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0]
    page.set_viewport_size({"width": 1120, "height": 900})
    for name, picture, last in (("red", "report", ".why"), ("letter", "letter", "footer")):
        page.goto(Path(f"{name}.html").resolve().as_uri())
        for bar in page.locator("#overview").get_by_title("2024-03").all()[:1]:
            bar.click()
            page.evaluate("scrollTo(0, 0)")
        box = page.locator(last).first.bounding_box()
        clip = {"x": 0, "y": 0, "width": 1120, "height": box["y"] + box["height"] + 8}
        page.screenshot(path=Path(os.environ.get("SCREENSHOTS", "."), f"{picture}.png"), full_page=True, clip=clip)
    page.goto(Path("finance.html").resolve().as_uri())
    page.add_style_tag(content="#finance { margin: 0 -24px; padding: 1px 24px 24px; }")
    page.locator("#finance").screenshot(path=Path(os.environ.get("SCREENSHOTS", "."), "finance.png"))
