"""Times `run` against the dbt command that it calls, on the tests' small connector.

python benchmarks/run.py
"""

from pathlib import Path

from measuring import SCRIPTS, TUVA_DQ, quickest, workspace

from tuva_dq_assets_tests.support.database import Database
from tuva_dq_assets_tests.support.project import create_project, deliver


def main() -> None:
    database = Database("duckdb", str(Path("warehouse.duckdb").resolve()), "bench")
    create_project(database)
    deliver(database, ("c1", "1"))
    commands = {
        "dbt run": [SCRIPTS / "dbt", "run", "--select", "+input_layer__*", "--no-write-json", "--log-level-file=none"],
        "run --structural-only": [TUVA_DQ, "run", "--structural-only"],
        "run": [TUVA_DQ, "run"],
    }
    # The first round parses, and is never the quickest.
    found = quickest(commands, 2)
    assert "Completed successfully" in found["dbt run"].output
    assert "\nREADY" in found["run"].output
    for label, each in found.items():
        print(f"{label}: {each.seconds:.1f} s, {(each - found['dbt run']).seconds:.1f} s more than dbt")


if __name__ == "__main__":
    with workspace("run"):
        main()
