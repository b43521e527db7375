"""Reads a contract from dbt YAML or a dbt manifest, and validates it."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from tuva_dq_assets.contract.families import Family
from tuva_dq_assets.contract.model import DATA_SOURCE, DOMAIN_OF_TABLE, Column, Contract, Table, wrapper_name
from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.paths import bundled
from tuva_dq_assets.settings.yaml_text import read_own_yaml, read_yaml

Model = Mapping[str, Any]
"""A dbt model, as YAML or the manifest describes it."""

BUNDLED = {
    "1.0": bundled("dbt_project") / "models" / "input_layer" / "contract.yml",
    "0.18": Path(__file__).with_name("tuva_0_18.yml"),
}
_SUPPLY_ONE = (
    "Supply a valid one with `--contract 1.0`, `--contract 0.18` or `--contract PATH`. "
    "`tuva-dq contract show 1.0 > contract.yml` writes one to start from."
)


def load_contract(name: str, tables: Sequence[str] | None = None) -> Contract:
    """`name` is a bundled version or a path. Without `tables`, every table that it declares is loaded."""
    models = _bundled_models(name) if name in BUNDLED else _read_models(Path(name))
    if tables is None:
        declared = [model.get("name") for model in models]
        tables = [table for table in DOMAIN_OF_TABLE if wrapper_name(table) in declared] or [*DOMAIN_OF_TABLE]
    return contract_from_models(name, models, tables)


def contract_from_models(
    name: str, models: Sequence[Model], tables: Sequence[str], repair: Callable[[Table], Table] = lambda table: table
) -> Contract:
    """Validates the enabled tables alone, and reports all their defects together."""
    valid, defects = [], []
    for table in tables:
        declarations = [model for model in models if model.get("name") == wrapper_name(table)]
        if len(declarations) != 1:
            defects.append(f"{table}: {wrapper_name(table)} is declared {len(declarations)} times, not once")
            continue
        declared = repair(Table(table, tuple(_column(entry) for entry in _mappings(declarations[0].get("columns")))))
        defects += [f"{table}: {defect}" for defect in _defects(declared.columns)]
        valid.append(declared)
    if defects:
        raise TuvaDqError("\n  ".join([f"The contract {name} is not valid:", *defects]), _SUPPLY_ONE)
    return Contract(name, tuple(valid))


def to_dbt_yaml(contract: Contract) -> str:
    def entry(column: Column) -> dict[str, Any]:
        key = {"is_primary_key": True} if column.is_primary_key else {}
        return {"name": column.name, "config": {"meta": {"data_type": column.data_type, **key}}}

    models = [
        {"name": wrapper_name(table.name), "columns": [entry(column) for column in table.columns]}
        for table in contract.tables
    ]
    return yaml.safe_dump({"version": 2, "models": models}, sort_keys=False)


@cache
def _bundled_models(name: str) -> Sequence[Model]:
    return tuple(read_own_yaml(BUNDLED[name])["models"])


def _read_models(path: Path) -> list[Model]:
    if not path.exists():
        raise TuvaDqError(f"The contract {path} is neither a bundled version nor a file.", _SUPPLY_ONE)
    if path.suffix.lower() == ".json":
        return _manifest_models(path)
    files = sorted([*path.rglob("*.yml"), *path.rglob("*.yaml")]) if path.is_dir() else [path]
    return [model for file in files for model in _mappings(read_yaml(file).get("models"))]


def _manifest_models(path: Path) -> list[Model]:
    try:
        manifest = json.loads(path.read_bytes())
        disabled = [node for nodes in (manifest.get("disabled") or {}).values() for node in nodes]
        nodes = [*disabled, *manifest["nodes"].values()]
        return list({node["name"]: node for node in nodes if node["resource_type"] == "model"}.values())
    except (ValueError, KeyError, AttributeError, TypeError):
        raise TuvaDqError(f"The contract {path} is not a dbt manifest.", _SUPPLY_ONE) from None


def _mappings(entries: object) -> list[Model]:
    """YAML lists its entries; the manifest keys them by name. A bare word is an entry with only a name."""
    items = entries.values() if isinstance(entries, dict) else entries if isinstance(entries, list) else []
    return [item if isinstance(item, dict) else {"name": item} for item in items]


def _column(entry: Model) -> Column:
    def section(parent: Model, key: str) -> Model:
        return parent[key] if isinstance(parent.get(key), dict) else {}

    # Projects older than dbt 1.10 keep `meta` beside `config`.
    meta = {**section(entry, "meta"), **section(section(entry, "config"), "meta")}
    return Column(
        name=str(entry.get("name") or "").lower(),
        data_type=str(meta.get("data_type") or "").strip(),
        is_primary_key=meta.get("is_primary_key") or False,
    )


def _defects(columns: Sequence[Column]) -> Iterator[str]:
    for name, count in Counter(column.name for column in columns).items():
        if not name:
            yield "a column has no name"
        elif count > 1:
            yield f"{name} is declared {count} times"
    for column in columns:
        if not column.data_type:
            yield f"{column.name} has no data_type"
        elif column.family is Family.UNSUPPORTED:
            yield f"{column.name} has the unsupported data_type {column.data_type}"
        if not isinstance(column.is_primary_key, bool):
            yield f"is_primary_key of {column.name} must be true or false, without quotes"
    key = [column for column in columns if column.is_primary_key]
    if not key:
        yield "no column is part of the primary key"
    sources = [column for column in key if column.name == DATA_SOURCE]
    if len(sources) != 1:
        yield "the primary key must hold exactly one data_source column"
    elif sources[0].family not in (Family.STRING, Family.UNSUPPORTED):
        yield "data_source must have a string type"
