"""Results belong to the input layer that they describe."""

from dataclasses import replace

import pytest

from tuva_dq_assets_tests.support.claims import CLAIM, check, configure, contract, create_claims
from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.project import create_project, deliver, write_settings
from tuva_dq_assets_tests.support.released import FORMAT_1, release_at


def everything(database):
    incidents = database.sql(f"SELECT * FROM {database.prefix}_data_quality_history.incidents ORDER BY 1, 2, 3, 4")
    return [*map(database.read, ("run_status", "structural", "logical_test_results")), incidents]


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_another_input_layer_takes_the_results_only_if_it_is_said_to_have_moved(request, engine):
    production = request.getfixturevalue(engine)
    review = replace(production, prefix=f"{production.prefix}_pr")
    create_claims(production)
    production.create("medical_claim", CLAIM, [("c1", 1, None, "a")] * 2)
    create_claims(review)
    configure(output_schema=f"{production.prefix}_data_quality")
    assert check(production).status == 1
    before = everything(production)

    check(review).refused(f"{review.prefix}_input_layer", "`output_schema`", "--no-publish", "--input-layer-moved")
    assert check(review, "--no-publish").status == 0
    check(review, "--domains", "nothing").refused("domains")
    assert everything(production) == before

    assert check(review, "--input-layer-moved").status == check(review).status == 0
    check(production).refused("--input-layer-moved")


@pytest.mark.slow
def test_a_second_dbt_target_leaves_productions_results_alone(duck):
    create_project(duck)
    write_settings(duck)
    deliver(replace(duck, prefix=f"{duck.prefix}_prod"), ("c1", "1"), ("c1", "1"))
    deliver(duck, ("c1", "1"))
    assert tuva_dq("run", "--target", "prod").status == 1
    before = everything(duck)

    tuva_dq("run", "--target", "dev").refused("They were left as they are")
    assert tuva_dq("run", "--target", "dev", "--no-publish").status == 0

    assert duck.sql(f"SELECT claim_id FROM {duck.wrapper('medical_claim')}") == [("c1",)]
    assert everything(duck) == before


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    return release_at(FORMAT_1, tmp_path_factory.mktemp("released"))


@pytest.mark.slow
@pytest.mark.parametrize("review_is_a_copy", [False, True])
def test_the_first_releases_results_do_not_go_to_the_target_that_runs_first(duck, first_release, review_is_a_copy):
    production, review, repeated = duck, replace(duck, prefix=f"{duck.prefix}_pr"), [("c1", 1, None, "a")] * 2
    for layer in (production, review):
        create_claims(layer)
    for layer in (production, review)[: 1 + review_is_a_copy]:
        layer.create("medical_claim", CLAIM, repeated)
    configure(output_schema=f"{production.prefix}_data_quality")
    assert first_release("check", *production.options, *contract()).status == 1
    before = everything(production)

    check(review).refused("0.1.0", "They were left as they are", "--input-layer-moved")
    check(review, "--domains", "nothing").refused("domains")
    assert everything(production) == before

    if review_is_a_copy:
        check(production).refused("If it is this one, run once with `--input-layer-moved`")
    assert check(production, *["--input-layer-moved"] * review_is_a_copy).status == check(production).status == 1
    check(review).refused(f"describe the input layer in {production.prefix}_input_layer")


@pytest.mark.slow
def test_the_only_input_layer_takes_the_first_releases_results_though_it_has_grown(duck, first_release):
    create_claims(duck)
    configure(output_schema="results")
    assert first_release("check", *duck.options, *contract()).status == 0
    create_claims(duck, "ab")
    assert check(duck).status == 0
