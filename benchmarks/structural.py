"""Times `check --structural-only`, as a whole process, against the specification's two scans as plain SQL.

python benchmarks/structural.py [CLAIM_LINES]
"""

import json
import os
import subprocess
import sys
import sysconfig
import time
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tuva_dq_assets.contract.loading import load_contract

REPEATS = 3
PLAIN_SQL = """
    SELECT data_source, COUNT(*) FROM input_layer.input_layer__medical_claim GROUP BY 1;
    SELECT SUM(IF(n > 1, n, 0)), SUM(IF(claim_id IS NULL, n, 0)), SUM(IF(claim_line_number IS NULL, n, 0))
    FROM (SELECT claim_id, claim_line_number, data_source, COUNT(*) AS n
          FROM input_layer.input_layer__medical_claim GROUP BY ALL)
    GROUP BY data_source
"""
RUN_SQL = """
import duckdb, sys
with duckdb.connect(sys.argv[1]) as database:
    database.execute("SET enable_progress_bar = false")
    print(sum(row[0] for row in database.execute(sys.argv[2]).fetchall()))
"""


@dataclass(frozen=True, order=True)
class Measured:
    seconds: float
    mebibytes: float
    output: str


def measure(*command: str) -> Measured:
    """The quickest of a few runs."""

    def once() -> Measured:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        return Measured(time.perf_counter() - start, usage.ru_maxrss / 1024, output)

    return min(once() for _ in range(REPEATS))


def create(path: str, lines: int, key_number: str) -> None:
    """Every column of the contract, with only the keys filled. `key_number` says which key line `n` has."""
    statements = ["CREATE SCHEMA input_layer"]
    for table in load_contract("1.0", ["eligibility", "medical_claim", "pharmacy_claim"]).tables:
        keys = {"data_source": "'source ' || k // 3 % 3", "claim_line_number": "1 + k % 3"}
        values = (
            f"CAST({keys.get(each.name, 'NULL' if not each.is_primary_key else by_type(each.data_type))} "
            f'AS {each.data_type.replace("number", "double")}) AS "{each.name}"'
            for each in table.columns
        )
        count, number = (lines, key_number) if table.name == "medical_claim" else (3, "3 * n")
        rows = f"SELECT {', '.join(values)} FROM (SELECT {number} AS k FROM range({count}) numbers(n))"
        statements.append(f"CREATE TABLE input_layer.input_layer__{table.name} AS {rows}")
    subprocess.run([sys.executable, "-c", RUN_SQL, path, ";".join(statements)], check=True, capture_output=True)


def by_type(data_type: str) -> str:
    return "DATE '2024-01-01'" if data_type == "date" else "'C' || lpad((k // 3)::text, 11, '0')"


def compare(lines: int, key_number: str) -> tuple[Measured, Measured]:
    create("claims.duckdb", lines, key_number)
    program = str(Path(sysconfig.get_path("scripts"), "tuva-dq"))
    ours = measure(program, "check", "--warehouse", "claims.duckdb", "--structural-only", "--json")
    plain = measure(sys.executable, "-c", RUN_SQL, "claims.duckdb", PLAIN_SQL)
    counts = json.loads(ours.output)["structural_primary_key_failure_counts"]
    assert sum(each["failed_record_count"] for each in counts) == int(plain.output)
    Path("claims.duckdb").unlink()
    return ours, plain


def main(lines: int) -> None:
    imports = measure(sys.executable, "-c", "import duckdb, sqlalchemy, sqlglot")
    start_up = compare(9, "n")
    print(f"start-up {start_up[0].seconds:.2f} s, {start_up[0].seconds / imports.seconds:.1f} times the bare imports")
    cases = {
        "a few duplicates": "IF(n % 1000000 = 1, n - 1, n)",
        "every row doubled": "n // 2",
        "one key in a quarter of the rows": "IF(n % 4 = 0, 0, n)",
    }
    for label, key_number in cases.items():
        for name, whole, empty in zip(("tuva-dq", "plain SQL"), compare(lines, key_number), start_up, strict=True):
            net = f"net {whole.seconds - empty.seconds:.2f} s, {whole.mebibytes - empty.mebibytes:,.0f} MiB"
            print(f"{label:<34}{name:<11}{whole.seconds:6.2f} s {whole.mebibytes:6,.0f} MiB; {net}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main(int(sys.argv[1]) if sys.argv[1:] else 20_000_000)
