"""The options, the output, and what is left behind."""

import os
import re
import subprocess
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
import yaml

from tuva_dq_assets_tests.diff.oracle import contract, diff, line, store
from tuva_dq_assets_tests.support.claims import configure, write_claims_files
from tuva_dq_assets_tests.support.commands import REPOSITORY, SCRIPTS, tuva_dq
from tuva_dq_assets_tests.support.listeners import webhook
from tuva_dq_assets_tests.support.project import create_project, dbt, deliver
from tuva_dq_assets_tests.support.statements import before_each_statement


def test_the_sentence(base, duck):
    rules = [{"name": f"under_{top}", "table": "medical_claim", "type": "range", "column": "paid_amount", "max": top} for top in (1000, 2000)]  # fmt: skip
    configure(rules=rules, analytical={"enabled": False})
    after = [line(f"c{n}", claim_type="institutional" if n < 100 else "professional") for n in range(300)]
    store(base, [each | {"paid_amount": Decimal(258_433)} for each in after[:12]] + after[12:])
    store(duck, after)
    result = diff(base, duck, "--markdown", "comment.md")
    sentence = "This changes `paid_amount` on 12% of institutional lines, lowers 2024 paid by $3.1M and fixes 2 checks."
    assert result.status == 0
    assert result.stdout.endswith(f"{sentence.replace('`', '')}\nNo check got worse.\n")
    assert sentence in Path("comment.md").read_text()


def test_names_stay_text_and_records_stay_out(base, duck):
    names = ["<img src=x> | [a](http://b) @team", "\x1b[31m`red`\nline", "#12 :smile:"]
    store(base, [line("s3cret", name, note="s3cret") for name in names], **{'"<b>"': "varchar"})
    store(duck, [line("s3cret", name, note="s3cret!", claim_type="s3cret") for name in names])
    told = diff(base, duck, "--markdown", "comment.md", "--verbose")
    comment = Path("comment.md").read_text()
    assert "s3cret" not in told.stdout + told.stderr + comment + diff(base, duck, "--json").stdout
    assert "\x1b" not in told.stdout + comment
    outside_code = re.sub(r"(`+) .*? \1", "", comment)
    assert "<img" in comment
    assert not re.search(r"[<@\[]|#12|:smile:", outside_code)


def test_the_comment_fits_github(base, duck):
    names = [f"{number}{'😀' * 400}" for number in range(40)]
    store(base, [line("c", name) for name in names])
    store(duck, [line("c", name, paid_amount=Decimal(-1), note="x") for name in names])
    assert diff(base, duck, "--markdown", "comment.md").status == 1
    assert len(Path("comment.md").read_bytes()) < 65_536
    assert "60 more rows" in Path("comment.md").read_text()


def test_nothing_is_written_or_sent(base, postgres):
    store(base, [line("c")])
    store(postgres, [line("c"), line("c")])
    statements, before = [], Path(base.url).read_bytes()
    with webhook() as hook, before_each_statement(statements.append):
        configure(alerts=[hook.url], report="report.html")
        assert diff(base, postgres).status == 1
        assert not hook.received
    assert {each.split()[0] for each in statements} <= {"SELECT", "WITH", "SET", "DESCRIBE"}
    assert Path(base.url).read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["base.duckdb", "contract.yml", "tuva_dq.yml"]


@pytest.mark.slow
def test_files_against_files_and_against_a_warehouse():
    write_claims_files("old")
    assert tuva_dq("check", "--warehouse", "old.duckdb", *write_claims_files("old")).status == 0
    options = write_claims_files("new")
    Path("new/medical_claim.csv").write_text("claim_id,claim_line_number,paid_date,data_source\nc1,1,2024-01-01,a\nc2,1,,a\n")  # fmt: skip
    for where in (["--base-files", "old"], ["--base", "old.duckdb"]):
        result = tuva_dq("diff", *options, *where, "--json")
        assert ("a", "medical_claim", 1, 2, 1, 0, 1) in result.rows("tables")
        assert result.rows("columns") == [("a", "medical_claim", "paid_date", 1)]
    result = tuva_dq("diff", "--warehouse", "old.duckdb", *options[2:], "--base-files", "new", "--json")
    assert ("a", "medical_claim", 2, 1, 0, 1, 1) in result.rows("tables")
    tuva_dq("diff", *options, "--base-files", "new/../new").refused("this very input layer")


