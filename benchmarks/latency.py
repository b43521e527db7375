"""Times `check` on PostgreSQL with a second added to each call, as on a cloud warehouse.

python benchmarks/latency.py
"""

import time
from contextlib import closing
from pathlib import Path

import duckdb
import sqlalchemy as sa
from measuring import TUVA_DQ, once, workspace

from tuva_dq_assets.pipeline.check import check
from tuva_dq_assets.results.vocabulary import State
from tuva_dq_assets.settings import Request
from tuva_dq_assets_tests.support import servers
from tuva_dq_assets_tests.support.database import Database


def copy_the_demo(server: Database) -> None:
    once([TUVA_DQ, "demo", "in", "--claim-lines", "6000"])
    once([TUVA_DQ, "check", "--files", "in", "--warehouse", "demo.duckdb", "--structural-only"])
    listing = "SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema IN ?"
    with duckdb.connect("demo.duckdb") as demo:
        for name in map(".".join, demo.execute(listing, [["input_layer", "terminology"]]).fetchall()):
            columns = ", ".join(f'"{each[0]}" {each[1]}' for each in demo.sql(f"DESCRIBE {name}").fetchall())
            server.create_table(name, columns.replace("DOUBLE", "double precision"))
            demo.execute(f"COPY {name} TO 'table.csv'")
            with closing(server.connect()) as connection, Path("table.csv").open() as file:
                connection.cursor().copy_expert(f"COPY {name} FROM STDIN CSV HEADER", file)
    server.sql("ANALYZE")


def main(url: str) -> None:
    copy_the_demo(Database("postgres", url, ""))
    check(Request(warehouse=url), "first")
    calls = []
    sa.event.listen(sa.Engine, "before_cursor_execute", lambda *_: calls.append(time.sleep(1)))
    for label, domains, threads in (("claims", ["claims"], 4), ("15 tables", None, 4), ("15 tables", None, 1)):
        calls.clear()
        start = time.perf_counter()
        outcome = check(Request(warehouse=url, domains=domains, threads=threads, input_layer_moved=True), "next")
        assert outcome.status.state is State.READY, outcome.status.message
        print(f"{label}, threads: {threads}: {len(calls)} calls, {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    with workspace("latency"), servers.postgres() as postgres:
        main(postgres.url)
