"""Loads a CSV of demo claim lines, beside DuckDB's own typed `read_csv` into a table, and checks many small files.

python benchmarks/files.py [CLAIM_LINES]
"""

import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from datetime import UTC, datetime
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import yaml

from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.demo.writing import write_demo
from tuva_dq_assets.files.casting import TYPES
from tuva_dq_assets.files.loading import Loader
from tuva_dq_assets.settings import Request

CLAIMS = load_contract("1.0", ["medical_claim"])
TYPED = {column.name: TYPES[column.family] for column in CLAIMS.tables[0].columns}
FILE, REPEATS = Path("in/medical_claim.csv"), 3
FORMS = {"plain": {}, "quoted, with slash dates": {"quoting": "all", "date_format": "%m/%d/%Y"}}
SMALL_FILES, SMALL_FILE_LINES = 1_000, 20


def write(claim_lines: int, form: str) -> None:
    write_demo(Path("demo"), CLAIMS, claim_lines=claim_lines)
    FILE.parent.mkdir(exist_ok=True)
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.read_parquet("demo/medical_claim.parquet").to_csv(str(FILE), **FORMS[form])
    shutil.rmtree("demo")


def by_duckdb(database: duckdb.DuckDBPyConnection, form: str) -> None:
    query = "CREATE TABLE claims AS FROM read_csv(?, header = true, auto_detect = false, columns = ?, dateformat = ?)"
    database.execute("SET enable_progress_bar = false")
    database.execute(query, [str(FILE), TYPED, FORMS[form].get("date_format", "%Y-%m-%d")])


def by_us(database: duckdb.DuckDBPyConnection, _: str) -> None:
    Loader(database, str, Request(), "", datetime.now(UTC)).load(FILE.parent, CLAIMS, {}, lambda *_: [])


def through_a_mapping(database: duckdb.DuckDBPyConnection, _: str) -> None:
    entry = {"match": FILE.name, "columns": {name: name for name in TYPED}}
    request = Request.model_validate({"files": {"tables": {"medical_claim": entry}}})
    Loader(database, str, request, "", datetime.now(UTC)).load(FILE.parent, CLAIMS, {}, lambda *_: [])


def timed(load: Callable[[duckdb.DuckDBPyConnection, str], None], form: str) -> tuple[float, float]:
    """Seconds, and the peak in MiB."""
    Path("loaded.duckdb").unlink(missing_ok=True)
    start = time.perf_counter()
    with duckdb.connect("loaded.duckdb") as database:
        load(database, form)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def small_files(form: str) -> None:
    """Cuts the file's first lines into small files. Times all of `check` on them, as a folder of parts and mapped."""
    with FILE.open() as text:
        header, *lines = islice(text, 1 + SMALL_FILES * SMALL_FILE_LINES)
    FILE.unlink()
    (folder := FILE.with_suffix("")).mkdir()
    for number in range(SMALL_FILES):
        own = lines[number * SMALL_FILE_LINES :][:SMALL_FILE_LINES]
        (folder / f"part_{number:04}.csv").write_text("".join([header, *own]))
    entry = {"match": f"{folder.name}/*.csv", "columns": {name: name for name in TYPED}}
    for way, tables in {"as parts": {}, "through a mapping": {"medical_claim": entry}}.items():
        Path("tuva_dq.yml").write_text(yaml.safe_dump({"files": {"dir": str(folder.parent), "tables": tables}}))
        start = time.perf_counter()
        ended = subprocess.run([Path(sys.executable).with_name("tuva-dq"), "check"], capture_output=True, check=False)
        # The other tables are empty, so the status is 1.
        assert ended.returncode < 2, ended.stderr
        print(f"{SMALL_FILES:,} files, {form}, {way}: {time.perf_counter() - start:.1f} s", flush=True)
        shutil.rmtree(".tuva_dq")
    shutil.rmtree(folder)


def main(claim_lines: int) -> None:
    # A process for each job, so that the peak is that job's own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for form in FORMS:
            pool.submit(write, claim_lines, form).result()
            print(f"{claim_lines:,} lines, {form}: {FILE.stat().st_size / 1e6:,.0f} MB")
            loads = (by_duckdb, by_us, through_a_mapping)
            rounds = [[pool.submit(timed, load, form).result() for load in loads] for _ in range(REPEATS)]
            for load, runs in zip(loads, zip(*rounds, strict=True), strict=True):
                seconds, peak = (statistics.median(each) for each in zip(*runs, strict=True))
                print(f"  {load.__name__}: {seconds:.1f} s, {peak:,.0f} MiB", flush=True)
            small_files(form)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
