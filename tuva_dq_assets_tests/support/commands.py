"""Calls `tuva-dq` as users do."""

import json
import signal
import subprocess
import sysconfig
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from click.testing import CliRunner

from tuva_dq_assets.cli.main import main

SCRIPTS = Path(sysconfig.get_path("scripts"))
REPOSITORY = Path(__file__).parents[2]


@dataclass
class Ended:
    status: int
    stdout: str
    stderr: str

    @cached_property
    def json(self):
        return json.loads(self.stdout)

    def rows(self, relation):
        assert self.status != 2, self.stderr
        return sorted((tuple(row.values()) for row in self.json[relation]), key=repr)

    def refused(self, *words):
        """Exit 2, saying all of `words`, with no traceback."""
        assert self.status == 2, self.stdout + self.stderr
        assert "Traceback" not in self.stderr
        for word in words:
            assert word in self.stderr, self.stderr
        return self


def tuva_dq(*arguments, typed=None):
    """In this process, which is quicker."""
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], typed, catch_exceptions=False)
    return Ended(result.exit_code, result.stdout, result.stderr)


def heed_ctrl_c():
    """For `preexec_fn`. A shell's background job ignores SIGINT, and so would every process that a test starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(*arguments, program=SCRIPTS / "tuva-dq", **options):
    return subprocess.Popen([program, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def ended(process):
    stdout, stderr = process.communicate(timeout=600)
    return Ended(process.returncode, stdout, stderr)
