"""Markdown tables for Dagster's UI."""

import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from tuva_dq_assets.names import printable, source_name
from tuva_dq_assets.results import Fix, Relation

MAX_ROWS = 50

_MARKUP = re.compile(r"[\\`*\[\]<>&|~$@]|\b_|_\b|://|www\.", re.IGNORECASE)


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return "No rows."
    lines = [" | ".join(map(as_text, row)) for row in (headings, *rows[:MAX_ROWS])]
    lines.insert(1, " | ".join("---" for _ in headings))
    more = f"\n\nand {len(rows) - MAX_ROWS:,} more rows." if len(rows) > MAX_ROWS else ""
    return "\n".join(f"| {line} |" for line in lines) + more


def preview(relation: Relation[Any], records: Sequence[Any]) -> str:
    names = [field.name for field in fields(relation.record)]

    def cells(record: object) -> list[object]:
        return [
            source_name(getattr(record, name)) if name == "data_source" else getattr(record, name) for name in names
        ]

    return table(names, [cells(record) for record in records])


def fixes(found: Sequence[Fix]) -> str:
    def block(fix: Fix) -> str:
        fence = "`" * max(3, _longest_backticks(fix.paste or "") + 1)
        paste = f"\n\n{fence}\n{printable(fix.paste)}\n{fence}" if fix.paste else ""
        return f"\n\n**To fix:** {as_text(fix.problem)}\n\nHow: {as_text(fix.advice.replace('`', ''))}{paste}"

    return "".join(map(block, found[:MAX_ROWS]))


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def as_text(value: object) -> str:
    text = printable("" if value is None else str(value)).replace("\n", " ")
    if not _MARKUP.search(text):
        return text
    # Only in code is a bare address not made a link. A table's `|` needs its escape even there.
    fence = "`" * (1 + _longest_backticks(text))
    code = text.replace("\\|", "\\ |").replace("|", "\\|")
    return f"{fence} {code} {fence}"
