"""Imports dbt once, and forks for each call. Over half of a call on a small project is that import.

python server.py SOCKET
"""

import atexit
import gc
import json
import os
import socket
import socketserver
import sys
from importlib import import_module

MODULES = ("cli.main", "task.run", "task.test", "task.build", "adapters.duckdb", "adapters.postgres")


class Call(socketserver.StreamRequestHandler):
    def handle(self):
        _, streams, *_ = socket.recv_fds(self.request, 1, 3)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        sys.argv[:], folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        try:
            import_module("dbt.cli.main").cli()
        except SystemExit as ending:
            status = ending.code or 0
        # The caller must not end before DuckDB's file is closed, which dbt leaves to its own end.
        atexit._run_exitfuncs()
        gc.collect()
        self.wfile.write(bytes([status]))


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    pass


if __name__ == "__main__":
    with Server(sys.argv[1], Call) as server:
        for name in MODULES:
            import_module(f"dbt.{name}")
        gc.freeze()
        server.serve_forever()
