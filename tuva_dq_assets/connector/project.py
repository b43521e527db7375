"""The files of a connector that are the same for any mapping."""

from collections.abc import Collection
from pathlib import Path

import yaml

from tuva_dq_assets.contract.loading import to_dbt_yaml
from tuva_dq_assets.contract.model import Contract, wrapper_name
from tuva_dq_assets.paths import bundled
from tuva_dq_assets.results.vocabulary import Domain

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
    +materialized: view
    staging:
      +schema: staging
    final:
      +materialized: table
    input_layer:
      +tags: input_layer
"""
_PROFILES = """\
connector:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: connector.duckdb
      settings:
        TimeZone: UTC
"""
_README = """\
# Connector

A dbt project that builds Tuva's Input Layer from the payers' files, on DuckDB. `tuva-dq run` builds and checks it.

| Folder | |
|---|---|
| `models/staging` | For each entry of the mapping, `__text` reads its files, and `__mapped` maps and casts them.\
 `__arrivals` remembers when each file's content was first seen |
| `models/final` | One model for each input table, under the name that Tuva refers to |
| `models/input_layer` | Stand-ins for Tuva's own wrappers. Delete this folder when you add Tuva's package |
| `macros` | How text is cleaned and cast |
| `tests` | Each says what it fails for. `tuva_dq_faults` in a `__mapped` model says why a row cannot be cast |
"""


def project_files(contract: Contract, domains: Collection[Domain]) -> dict[str, str]:
    switches = yaml.safe_dump({f"{domain}_enabled": domain in domains for domain in Domain})
    schema_names = Path("macros", "generate_schema_name.sql")
    return {
        "dbt_project.yml": _PROJECT.format(switches="".join(f"  {each}\n" for each in switches.splitlines())),
        "profiles.yml": _PROFILES,
        "README.md": _README,
        ".gitignore": "# These hold patient data, or can.\n*.duckdb\n*.duckdb.wal\ntarget/\nlogs/\n",
        "tuva_dq.yml": "dbt:\n  # The tests hold the release if a file is not read whole.\n  test: true\n",
        schema_names.as_posix(): (bundled("dbt_project") / schema_names).read_text(encoding="utf-8"),
        "models/input_layer/contract.yml": to_dbt_yaml(contract),
        **{
            f"models/input_layer/{wrapper_name(table.name)}.sql": f"select * from {{{{ ref('{table.name}') }}}}\n"
            for table in contract.tables
        },
    }
