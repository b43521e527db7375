"""Times whole processes."""

import compileall
import os
import subprocess
import sysconfig
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts"))
TUVA_DQ = SCRIPTS / "tuva-dq"
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "SODA_CORE_TELEMETRY_ENABLED": "false", "GX_ANALYTICS_ENABLED": "false"}

Command = Sequence[str | Path]


@dataclass(frozen=True, order=True)
class Measured:
    seconds: float
    mebibytes: float
    output: str = ""

    def __sub__(self, other: "Measured") -> "Measured":
        return Measured(self.seconds - other.seconds, self.mebibytes - other.mebibytes)

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:,.0f} MiB"


def once(command: Command) -> Measured:
    """Exit status 1 is a verdict, and no error."""
    with Path("stderr.log").open("w") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, env=os.environ | NO_TELEMETRY
        )
        with process.stdout as stdout:
            output = stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode, errors = os.waitstatus_to_exitcode(status), Path(log.name).read_text()
    assert process.returncode in (0, 1) and "Traceback" not in errors, errors[-3000:]
    return Measured(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def quickest(commands: Mapping[str, Command], repeats: int) -> dict[str, Measured]:
    """They take turns, so that a slow spell of the machine falls on all alike."""

    def after_a_pause(command: Command) -> Measured:
        # A virtual machine keeps freed memory for a few seconds, which favours whatever follows a large process.
        time.sleep(4)
        return once(command)

    rounds = [{name: after_a_pause(command) for name, command in commands.items()} for _ in range(repeats)]
    return {name: min(each[name] for each in rounds) for name in commands}


@contextmanager
def workspace(name: str) -> Iterator[None]:
    """A folder that is kept, since making the data takes longer than measuring."""
    folder = REPOSITORY / ".tuva_dq" / "benchmarks" / name
    folder.mkdir(parents=True, exist_ok=True)
    # An installed package has bytecode, and a checkout may not.
    compileall.compile_dir(REPOSITORY / "tuva_dq_assets", quiet=1)
    with chdir(folder):
        yield
