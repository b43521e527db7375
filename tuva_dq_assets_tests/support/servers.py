"""Real servers, on loopback."""

import importlib.util
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

PASSWORD = "pw-s3cret"


def absent(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return result


@dataclass
class Postgres:
    binaries: Path
    folder: Path
    port: int

    @property
    def url(self):
        return f"postgresql://tuva:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def call(self, program, *arguments):
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        subprocess.run(
            [self.binaries / program, *arguments], check=True, user=user, cwd=self.folder, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        self.call("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.call("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")


@contextmanager
def postgres(binaries=None, authentication="scram-sha-256"):
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")) or list(filter(None, [shutil.which("pg_ctl")]))
    if not (binaries or installed):
        absent("PostgreSQL")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(binaries or Path(installed[-1]).resolve().parent, Path(folder), free_port())
        server.folder.chmod(0o777)
        (server.folder / "password").write_text(PASSWORD)
        server.call(
            "initdb",
            "data",
            "-U",
            "tuva",
            "--pwfile=password",
            "-A",
            authentication,
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        server.start()
        try:
            yield server
        finally:
            server.stop()


# On tiny tables, compiling, re-planning and describing a query would take longer than running it.
_FOR_TINY_TABLES = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "1000",
    "spark.sql.artifact.isolation.enabled": "false",
    # Hadoop starts a `chmod` for every file and folder that it makes.
    "spark.hadoop.hive.warehouse.subdir.inherit.perms": "false",
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
    "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
}
_SHORT_LIVED_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Djdk.lang.Process.launchMechanism=vfork"
)


@contextmanager
def spark(executors=0, tiny_tables=True):
    """The Thrift server. Without `executors`, each of which is another JVM, it runs two tasks at a time itself."""
    found = importlib.util.find_spec("pyspark")
    if not (found and shutil.which("java")):
        absent("Spark")
    home, port = Path(found.origin).parent, free_port()
    environment = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "SPARK_SCALA_VERSION": "2.13",
        "JAVA_TOOL_OPTIONS": _SHORT_LIVED_JVM if tiny_tables else "",
    }
    settings = _FOR_TINY_TABLES if tiny_tables else {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Path(folder, "log").open("w") as log:
        command = [
            home / "bin" / "spark-submit",
            f"--master=local-cluster[{executors},1,1024]" if executors else "--master=local[2]",
            "--driver-memory=3g",
            "--class=org.apache.spark.sql.hive.thriftserver.HiveThriftServer2",
            *("--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2"),
            *("--conf", f"spark.sql.warehouse.dir={folder}/warehouse"),
            *(f"--conf={name}={value}" for name, value in settings.items()),
            *("--conf", "spark.sql.leafNodeDefaultParallelism=2", "--conf", "spark.log.level=WARN"),
            "spark-internal",
            *(
                "--hiveconf",
                "hive.server2.thrift.bind.host=127.0.0.1",
                "--hiveconf",
                f"hive.server2.thrift.port={port}",
            ),
        ]
        environment["SPARK_WORKER_DIR"] = folder
        server = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            wait_for(lambda: listening(port) or server.poll() is not None)
            assert server.poll() is None, Path(log.name).read_text()[-3000:]
            yield f"hive://127.0.0.1:{port}"
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


@contextmanager
def preloaded_dbt():
    """The environment in which `dbt` starts at once."""
    preloading = Path(__file__).with_name("preloading")
    with tempfile.TemporaryDirectory() as folder:
        address = Path(folder, "socket")
        command = [sys.executable, "-u", preloading / "server.py", address]
        own = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
        server = subprocess.Popen(command, env=own | {"DO_NOT_TRACK": "1"}, start_new_session=True)
        try:
            wait_for(address.exists)
            paths = filter(None, [str(preloading), os.environ.get("PYTHONPATH")])
            yield {"PRELOADED_DBT": str(address), "PYTHONPATH": os.pathsep.join(paths)}
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
