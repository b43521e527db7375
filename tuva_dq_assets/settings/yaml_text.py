"""YAML as people write it: settings, contracts and dbt's files."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from tuva_dq_assets.errors import TuvaDqError

MAX_BYTES = 5_000_000
# These hold codes and names, and YAML would read 010 as 8, 250.10 as 250.1 and NO as false.
_AS_TYPED = ("values", "enum", "version", "pattern", "source", "sources", "name")


class _Loader(yaml.CSafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                if key.value in _AS_TYPED:
                    _keep_text(value)
                elif key.value == "vars":
                    # They are dbt's, and must reach it as it would read them itself.
                    self.constructed_objects[value] = yaml.CSafeLoader("").construct_document(value)
        return super().construct_mapping(node, deep)


def _keep_text(node: yaml.Node) -> None:
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if isinstance(item, yaml.ScalarNode) and not item.tag.endswith(":null"):
            item.tag = "tag:yaml.org,2002:str"


def parse_yaml(text: str | bytes, origin: str, *, unique_keys: bool = True) -> dict[str, Any]:
    """A mapping; empty text is an empty one. Errors quote no line, which could hold a password."""
    try:
        document = yaml.load(text, _Loader if unique_keys else yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise TuvaDqError(
            f"{origin}{line}: not valid YAML: {error.problem}.",
            "Correct that line. Indent with spaces, and quote values that hold `: `, `#`, `{` or `%`.",
        ) from None
    except yaml.YAMLError:
        raise TuvaDqError(f"{origin} is not UTF-8 text.", "Save it as UTF-8.") from None
    except ValueError:
        raise TuvaDqError(f"{origin} holds a date that does not exist.", "Correct or quote it.") from None
    if not isinstance(document, dict | None):
        raise TuvaDqError(f"{origin} is not a YAML mapping.", "Write it as `key: value` pairs.")
    return document or {}


def read_yaml(path: Path, *, unique_keys: bool = True) -> dict[str, Any]:
    if not path.is_file():
        raise TuvaDqError(f"There is no file {path}.", "Correct the path.")
    if path.stat().st_size > MAX_BYTES:
        raise TuvaDqError(f"{path} is over the limit of {MAX_BYTES:,} bytes.", "Check that it is the right file.")
    return parse_yaml(path.read_bytes(), str(path), unique_keys=unique_keys)
