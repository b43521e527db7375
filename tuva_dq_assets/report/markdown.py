"""Markdown tables for Dagster's UI."""

import re
from collections.abc import Sequence

from tuva_dq_assets.names import as_markdown, longest_backticks, printable
from tuva_dq_assets.results.gate import Fix
from tuva_dq_assets.suite.sections import Listing

MAX_ROWS = 50


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return "No rows."
    lines = [" | ".join(map(as_markdown, row)) for row in (headings, *rows[:MAX_ROWS])]
    lines.insert(1, " | ".join("---" for _ in headings))
    more = f"\n\nand {len(rows) - MAX_ROWS:,} more rows." if len(rows) > MAX_ROWS else ""
    return "\n".join(f"| {line} |" for line in lines) + more


def markdown(parts: Sequence[Listing | Fix]) -> str:
    fixes = [_fix(each) for each in parts if isinstance(each, Fix)]
    more = [f"And {len(fixes) - MAX_ROWS:,} more to fix; see `tuva-dq report`."] if fixes[MAX_ROWS:] else []
    return "\n\n".join([*(_listing(each) for each in parts if isinstance(each, Listing)), *fixes[:MAX_ROWS], *more])


def _listing(listing: Listing) -> str:
    """A table that is cut says so above its rows too, where it is seen without scrolling."""
    count = len(listing.rows)
    lead = f"**{MAX_ROWS} of {count:,} rows**, any that fail first.\n\n" if count > MAX_ROWS else ""
    return lead + table(listing.headings, listing.rows)


def _fix(fix: Fix) -> str:
    fence = "`" * max(3, longest_backticks(fix.paste or "") + 1)
    paste = f"\n\n{fence}\n{printable(fix.paste)}\n{fence}" if fix.paste else ""
    return f"**To fix:** {as_markdown(fix.problem)}\n\nHow: {_advice(fix.advice)}{paste}"


def _advice(text: str) -> str:
    """Its commands are shown as code, unless a name in it could be taken for markup."""
    prose = re.sub(r"`[\w .:-]+`(?!`)", " ", text)
    return text if as_markdown(prose) == prose else as_markdown(text.replace("`", ""))