def test_rows_in_quarantine_are_told_without_their_values():
    configure(files={"max_reject_rate": 0.9})
    write_claims_files("old")
    options = write_claims_files("new")
    with Path("new/medical_claim.csv").open("a") as file:
        file.write("c2,s3cret,,a\nc3,s3cret,,a\n")
    result = tuva_dq("diff", *options, "--base-files", "old", "--markdown", "comment.md")
    for said in (" ".join(result.stdout.split()), Path("comment.md").read_text()):
        assert "Not compared: 2 rows of medical_claim that this input layer has in quarantine." in said
        assert "s3cret" not in said + result.stderr


def test_the_same_records_in_another_format_change_nothing():
    write_claims_files("old")
    options = write_claims_files("new")
    with duckdb.connect() as database:
        records = (
            "SELECT 'c1' AS claim_id, 1::SMALLINT AS claim_line_number, NULL::DATE AS paid_date, 'a' AS data_source"
        )
        database.sql(f"COPY ({records}) TO 'new/medical_claim.parquet'")
    Path("new/medical_claim.csv").unlink()
    assert tuva_dq("diff", *options, "--base-files", "old").stdout == "This changes nothing.\nNo check got worse.\n"


@pytest.mark.parametrize("name", ["base.duckdb", "folder"])
def test_the_comment_replaces_no_data(base, duck, name):
    for database in (base, duck):
        store(database, [line("c")])
    Path("folder").mkdir()
    before = Path(base.url).read_bytes()
    diff(base, duck, "--markdown", name).refused(f"would replace {name}")
    assert Path(base.url).read_bytes() == before


def test_a_table_that_cannot_be_read_is_named(base, duck):
    for database in (base, duck):
        store(database, [line("c", note="s3cret")])
    name = duck.wrapper("medical_claim")
    view = f"CREATE VIEW {name} AS SELECT * REPLACE (note::INT::TEXT AS note) FROM main.built"
    duck.sql(f"CREATE TABLE built AS FROM {name}", f"DROP TABLE {name}", view)
    assert "s3cret" not in diff(base, duck).refused("medical_claim cannot be compared").stderr


def test_a_base_without_a_prefix(duck):
    store(duck, [line("c")])
    duck.sql("CREATE SCHEMA input_layer")
    for table in ("eligibility", "medical_claim", "pharmacy_claim"):
        duck.sql(f"CREATE TABLE input_layer.input_layer__{table} AS FROM {duck.wrapper(table)}")
    result = tuva_dq("diff", *duck.options, *contract(), "--base-schema-prefix", "")
    assert (result.status, result.stdout) == (0, "This changes nothing.\nNo check got worse.\n")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "No base is given"),
        (["--base", "x.duckdb", "--base-files", "."], "More than one base"),
        (["--base", "./warehouse.duckdb"], "this very input layer"),
        (["--base", "x.duckdb"], "Correct `--base`"),
        (["--base", "", "--base-schema-prefix", "other"], "`--base` is empty"),
        (["--base-target", "", "--base-schema-prefix", "other"], "`--base-target` is empty"),
        (["--base-target", "prod"], "needs a dbt project"),
        (["--base-schema-prefix", "other"], "The base cannot be checked"),
        (["--base-schema-prefix", "a;b"], "letters, digits and underscores"),
        (["--base-files", "nowhere"], "The base cannot be checked"),
        (["--base", "user:s3cret@host/database"], "a URL such as"),
    ],
)
def test_what_cannot_be_compared(duck, options, words):
    store(duck, [line("c")])
    Path("comment.md").write_text("No check got worse")
    result = tuva_dq("diff", *duck.options, *contract(), *options, "--json", "--markdown", "comment.md").refused(words)
    assert list(result.json) == ["error"]
    assert "s3cret" not in result.stdout + result.stderr
    assert "could not compare" in Path("comment.md").read_text()
    assert not Path("x.duckdb").exists()


