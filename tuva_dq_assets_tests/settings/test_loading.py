from datetime import UTC, datetime
from pathlib import Path

import pytest

from tuva_dq_assets.settings import load_request
from tuva_dq_assets_tests.support.claims import check, create_claims
from tuva_dq_assets_tests.support.commands import tuva_dq


def test_paths_are_relative_to_the_file_and_options_override_it(tmp_path, monkeypatch):
    Path("conf").mkdir()
    Path("conf/dq.yml").write_text(
        "warehouse: w.duckdb\ncontract: 1.0\ndbt: {project_dir: .., target: '${T}', vars: {a: 1, b: 1}}"
    )
    monkeypatch.setenv("T", "prod: #1")
    monkeypatch.setenv("TUVA_DQ_CONFIG", "conf/dq.yml")
    request = load_request(None, {"dbt": {"vars": {"b": 2}, "profiles_dir": "here"}})
    assert (request.warehouse, request.contract) == (str(tmp_path / "conf/w.duckdb"), "1.0")
    assert (request.dbt.project_dir, request.dbt.profiles_dir) == (tmp_path, tmp_path / "here")
    assert (request.dbt.target, request.dbt.vars) == ("prod: #1", {"a": 1, "b": 2})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    Path("tuva_dq.yml").write_bytes("domains: [claims]\r\nfiles:\r\n".encode(encoding))
    assert load_request(None, {}).domains == ("claims",)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("max_source: 5", "unknown setting `max_source`; the nearest known one is `max_sources`"),
        ("dbt: {targt: prod}", "the nearest known one is `dbt.target`"),
        ("demo: true", "unknown setting `demo`"),
        ("domains: [claim]", "'claims', 'provider_attribution' or 'clinical'"),
        ("files: deliveries", "`files` is a section"),
        ("warehouse: ${NOT_SET}", "NOT_SET"),
        ("contract: '1.0'\ncontract: '0.18'", "line 2: not valid YAML: the key contract is given twice"),
        ("warehouse: postgresql://u:hunter2@h/d: [", "line 1"),
        ("warehouse: [postgresql://u:hunter2@h/d]", "`warehouse`"),
        ("- a list", "not a YAML mapping"),
    ],
)
def test_mistakes_are_named_and_no_value_is_repeated(text, words):
    Path("tuva_dq.yml").write_text(text)
    assert "hunter2" not in tuva_dq("check", "--demo").refused(words).stderr


@pytest.mark.parametrize(
    ("text", "options"),
    [("max_source: 5", []), ("waiver: []", []), ("max_sources: ${NOT_SET}", []), ("", ["--domains", "claimz"])],
)
def test_a_mistaken_setting_closes_the_gate_and_keeps_the_matrix(duck, text, options):
    create_claims(duck)
    check(duck)
    Path("tuva_dq.yml").write_text(text)
    check(duck, *options).refused(*options[:1])
    assert duck.read("release") == duck.read("logical_medical_claim") == []
    assert duck.read("run_status", "state, gate") == [("error", "closed")]
    assert len(duck.read("structural")) == 3


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2025-03-01", datetime(2025, 3, 1, 23, 59, 59, 999999, UTC)),
        ("2025-03-01 10:00", datetime(2025, 3, 1, 10, tzinfo=UTC)),
        ("2025-03-01T23:00-05:00", datetime(2025, 3, 2, 4, tzinfo=UTC)),
    ],
)
def test_as_of_is_utc_and_a_date_means_its_end(text, moment):
    assert load_request(None, {"as_of": text}).as_of == moment


def test_codes_stay_as_typed_but_dbts_vars_keep_their_types():
    Path("tuva_dq.yml").write_text("dbt: {vars: {version: 2, values: [no]}}\nsources: [{name: 010}]")
    request = load_request(None, {})
    assert (request.dbt.vars, request.sources[0].name) == ({"version": 2, "values": [False]}, "010")
