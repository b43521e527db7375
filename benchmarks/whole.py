"""Times the whole of `check` on a filled feed: beside the latest release's, with reuse, and at a tenth of the size.

python benchmarks/whole.py [CLAIM_LINES]
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from claims import RUN_SQL, TABLES, claims_file
from feed import AS_OF, filled_feed
from measuring import REPOSITORY, TUVA_DQ, Measured, once, quickest, workspace

RELEASE = "7a20ff9"
LITTLE_MEMORY = "3GB"
CHANGED = "UHC Medicaid 2"
"""One of the larger sources, with 13% of the lines."""
DELIVERY = f"""
    INSERT INTO input_layer.input_layer__medical_claim
    SELECT * REPLACE ('late ' || claim_id AS claim_id, paid_date + 31 AS paid_date)
    FROM input_layer.input_layer__medical_claim WHERE data_source = '{CHANGED}' AND paid_date >= '2024-12-01'
"""
ONE_READ = ";".join(f"SELECT sum(hash(*COLUMNS(*))) FROM input_layer.input_layer__{table.name}" for table in TABLES)


def timed(*command: str | Path) -> Measured:
    return quickest({"": command}, 1)[""]


def check(path: str, days_later: int = 0) -> Measured:
    return timed(TUVA_DQ, "check", "--warehouse", path, "--as-of", str(AS_OF.replace(day=AS_OF.day + days_later)))


def fresh_copy(claim_lines: int) -> str:
    return shutil.copy(filled_feed(claim_lines), "checked.duckdb")


def released(path: str) -> Measured:
    Path(RELEASE).mkdir(exist_ok=True)
    archive = subprocess.run(["git", "-C", REPOSITORY, "archive", RELEASE], capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", RELEASE], input=archive.stdout, check=True)
    program = f"import sys; sys.path.insert(0, '{RELEASE}'); import tuva_dq_assets.cli.entry as entry; entry.main()"
    return timed(sys.executable, "-c", program, "check", "--warehouse", path, "--as-of", str(AS_OF))


def in_little_memory(path: str) -> Measured:
    """DuckDB keeps what it has read for as long as it has room, so its peak says little of what it needs."""
    program = f"""
import tuva_dq_assets.cli.entry as entry, tuva_dq_assets.warehouse.engines.duckdb as engine
engine.DuckDB.session += ("SET memory_limit = '{LITTLE_MEMORY}'",)
entry.main()"""
    return timed(sys.executable, "-c", program, "check", "--warehouse", path, "--as-of", str(AS_OF))


def main(claim_lines: int) -> None:
    earlier = released(fresh_copy(claim_lines))
    print(f"{RELEASE}: {earlier}", flush=True)
    first = check(path := fresh_copy(claim_lines))
    print(f"a first check: {first}; {first.seconds / earlier.seconds:.2f} of {RELEASE}'s time", flush=True)

    unchanged, read = check(path, days_later=1), timed(sys.executable, "-c", RUN_SQL, path, ONE_READ)
    assert "Reused the stored counts of 10 of 10" in unchanged.output
    tiny = claims_file("tiny", 9, "n", stores_nulls=True)
    start_up = timed(TUVA_DQ, "check", "--warehouse", tiny, "--structural-only")
    reads = (unchanged - start_up).seconds / read.seconds
    print(f"nothing has changed: {unchanged}; less {start_up} to start, {reads:.1f} reads of {read}", flush=True)

    ((added,),) = json.loads(once([sys.executable, "-c", RUN_SQL, path, DELIVERY]).output)
    changed = check(path, days_later=2)
    assert added and "Reused the stored counts of 9 of 10" in changed.output
    print(f"one source has changed: {changed}; {changed.seconds / first.seconds:.2f} of the first", flush=True)

    limited = in_little_memory(fresh_copy(claim_lines))
    assert limited.output.splitlines()[-1] == first.output.splitlines()[-1]
    print(f"a first check with a memory_limit of {LITTLE_MEMORY}: {limited}", flush=True)

    tenth = check(fresh_copy(claim_lines // 10))
    print(f"a tenth of the lines: {tenth}; ten times as many take {first.seconds / tenth.seconds:.1f} times as long")


if __name__ == "__main__":
    with workspace("logical"):
        main(int(sys.argv[1]) if sys.argv[1:] else 20_000_000)
