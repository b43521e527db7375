"""The files of a connector that hold no mapping: its settings, its profile, and how the text gets to it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import indent

import yaml

from tuva_dq_assets.contract.loading import to_dbt_yaml
from tuva_dq_assets.contract.model import wrapper_name
from tuva_dq_assets.paths import bundled
from tuva_dq_assets.plan.model import Plan
from tuva_dq_assets.results.vocabulary import Domain
from tuva_dq_assets.settings import Request
from tuva_dq_assets.settings.loading import unexpandable, with_each_text
from tuva_dq_assets.warehouse.engines.base import Engine

_PROJECT = """\
# Written by `tuva-dq map --dbt`. It is yours now: that command never writes over a file that you have edited.
name: connector
config-version: 2
profile: connector

flags:
  send_anonymous_usage_stats: false

vars:
{switches}
models:
  connector:
    +schema: input_layer
    +materialized: table
    +pre-hook: {session}
    staging:
      +schema: staging
    input_layer:
      +materialized: view
      +tags: input_layer
"""
_README = """\
# Connector

A dbt project that builds Tuva's Input Layer from the payers' files. `tuva-dq run` builds and checks it.

`tuva-dq land --config landing.yml` holds the files to their trailers and layouts, and copies them as text, or says why
it cannot. On DuckDB, the model `landing` runs it. On another warehouse, load the copies into the tables
of `sources.yml`.

| Folder | |
|---|---|
| `models/staging` | For each entry of the mapping, `__text` reads its text, and `__mapped` is the loader's SELECT |
| `models/final` | One model for each input table, under the name that Tuva refers to |
| `models/input_layer` | Stand-ins for Tuva's own wrappers. Delete this folder when you add Tuva's package |
| `macros` | How text is cleaned and cast |
| `tests` | Each says what it fails for. `tuva_dq_outcome` in a `__mapped` model says what became of a row |
"""
_LANDING = '''\
"""Renews the copies that the `__text` models read. If tuva-dq refuses the files, this table says why."""

import shutil
import subprocess
import sysconfig
from pathlib import Path


def model(dbt, session):
    from dbt.flags import get_flags

    program = shutil.which("tuva-dq", path=sysconfig.get_path("scripts")) or "tuva-dq"
    settings = Path(get_flags().PROJECT_DIR, "landing.yml")
    landed = subprocess.run([program, "land", "--config", settings], capture_output=True, text=True)
    refusal = landed.stderr if landed.returncode else None
    print(refusal or "", end="")
    return session.sql("select ?::varchar as refusal, ?::varchar as copies", params=[refusal, landed.stdout])
'''
_ALL_READ = """\
-- Fails if tuva-dq refuses the files, or copies some that no model reads. Then run `tuva-dq map --dbt` again.
select refusal from {{{{ ref('landing') }}}}
where refusal is not null or not list_has_all({names}, regexp_extract_all(copies, '(\\w+)[.]parquet', 1))
"""
_SECRETS = ("password", "token", "private_key", "client_secret")


def project_files(plan: Plan, request: Request, engine: Engine, sources: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """`sources` has the columns of each table of landed text."""
    switches = yaml.safe_dump({f"{domain}_enabled": domain in plan.domains for domain in Domain})
    session = () if engine.is_embedded else engine.session
    schema_names = Path("macros", "generate_schema_name.sql")
    target = {name: _from_environment(name) if value is None else value for name, value in engine.new_profile.items()}
    target = {"type": engine.name, "schema": "main" if engine.is_embedded else "connector", **target}
    settings = request.model_dump(mode="json", include={"contract", "domains", "files"}, exclude_unset=True)
    settings = with_each_text(settings | {"state_dir": str(request.state.folder)}, unexpandable)
    tables = [{"name": name, "columns": [{"name": each} for each in columns]} for name, columns in sources.items()]
    landed = {"name": "landed", "schema": "{{ var('landed_schema', 'landed') }}", "tables": tables}
    reading = {
        "models/staging/landing.py": _LANDING,
        "tests/every_file_is_read.sql": _ALL_READ.format(names=[*sources]),
    }
    return {
        "dbt_project.yml": _PROJECT.format(switches=indent(switches, "  "), session=json.dumps(session)),
        "profiles.yml": _yaml({"connector": {"target": engine.name, "outputs": {engine.name: target}}}),
        "README.md": _README,
        ".gitignore": "# These hold patient data, or can.\n*.duckdb\n*.duckdb.wal\ntarget/\nlogs/\n",
        "tuva_dq.yml": "dbt:\n  # The tests hold the release if a file is not read whole.\n  test: true\n",
        "landing.yml": f"# The mapping that the models were written from.\n{_yaml(settings)}",
        schema_names.as_posix(): (bundled("dbt_project") / schema_names).read_text(encoding="utf-8"),
        "models/input_layer/contract.yml": to_dbt_yaml(plan.contract),
        **(
            reading
            if engine.is_embedded
            else {"models/staging/sources.yml": _yaml({"version": 2, "sources": [landed]})}
        ),
        **{
            f"models/input_layer/{wrapper_name(table.name)}.sql": f"select * from {{{{ ref('{table.name}') }}}}\n"
            for table in plan.contract.tables
        },
    }


def _from_environment(setting: str) -> str:
    """dbt keeps a variable whose name starts with DBT_ENV_SECRET out of its logs."""
    variable = f"DBT_ENV_SECRET_{setting.upper()}" if setting in _SECRETS else f"WAREHOUSE_{setting.upper()}"
    return f'{{{{ env_var("{variable}"){" | as_number" if setting == "port" else ""} }}}}'


def _yaml(document: object) -> str:
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)
