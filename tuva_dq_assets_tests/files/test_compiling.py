"""Corners of the SELECT: lookups, numbered rows, a void among related claims, and casts that are fitted to the text."""

from datetime import date

from tuva_dq_assets_tests.support.loader import deliver, load

COLUMNS = {"claim_id": "CLM", "claim_line_number": "LN", "person_id": "MBR", "paid_amount": "AMT", "data_source": "'a'"}
PAID = "claim_id, claim_line_number, paid_amount"


def entry(columns=None, **others):
    return {"match": "C_*", "columns": COLUMNS | (columns or {}), **others}


def claims(*lines, month=1):
    deliver(f"C_20240{month}.txt", "CLM|LN|MBR|AMT|NOTE", *lines)


def test_a_lookup_can_follow_another_and_takes_the_latest_by_a_date_with_slashes():
    claims("c1|1|m1|5|", "c2|1|m2|5|")
    deliver("IDS.txt", "OLD|NEW|SINCE", "m1|x|12/31/2023", "m1|y|01/15/2024", "y|z|02/20/2024")
    lookup = {"match": "IDS*", "order": "SINCE", "optional": True}
    joins = [lookup | {"name": "one", "using": {"main.MBR": "OLD"}}, lookup | {"name": "two", "using": {"one.NEW": "OLD"}}]  # fmt: skip
    result = load(entry({"person_id": "coalesce(two.NEW, one.NEW, MBR)"}, join=joins))
    assert (result.rows("person_id"), result.told["unmatched_rows"]) == ([("m2",), ("z",)], [])


def test_a_window_can_number_the_rows_that_are_put_side_by_side():
    claims("c1|1|m1|5|", "c2|1|m2|5|")
    deliver("DX_202401.txt", "CLM|KIND|SEQ|DX", "c1|E|1|W19", "c1|D|1|I10", "c2|E|1|W01")
    across = {"match": "DX_*", "using": "CLM", "across": "row_number() over (partition by CLM order by KIND, SEQ)"}
    result = load(entry({"diagnosis_code_1": "DX_1", "diagnosis_code_2": "DX_2"}, join=across))
    assert result.rows("diagnosis_code_1, diagnosis_code_2") == [("I10", "W19"), ("W01", None)]


def test_a_void_of_one_of_two_related_claims_leaves_the_dollars_of_the_other():
    claims("1|1|m|100|", "2|1|m|100|")
    claims("3|1|m|-100|void", month=2)
    versions = {"of": ["MBR", "LN"], "order": "CLM", "void": "NOTE = 'void'", "add": True}
    assert load(entry(versions=versions)).rows(PAID) == [("2", 1, 100)]


def test_an_unusual_text_among_usual_ones_is_read_and_a_bad_one_quarantined():
    claims("c1|1|m|5|2024-01-05", "c2|2.0|m|$1,200.50|5-Jan-2024", "c3|1|m|5|2024-02-30", "c4|1|m|2024-01-05|")
    result = load(entry({"paid_date": "NOTE"}), max_reject_rate=0.5)
    assert result.rows(f"{PAID}, paid_date") == [("c1", 1, 5, date(2024, 1, 5)), ("c2", 2, 1200.5, date(2024, 1, 5))]
    assert result.totals["quarantined"] == (2, 5)


def test_a_date_in_an_amount_is_quarantined_where_all_else_is_usual():
    claims("c1|1|m|5|", "c2|1|m|2024-01-05|")
    assert load(entry(), max_reject_rate=0.5).rows(PAID) == [("c1", 1, 5)]


def test_only_a_value_that_a_translation_misses_counts_as_made_null():
    claims("c1|1|m|5|", "c2|1|m|5|odd")
    columns = {
        "hcpcs_code": "case NOTE when 'known' then '99213' end",
        "diagnosis_code_1": "case when LN = '2' then MBR end",
        "diagnosis_code_2": "first_value(NOTE) over (partition by CLM order by LN)",
    }
    nulled = {each.column_name: each.nulled_count for each in load(entry(columns)).told["mapped_columns"]}
    assert [nulled[name] for name in columns] == [1, 0, 0]
