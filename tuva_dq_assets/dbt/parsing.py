"""Has dbt parse the project, when something has changed."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from tuva_dq_assets.dbt.invocation import invoke
from tuva_dq_assets.dbt.manifest import Manifest
from tuva_dq_assets.dbt.project import Project

_KEPT_WORK_DIRS = 8
_PROJECT_FILES = (".sql", ".yml", ".yaml", ".py", ".md", ".jinja", ".csv")
_ENV_VAR = re.compile(rb"""env_var\(\s*\\?['"]+(\w+)""")


def parsed_manifest(project: Project) -> Manifest:
    work_dir = project.state.create("dbt", project.work_dir.name)
    stamp, manifest = work_dir / "fingerprint", project.manifest_file
    with FileLock(work_dir / "lock"):
        fingerprint = project_fingerprint(project)
        if not (manifest.exists() and stamp.exists() and stamp.read_bytes() == fingerprint):
            stamp.unlink(missing_ok=True)
            list(invoke(project, ["parse"]))
            stamp.write_bytes(fingerprint)
        work_dir.touch()
        # By their names, since `state_dir` may hold a `dbt` folder of the user's own.
        newest_first = sorted(
            work_dir.parent.glob(16 * "[0-9a-f]"), key=lambda path: path.stat().st_mtime, reverse=True
        )
        for unused in newest_first[_KEPT_WORK_DIRS:]:
            shutil.rmtree(unused, ignore_errors=True)
        return Manifest.read(manifest)


def project_fingerprint(project: Project) -> bytes:
    """Covers the project's files, its profile, and the environment variables that they read."""
    digest = hashlib.sha256(project.executable.encode())
    variables = {name for name in os.environ if name.startswith("DBT_")}
    for path in [project.profiles_dir / "profiles.yml", *_project_files(project)]:
        # A seed's name matters to the manifest, but its rows, which can be many, do not.
        content = path.read_bytes() if path.suffix != ".csv" and path.exists() else b""
        digest.update(os.fsencode(path) + b"\0" + content)
        variables |= {name.decode() for name in _ENV_VAR.findall(content)}
    digest.update(repr([(name, os.environ.get(name)) for name in sorted(variables)]).encode())
    return digest.hexdigest().encode()


def _project_files(project: Project) -> Iterator[Path]:
    visited = set()
    for folder, subfolders, files in os.walk(project.folder, followlinks=True):
        here = Path(folder)
        # Local packages are links, which can lead back to the project.
        if here.resolve() in visited or "pyvenv.cfg" in files:
            subfolders.clear()
            continue
        visited.add(here.resolve())
        outputs = ("target", "logs", "node_modules") if "dbt_project.yml" in files else ()
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in outputs)
        yield from (
            here / name
            for name in sorted(files)
            if name == ".dbtignore" or (name.lower().endswith(_PROJECT_FILES) and not name.startswith("."))
        )
