"""DuckDB files of claims whose keys are filled, and whose other columns are null."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tuva_dq_assets.contract.loading import load_contract
from tuva_dq_assets.contract.model import Column

TABLES = load_contract("1.0", ["eligibility", "medical_claim", "pharmacy_claim"]).tables
A_FEW = "IF(n % 1000000 = 1, n - 1, n)"
"""A key number with which one line in a million repeats the key before it."""
RUN_SQL = """
import duckdb, json, sys
with duckdb.connect(sys.argv[1]) as database:
    database.execute("SET enable_progress_bar = false")
    print(json.dumps(database.execute(sys.argv[2]).fetchall()))
"""


def claims_file(name: str, lines: int, key_number: str, *, stores_nulls: bool = False) -> str:
    """`key_number` says which key line `n` has. Storing the null columns is slow, so by default a view adds them."""
    path = Path(f"{name}_{lines}.duckdb")
    if not path.exists():
        # In a process of its own: a child's peak memory is never less than its parent's.
        partial = Path("partial", path)
        partial.parent.mkdir(exist_ok=True)
        partial.unlink(missing_ok=True)
        sql = ";".join(statements(lines, key_number, stores_nulls))
        subprocess.run([sys.executable, "-c", RUN_SQL, partial, sql], check=True, capture_output=True)
        partial.replace(path)
    return str(path)


def statements(lines: int, key_number: str, stores_nulls: bool) -> Iterator[str]:
    yield "CREATE SCHEMA input_layer"
    for table in TABLES:
        count, number = (lines, key_number) if table.name == "medical_claim" else (3, "3 * n")
        keys = (f'CAST({_key(each)} AS {kind(each)}) AS "{each.name}"' for each in table.columns if each.is_primary_key)
        nulls = (f'CAST(NULL AS {kind(each)}) AS "{each.name}"' for each in table.columns if not each.is_primary_key)
        numbers = f"SELECT {number} AS k FROM range({count}) numbers(n)"
        yield f"CREATE TABLE main.{table.name} AS SELECT {', '.join(keys)} FROM ({numbers})"
        whole = f"SELECT *, {', '.join(nulls)} FROM main.{table.name}"
        yield f"CREATE {'TABLE' if stores_nulls else 'VIEW'} input_layer.input_layer__{table.name} AS {whole}"


def kind(column: Column) -> str:
    return column.data_type.replace("number", "double")


def _key(column: Column) -> str:
    by_type = "DATE '2024-01-01'" if column.data_type == "date" else "'C' || lpad((k // 3)::text, 11, '0')"
    return {"data_source": "'source ' || k // 3 % 3", "claim_line_number": "1 + k % 3"}.get(column.name, by_type)
