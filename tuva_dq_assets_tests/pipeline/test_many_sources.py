"""One source among many: `source_status`, `check --source` and `require_release`."""

from pathlib import Path

import pytest

from tuva_dq_assets import Settings, require_release
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets_tests.generators import deliveries
from tuva_dq_assets_tests.support import claims
from tuva_dq_assets_tests.support.claims import CLAIM, check, configure
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.statements import before_each_statement

PAID = {"name": "paid", "table": "medical_claim", "type": "not_null", "column": "paid_date", "block_on_failure": True}


def three_payers(database):
    """`twice` repeats a key, and `unpaid` has no paid date."""
    claims.create_claims(database, ["o'k", "twice", "unpaid"])
    paid = [("c1", 1, "2024-01-02", source) for source in ("o'k", "twice", "twice")]
    database.create("medical_claim", CLAIM, [*paid, ("c1", 1, None, "unpaid")])


def states(result):
    return {each["data_source"]: each["state"] for each in result.json["source_status"]}


def stored(database):
    return dict(database.sql(f"SELECT data_source, state FROM {database.prefix}_data_quality.source_status"))


def settings(database):
    return Settings(warehouse=database.url, schema_prefix=database.prefix)


def refusal(database, *arguments, **more):
    with pytest.raises(TuvaDqError) as raised:
        require_release(settings(database), *arguments, **more)
    return str(raised.value)


@pytest.mark.parametrize("options", [[], ["--structural-only"]])
@pytest.mark.parametrize("gate", ["all", "per_source"])
def test_one_payers_duplicates_hold_back_no_other(duck, gate, options):
    three_payers(duck)
    configure(gate=gate, sources=[{"name": "late"}])
    result = check(duck, *options)
    expected = {"o'k": "ready", "twice": "not ready", "unpaid": "ready", "late": "not ready"}
    assert (result.status, states(result), stored(duck)) == (1, expected, expected)
    require_release(settings(duck), "o'k")
    assert "structural checks in medical_claim" in refusal(duck, "twice")
    assert "declared, but absent" in refusal(duck, "late")
    assert "no status for the source" in refusal(duck, "O'K")
    assert "one source" in refusal(duck, ["o'k"])
    assert "release" in refusal(duck)


def test_a_blocking_rule_holds_only_the_source_that_fails_it(duck):
    three_payers(duck)
    configure(gate="per_source", rules=[PAID])
    assert states(check(duck)) == {"o'k": "ready", "twice": "not ready", "unpaid": "not ready"}
    assert "held by paid" in refusal(duck, "unpaid")


@pytest.mark.parametrize(
    "blocking",
    [
        {"rules": [PAID]},
        {"logical": {"block_on_severity": 1}},
        {"logical": {"tolerances": [{"test": "*", "max_rate": 0, "block": True}]}},
        {"analytical": {"block_on_severity": 1}},
        {"fitness": {"require": ["financial_pmpm"]}},
    ],
    ids=str,
)
@pytest.mark.parametrize(("gate", "options"), [("all", []), ("per_source", ["--structural-only"])])
def test_no_source_is_ready_before_what_blocks_has_run(duck, blocking, gate, options):
    three_payers(duck)
    configure(gate=gate, **blocking)
    assert set(states(check(duck, *options)).values()) == {"not ready"}
    assert "have not run" in refusal(duck, "o'k")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("blocking", "held"),
    [
        ({"rules": [PAID | {"table": "patient", "column": "person_id"}]}, set()),
        (
            {"rules": [PAID | {"table": "patient", "column": "person_id", "sources": ["UHC Medicaid"]}]},
            {"UHC Medicaid"},
        ),
        ({"logical": {"tolerances": [{"test": "patient__*", "max_rate": 0, "block": True}]}}, set()),
    ],
    ids=str,
)
def test_a_domain_with_no_ready_source_holds_no_source_of_another(duck, blocking, held):
    tuva_dq("demo", "in", "--claim-lines", "2000")
    tuva_dq("check", "--files", "in", *duck.options, "--structural-only")
    duck.sql(f"INSERT INTO {duck.prefix}_raw.patient FROM {duck.prefix}_raw.patient")
    configure(gate="per_source", monitors={"enabled": False}, analytical={"enabled": False}, **blocking)
    result = tuva_dq("check", *duck.options, "--json")
    assert {source for source, state in states(result).items() if state == "ready"} == {
        "Medicare MSSP",
        "UHC Medicaid",
    } - held


