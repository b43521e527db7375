"""Waivers, the gate per source, and declared sources."""

import pytest

from tuva_dq_assets_tests.support.claims import CLAIM, check, configure, contract, create_claims
from tuva_dq_assets_tests.support.commands import tuva_dq

EMPTY = {"source": "b", "tables": ["pharmacy_claim"], "check": "table_populated", "reason": "carved out", "owner": "rx"}
KEYS = EMPTY | {"check": "primary_key_correct", "max_failed": 2}
A, B = ("c1", 1, None, "a"), ("c1", 1, None, "b")


def create(database, *pharmacy):
    create_claims(database, "ab")
    database.create("pharmacy_claim", CLAIM, pharmacy)


def test_a_waived_failure_opens_the_gate_and_is_still_a_failure(duck):
    create(duck, A)
    configure(waivers=[EMPTY | {"expires": "2025-06-30"}, EMPTY | {"source": "a"}])

    shown = tuva_dq("check", *duck.options, *contract(), "--as-of", "2025-06-30")

    assert (shown.status, duck.read("run_status", "gate")) == (0, [("open",)])
    assert ("b", "pharmacy_claim", "pass", "pass", "fail", "not evaluated", 0) in duck.read("structural")
    for words in ("fail (waived)", "not evaluated (waived)", "waived until 2025-06-30; rx: carved out", "is unused"):
        assert words in shown.stdout
    expired = tuva_dq("check", *duck.options, *contract(), "--as-of", "2025-07-01")
    assert (expired.status, "expired after 2025-06-30" in expired.stdout) == (1, True)


@pytest.mark.parametrize(
    ("waiver", "rows", "status", "state"),
    [
        (KEYS, [A, B, B], 0, "applied"),
        (KEYS, [A, B, B, B], 1, "exceeded"),
        (KEYS, [A], 1, "unused"),
        (KEYS, [A, A, B], 1, "unused"),
        (EMPTY, [A, B, B], 1, "unused"),
        (EMPTY | {"source": "B"}, [A], 1, "unused"),
    ],
)
def test_a_waiver_covers_only_what_it_names(duck, waiver, rows, status, state):
    create(duck, *rows)
    configure(waivers=[waiver])
    assert (check(duck, "--structural-only").status, duck.read("waivers", "state")) == (status, [(state,)])


def test_the_tests_of_a_table_that_is_waived_empty_are_not_evaluated(duck):
    create(duck)
    configure(waivers=[EMPTY, EMPTY | {"source": "a"}])
    reasons = {row[2] for row in check(duck).rows("logical_tests_not_evaluated") if row[1] == "pharmacy_claim"}
    assert (reasons, duck.read("release")) == ({"pharmacy_claim has no records"}, [(True, "")])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"check": "columns_exist"}, "can be waived"),
        ({"check": "primary_key_correct"}, "max_failed"),
        ({"tables": ["pharmacy"]}, "pharmacy_claim"),
        ({"owner": ""}, "`owner`"),
    ],
)
def test_a_mistaken_waiver_is_refused(duck, changes, words):
    configure(waivers=[EMPTY | changes])
    check(duck).refused(words)


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_per_source_tests_the_ready_sources_and_releases_nothing(request, engine):
    database = request.getfixturevalue(engine)
    create(database, A)
    rule = {"name": "r", "table": "medical_claim", "type": "not_null", "column": "claim_id"}
    configure(gate="per_source", rules=[rule], logical={"failure_keys": True})

    assert check(database).status == 1

    assert database.read("run_status", "state, gate") == [("not ready", "partial")]
    for relation in ("logical_test_results", "logical_failure_keys", "column_profiles"):
        assert database.read(relation, "DISTINCT data_source") == [("a",)]
    assert database.read("rule_results", "data_source, status") == [("a", "pass"), ("b", "not evaluated")]
    assert database.read("release", "released") == [(False,)]


def test_a_declared_source_must_be_there_and_a_lost_one_is_a_warning(duck):
    create_claims(duck, "ab")
    configure(sources=[{"name": "a", "domain": "claims"}, {"name": "labs", "domain": "clinical"}])
    assert check(duck, "--structural-only").status == 0

    create_claims(duck, "a")
    lost = tuva_dq("check", *duck.options, *contract(), "--structural-only")
    assert (lost.status, "b, present: earlier runs had it" in lost.stdout) == (0, True)

    create_claims(duck, "b")
    assert check(duck).status == 1
    assert duck.read("run_status", "gate, message") == [("closed", "Declared, but absent: a.")]


def test_one_failed_record_can_be_waived(duck):
    create(duck, A, (None, 1, None, "b"))
    configure(waivers=[KEYS | {"max_failed": 1}])
    assert (check(duck, "--structural-only").status, duck.read("waivers", "state")) == (0, [("applied",)])


def test_the_null_source_is_not_remembered_as_one(duck):
    create(duck, A, B, ("c1", 1, None, None))
    check(duck)
    assert sorted(duck.sql(f"SELECT data_source FROM {duck.prefix}_data_quality_history.known_sources")) == [
        ("a",),
        ("b",),
    ]
