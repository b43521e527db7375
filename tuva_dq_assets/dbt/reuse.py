"""Finds a manifest for `check`, which never parses."""

import hashlib
import json
import os
import re
import struct
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from pprint import pformat
from typing import Any

from tuva_dq_assets.dbt.manifest import Manifest, Node
from tuva_dq_assets.dbt.project import Project
from tuva_dq_assets.errors import TuvaDqError

_NAME_PARTS = ("database", "schema", "alias")
_VAR = re.compile(r"""\bvar\(\s*['"](\w+)""")


@dataclass(frozen=True)
class Target:
    """What is known of the target that is to be checked."""

    adapter: str
    schema_prefix: str | None
    database: str | None = None
    schema: str | None = None


def manifests_of(project: Project) -> list[Path]:
    target_path = os.environ.get("DBT_TARGET_PATH") or project.config.get("target-path", "target")
    return list(filter(Path.exists, (project.manifest_file, project.folder / target_path / "manifest.json")))


def existing_manifest(project: Project, target: Target) -> Manifest:
    """Returns the newer of ours and dbt's own, unless it was made for another target or other vars."""
    cause = f"There is no dbt manifest for the target {project.target_name} and these vars."
    for path in sorted(manifests_of(project), key=lambda path: -path.stat().st_mtime):
        manifest = Manifest.read(path)
        is_ours, arguments = path.parent == project.work_dir, _arguments(manifest, path)
        difference = None if is_ours else _difference(project, manifest, arguments, target)
        if difference := difference or _other_project_vars(project, manifest, path):
            cause = f"{path} was made {difference}."
        elif is_ours or arguments is not None or _was_parsed_alike(project, manifest, path):
            return manifest
        else:
            cause = f"{path} bears no sign of this target and these vars, and others can name other tables."
    raise TuvaDqError(
        cause,
        "Give the `--target` and `--vars` that built the input layer, and run `dbt compile` with them, or build it "
        "with `tuva-dq run`. If the manifest was made elsewhere with the same, name it in `dbt.manifest`.",
    )


def given_manifest(project: Project, path: Path, target: Target, *, is_all_built: bool) -> Manifest:
    """Another target's would have the wrong wrappers checked. A build compares the name of each model that it makes."""
    next_step = "Run `dbt parse` with the target and vars of these settings, and name its manifest in `dbt.manifest`."
    if not path.is_file():
        raise TuvaDqError(f"There is no manifest {path}.", next_step)
    manifest = Manifest.read(path)
    arguments = _arguments(manifest, path)
    if difference := _difference(project, manifest, arguments, target) or _other_project_vars(project, manifest, path):
        raise TuvaDqError(f"{path} was made {difference}.", next_step)
    is_sure = is_all_built or arguments is not None or _was_parsed_alike(project, manifest, path)
    if not is_sure and (names := _naming_vars(manifest)):
        raise TuvaDqError(
            f"The wrappers' names depend on vars ({', '.join(names)}), and {path} bears no sign of these settings'.",
            "Run `dbt compile` with their target and vars, and keep its run_results.json beside the manifest.",
        )
    return manifest


def _difference(project: Project, manifest: Manifest, arguments: dict[str, Any] | None, target: Target) -> str | None:
    return _other_arguments(project, arguments) or _other_place(manifest, target)


def _arguments(manifest: Manifest, path: Path) -> dict[str, Any] | None:
    """A manifest does not record its target or vars, but the results of the same dbt call do."""
    try:
        results = json.loads(path.with_name("run_results.json").read_bytes())
    except (OSError, ValueError):
        return None
    is_same_call = results["metadata"]["invocation_id"] == manifest.document["metadata"]["invocation_id"]
    return dict(results["args"]) if is_same_call else None


