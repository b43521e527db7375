import json
from pathlib import Path

import pytest

from tuva_dq_assets_tests.support.claims import CONTRACT, write_claims_files
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.database import Database
from tuva_dq_assets_tests.support.rules import by_source, write_rules

HEADER = "claim_id,claim_line_number,paid_date,data_source\n"
own = Database("duckdb", ".tuva_dq/warehouse.duckdb", "")


def good(count):
    return "".join(f"c{n},1,2024-01-31,a\n" for n in range(count))


def load(*options, **parts):
    files = write_claims_files()
    Path("in/medical_claim.csv").unlink()
    Path("in/medical_claim").mkdir(exist_ok=True)
    for name, rows in parts.items():
        Path(f"in/medical_claim/{name}.csv").write_text(HEADER + rows)
    return tuva_dq("check", *files, *options)


def quarantined(columns="file, position_unit, position, reason"):
    return own.sql(f"SELECT {columns} FROM quarantine.medical_claim ORDER BY ALL")


def test_bad_rows_are_kept_with_their_place_and_reason_and_a_reload_adds_none():
    parts = {
        "one": "SECRET,1.5,never,a\n" + good(396),
        "two": 'x,1,,a\nSECRET,1\n   \ny,2,2024-02-30,a\n"SECRET"x,1,,a\n',
    }
    load(**parts)
    result = load(**parts)

    assert quarantined() == [
        ("medical_claim/one.csv", "row", 1, "claim_line_number cannot be cast to integer; paid_date cannot be cast to date"),
        ("medical_claim/two.csv", "line", 3, "too few fields"),
        ("medical_claim/two.csv", "line", 6, "a misplaced quote"),
        ("medical_claim/two.csv", "row", 2, "paid_date cannot be cast to date"),
    ]  # fmt: skip
    records = [record for (record,) in quarantined("record")]
    assert "SECRET,1" in records
    assert json.loads(records[-2]) == {
        "claim_id": "SECRET",
        "claim_line_number": "1.5",
        "paid_date": "never",
        "data_source": "a",
    }
    assert quarantined("DISTINCT run_id, quarantined_at") == own.sql(
        "SELECT run_id, started_at FROM data_quality.run_status"
    )
    assert own.sql("SELECT count(*) FROM raw.medical_claim") == [(397,)]
    assert (result.status, "medical_claim: 401 rows read = 397 loaded + 4 quarantined" in result.stdout) == (0, True)
    assert "SECRET" not in result.stdout + result.stderr


def test_the_rate_is_inclusive_and_above_it_the_last_load_stays_with_its_quarantine():
    assert load(one=good(99) + "x,one,,a\n").status == 0
    load(one=good(98) + "x,1,never,a\n").refused(
        "1 of the 99 rows of medical_claim", "paid_date cannot be cast to date: 1 row(s), the first at row 99"
    )
    assert quarantined("reason") == [("claim_line_number cannot be cast to integer",)]
    assert own.sql("SELECT count(*) FROM raw.medical_claim") == [(99,)]
    assert own.sql("FROM duckdb_tables() WHERE table_name LIKE '%staged'") == []


def test_a_quote_that_swallows_other_lines_is_not_counted_as_one_bad_row():
    load(one=good(500) + '"x,1,,a\n' + good(50)).refused("line 502", "not closed")


def test_a_rule_can_quarantine_and_then_passes():
    write_rules(
        "name: once, type: unique, column: claim_id, quarantine: true",
        "name: dated, type: range, column: paid_date, min: 2000-01-01, quarantine: true",
        "name: lost, type: not_null, column: nope, quarantine: true",
        files={"max_reject_rate": 0.5},
    )
    result = load("--json", one=good(2) + "old,1,1999-01-01,a\n", two="c1,2,1999-01-01,a\n")
    assert quarantined() == [
        ("medical_claim/one.csv", "row", 3, "it fails the rule dated"),
        ("medical_claim/two.csv", "row", 1, "it fails the rule dated; it fails the rule once"),
    ]
    assert ("medical_claim", 2, 4, 2, 2) in result.rows("file_loads")
    assert (by_source(result, "once"), by_source(result, "lost")) == (
        {"a": "0/2"},
        {None: "medical_claim has no column nope"},
    )
    load(two="c1,2,,a\nc1,3,,a\n").refused("it fails the rule once: 2 row(s)")


def test_parts_must_have_the_same_columns_and_be_readable():
    Path("in/medical_claim").mkdir(parents=True)
    Path("in/medical_claim/_SUCCESS").touch()
    Path("in/medical_claim/two.csv").write_text("claim_id,claim_line_number,data_source\nc,1,a\n")
    load(one=good(1)).refused("one.csv and medical_claim/two.csv differ", "paid_date")
    Path("in/medical_claim/two.csv").rename("in/medical_claim/two.sas7bdat")
    load().refused("two.sas7bdat", "no format that is read")


