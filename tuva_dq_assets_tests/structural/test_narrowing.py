"""The hashes only narrow what the grouped query sees, so its counts are exact whatever they are."""

import pytest
from sqlglot import exp

from tuva_dq_assets.structural import narrowing
from tuva_dq_assets_tests.support.claims import CLAIM, check, create_claims

UNIQUE = [(f"c{n}", 1, None, "ab"[n % 2]) for n in range(100)]
KEY = "claim_id, claim_line_number, data_source"
HASHES = {
    "real": narrowing.key_hash,
    "all collide": lambda parts: exp.Literal.number(7),
    "all look null": lambda parts: exp.Literal.number(0),
    "a few collide": lambda parts: exp.Anonymous(
        this="hash", expressions=[exp.func("replace", parts[0].copy(), "'c99'", "'c98'")]
    ),
}


@pytest.mark.parametrize("hashing", HASHES)
@pytest.mark.parametrize(
    ("faulty", "counts"),
    [
        ([], []),
        ([(None, 1, None, "b")], [("b", "null_value", "claim_id", 1)]),
        ([UNIQUE[0], UNIQUE[0], ("C2", 1, None, "a"), ("c1", 1, None, "a")], [("a", "duplicate_value", KEY, 3)]),
        (UNIQUE, [("a", "duplicate_value", KEY, 100), ("b", "duplicate_value", KEY, 100)]),
    ],
)
def test_counts_are_exact(duck, monkeypatch, hashing, faulty, counts):
    monkeypatch.setattr(narrowing, "MIN_ROWS", 50)
    monkeypatch.setattr(narrowing, "key_hash", HASHES[hashing])
    create_claims(duck, "ab")
    duck.create("medical_claim", CLAIM, UNIQUE + faulty)
    rows = check(duck, "--structural-only", "--no-publish").rows("structural_primary_key_failure_counts")
    assert [(source, *rest) for source, _, *rest in rows] == counts
