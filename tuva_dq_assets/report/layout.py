"""The terminal's tables and lists."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from tuva_dq_assets.names import printable


def section(title: str, lines: Sequence[str], most: int) -> Iterator[RenderableType]:
    if lines:
        yield Text(title, "bold")
        more = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
        yield from (Padding(Text(printable(line)), (0, 0, 0, 2), expand=False) for line in (*lines[:most], *more))
        yield ""


def fix_block(problem: str, lines: Sequence[str], paste: str | None) -> Iterator[RenderableType]:
    """What is to be pasted starts at the margin, since YAML minds."""
    yield Text(printable(problem), "bold")
    yield from (Padding(Text(printable(line)), (0, 0, 0, 2), expand=False) for line in lines)
    if paste:
        yield Text(f"\n{printable(paste)}", "cyan")
    yield ""


def table(*headings: str, numbers: Sequence[str] = ()) -> Table:
    columns = [Column(Text(printable(heading)), overflow="fold") for heading in headings]
    columns += [Column(heading, justify="right", no_wrap=True) for heading in numbers]
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def cells(*values: object) -> list[Text]:
    return [Text(printable("" if value is None else str(value))) for value in values]