def test_what_blocks_and_is_no_one_sources_holds_them_all(duck):
    claims.create_claims(duck, ["a", "b"])
    rule = {"name": "any", "type": "custom_sql", "sql": "SELECT count(*) FROM medical_claim", "block_on_failure": True}
    configure(rules=[rule])
    assert states(check(duck)) == {"a": "not ready", "b": "not ready"}


def test_nothing_is_released_before_a_run_or_after_an_error(duck):
    claims.create_claims(duck)
    assert "no results" in refusal(duck)
    assert check(duck).status == 0
    Path("own.yml").write_text(f"warehouse: {duck.url}\nschema_prefix: {duck.prefix}")
    require_release("own.yml")
    with before_each_statement(lambda statement: "SELECT nothing" if "key_groups" in statement else None):
        assert check(duck).status == 2
    assert stored(duck) == {}
    assert "could not evaluate" in refusal(duck) + refusal(duck, "a")


@pytest.mark.slow
def test_marts_are_required_of_the_source_that_is_asked_about():
    gap = "DELETE FROM medical_claim WHERE claim_start_date BETWEEN '2024-03-01' AND '2024-04-30'"
    deliveries.deliver({"whole": "", "gap": gap})
    deliveries.check()
    database = deliveries.warehouse
    require_release(settings(database))
    require_release(settings(database), "whole", marts=["financial_pmpm"])
    assert "financial_pmpm (not usable for gap)" in refusal(database, marts=["financial_pmpm"])
    assert "financial_pmpm" in refusal(database, "gap", marts="financial_pmpm")
    assert "financial_pmpm" in refusal(database, marts=["financial_pmp"])
    assert (
        deliveries.check("--source", "whole", fitness={"require": [{"mart": "financial_pmpm", "source": "gap"}]}).status
        == 0
    )
    assert deliveries.check("--source", "gap", fitness={"require": ["financial_pmpm"]}).status == 1


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_a_source_is_checked_alone_and_nothing_is_published(engine, request):
    three_payers(database := request.getfixturevalue(engine))
    others = {
        "waivers": [
            {"source": "late", "tables": ["eligibility"], "check": "table_populated", "reason": "No.", "owner": "me"}
        ]
    }
    configure(rules=[PAID, PAID | {"name": "theirs", "sources": ["unpaid"]}], sources=[{"name": "late"}], **others)
    statements = []
    with before_each_statement(statements.append):
        result = check(database, "--source", "o'k")
    assert (result.status, states(result)) == (0, {"o'k": "ready"})
    assert [name for name in ("twice", "unpaid", "late") if f'"{name}"' in result.stdout] == []
    scans = [each for each in statements if "input_layer__" in each and "COUNT(" in each]
    assert len(scans) > 8
    assert [each for each in scans if "'o''k'" not in each] == []
    assert [check(database, "--source", name).status for name in ("twice", "unpaid", "late")] == [1, 1, 1]
    both = check(database, "--source", "o'k", "--source", "unpaid")
    assert states(both) == {"o'k": "ready", "unpaid": "not ready"}
    check(database, "--source", "o'k", "--source", "Twice").refused("No record has the data_source Twice")
    assert "no results" in refusal(database)


@pytest.mark.slow
def test_a_source_is_not_held_to_a_domain_that_it_has_no_part_in():
    tuva_dq("demo", "in")
    Path("in/medical_claim.csv").write_text(
        Path("in/medical_claim.csv").read_text() + "\n".join(Path("in/medical_claim.csv").read_text().splitlines()[1:3])
    )
    configure(rules=[PAID], fitness={"require": ["financial_pmpm"]})
    whole = tuva_dq("check", "--files", "in", "--structural-only", "--json")
    (clinical, *_) = (each["data_source"] for each in whole.json["structural"] if each["input_table_name"] == "patient")
    alone = tuva_dq("check", "--files", "in", "--source", clinical, "--json")
    assert (whole.status, alone.status, alone.json["run_status"][0]["domains"]) == (1, 0, "clinical")
