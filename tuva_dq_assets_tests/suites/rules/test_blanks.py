from pathlib import Path

from tuva_dq_assets_tests.support.claims import CLAIM, ONLY_TESTS_AND_RULES, create_claims
from tuva_dq_assets_tests.support.rules import by_source, check_rules


def test_blanks_count_as_null_only_when_asked(database):
    create_claims(database)
    codes = [None, "", "  ", "\t", "\xa0", " x ", "0"]
    database.create(
        "medical_claim", f"{CLAIM}, code varchar", [(f"c{n}", 1, None, "a", code) for n, code in enumerate(codes)]
    )
    Path("promise.yml").write_text("{dataset: medical_claim, schema: [{name: code, type: varchar, nullable: false}]}")
    result = check_rules(
        database,
        "name: plain, type: not_null, column: code",
        "name: blank, type: not_null, column: code, blank_is_null: true",
        "name: number, type: not_null, column: claim_line_number, blank_is_null: true",
        data_contracts=[{"file": "promise.yml", "blank_is_null": True}],
        **ONLY_TESTS_AND_RULES,
    )
    names = ("plain", "blank", "number", "medical_claim.code.not_null")
    assert [by_source(result, name)["a"] for name in names] == ["1/7", "5/7", "0/7", "5/7"]
