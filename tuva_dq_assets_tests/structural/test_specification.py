"""The specification's examples and special cases, on every engine, with literal expectations."""

from datetime import date

import pytest

from tuva_dq_assets_tests.support.claims import CLAIM, ELIGIBILITY, check, create_claims
from tuva_dq_assets_tests.support.commands import tuva_dq

P, F, N = "pass", "fail", "not evaluated"
KEY = "claim_id, claim_line_number, data_source"


def measure(database):
    return check(database, "--structural-only", "--no-publish")


def medical_claim(database, columns, rows):
    create_claims(database)
    database.create("medical_claim", columns, rows)
    result = measure(database)
    return result, [(row[0], *row[2:]) for row in result.rows("structural") if row[1] == "medical_claim"]


def test_worked_example_is_published_column_for_column(database):
    mssp, uhc = "Medicare MSSP", "UHC Medicaid"
    database.create("eligibility", ELIGIBILITY, [("p1", mssp), ("p1", uhc), ("p2", uhc)])
    lines = [("c1", 1, None, mssp), *[("c1", 1, None, uhc)] * 2, *[("c2", 1, None, uhc)] * 3, ("c2", 2, None, uhc)]
    database.create("medical_claim", CLAIM, lines)
    database.create("pharmacy_claim", CLAIM, [("r1", 1, None, uhc)])

    result = check(database)

    assert (result.status, result.json["ready"]) == (1, False)
    columns = "data_source, input_table_name, columns_exist, data_types_correct, table_populated, primary_key_correct"
    assert (
        database.read("structural")
        == database.read("structural", f"{columns}, row_count")
        == [
            (mssp, "eligibility", P, P, P, P, 1),
            (mssp, "medical_claim", P, P, P, P, 1),
            (mssp, "pharmacy_claim", P, P, F, N, 0),
            (uhc, "eligibility", P, P, P, P, 2),
            (uhc, "medical_claim", P, P, P, F, 6),
            (uhc, "pharmacy_claim", P, P, P, P, 1),
        ]
    )
    assert database.read("structural_primary_key_failure_counts") == [(uhc, "medical_claim", "duplicate_value", KEY, 5)]
    assert database.read("structural_missing_columns") == database.read("structural_data_type_mismatches") == []
    normalized = database.read("structural_test_results")
    assert len(normalized) == 24
    assert [(*row[2:4], *row[5:]) for row in normalized if row[:2] == (mssp, "pharmacy_claim")] == [
        ("structural__columns_exist", "columns do not exist", "structural", "column_presence", "structural", None, 0, 1, 0, 1, 0),
        ("structural__data_types_correct", "data types mismatch", "structural", "data_type", "structural", None, 0, 1, 0, 1, 0),
        ("structural__primary_key_correct", "primary keys fail", "structural", "primary_key", "structural", None, 0, 0, 0, 0, 1),
        ("structural__table_populated", "table is not populated", "structural", "row_population", "structural", 1, 0, 1, 1, 0, 0),
    ]  # fmt: skip
    assert database.read("run_status", "state, gate, stages, domains") == [
        ("not ready", "closed", "structural", "claims")
    ]


def test_columns_match_in_any_case_and_extra_ones_are_ignored(database):
    columns = (
        '"Claim_ID" varchar, "CLAIM_LINE_NUMBER" decimal(9,0), paid_date date, "Data_Source" varchar, extra boolean'
    )
    result, rows = medical_claim(database, columns, [("c1", 1, None, "a", True)])
    assert (result.status, rows) == (0, [("a", P, P, P, P, 1)])


def test_a_mismatch_stays_visible_beside_a_missing_column(database):
    result, rows = medical_claim(
        database, "claim_id varchar, claim_line_number date, data_source varchar", [("c1", date(2020, 1, 1), "a")] * 2
    )
    assert rows == [("a", F, N, P, F, 2)]
    assert result.rows("structural_missing_columns") == [("medical_claim", "paid_date", "date")]
    reported = "DATE" if database.engine == "duckdb" else "date"
    assert result.rows("structural_data_type_mismatches") == [
        ("medical_claim", "claim_line_number", "integer", reported)
    ]


@pytest.mark.parametrize(("right", "wrong"), [("paid_date date", "paid_date varchar"), ("integer", "decimal(9,2)")])
def test_a_supported_but_wrong_type_leaves_the_key_check_running(database, right, wrong):
    _, rows = medical_claim(database, CLAIM.replace(right, wrong), [("c1", 1, None, "a")])
    assert rows == [("a", P, F, P, P, 1)]


def test_a_missing_key_column_leaves_the_key_not_evaluated(database):
    result, rows = medical_claim(database, "claim_id varchar, paid_date date, data_source varchar", [(None, None, "a")])
    assert (rows, result.rows("structural_primary_key_failure_counts")) == ([("a", F, N, P, N, 1)], [])


def test_a_key_column_of_an_unsupported_type_blocks_the_key(database):
    array = "array<int>" if database.engine == "spark" else "integer[]"
    result, rows = medical_claim(database, CLAIM.replace("integer", array), [("c1", None, None, "a")])
    assert (rows, result.rows("structural_primary_key_failure_counts")) == ([("a", P, F, P, N, 1)], [])


