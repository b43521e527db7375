"""A blocking `custom_sql` rule holds the sources that it is about, and all of them if it does not say which."""

import pytest

from tuva_dq_assets_tests.support.rules import by_source, check_rules, create_lines

RULE = "name: r, type: custom_sql, block_on_failure: true"
# Source a has five lines, of which one is negative and three are not above 50. Source b has one line, of 5.
BY_SOURCE = "SELECT COUNT(*), data_source FROM medical_claim WHERE amount < {} GROUP BY data_source"


def held(result):
    return "".join(each["data_source"] for each in result.json["source_status"] if each["state"] != "ready")


@pytest.mark.parametrize(
    ("rule", "counts", "sources"),
    [
        ("sql: SELECT COUNT(*) FROM medical_claim, sources: b", {"b": "1/1"}, "b"),
        ("sql: SELECT COUNT(*) FROM medical_claim WHERE amount < 0, sources: [a, b]", {"a": "1/6", "b": "1/6"}, "ab"),
        (f"sql: '{BY_SOURCE.format(0)}'", {"a": "1/5", "b": "0/1"}, "a"),
        (f"sql: '{BY_SOURCE.format(-9)}'", {"a": "0/5", "b": "0/1"}, ""),
        (f"sql: '{BY_SOURCE.format(50)}', max_rate: 0.5", {"a": "2/5", "b": "1/1"}, "b"),
        ("sql: 'SELECT data_source, COUNT(*) FROM medical_claim WHERE amount = 5 GROUP BY 1'", {"a": "0/5", "b": "1/1"}, "b"),
        (f"sql: '{BY_SOURCE.format(50)} ORDER BY 1 DESC LIMIT 1'", {None: "2/6"}, "ab"),
        ("sql: 'SELECT COUNT(*), MAX(data_source) AS data_source FROM medical_claim'", {None: "6/6"}, "ab"),
        ("sql: 'SELECT 1, data_source FROM medical_claim'", {None: "its query returns more than one row for a source"}, "ab"),
        ("sql: 'SELECT 1, NULL AS data_source', max_violations: 9", {"a": "0/5", "b": "0/1", None: "1/None"}, "ab"),
    ],
)  # fmt: skip
def test_it_holds_the_sources_that_it_is_about(duck, rule, counts, sources):
    create_lines(duck)
    result = check_rules(duck, f"{RULE}, {rule}")
    assert (by_source(result, "r"), held(result), result.status) == (counts, sources, int(bool(sources)))


def test_a_query_without_a_table_names_the_inputs_sources(postgres):
    create_lines(postgres)
    result = check_rules(postgres, f"{RULE}, table: null, sql: '{BY_SOURCE.format(0)}'")
    assert (by_source(result, "r"), held(result)) == ({"a": "1/None", "b": "0/None"}, "a")


def test_a_query_that_fails_holds_only_the_rules_sources(duck):
    create_lines(duck)
    assert held(check_rules(duck, f"{RULE}, sql: SELECT COUNT(absent) FROM medical_claim, sources: b")) == "b"


def test_a_record_value_in_place_of_a_source_holds_all_and_is_not_shown(duck):
    create_lines(duck)
    query = "SELECT COUNT(*), person_id AS data_source FROM medical_claim WHERE amount < 0 GROUP BY 2"
    result = check_rules(duck, f"{RULE}, sql: '{query}'")
    assert (by_source(result, "r"), held(result)) == ({"a": "0/5", "b": "0/1", None: "1/None"}, "ab")
    assert "p9" not in result.stdout + result.stderr

    check_rules(duck, f"{RULE}, sql: '{BY_SOURCE.format(-9)}'")
    incidents = duck.sql(f"SELECT closed_at IS NOT NULL FROM {duck.result('incidents').replace('quality', 'quality_history')} WHERE check_name = 'r'")  # fmt: skip
    assert incidents == [(True,)]
