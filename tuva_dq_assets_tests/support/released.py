"""Runs an earlier release, taken from this repository's history."""

import os
import subprocess
import sys

from tuva_dq_assets_tests.support.commands import REPOSITORY, ended, start
from tuva_dq_assets_tests.support.servers import absent

FORMAT_1 = "c4a9971"
LATEST_RELEASE = "7a20ff9"


def release_at(commit, folder):
    """A function that calls that release's `tuva-dq`."""
    archive = subprocess.run(["git", "-C", REPOSITORY, "archive", commit], capture_output=True)
    if archive.returncode:
        absent(f"The commit {commit}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    code = (
        f"import tuva_dq_assets.cli.entry as entry, sys;assert entry.__file__.startswith({str(folder)!r}); entry.main()"
    )
    # `make test-oldest` lays its DuckDB over the locked one, and the release must write files that it can read.
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}
    return lambda *arguments: ended(start("-c", code, *arguments, program=sys.executable, env=os.environ | environment))