def test_a_wrong_password_is_not_shown(duck, postgres):
    store(duck, [line("c")])
    wrong = replace(postgres, url=re.sub(r":[^:@/]+@", ":wr0ng-s3cret@", postgres.url))
    assert "s3cret" not in diff(wrong, duck).refused("The base cannot be checked", "Cannot connect").stderr


def test_too_many_sources_are_not_named(base, duck):
    configure(max_sources=2)
    store(base, [line("c", f"s3cret{number}") for number in range(3)])
    store(duck, [line("c")])
    assert "s3cret" not in diff(base, duck).refused("more than 2 data sources").stderr


def test_a_table_that_changes_meanwhile_is_refused(base, postgres):
    store(base, [line("c")])
    store(postgres, [line("c")])

    def grow(statement):
        if "bucket" in statement and "medical_claim" in statement:
            postgres.sql(f"INSERT INTO {postgres.wrapper('medical_claim')} (data_source) VALUES ('a')")

    with before_each_statement(grow):
        diff(base, postgres).refused("medical_claim changed")


@pytest.mark.slow
def test_the_recipe_posts_the_comment_and_keeps_the_status(duck):
    """Production is built elsewhere, so that its manifest is not at hand."""
    create_project(duck)
    profiles = yaml.safe_load(Path("profiles.yml").read_text())
    profiles["payer"]["outputs"]["ci"] = profiles["payer"]["outputs"]["dev"]
    Path("profiles.yml").write_text(yaml.safe_dump(profiles))
    deliver(replace(duck, prefix=f"{duck.prefix}_prod"), ("c1", "1"))
    dbt("run", "--target", "prod", "--select", "+input_layer__*", "--target-path", "elsewhere")
    stub = Path("stubs/gh")
    stub.parent.mkdir()
    stub.write_text(
        '#!/bin/sh\necho "$@" > posted\nwhile [ "$1" != --body-file ]; do shift; done\ncat "$2" >> posted\n'
    )
    stub.chmod(0o755)
    (workflow,) = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs" / "diff.md").read_text(), re.DOTALL)
    (job,) = yaml.safe_load(workflow)["jobs"].values()
    environment = {**os.environ, "PATH": f"{stub.parent.resolve()}:{SCRIPTS}:{os.environ['PATH']}", "PULL_REQUEST": "7"}

    def has_passed():
        passed = True
        for step in job["steps"]:
            if step.get("name") and (passed or step.get("if") == "${{ !cancelled() }}"):
                passed &= subprocess.run(["bash", "-ec", step["run"]], env=environment).returncode == 0
        return passed

    for lines, passes, words in (
        ([("c1", "1"), ("c2", "1")], True, "This adds 1 record"),
        ([("c1", "1"), ("c1", "1")], False, "closes the gate"),
        ([("c1", "no number")], False, "could not compare"),
    ):
        deliver(duck, *lines)
        Path("diff.md").unlink(missing_ok=True)
        assert has_passed() == passes
        assert Path("posted").read_text().startswith("pr comment 7 ")
        assert words in Path("posted").read_text()

    Path("copy").mkdir()
    tables = ("eligibility", "medical_claim", "pharmacy_claim")
    duck.sql("ATTACH 'copy/other.duckdb'", f"CREATE SCHEMA other.{duck.prefix}_prod_input_layer", *(f"CREATE TABLE other.{name} AS FROM {name} LIMIT 0" for name in map(replace(duck, prefix=f"{duck.prefix}_prod").wrapper, tables)))  # fmt: skip
    result = tuva_dq("diff", "--target", "ci", "--base", "copy/other.duckdb", "--base-target", "prod", "--json")
    assert ("a", "medical_claim", 0, 2, 2, 0, 0) in result.rows("tables")