def test_null_sources_have_a_row_of_their_own_in_that_table_alone(database):
    result, rows = medical_claim(database, CLAIM, [("c1", 1, None, "a"), *[("c1", 1, None, None)] * 2])
    assert rows == [("a", P, P, P, P, 1), (None, P, P, P, F, 2)]
    assert len(result.rows("structural")) == 4
    assert result.rows("structural_primary_key_failure_counts") == [
        (None, "medical_claim", "duplicate_value", KEY, 2),
        (None, "medical_claim", "null_value", "data_source", 2),
    ]


def test_nulls_are_counted_per_column_and_group_together(database):
    result, _ = medical_claim(database, CLAIM, [(None, 1, None, "a"), (None, 1, None, "a"), (None, None, None, "a")])
    assert [row[2:] for row in result.rows("structural_primary_key_failure_counts")] == [
        ("duplicate_value", KEY, 2),
        ("null_value", "claim_id", 3),
        ("null_value", "claim_line_number", 1),
    ]


def test_keys_are_never_trimmed_or_folded(database):
    _, rows = medical_claim(database, CLAIM, [(key, 1, None, "a") for key in ("c", "C", "c ", "", " ")])
    assert rows == [("a", P, P, P, P, 5)]


def test_awkward_source_names_are_stored_as_they_are(database):
    names = ["a", "A", "a ", "", "null", "it's", "100%s :x ?", "back\\slash\\", "${env:HOME}", "x'); --", "é\n界"]
    create_claims(database, names)
    assert check(database, "--structural-only").status == 0
    assert sorted(name for (name,) in database.read("structural", "DISTINCT data_source")) == sorted(names)


@pytest.mark.parametrize(
    ("source_column", "checks"), [("origin integer", (F, N, N, N)), ("data_source integer", (P, F, N, N))]
)
def test_without_a_usable_data_source_all_records_are_one_null_population(database, source_column, checks):
    columns = CLAIM.replace("data_source varchar", source_column)
    _, rows = medical_claim(database, columns, [("c1", 1, None, 7), ("c2", 1, None, 8)])
    assert rows == [("a", *checks, 0), (None, *checks, 2)]


def test_a_domain_with_no_source_has_one_null_row_per_table(database):
    create_claims(database, sources=())
    result = measure(database)
    assert result.status == 1
    assert result.rows("structural") == [
        (None, table, P, P, F, N, 0) for table in ("eligibility", "medical_claim", "pharmacy_claim")
    ]


def test_each_domain_has_its_own_roster_and_attribution_shares_the_claims_one(duck):
    for table in ["eligibility", "medical_claim", "pharmacy_claim"]:
        duck.create(table, "data_source varchar", [("payer",)])
    duck.create("provider_attribution", "data_source varchar", [("aco",)])
    clinical = "appointment condition encounter immunization lab_result location medication observation patient"
    for table in [*clinical.split(), "practitioner", "procedure"]:
        duck.create(table, "data_source varchar", [("ehr",), ("payer",)] if table == "patient" else [])
    rows = tuva_dq("check", *duck.options, "--json").rows("structural")
    assert len(rows) == 4 * 2 + 11 * 2
    assert [(row[0], row[-1]) for row in rows if row[1] == "eligibility"] == [("aco", 0), ("payer", 1)]
    assert [(row[0], row[-1]) for row in rows if row[1] == "condition"] == [("ehr", 0), ("payer", 0)]


def test_columns_that_differ_only_in_case_are_an_error_even_outside_the_contract(postgres):
    create_claims(postgres)
    postgres.create("eligibility", f'{ELIGIBILITY}, note varchar, "NOTE" varchar')
    measure(postgres).refused("ambiguous", "note and NOTE")


def test_a_collation_that_ignores_case_merges_no_sources_or_keys(database):
    create_claims(database, ["a", "A"])
    collation = {"duckdb": "nocase", "postgres": f"{database.prefix}_ci", "spark": "UTF8_LCASE"}[database.engine]
    if database.engine == "postgres":
        database.sql(
            f"CREATE COLLATION {collation} (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    rows = [("p", "a"), ("P", "a"), ("p", "A")]
    database.create("eligibility", ELIGIBILITY.replace("varchar", f"varchar COLLATE {collation}"), rows)
    assert [row for row in measure(database).rows("structural") if row[1] == "eligibility"] == [
        ("A", "eligibility", P, P, P, P, 1),
        ("a", "eligibility", P, P, P, P, 2),
    ]


def test_each_result_that_is_no_pass_has_its_reason(duck):
    create_claims(duck)
    duck.create("medical_claim", CLAIM, [(None, 1, None, "a"), *[("c", None, None, "a")] * 2, ("c", 1, None, None)])
    duck.create("pharmacy_claim", "claim_id varchar, paid_date integer, data_source varchar", [("c", 1, "a")])
    result = check(duck)
    assert [row["data_source"] for row in result.json["structural"]] == ["a", "a", "a", None]
    assert [row[:2] + row[3:] for row in duck.read("structural_findings")] == [
        ("a", "medical_claim", F, f"1 record has a null claim_id; 2 records have a null claim_line_number; 2 records share a key ({KEY})"),
        ("a", "pharmacy_claim", F, "missing: claim_line_number"),
        ("a", "pharmacy_claim", N, "required columns are missing"),
        ("a", "pharmacy_claim", N, "a key column is missing or of an unsupported type: claim_line_number"),
        (None, "medical_claim", F, "1 record has a null data_source"),
    ]  # fmt: skip