def test_two_stray_quotes_do_not_make_one_row_of_many():
    load(one=good(200) + '"x,1,,a\n' + good(800) + 'y,1,,a"\n').refused("line 202", "swallowed")
    load(one=good(200) + '"x,1,,a\n' + good(3) + 'y",1,,a\n').refused("row 201", "swallowed")
    load(one=good(200) + '"x\ny",1,,a\n')
    assert quarantined("reason") == [("claim_id holds a line break",)]


def test_an_exports_own_rowid_is_no_position_and_a_broken_rule_stops_no_other():
    options = write_claims_files()
    Path("in/medical_claim.csv").write_text("ROWID," + HEADER + "7,c,1,,a\n7,c,2,,a\n")
    write_rules(
        "name: first, type: range, column: claim_line_number, max: 1, quarantine: true",
        "name: broken, type: expression, fails_when: nope > 1, quarantine: true",
        files={"max_reject_rate": 0.5},
    )
    assert "nope" in by_source(tuva_dq("check", *options, "--json"), "broken")[None]
    assert quarantined() == [("medical_claim.csv", "row", 2, "it fails the rule first")]


def test_one_typo_does_not_decide_the_order_of_day_and_month():
    load(_late="".join(f"c{n},1,{n % 12 + 1}/01/2024,a\n" for n in range(200)) + "x,1,13/01/2024,a\n").refused(
        "swapped"
    )


def test_positions_hold_in_a_file_that_is_read_in_parallel():
    padding = "x" * 100
    rows = [f"{padding}{n},{'one' if n in (7, 300_000) else 1},,a\n" for n in range(1, 400_001)]
    load("--structural-only", one=good(3), two="".join(rows))
    assert quarantined("position") == [(7,), (300_000,)]


LOST = "the newest load may be wholly in quarantine"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param("x,one,,a,2025-03-02 08:00\n", {"a": LOST, "b": "0/1"}, id="newer"),
        pytest.param("x,one,,A,02MAR2025:08:00:00\n", {"a": LOST, "b": "0/1"}, id="newer, written otherwise"),
        pytest.param("x,9,,a,2025-03-02\n", {"a": LOST, "b": "0/1"}, id="newer, taken by a rule"),
        pytest.param("x,1,,a,yesterday\n", {"a": LOST, "b": "0/1"}, id="its time is unreadable"),
        pytest.param("x,1,,a,2025-03-02,new column\n", {"a": LOST, "b": "0/1"}, id="newer, with another layout"),
        pytest.param("x,y,1,2025-02-01,a,2025-03-02\n", {"a": LOST, "b": "0/1"}, id="newer, with an older load's date"),
        pytest.param("x,1,2025-03-02,Jo,a,\n", {"a": LOST, "b": "0/1"}, id="shifted"),
        pytest.param("x,1\n", {"a": LOST, "b": LOST}, id="of any source"),
        pytest.param("x,one,,a,2025-03-01 23:00\n", {"a": "0/1", "b": "0/1"}, id="a part of the newest"),
        pytest.param("x,one,,a,2025-01-15\n", {"a": "0/1", "b": "0/1"}, id="older"),
        pytest.param("x,y,1,,a,2025-03-01\n", {"a": "0/1", "b": "0/1"}, id="a broken line of the newest"),
    ],
)
def test_the_load_before_a_quarantined_one_does_not_pass_for_the_latest(rows, expected):
    options = write_claims_files()
    for table in ("eligibility", "pharmacy_claim"):
        path = Path(f"in/{table}.csv")
        path.write_text(path.read_text() + path.read_text().splitlines()[1].removesuffix("a") + "b\n")
    loads = "c1,1,,a,2025-02-01\nc2,1,,a,2025-03-01\nc1,1,,b,2025-02-01\n"
    Path("in/medical_claim.csv").write_text(HEADER.replace("\n", ",Ingest_Datetime\n") + loads + rows)
    timed = "{name: paid_date, config: {meta: {data_type: date}}}"
    Path("contract.yml").write_text(
        CONTRACT.replace(timed, f"{timed}, {{name: ingest_datetime, config: {{meta: {{data_type: timestamp}}}}}}", 1)
    )
    write_rules(
        "name: latest, type: not_null, column: claim_id, scope: latest_load, block_on_failure: true",
        "name: few, type: range, column: claim_line_number, max: 5, quarantine: true",
        files={"max_reject_rate": 0.5},
    )
    result = tuva_dq("check", *options, "--json")
    assert (by_source(result, "latest"), result.status) == (expected, int(LOST in expected.values()))
