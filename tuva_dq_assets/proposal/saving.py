"""Adds entries to the settings file by inserting lines, so that all that it says and its comments stay as they are."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import yaml

from tuva_dq_assets.errors import TuvaDqError
from tuva_dq_assets.names import printable
from tuva_dq_assets.proposal.choices import Decision, Setting
from tuva_dq_assets.proposal.wording import about, finding_lines, inline
from tuva_dq_assets.settings import parse_yaml
from tuva_dq_assets.settings.fields import one_or_many

Entries = Mapping[str, Sequence[Sequence[str]]]
"""By table, the lines of each."""

_LEAD = "# Proposed by `tuva-dq map`. Look at each GUESS, and answer each QUESTION by taking the `#` off one line."


def with_entries(text: str, folder: str, entries: Entries, ignore: Sequence[str] = ()) -> str | None:
    """None if the text is laid out so that lines cannot be added, as in `files: {dir: inbox}`."""
    try:
        longer = _inserted(text, ["files"], [f"dir: {inline(folder)}"]) if "dir" not in _files(text) else text
        longer = _with_ignored(longer, ignore)
        for table, own in entries.items():
            longer = _with_table(longer, table, own)
        return longer if _has_only_grown(text, longer, entries) else None
    except (TuvaDqError, yaml.YAMLError, AttributeError):
        return None


def with_findings(text: str, table: str, place: int, findings: Mapping[str, Setting | Decision]) -> str | None:
    """Adds lines to a saved entry. Returns None if it is laid out so that they would change anything else."""
    path: list[str | int] = ["files", "tables", table]
    try:
        expected = parse_yaml(text, "the settings")
        own = expected["files"]["tables"][table]
        path += [place] if isinstance(own, list) else []
        entry = own[place] if isinstance(own, list) else own
        for key, found in findings.items():
            if isinstance(found, Decision):
                text = _inserted(text, [*path, "questions"], [about(key, question := printable(found.text))])
                entry["questions"] = {**(entry.get("questions") or {}), key: question}
            else:
                entry[key] = found.value
            text = _inserted(text, path, list(finding_lines(key, found)))
        return text if parse_yaml(text, "the settings") == expected else None
    except (TuvaDqError, yaml.YAMLError):
        return None


def _with_ignored(text: str, patterns: Sequence[str]) -> str:
    path = ["files", "ignore"]
    old = one_or_many(_files(text).get("ignore") or [])
    if not (new := [each for each in dict.fromkeys(patterns) if each not in cast("list[str]", old)]):
        return text
    found = _find(text, path)
    if not old or (isinstance(node := found[-1][1], yaml.SequenceNode) and not node.flow_style):
        if found[1:] and isinstance(empty := found[-1][1], yaml.SequenceNode) and not old:
            text = text[: empty.start_mark.index] + text[empty.end_mark.index :]
        return _inserted(text, path, [f"- {inline(each)}" for each in new])
    written = text[node.start_mark.index : node.end_mark.index]
    kept = written[1:] if isinstance(node, yaml.SequenceNode) else f"{json.dumps(node.value, ensure_ascii=False)}]"
    return f"{text[: node.start_mark.index]}{inline(new)[:-1]}, {kept}{text[node.end_mark.index :]}"


def _with_table(text: str, table: str, entries: Sequence[Sequence[str]]) -> str:
    path, listed = (
        ["files", "tables", table],
        [f"{'  ' if place else '- '}{line}" for each in entries for place, line in enumerate(each)],
    )
    key, node = _find(text, path)[-1] if len(_find(text, path)) == len(path) else (None, None)
    if key and isinstance(node, yaml.MappingNode):
        # A dash on a line of its own makes a list of the entry that is there.
        lines = text.splitlines(keepends=True)
        lines.insert(key.end_mark.line + 1, " " * key.start_mark.column + "-\n")
        text = "".join(lines)
    lead = [] if _LEAD in text else [_LEAD]
    return _inserted(text, path, [*lead, *(listed if key or entries[1:] else entries[0])])


def _inserted(text: str, path: Sequence[str | int], new: Sequence[str]) -> str:
    """At the end of what `path` leads to. The keys that are missing on the way are added."""
    found, lines = _find(text, path), text.splitlines(keepends=True)
    for key in reversed(path[len(found) :]):
        new = [f"{key}:", *_indented(new, 2)]
    at, indent = len(lines), 0
    if found:
        key_node, node = found[-1]
        is_empty = isinstance(node, yaml.ScalarNode)
        at, indent = (
            _last_line(key_node if is_empty else node) + 1,
            key_node.start_mark.column + 2 if is_empty else node.start_mark.column,
        )
        # Comments that are further in belong to what stands above them.
        while at < len(lines) and lines[at].startswith(" " * (indent + 1)) and lines[at].lstrip().startswith("#"):
            at += 1
    before = "".join(lines[:at])
    end = "\r\n" if "\r\n" in text else "\n"
    before += end if before and not before.endswith("\n") else ""
    return before + "".join(line + end for line in _indented(new, indent)) + "".join(lines[at:])


def _find(text: str, path: Sequence[str | int]) -> list[tuple[yaml.Node, yaml.Node]]:
    """Each key on the way with its value, as far as they exist."""
    node, found = yaml.compose(text, yaml.SafeLoader), []
    for name in path:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        if isinstance(name, int) and isinstance(node, yaml.SequenceNode):
            node = item = node.value[name]
            found.append((item, item))
            continue
        if not (pair := next(((key, value) for key, value in pairs if key.value == name), None)):
            break
        found.append(pair)
        node = pair[1]
    return found


def _last_line(node: yaml.Node) -> int:
    if isinstance(node, yaml.CollectionNode) and node.value and not node.flow_style:
        last = node.value[-1]
        return _last_line(last[1] if isinstance(node, yaml.MappingNode) else last)
    # A block of text ends at the start of the next line.
    return int(node.end_mark.line - (node.end_mark.column == 0))


def _indented(lines: Iterable[str], spaces: int) -> list[str]:
    return [" " * spaces + line for line in lines]


def _files(text: str) -> dict[str, object]:
    return parse_yaml(text, "the settings").get("files") or {}


def _has_only_grown(before: str, after: str, entries: Entries) -> bool:
    old, new = (parse_yaml(each, "the settings") for each in (before, after))
    old_files, new_files = (each.pop("files", None) or {} for each in (old, new))
    expected: dict[str, Any] = {
        table: one_or_many(own) for table, own in (old_files.pop("tables", None) or {}).items() if own
    }
    for table, own in entries.items():
        expected[table] = [*expected.get(table, ()), *(parse_yaml("\n".join(each), "an entry") for each in own)]
    tables = {table: one_or_many(own) for table, own in new_files.pop("tables").items()}
    ignored, now_ignored = (
        cast("list[str]", one_or_many(each.pop("ignore", None) or [])) for each in (old_files, new_files)
    )
    is_kept = {*ignored} <= {*now_ignored} and new_files == {"dir": new_files.get("dir")} | old_files
    return old == new and tables == expected and is_kept