def _was_parsed_alike(project: Project, manifest: Manifest, path: Path) -> bool:
    """`dbt parse` leaves no results, but dbt 1 keeps a checksum of its arguments for its next parse.

    A dbt that makes that checksum in another way has its manifest refused, and never taken wrongly. The file
    speaks for the manifest only if it has the same times at which the wrappers were parsed, as msgpack's doubles.
    """
    saved = _saved_parse(path)
    if not all(struct.pack(">d", node.get("created_at", -1)) in saved for node in _wrappers(manifest)):
        return False
    targets = [project.target_name, *([""] if project.target_name == project.default_target else [])]
    profiles = [project.profile_name, *([] if project.profile else [""])]
    calls = product([pformat(dict(project.vars))], profiles, targets, [manifest.document["metadata"]["dbt_version"]])
    return any(hashlib.sha256("\0".join(each).encode()).hexdigest().encode() in saved for each in calls)


def _saved_parse(manifest: Path) -> bytes:
    path = manifest.with_name("partial_parse.msgpack")
    return path.read_bytes() if path.is_file() else b""


def _other_project_vars(project: Project, manifest: Manifest, path: Path) -> str | None:
    """The vars in dbt_project.yml are no arguments, but dbt 1 keeps a checksum of that file too."""
    if not (names := _naming_vars(manifest)) or not (saved := _saved_parse(path)):
        return None
    checksum = hashlib.sha256((project.folder / "dbt_project.yml").read_text(encoding="utf-8").encode()).hexdigest()
    return None if checksum.encode() in saved else f"with another dbt_project.yml, which may set {', '.join(names)}"


def _wrappers(manifest: Manifest) -> list[Node]:
    return [node for node in manifest.models.values() if node["name"].startswith("input_layer__")]


def _naming_vars(manifest: Manifest) -> list[str]:
    """Returns the vars that may decide where a wrapper is, but for the prefix, which `_other_place` compares."""
    macros, wrappers = dict(manifest.document["macros"]), _wrappers(manifest)
    texts = [str(node.get("unrendered_config", {}).get(part)) for node in wrappers for part in _NAME_PARTS]
    called = [key for key in macros if key.endswith(tuple(f"generate_{part}_name" for part in _NAME_PARTS))]
    for node in wrappers:
        # What a model's own `config` sets is recorded only as it was rendered.
        if re.search(rf"""\b({"|".join(_NAME_PARTS)})['"]?\s*[=:]""", node["raw_code"]):
            texts.append(node["raw_code"])
            called += node["depends_on"]["macros"]
    while called:
        if macro := macros.pop(called.pop(), None):
            texts.append(macro["macro_sql"])
            called += macro["depends_on"]["macros"]
    return sorted({*_VAR.findall(" ".join(texts))} - {"tuva_schema_prefix"})


def _other_arguments(project: Project, arguments: dict[str, Any] | None) -> str | None:
    if arguments is None:
        return None
    target = arguments.get("target") or project.default_target
    if target != project.target_name and (project.has_profile or project.target):
        return f"for the target {target}, not {project.target_name}"
    theirs, ours = arguments.get("vars") or {}, json.loads(json.dumps(dict(project.vars), default=str))
    if differing := sorted(name for name in {*theirs, *ours} if theirs.get(name) != ours.get(name)):
        return f"with other vars ({', '.join(differing)})"
    return None


def _other_place(manifest: Manifest, target: Target) -> str | None:
    """Where models take their database and schema from the target, they show which target it was."""
    if (adapter := manifest.document["metadata"].get("adapter_type")) != target.adapter:
        return f"for {adapter}, not {target.adapter}"
    overridden = {
        macro["name"].rpartition("__")[2]
        for macro in manifest.document["macros"].values()
        if macro["package_name"] != "dbt"
    }
    for node in manifest.models.values():
        config = node["config"]
        prefixed = re.fullmatch(r"(?:(.+)_)?input_layer", str(config.get("schema")).strip())
        if prefixed and node["name"].startswith("input_layer__") and prefixed[1] != target.schema_prefix:
            return f"with another tuva_schema_prefix (its wrappers are in {node['schema']})"
        follows_target = not config.get("database") and "generate_database_name" not in overridden
        if follows_target and target.database and str(node["database"]).lower() != target.database.lower():
            return f"for the database {node['database']}, not {target.database}"
        schema = "_".join(str(part).strip() for part in (target.schema, config.get("schema")) if part is not None)
        if target.schema and "generate_schema_name" not in overridden and node["schema"] != schema:
            return f"for the schema {node['schema']}, not {schema}"
    return None
