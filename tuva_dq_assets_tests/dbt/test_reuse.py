"""`tuva-dq check` on what the user built with dbt."""

import shutil
from pathlib import Path

import pytest

from tuva_dq_assets_tests.support.commands import tuva_dq
from tuva_dq_assets_tests.support.project import create_project, dbt, deliver


@pytest.mark.slow
def test_check_uses_dbts_manifest_unless_it_is_for_another_target_or_other_vars(duck):
    create_project(duck)
    deliver(duck, ("c1", "1"))
    tuva_dq("check").refused("no dbt manifest", "tuva-dq run")

    dbt("run", "--vars", "{month: 2025-01-01}")
    tuva_dq("check").refused("other vars (month)")
    tuva_dq("check", "--vars", "{month: 2025-01-01}", "--target", "prod").refused("for the target dev, not prod")
    result = tuva_dq("check", "--vars", "{month: 2025-01-01}")
    assert (result.status, "Running dbt" in result.stderr) == (0, False)
    tuva_dq("check", "--vars", "{month: 2025-01-01}", "--domains", "claims,clinical").refused("clinical_enabled")

    # Without the record of its arguments, the schemas give the target away.
    Path("target/run_results.json").unlink()
    tuva_dq("check", "--schema-prefix", "prod").refused("another tuva_schema_prefix")
    tuva_dq("check", "--target", "prod").refused(f"for the schema {duck.prefix}_input_layer")


@pytest.mark.slow
def test_check_does_not_follow_a_parse_with_other_vars_to_other_tables(duck):
    create_project(duck)
    wrapper = Path("dbt_packages/the_tuva_project/models/input_layer__medical_claim.sql")
    wrapper.write_text(
        "{{ config(alias='claims_' ~ var('book', 'real'), materialized='table') }}" + wrapper.read_text()
    )
    deliver(duck, ("c1", "1"))
    dbt("run", "--vars", "{book: sample}")
    of_the_sample = Path("target/manifest.json").read_bytes()
    deliver(duck, ("c1", "1"), ("c1", "1"))
    dbt("run")

    dbt("parse", "--vars", "{book: sample, month: 2025-01-01}")
    tuva_dq("check").refused("no sign of this target and these vars", "dbt.manifest")
    assert tuva_dq("check", "--vars", "{month: 2025-01-01, book: sample}", "--no-publish").status == 0
    dbt("parse", "--target", "dev")
    tuva_dq("check", "--vars", "{book: sample}").refused("no sign of this target and these vars")
    assert tuva_dq("check").status == 1
    assert check_with("target/manifest.json").status == 1

    settings = Path("dbt_project.yml").read_text()
    Path("dbt_project.yml").write_text(settings.replace("vars:", "vars:\n  book: other"))
    tuva_dq("check").refused("another dbt_project.yml, which may set book")
    Path("dbt_project.yml").write_text(settings)

    # A copy says nothing of its vars, and nor does what an earlier parse has left beside it.
    Path("target/manifest.json").write_bytes(of_the_sample)
    tuva_dq("check").refused("no sign of this target and these vars")
    Path("target/partial_parse.msgpack").unlink()
    tuva_dq("check").refused("no sign of this target and these vars")
    check_with("target/manifest.json").refused("depend on vars (book", "dbt compile")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("dbt_project.yml", "  the_tuva_project:\n    +database: \"{{ var('book', target.database) }}\"\n"),
        (
            "macros/names.sql",
            "{% macro generate_alias_name(custom, node) %}{{ node.name ~ ending() }}{% endmacro %}"
            "{% macro ending() %}{{ var('book', '') }}{% endmacro %}",
        ),
    ],
)
def test_a_named_manifest_needs_a_sign_of_its_vars_only_if_they_name_the_wrappers(duck, file, text):
    create_project(duck)
    deliver(duck, ("c1", "1"))
    dbt("run")
    shutil.copy("target/manifest.json", "copied.json")
    assert check_with("copied.json").status == 0

    Path(file).parent.mkdir(exist_ok=True)
    with Path(file).open("a") as edited:
        edited.write(text)
    dbt("compile")
    shutil.copy("target/manifest.json", "copied.json")
    check_with("copied.json").refused("depend on vars (book)")
    shutil.copy("target/run_results.json", ".")
    assert check_with("copied.json").status == 0


def check_with(manifest):
    Path("named.yml").write_text(f"dbt: {{manifest: {manifest}}}")
    return tuva_dq("check", "--config", "named.yml", "--no-publish")
