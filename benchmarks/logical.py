"""Times the claims tables' Logical tests in shared scans against one query per test.

python benchmarks/logical.py [CLAIM_LINES]
"""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from sqlglot import exp

from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.demo.writing import write_demo
from tuva_dq_assets.engine.evaluation import evaluate
from tuva_dq_assets.engine.rule import NotEvaluated
from tuva_dq_assets.logical.calendar import date_parameters
from tuva_dq_assets.logical.catalog import tests_of
from tuva_dq_assets.pipeline.check import check
from tuva_dq_assets.pipeline.logical_steps import readables_of
from tuva_dq_assets.pipeline.planning import make_plan
from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.settings import Request

WAREHOUSE = ".tuva_dq/warehouse.duckdb"
AS_OF = datetime(2025, 6, 30, tzinfo=UTC)


@contextmanager
def timed(label: str, seconds: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[label] = time.perf_counter() - start
    print(f"{label:<45}{seconds[label]:8.1f} s", flush=True)


def load_demo(claim_lines: int) -> None:
    write_demo(Path("in"), load_contract("1.0"), claim_lines=claim_lines)
    check(Request(files={"dir": "in"}, domains=["claims"], structural_only=True), "load")


def run_tests(memory_limit: str | None, together: bool) -> dict[str, list[tuple]]:
    plan = make_plan(Request(warehouse=WAREHOUSE, as_of=AS_OF), builds=False)
    rules = [test.rule(date_parameters(AS_OF.date())) for table in plan.tables for test in tests_of(table)]
    run = Run(plan, "benchmark")
    with run.warehouse as warehouse:
        if memory_limit:
            warehouse.execute([exp.Command(this="SET", expression=f"memory_limit = '{memory_limit}'")])
        readables = readables_of(run.context)
        measured = {}
        for batch in [rules] if together else [[rule] for rule in rules]:
            measured |= evaluate(warehouse, batch, readables)
    assert not [counts for counts in measured.values() if isinstance(counts, NotEvaluated)], measured
    return {name: sorted(tuple(vars(each).values()) for each in counts) for name, counts in measured.items()}


def crowd(size: int) -> None:
    """One member with `size` spans, and one claim with as many lines."""
    with duckdb.connect(WAREHOUSE) as database:
        for table, changed in (
            ("eligibility", f"DATE '{date(2024, 6, 1) - timedelta(size)}' + n::INT AS enrollment_start_date"),
            ("medical_claim", "n AS claim_line_number"),
        ):
            first = f"(FROM raw.{table} ORDER BY person_id LIMIT 1)"
            rows = f"SELECT one.* REPLACE ({changed}) FROM {first} one, range({size}) numbers(n)"
            database.execute(f"CREATE OR REPLACE TABLE raw.{table} AS {rows}")


def main(claim_lines: int) -> None:
    seconds: dict[str, float] = {}
    load_demo(claim_lines)
    with timed("shared scans", seconds):
        shared = run_tests(None, together=True)
    with timed("shared scans, 2 GB memory limit", seconds):
        assert run_tests("2GB", together=True) == shared
    with timed("one query per test", seconds):
        assert run_tests(None, together=False) == shared
    ratio = seconds["one query per test"] / seconds["shared scans"]
    print(f"{len(shared)} tests on {claim_lines:,} claim lines: shared scans are {ratio:.1f} times as fast")
    shutil.rmtree("in")
    load_demo(300)
    for size in (10, 10_000):
        crowd(size)
        with timed(f"a member and a claim of {size:,} rows each", seconds):
            run_tests(None, together=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main(int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
