"""The last line, and what the release names as holding it."""

import pytest

from tuva_dq_assets_tests.support.claims import CLAIM, check, configure, create_claims

WAIVER = {"source": "b", "tables": ["pharmacy_claim"], "check": "table_populated", "reason": "none", "owner": "rx"}
UNUSED = WAIVER | {"source": "a"}
ONE_FAILS = "1 of 6 source and table pairs do not pass the structural checks."
TOO_FEW = "No mart's fitness was evaluated."
RULE = {"table": "medical_claim", "type": "not_null", "column": "paid_date", "block_on_failure": True}


def verdict(duck):
    check(duck)
    ((state, message),) = duck.read("run_status", "state, message")
    return f"{state}: {message}"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, f"not ready: {ONE_FAILS}"),
        ({"gate": "per_source"}, f"not ready: {ONE_FAILS} The other checks are of the 1 ready source alone."),
        (
            {"waivers": [WAIVER, UNUSED, UNUSED | {"tables": ["eligibility"]}]},
            "ready: All 6 source and table pairs pass the structural checks or are waived. "
            f"{TOO_FEW} Waived: 1 failure.",
        ),
        (
            {"waivers": [WAIVER], "sources": [{"name": name} for name in "acdef"]},
            "not ready: Declared, but absent: c, d, e and 1 more. Waived: 1 failure.",
        ),
    ],
)
def test_the_verdict_says_what_became_of_an_empty_table(duck, settings, expected):
    create_claims(duck, "ab")
    duck.create("pharmacy_claim", CLAIM, [("c1", 1, None, "a")])
    configure(**settings)
    assert verdict(duck) == expected


def test_the_release_names_the_unready_sources_before_the_rules(duck):
    create_claims(duck, "ab")
    duck.create("pharmacy_claim", CLAIM, [("c1", 1, None, "a")])
    configure(gate="per_source", rules=[RULE | {"name": name} for name in "pq"])
    check(duck)
    assert duck.read("release") == [(False, "the sources that are not ready\np\nq")]


def test_only_the_blocking_rules_that_fail_hold_the_release(duck):
    create_claims(duck)
    harmless = [RULE | {"name": "passes", "column": "claim_id"}, RULE | {"name": "warns", "block_on_failure": False}]
    configure(rules=harmless)
    assert verdict(duck) == f"ready: All 3 source and table pairs pass the structural checks. {TOO_FEW}"
    configure(rules=[*harmless, *(RULE | {"name": name} for name in "pqrs")])
    assert verdict(duck) == "not ready: The release is held by p, q, r and 1 more."


def test_a_query_that_fails_is_told_though_it_blocks_nothing(duck):
    create_claims(duck)
    wrapper = duck.wrapper("medical_claim")
    view = f"CREATE VIEW {wrapper} AS SELECT * REPLACE (CAST(claim_id AS date) AS paid_date) FROM main.lines"
    duck.sql(f"CREATE TABLE lines AS FROM {wrapper}", f"DROP TABLE {wrapper}", view)
    # Of the tests on `paid_date`, the others read a column that this contract lacks.
    assert verdict(duck).endswith(f"pass the structural checks. {TOO_FEW} The queries of 2 Logical tests failed.")
