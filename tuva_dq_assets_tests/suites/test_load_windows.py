"""`latest_load` tests every load since the last one that was tested, in the Logical tests and in rules."""

import pytest

from tuva_dq_assets_tests.support import claims
from tuva_dq_assets_tests.support.commands import tuva_dq

TEST = "medical_claim__paid_date_null"
BLOCKING = {"scope": "latest_load", "tolerances": [{"test": TEST, "max_rate": 0, "block": True}]}
RULE = {"name": "dated", "table": "medical_claim", "type": "not_null", "column": "paid_date", "scope": "latest_load"}
SETTINGS = {"logical": {"logical": BLOCKING}, "rule": {"rules": [RULE | {"block_on_failure": True}]}}


class Feed:
    def __init__(self, database):
        self.database, self.table, self.count = database, database.wrapper("medical_claim"), 0
        claims.create_claims(database, ["a", "b"])
        for table in ("medical_claim", "pharmacy_claim"):
            database.sql(f"ALTER TABLE {database.wrapper(table)} ADD COLUMN ingest_datetime timestamp")
        database.sql(f"UPDATE {self.table} SET paid_date = '2024-01-01', ingest_datetime = '2024-01-01 12:00'")

    def load(self, moment, *, bad=False, source="a"):
        self.count += 1
        paid, loaded = "NULL" if bad else "'2024-01-01'", f"'2024-{moment}'" if moment else "NULL"
        self.database.sql(f"INSERT INTO {self.table} VALUES ('n{self.count}', 1, {paid}, '{source}', {loaded})")

    def check(self, *options):
        """Returns the exit status, and how many of source a's records failed and were tested."""
        result = claims.check(self.database, *options)
        rows = result.json.get("rule_results") or [
            row for row in result.json["logical_test_results"] if row["test_name"] == TEST
        ]
        (row,) = (each for each in rows if each["data_source"] == "a")
        return result.status, row["failed_count"], row["tested_count"]


@pytest.fixture
def feed(duck, monkeypatch):
    loaded = "{name: ingest_datetime, config: {meta: {data_type: timestamp}}}, {name: paid_date"
    monkeypatch.setattr(claims, "CONTRACT", claims.CONTRACT.replace("{name: paid_date", loaded))
    return Feed(duck)


@pytest.fixture(params=SETTINGS)
def tested_feed(request, feed):
    claims.configure(**SETTINGS[request.param])
    assert feed.check() == (0, 0, 1)
    return feed


@pytest.mark.slow
def test_a_bad_load_in_the_middle_fails_until_it_is_mended(tested_feed):
    feed = tested_feed
    feed.load("01-02", bad=True)
    feed.load("01-03")
    assert feed.check("--no-publish")[:2] == (1, 1)
    assert [feed.check(), feed.check()] == [(1, 1, 2)] * 2
    assert [row[0] for row in feed.database.sql(tuva_dq("explain", "--sql", *feed.database.options).stdout)] == ["n1"]
    feed.load("01-04")
    assert feed.check() == (1, 1, 3)
    feed.database.sql(f"UPDATE {feed.table} SET paid_date = '2024-01-01'")
    assert feed.check() == (0, 0, 3)
    feed.load("01-05")
    assert [feed.check(), feed.check()] == [(0, 0, 1)] * 2


def test_a_load_across_midnight_is_tested_whole_though_its_first_day_had_passed(tested_feed):
    tested_feed.load("01-02 08:00")
    assert tested_feed.check() == (0, 0, 1)
    tested_feed.load("01-02 23:59", bad=True)
    tested_feed.load("01-03 00:01")
    assert tested_feed.check() == (1, 1, 3)


@pytest.mark.slow
def test_a_run_that_stops_before_testing_leaves_its_loads_untested(tested_feed):
    feed = tested_feed
    feed.load("01-02", bad=True)
    tuva_dq("check", *feed.database.options, "--contract", "nowhere.yml").refused()
    feed.database.sql(f"INSERT INTO {feed.table} VALUES (NULL, 1, NULL, 'a', NULL)")
    assert claims.check(feed.database).json["run_status"][0]["gate"] == "closed"
    feed.database.sql(f"DELETE FROM {feed.table} WHERE claim_id IS NULL")
    feed.load("01-03")
    assert feed.check() == (1, 1, 2)


@pytest.mark.slow
def test_each_source_goes_at_its_own_pace(tested_feed):
    feed = tested_feed
    feed.load("01-02")
    feed.load("03-01", bad=True, source="b")
    assert feed.check() == (1, 0, 1)
    feed.load("01-03", bad=True)
    feed.load("01-04")
    assert feed.check() == (1, 1, 2)


def test_a_first_run_tests_everything(feed):
    claims.configure(logical=BLOCKING)
    feed.load("01-02", bad=True)
    feed.load("01-03")
    assert feed.check() == (1, 1, 3)


@pytest.mark.slow
@pytest.mark.parametrize(("moment", "tested"), [("01-01 12:00", 3), (None, 2)])
def test_a_back_dated_or_undated_record_is_tested(feed, moment, tested):
    claims.configure(logical=BLOCKING)
    feed.check()
    feed.load("01-02")
    assert feed.check() == (0, 0, 1)
    feed.load(moment, bad=True)
    assert feed.check() == (1, 1, tested)


def test_a_test_that_now_blocks_reads_the_loads_that_it_let_through(feed):
    claims.configure(logical={"scope": "latest_load"})
    feed.load("01-02", bad=True)
    assert feed.check() == (0, 1, 2)
    feed.load("01-03")
    assert feed.check() == (0, 0, 1)
    claims.configure(logical=BLOCKING)
    assert feed.check() == (1, 1, 3)


@pytest.mark.slow
def test_a_rule_tests_a_load_that_comes_late(feed):
    claims.configure(**SETTINGS["rule"])
    feed.load("01-03")
    feed.load("01-10")
    assert feed.check() == (0, 0, 1)
    feed.load("01-05", bad=True)
    assert [feed.check(), feed.check()] == [(1, 1, 2)] * 2


def test_a_rule_does_not_go_back_for_records_that_leave_an_old_load(feed):
    claims.configure(**SETTINGS["rule"])
    for moment, bad in (("01-03", True), ("01-03", False), ("01-10", False)):
        feed.load(moment, bad=bad)
    assert feed.check() == (0, 0, 1)
    feed.database.sql(f"UPDATE {feed.table} SET ingest_datetime = '2024-01-11' WHERE claim_id = 'n2'")
    assert feed.check()[:2] == (0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("is_first_run", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {"logical": BLOCKING | {"tolerances": [{"test": TEST, "max_rate": 0.4, "block": True}]}},
        {"rules": [RULE | {"block_on_failure": True, "max_rate": 0.4}]},
    ],
)
def test_clean_loads_do_not_dilute_a_bad_one(feed, settings, is_first_run):
    claims.configure(**settings)
    if not is_first_run:
        feed.check()
    for bad in (True, True, False):
        feed.load("01-02", bad=bad)
    if is_first_run:
        assert feed.check()[0] == 1
    for moment in ["01-03"] * 3 + ["01-04"] * 2:
        feed.load(moment)
    feed.load("01-04", bad=True)
    assert feed.check() == (1, 2, 3)
    assert "in the load of 2024-01-02" in tuva_dq("history", "show", "--json", *feed.database.options).stdout
    feed.database.sql(f"UPDATE {feed.table} SET paid_date = '2024-01-01' WHERE claim_id = 'n1'")
    assert feed.check()[:2] == (0, 2)
