"""Copies the small connector into a folder, with a profile for one of the test databases."""

import os
import shutil
from pathlib import Path

import sqlalchemy as sa
import yaml

from tuva_dq_assets_tests.support.commands import SCRIPTS, ended, start

# Set by `make test-other-dbt`.
OTHER_DBT = os.environ.get("OTHER_DBT")


def create_project(database, folder="."):
    """Its models are built in `<prefix>_input_layer`, and the results go to `<prefix>_data_quality`."""
    shutil.copytree(Path(__file__).with_name("connector"), folder, dirs_exist_ok=True)
    if database.engine == "duckdb":
        target = {"type": "duckdb", "path": os.path.relpath(database.url, folder)}
    else:
        url = sa.make_url(database.url)
        target = {"type": database.engine, "host": url.host, "port": url.port}
        os.environ["DBT_ENV_SECRET_PASSWORD"] = url.password or ""
        login = {"user": url.username, "pass": "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}", "dbname": url.database}
        # dbt-spark would sleep five seconds between its looks at a statement.
        target |= login if database.engine == "postgres" else {"method": "thrift", "poll_interval": 0}
    outputs = {"dev": {**target, "schema": database.prefix}, "prod": {**target, "schema": f"{database.prefix}_prod"}}
    Path(folder, "profiles.yml").write_text(yaml.safe_dump({"payer": {"target": "dev", "outputs": outputs}}))


def write_settings(database, folder=".", **dbt):
    dbt = {"executable": OTHER_DBT, **dbt} if OTHER_DBT else dbt
    Path(folder, "tuva_dq.yml").write_text(
        yaml.safe_dump({"output_schema": f"{database.prefix}_data_quality", "dbt": dbt})
    )


def deliver(database, *lines):
    rows = [(claim_id, line, "a") for claim_id, line in lines]
    database.create_table(f"{database.prefix}_raw.medical_claim", "claim_id varchar, line varchar, payer varchar", rows)


def dbt(*arguments):
    result = ended(start(*arguments, program=SCRIPTS / "dbt"))
    assert result.status == 0, result.stdout
