"""Times the whole of `check`: beside the first release's, and without Analytical DQ.

python benchmarks/whole.py [CLAIM_LINES]
"""

import json
import subprocess
import sys
from pathlib import Path

from claims import RUN_SQL, TABLES
from logical import demo_warehouse
from measuring import REPOSITORY, TUVA_DQ, once, quickest, workspace

FIRST_RELEASE = "c4a9971"
COPIES = 4


def monthly_loads(claim_lines: int) -> str:
    """The demo several times over, as other people. Each claim line was loaded in the month after it was paid."""
    path, demo = Path(f"monthly_{claim_lines}.duckdb"), demo_warehouse(claim_lines // COPIES)
    if path.exists():
        return str(path)
    listing = "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'terminology'"
    statements = [f"ATTACH '{demo}' AS demo (READ_ONLY); CREATE SCHEMA input_layer; CREATE SCHEMA terminology"]
    for (name,) in json.loads(once([sys.executable, "-c", RUN_SQL, demo, listing]).output):
        statements.append(f"CREATE TABLE terminology.{name} AS FROM demo.terminology.{name}")
    for table in TABLES:
        name, rows = f"input_layer.input_layer__{table.name}", f"FROM demo.input_layer.input_layer__{table.name}"
        ids = {"claim_id", "person_id", "member_id"}.intersection(each.name for each in table.columns)
        if "claim_id" in ids:
            loaded = "CAST(date_trunc('month', paid_date) + INTERVAL 1 MONTH AS TIMESTAMP)"
            rows = f"SELECT * REPLACE ({loaded} AS ingest_datetime) {rows} ORDER BY ingest_datetime, claim_id"
        renamed = ", ".join(f"copy || {each} AS {each}" for each in sorted(ids))
        statements.append(f"CREATE OR REPLACE TEMP TABLE once AS {rows}; CREATE TABLE {name} AS FROM once LIMIT 0")
        statements += [
            f"INSERT INTO {name} SELECT once.* REPLACE ({renamed}) FROM once, (SELECT '{number}' AS copy)"
            for number in range(COPIES)
        ]
    (partial := Path("partial", path)).parent.mkdir(exist_ok=True)
    partial.unlink(missing_ok=True)
    once([sys.executable, "-c", RUN_SQL, partial, ";".join(statements)])
    return str(partial.replace(path))


def main(claim_lines: int) -> None:
    Path(FIRST_RELEASE).mkdir(exist_ok=True)
    archive = subprocess.run(["git", "-C", REPOSITORY, "archive", FIRST_RELEASE], capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", FIRST_RELEASE], input=archive.stdout, check=True)
    released = (
        f"import sys; sys.path.insert(0, '{FIRST_RELEASE}'); import tuva_dq_assets.cli.entry as entry; entry.main()"
    )
    Path("unanalysed.yml").write_text("analytical: {enabled: false}")
    Path("released.yml").write_text("output_schema: released")
    check = ["check", "--warehouse", monthly_loads(claim_lines)]
    commands = {
        FIRST_RELEASE: [sys.executable, "-c", released, *check, "--config", "released.yml"],
        "check": [TUVA_DQ, *check],
        "without Analytical DQ": [TUVA_DQ, *check, "--config", "unanalysed.yml"],
    }
    first, whole, unanalysed = (found := quickest(commands, 1)).values()
    assert ["volume_drop" in each.output for each in (first, whole, unanalysed)] == [False, True, False]
    for label, each in found.items():
        print(f"{label}: {each}; {each.seconds / first.seconds:.2f} of {FIRST_RELEASE}'s time")


if __name__ == "__main__":
    with workspace("logical"):
        main(int(sys.argv[1]) if sys.argv[1:] else 20_000_000)
