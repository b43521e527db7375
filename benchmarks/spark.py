"""Times `check --structural-only` on Spark with one executor, and with two. It needs `make spark`.

python benchmarks/spark.py [CLAIM_LINES]
"""

import sys
from pathlib import Path

import duckdb
from claims import A_FEW, TABLES, claims_file, kind
from measuring import TUVA_DQ, quickest, workspace
from structural import OURS, duplicates

from tuva_dq_assets_tests.support import servers
from tuva_dq_assets_tests.support.database import Database


def create_wrappers(spark: Database, path: str) -> None:
    spark.sql("CREATE SCHEMA input_layer")
    for table in TABLES:
        parquet = Path(f"{table.name}.parquet").resolve()
        with duckdb.connect(path) as database:
            database.table(f"main.{table.name}").to_parquet(str(parquet))
        others = (each for each in table.columns if not each.is_primary_key)
        nulls = ", ".join(f"CAST(NULL AS {kind(each).replace('varchar', 'string')}) AS {each.name}" for each in others)
        spark.sql(f"CREATE VIEW input_layer.input_layer__{table.name} AS SELECT *, {nulls} FROM parquet.`{parquet}`")


def main(lines: int) -> None:
    for executors in (1, 2):
        with servers.spark(executors, tiny_tables=False) as url:
            create_wrappers(Database("spark", url, ""), claims_file("keys", lines, A_FEW))
            check = [TUVA_DQ, "check", "--warehouse", url, "--structural-only", "--json"]
            for label, found in quickest({"publishing": check, "--no-publish": [*check, "--no-publish"]}, 2).items():
                assert sum(duplicates(OURS, found).values()) == 2 * len(range(1, lines, 1_000_000))
                print(f"{executors} executor(s), {label}: {found.seconds:.1f} s")


if __name__ == "__main__":
    with workspace("structural"):
        main(int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
