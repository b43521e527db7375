"""Starts dbt once, and forks for each call. On a small project, most of a call is importing and compiling.

python server.py SOCKET
"""

import atexit
import gc
import json
import os
import select
import shutil
import socket
import socketserver
import sys
import threading
from pathlib import Path

PROFILE = "payer: {target: dev, outputs: {dev: {type: duckdb}}}"


def dbt():
    from dbt.cli.main import cli

    try:
        cli()
    except SystemExit as ending:
        return ending.code or 0


def warm_up(folder):
    from dbt_common.tests import enable_test_caching

    # With this, dbt parses the text of each macro once.
    enable_test_caching()
    os.chdir(shutil.copytree(Path(__file__).parents[1] / "connector", folder))
    Path("profiles.yml").write_text(PROFILE)
    # dbt compiles code for each kind of node when it first meets one, and again when it first reads one back.
    with Path("dbt_project.yml").open("a") as project:
        project.write("on-run-start: ['select 1']\n")
    for _ in range(2):
        # The static parser starts threads, which a fork would lack and wait for.
        sys.argv[:] = ["dbt", "parse", "--quiet", "--log-level-file=none", "--no-static-parser"]
        assert dbt() == 0
    gc.freeze()


class Call(socketserver.StreamRequestHandler):
    def handle(self):
        _, streams, *_ = socket.recv_fds(self.request, 1, 3)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        sys.argv[:], folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        threading.Thread(target=self.die_with_the_caller, daemon=True).start()
        status = dbt()
        # The caller must not end before DuckDB's file is closed, which dbt leaves to its own end.
        atexit._run_exitfuncs()
        gc.collect()
        self.wfile.write(bytes([status]))

    def die_with_the_caller(self):
        """A real dbt is the process that is killed."""
        self.request.recv(1)
        os._exit(1)


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    pass


if __name__ == "__main__":
    with Server(sys.argv[1], Call) as server:
        # Tests that never call dbt do not pay for it.
        select.select([server], [], [])
        warm_up(Path(sys.argv[1]).with_name("project"))
        server.serve_forever()
