"""Python runs this as each process of a test starts. A call of `dbt` is handed to `server.py`."""

import gc
import json
import os
import socket
import sys

# As the `tuva-dq` script does, for Dagster's processes.
gc.set_threshold(100_000)

if (address := os.environ.get("PRELOADED_DBT")) and sys.argv[0].endswith("/bin/dbt"):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b" "], [0, 1, 2])
        server.sendall(json.dumps([sys.argv, os.path.realpath("."), dict(os.environ)]).encode() + b"\n")
        status = server.recv(1)
    os._exit(status[0] if status else 2)
