"""Times `check` on the demo's claims with 10 runs of history, and with 1,000.

python benchmarks/history.py
"""

import shutil
import time
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from uuid import uuid4

import duckdb

from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.demo.writing import write_demo
from tuva_dq_assets.pipeline.check import check
from tuva_dq_assets.settings import Request

REPEATS = 5


def with_history(runs: int) -> str:
    """A copy of the warehouse, in which the one run is repeated: each with a new load, and one incident mended."""
    path = f"{runs}/warehouse.duckdb"
    shutil.copytree(".tuva_dq", str(runs))
    with duckdb.connect(path) as database:
        database.execute("USE data_quality_history")
        copies = f"range(1, {runs}) copies(n)"
        for table in ("runs", "results", "measurements"):
            changed = "md5(n::text) AS run_id, as_of - to_days(n::int) AS as_of"
            database.execute(f"INSERT INTO {table} SELECT t.* REPLACE ({changed}) FROM {table} t, {copies} ORDER BY n")
        mended = "opened_at AS closed_at, md5(n::text) AS closed_run_id"
        database.execute(
            f"INSERT INTO incidents SELECT t.* REPLACE ({mended}) FROM (FROM incidents LIMIT 1) t, {copies}"
        )
    return path


def time_a_load(path: str) -> float:
    """The new row fails a test, or mends it, so that measurements and incidents are both written."""
    with duckdb.connect(path) as database:
        database.execute(
            "INSERT INTO raw.medical_claim SELECT * REPLACE (uuid()::text AS claim_id) FROM raw.medical_claim LIMIT 1;"
            "UPDATE raw.pharmacy_claim SET quantity = -quantity"
        )
    start = time.perf_counter()
    check(Request(warehouse=path, domains=["claims"]), str(uuid4()))
    return time.perf_counter() - start


def main() -> None:
    write_demo(Path("in"), load_contract("1.0"))
    check(Request(files={"dir": "in"}, domains=["claims"]), "first")
    paths = [with_history(runs) for runs in (10, 1000)]
    few, many = map(median, zip(*([time_a_load(path) for path in paths] for _ in range(REPEATS)), strict=True))
    print(f"10 runs: {few:.2f} s; 1,000 runs: {many:.2f} s; {many / few:.2f} times")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main()
