"""An open question of a mapping holds the gate."""

from pathlib import Path

import pytest

from tuva_dq_assets import build_definitions
from tuva_dq_assets.results.mapping import LoadHold
from tuva_dq_assets.results.structural import MatrixRow
from tuva_dq_assets.results.vocabulary import Status
from tuva_dq_assets.settings.files import Entry, FilesSettings, open_questions
from tuva_dq_assets.structural.gate import holds_by_source
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.dagster import materialize, materialized
from tuva_dq_assets_tests.support.extracts import ENTRY, WAREHOUSE, check, map_claims, send
from tuva_dq_assets_tests.support.loader import deliver, load

ASKING = ENTRY | {"questions": {"where": "Do <b>denied</b> claims count?"}}


@pytest.mark.parametrize(
    ("key", "answer"),
    [("repeats", {"repeats": "keep"}), ("where", {"where": None}), ("join", {"join": []}), ("paid_amount", {"columns": {"paid_amount": None}})],
)  # fmt: skip
def test_a_question_is_open_until_the_entry_has_its_key(key, answer):
    asking = {"match": "*", "questions": {key: "Which?"}}
    entries = (FilesSettings().completed(Entry(**each)) for each in (asking, asking | answer))
    assert [len(list(open_questions(each))) for each in entries] == [1, 0]


def test_a_hold_without_a_source_holds_each_checked_source_of_its_table():
    matrix = [MatrixRow(source, table, *[Status.PASS] * 4, 1) for source, table in (("a", "t"), ("b", "t"), ("c", "u"))]
    holds = [LoadHold(None, "t", "why", "how"), LoadHold("d", "t", "why", "how")]
    assert [each.data_source for each in holds_by_source(holds, matrix, ())] == ["a", "b", "d"]
    assert [each.data_source for each in holds_by_source(holds, matrix, ["b"])] == ["b"]


def test_it_is_told_everywhere_as_our_part_until_it_is_answered():
    map_claims(ASKING)
    send("CLAIMS_1.txt", "c1|1|P|2024-01-31|1.50")
    result = check("--junit", "junit.xml")
    assert (result.status, "NOT READY: The mapping does not settle" in result.stdout) == (1, True)
    for said in (result.stdout, tuva_dq("explain").stdout):
        assert "Do <b>denied</b> claims count?" in " ".join(said.split())
        assert "its `where`" in " ".join(said.split())
    assert "its `where`" in Path("junit.xml").read_text()
    assert WAREHOUSE.sql("SELECT check_name, data_source FROM data_quality_history.incidents") == [
        ("mapping_settled", "a")
    ]
    tuva_dq("report", "-o", "ours.html")
    assert "Do &lt;b&gt;denied" in Path("ours.html").read_text()
    tuva_dq("report", "--source", "a", "-o", "theirs.html")
    letter = Path("theirs.html").read_text()
    assert ("yet to settle" in letter, "Please resend" in letter, "denied" in letter) == (True, False, False)

    map_claims(ASKING | {"where": None})
    assert check().status == 0
    assert WAREHOUSE.sql("SELECT closed_at IS NOT NULL FROM data_quality_history.incidents") == [(True,)]


@pytest.mark.parametrize(
    ("where", "is_held"),
    [
        ("STATUS <> 'D'", True),
        ("STATUS not in ('D') and ID like 'c%'", True),
        ("STATUS not like 'D%'", True),
        ("coalesce(STATUS, '') <> 'D'", False),
        ("STATUS <> 'D' and STATUS is not null", False),
        ("ID <> 'c9' and STATUS = 'P'", False),
    ],
)
def test_a_negative_filter_cannot_drop_blank_cells_in_silence(where, is_held):
    deliver("CLAIMS.txt", "ID|STATUS|PAID", "c1|P|1", "c2||2", "c3|D|3")
    loaded = load({"match": "CLAIMS.txt", "where": where, "columns": {"claim_id": "ID", "paid_amount": "PAID"}})
    assert bool(loaded.told["load_holds"]) == is_held


@pytest.mark.parametrize(("cell", "is_held"), [("45.00CR", True), ("(45.00)", True), ("$45.00", False), ("", False)])
@pytest.mark.parametrize("columns", [None, {"claim_id": "claim_id"}])
def test_a_condition_reads_an_amount_as_the_loader_does(cell, is_held, columns):
    deliver("CLAIMS.txt", "claim_id|claim_line_number|data_source|paid_amount", f"c1|1|a|{cell}")
    entry = {"match": "CLAIMS.txt", "hold_when": {"a row is negative": "amount(paid_amount) < 0"}, "columns": columns}
    assert bool(load(entry).told["load_holds"]) == is_held


@pytest.mark.slow
def test_it_fails_dagsters_check_and_holds_what_follows():
    map_claims(ASKING)
    send("CLAIMS_1.txt", "c1|1|P|2024-01-31|1.50")
    result = materialize(build_definitions("tuva_dq.yml"))
    (ready,) = (each for each in result.get_asset_check_evaluations() if each.check_name == "ready")
    assert (ready.passed, "mapping_settled" in ready.metadata["details"].value.replace("\\", "")) == (False, True)
    assert "data_quality/release" not in materialized(result)
