"""Loads a CSV of demo claim lines, and one ten times as long, under one memory limit.

python benchmarks/files.py [CLAIM_LINES]
"""

import resource
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.demo.writing import write_demo
from tuva_dq_assets.files.loading import Loader
from tuva_dq_assets.settings import FilesSettings

MEMORY_LIMIT = "1GB"
CLAIMS = load_contract("1.0", ["medical_claim"])


def write(folder: Path, claim_lines: int) -> None:
    write_demo(folder, CLAIMS, claim_lines=claim_lines)
    shutil.rmtree(folder / "terminology")
    duckdb.execute("SET enable_progress_bar = false")
    for parquet in folder.glob("*.parquet"):
        duckdb.read_parquet(str(parquet)).to_csv(str(parquet.with_suffix(".csv")))
        parquet.unlink()


def load(folder: Path) -> str:
    start = time.perf_counter()
    with duckdb.connect(f"{folder}.duckdb", config={"memory_limit": MEMORY_LIMIT}) as database:
        (loaded,) = Loader(database, str, FilesSettings(), "", datetime.now(UTC)).load(
            folder, CLAIMS, {}, lambda *_: []
        )
    size, peak = (folder / "medical_claim.csv").stat().st_size, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = time.perf_counter() - start
    return f"{loaded.rows_loaded:,} lines, {size / 1e6:,.0f} MB: {seconds:.1f} s, {peak / 1024:,.0f} MiB"


def main(claim_lines: int) -> None:
    # A process for each job, so that the peak is that job's own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for lines in (claim_lines, 10 * claim_lines):
            pool.submit(write, Path(f"in_{lines}"), lines).result()
            print(pool.submit(load, Path(f"in_{lines}")).result())


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
