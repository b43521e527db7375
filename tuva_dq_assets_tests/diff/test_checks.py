"""What counts as worse."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from tuva_dq_assets_tests.diff.oracle import contract, diff, line, store
from tuva_dq_assets_tests.generators.deliveries import MEDICARE, deliver, warehouse
from tuva_dq_assets_tests.support.claims import configure
from tuva_dq_assets_tests.support.commands import tuva_dq

PAID = {"name": "paid", "table": "medical_claim", "type": "range", "column": "paid_amount", "min": 0}
GOOD, BAD, WORSE = ([line(f"c{n}", paid_amount=Decimal(-1 if n < bad else 1)) for n in range(3)] for bad in range(3))
REPEATED = [*GOOD, GOOD[0]]


@pytest.fixture
def judged(base, duck):
    def compare(before, after, **settings):
        configure(
            **{
                "rules": [PAID],
                "analytical": {"enabled": False},
                "logical": {"skip": ["medical_claim__paid_amount_lt_zero"]},
            }
            | settings
        )
        store(base, before)
        store(duck, after)
        return diff(base, duck, "--json")

    return compare


@pytest.mark.parametrize(
    ("before", "after", "status", "checks"),
    [
        (GOOD, GOOD, 0, []),
        (GOOD, BAD, 1, [("a", "paid", "pass", "fail")]),
        (BAD, GOOD, 0, [("a", "paid", "fail", "pass")]),
        (BAD, WORSE, 0, []),
    ],
)
def test_the_checks_that_differ(judged, before, after, status, checks):
    result = judged(before, after)
    assert (result.status, result.rows("checks")) == (status, checks)
    assert list(result.json) == ["tables", "columns", "months", "checks"]


def test_a_check_that_fails_for_more_records_is_told(judged, base, duck):
    judged(BAD, WORSE)
    said = " ".join(diff(base, duck).stdout.split())
    assert "fails more a medical_claim paid fail: 1 of 3 fail: 2 of 3" in said
    assert "makes 1 check fail more" in said


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [(2, 700, 1), (2, 14, 1), (2, 11, 0), (30, 55, 0), (30, 62, 1), (400, 440, 0), (400, 455, 1), (700, 2, 0)],
)
def test_a_failure_rate_that_rises_much_is_worse(judged, before, after, status):
    sides = ([line(f"c{n}", paid_amount=Decimal(-1 if n < bad else 1)) for n in range(1000)] for bad in (before, after))
    result = judged(*sides)
    assert (result.status, result.rows("checks")) == (status, [("a", "paid", "fail", "fail")] * status)


def test_more_records_that_fail_at_the_same_rate_are_not_told(judged, base, duck):
    judged(BAD, [*BAD, *(each | {"claim_id": each["claim_id"] + "x"} for each in BAD)])
    said = " ".join(diff(base, duck).stdout.split())
    assert "This adds 3 records." in said
    assert "fails more" not in said


def test_a_rate_that_rises_within_its_waiver_is_not_worse(judged):
    waiver = {"source": "a", "tables": ["medical_claim"], "check": "primary_key_correct", "max_failed": 100}
    assert judged(REPEATED, GOOD * 20, waivers=[waiver | {"owner": "claims", "reason": "known"}]).status == 0


def test_a_gate_that_closes_is_worse_and_told_briefly(judged, base, duck):
    result = judged(GOOD, REPEATED)
    assert result.status == 1
    assert {("a", "primary_key_correct", "pass", "fail"), ("a", "paid", "pass", "not evaluated")} < {*result.rows("checks")}  # fmt: skip
    said = diff(base, duck).stdout
    assert "makes 1 check worse and closes the gate" in said
    assert "not evaluated" not in said


def test_what_is_found_behind_a_gate_that_opens_is_not_worse(judged, base, duck):
    result = judged(REPEATED, BAD)
    assert result.status == 0
    assert ("a", "paid", "not evaluated", "fail") in result.rows("checks")
    assert "now seen to fail a medical_claim paid" in " ".join(diff(base, duck).stdout.split())


def test_two_closed_gates_do_not_read_as_a_pass(judged, base, duck):
    assert judged(REPEATED, [*WORSE, WORSE[0], WORSE[1]]).status == 0
    said = " ".join(diff(base, duck).stdout.split())
    assert "primary_key_correct fail: 2 of 4 fail: 4 of 5" in said
    assert "This input layer does not pass the gate" in said
    assert said.endswith("No check got worse, of those that ran on both sides.")


def test_one_table_that_is_fixed_does_not_hide_another_that_breaks(base, duck):
    for mended, broken in (("eligibility", "pharmacy_claim"), ("pharmacy_claim", "eligibility")):
        for database, table in ((base, mended), (duck, broken)):
            store(database, GOOD)
            database.sql(f"INSERT INTO {database.wrapper(table)} VALUES ('p', 'a')")
        result = diff(base, duck, "--json")
        assert (result.status, result.rows("checks")) == (1, [("a", "primary_key_correct", "pass", "fail")])


def test_a_source_that_vanishes_is_worse(judged, base, duck):
    result = judged([*GOOD, line("c", "b")], GOOD)
    assert result.status == 1
    assert ("b", "present", "pass", "not evaluated") in result.rows("checks")
    assert ("b", "medical_claim", 1, 0, 0, 1, 0) in result.rows("tables")
    assert "makes 1 check worse" in diff(base, duck).stdout


def test_a_new_source_is_worse_only_if_it_fails(judged):
    assert judged(GOOD, [*GOOD, line("c", "b", person_id="p")]).status == 0
    result = judged(GOOD, [*GOOD, line("c", "b", person_id="p", paid_amount=Decimal(-1))])
    assert result.status == 1
    assert ("b", "paid", "not evaluated", "fail") in result.rows("checks")


def test_a_new_source_that_fails_is_worse_even_if_the_base_was_not_ready(judged):
    assert judged(REPEATED, [*REPEATED, line("c", "b"), line("c", "b")]).status == 1


def test_a_null_source_that_is_mended_is_a_fix(judged):
    result = judged([*GOOD, line("c", None)], GOOD)
    assert result.status == 0
    assert (None, "primary_key_correct", "fail", "pass") in result.rows("checks")


@pytest.mark.slow
def test_a_table_that_vanishes_is_worse(judged, base, duck):
    judged(GOOD, GOOD)
    duck.sql(f"DROP TABLE {duck.wrapper('medical_claim')}")
    result = diff(base, duck, "--json")
    assert result.status == 1
    assert ("a", "medical_claim", 3, 0, 0, 3, 0) in result.rows("tables")
    # The amounts are those of a few people.
    assert ("a", "medical_claim", "2024-05-01", None, None) in result.rows("months")
    assert "This input layer has no medical_claim." in diff(base, duck).stdout
    assert ("a", "medical_claim", 0, 3, 3, 0, 0) in diff(duck, base, "--json").rows("tables")


def test_a_failure_whose_check_can_no_longer_run_is_worse(base, duck):
    configure(rules=[{"name": "odd", "table": "medical_claim", "type": "expression", "fails_when": "CAST(note AS INT) = 1"}])  # fmt: skip
    store(base, [line("c", note="1")])
    store(duck, [line("c", note="x")])
    result = diff(base, duck, "--json")
    assert result.status == 1
    assert ("a", "odd", "fail", "not evaluated") in result.rows("checks")


def test_a_waiver_that_is_exceeded_is_worse(judged):
    waiver = {
        "source": "a",
        "tables": ["medical_claim"],
        "check": "primary_key_correct",
        "max_failed": 2,
        "owner": "claims",
        "reason": "known",
    }
    assert judged(REPEATED, REPEATED, waivers=[waiver]).status == 0
    assert judged(REPEATED, [*REPEATED, GOOD[1]], waivers=[waiver]).status == 1


@pytest.mark.slow
def test_a_finding_is_worse_if_it_is_new_or_only_now_holds_the_release(base):
    dropped = "DELETE FROM medical_claim WHERE strftime(claim_start_date, '%Y-%m') IN ({})".format
    deliver({"a": "", "b": dropped("'2023-06'")})
    Path(warehouse.url).rename(base.url)
    deliver({"a": dropped("'2023-06'"), "b": dropped("'2023-06', '2024-02'")})
    waiver = {"source": "b", "check": "volume_drop", "months": ["2023-06", "2023-06"], "reason": "known"}
    configure(analytical={"block_on_severity": 2}, waivers=[waiver])
    result = tuva_dq("diff", *warehouse.options, "--base", base.url, "--as-of", "2025-02-01", "--json")
    assert result.status == 1
    assert {("a", "volume_drop", "pass", "fail"), ("b", "volume_drop", "fail", "fail")} <= {*result.rows("checks")}


@pytest.mark.slow
def test_a_new_finding_does_not_hide_behind_an_old_one_of_its_kind(base):
    def dropped(*months):
        return f"DELETE FROM medical_claim WHERE month(claim_start_date) IN {months} AND year(claim_start_date) = 2023"

    blank = "UPDATE medical_claim SET {} = ''".format
    sides = {
        "same": (dropped(6), dropped(6)),
        "another": (dropped(6), dropped(6, 10)),
        "moved": (dropped(6), dropped(10)),
        "spread": (dropped(6), dropped(6, 7, 8)),
        "partly mended": (dropped(6, 7, 8), dropped(6, 8)),
        "waived": (dropped(6), dropped(6, 10)),
        "beyond the waiver": (dropped(10), dropped(6, 10)),
        "other column": (blank("rendering_npi"), blank("billing_npi")),
    }
    feed = replace(MEDICARE, member_count=200)
    deliver({source: before for source, (before, _) in sides.items()}, feed)
    Path(warehouse.url).rename(base.url)
    deliver({source: after for source, (_, after) in sides.items()}, feed)
    waiver = {"check": "volume_drop", "months": ["2023-10", "2023-10"], "reason": "known"}
    configure(waivers=[waiver | {"source": source} for source in ("waived", "beyond the waiver")])
    result = tuva_dq("diff", *warehouse.options, "--base", base.url, "--as-of", "2025-02-01", "--json", "--markdown", "comment.md")  # fmt: skip
    assert result.status == 1
    assert {row for row in result.rows("checks") if row[1] in ("volume_drop", "placeholder_values")} == {
        *((source, "volume_drop", "fail", "fail") for source in ("another", "moved", "spread", "beyond the waiver")),
        ("other column", "placeholder_values", "fail", "fail"),
    }
    row = "| worse | another | medical_claim | volume_drop | fail: severity 1 | fail: severity 1, 1 new or larger finding |"
    assert row in Path("comment.md").read_text()


def test_both_sides_are_judged_at_the_as_of_time(judged):
    rule = {"name": "past", "table": "medical_claim", "type": "no_future_timestamp", "column": "claim_start_date"}
    records = [line("c", claim_start_date=date(2025, 2, 1))]
    assert judged(records, records, rules=[rule]).rows("checks") == []


def test_no_causes_are_sought(judged, duck, monkeypatch):
    searches = []
    monkeypatch.setattr("tuva_dq_assets.advice.causes.causes_of", lambda *given, **_: searches.append(given) or [])
    assert judged(BAD, WORSE, causes={"checks": 5}).status == 0
    assert not searches
    tuva_dq("check", *duck.options, *contract(), "--no-publish")
    assert searches
