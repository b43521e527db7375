"""YAML as people write it: settings, contracts and dbt's files."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from tuva_dq_assets.errors import TuvaDqError

MAX_BYTES = 5_000_000
MAX_VALUES, MAX_DEPTH = 500_000, 50
# These hold codes and names, and YAML would read 010 as 8, 250.10 as 250.1 and NO as false.
_AS_TYPED = (
    *("values", "null_values", "enum", "version", "pattern", "source", "sources", "name", "match", "sheet"),
    *("using", "of", "order", "across"),
)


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
                elif key.value == "columns" and isinstance(value, yaml.MappingNode):
                    for _, sql in value.value:
                        _keep_text(sql)
                elif key.value == "vars":
                    # They are dbt's, and must reach it as it would read them itself.
                    self.constructed_objects[value] = yaml.CSafeLoader("").construct_document(value)
        return super().construct_mapping(node, deep)


def _keep_text(node: yaml.Node) -> None:
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if isinstance(item, yaml.ScalarNode) and not item.tag.endswith(":null"):
            item.tag = "tag:yaml.org,2002:str"


def _refuse_excess(text: str | bytes, origin: str) -> None:
    """Counts what the aliases stand for without building it: a few hundred bytes can stand for billions of values."""
    anchored: dict[str, tuple[int, int]] = {}
    """How many values each anchor has, and how deep they go."""
    opened: list[tuple[str | None, int]] = []
    depths, total = [0], 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        size, depth = 0, 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            depths.append(0)
            size = 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), depth = opened.pop(), depths.pop() + 1
            anchored[anchor or ""] = total - before, depth
        elif isinstance(event, yaml.ScalarEvent):
            size, depth = anchored[event.anchor or ""] = 1 + len(event.value) // 100, 0
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor in dict(opened):
                raise TuvaDqError(f"In {origin}, the alias *{event.anchor} is inside its own anchor.", "Take it out.")
            size, depth = anchored.get(str(event.anchor), (0, 0))
        total, depths[-1] = total + size, max(depths[-1], depth)
        if total > MAX_VALUES or len(opened) + depth > MAX_DEPTH:
            limit = f"{MAX_VALUES:,} values" if total > MAX_VALUES else f"{MAX_DEPTH} levels"
            raise TuvaDqError(
                f"{origin} is over the limit of {limit}, counting what its aliases stand for.",
                "Look for aliases of lists of aliases, or for brackets that are not closed.",
            )


def parse_yaml(text: str | bytes, origin: str, *, unique_keys: bool = True) -> dict[str, Any]:
    """A mapping; empty text is an empty one. Errors quote no line, which could hold a password."""
    try:
        _refuse_excess(text, origin)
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


def read_own_yaml(path: Path) -> dict[str, Any]:
    """A file that we ship needs none of the guards, which take most of the time."""
    document: dict[str, Any] = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    return document
