import re
import runpy
from dataclasses import fields
from pathlib import Path

import pytest

from tuva_dq_assets.contract.data_contract import load_data_contract
from tuva_dq_assets.results import PUBLIC_RELATIONS
from tuva_dq_assets.settings import load_request
from tuva_dq_assets_tests.support.commands import REPOSITORY

DOCS = REPOSITORY / "docs"


def test_the_list_of_logical_tests_is_current(capsys):
    runpy.run_path(str(DOCS / "list_logical_tests.py"))
    assert (DOCS / "logical-tests.md").read_text() == capsys.readouterr().out, "run `make docs`"


@pytest.mark.parametrize("page", ["settings", "files", "gate", "rules", "data-contracts", "monitors", "production"])
def test_the_settings_examples_load(monkeypatch, page):
    for name in ("WAREHOUSE_URL", "ALERT_URL", "PAGER_URL"):
        monkeypatch.setenv(name, "postgresql://host/claims")
    (example,) = re.findall(r"```yaml\n(.*?)```", (DOCS / f"{page}.md").read_text(), re.DOTALL)
    Path("tuva_dq.yml").write_text(example)
    assert load_request(None, {}).model_fields_set == set(re.findall(r"^\w+", example, re.MULTILINE))


def test_the_example_of_a_data_contract_loads():
    Path("orders.yml").write_text(
        re.findall(r"```yml\n(.*?)```", (DOCS / "data-contracts.md").read_text(), re.DOTALL)[0]
    )
    assert load_data_contract(Path("orders.yml")).freshness_column == "ordered_at"


def test_the_relations_are_listed_with_their_columns():
    text = re.sub(r" \(`.*?\)", "", (DOCS / "relations.md").read_text())
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", text, re.MULTILINE))
    for relation in PUBLIC_RELATIONS:
        assert listed[relation.name].split(", ") == [field.name for field in fields(relation.record)]


def test_links_lead_to_files():
    pages = [REPOSITORY / "README.md", *DOCS.glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
