"""Prints text that may come from users, as text: never as markup or control codes."""

from collections.abc import Sequence

from rich.box import SIMPLE_HEAD
from rich.console import Console, JustifyMethod
from rich.table import Table as Grid
from rich.text import Text

from medbench.report.blocks import Block, Bullets, Heading, Interval, Paragraph, Table, Verdict
from medbench.report.wording import printable

_MAX_ROWS = 30
_STYLES = {"warning": "yellow", "error": "red", "quiet": "dim"}


def say(text: str = "", style: str = "", *, error: bool = False) -> None:
    """Prints a line. It is wrapped only for a terminal, and no address or path is broken."""
    console = Console(stderr=error)
    unbroken = not console.is_terminal or any(len(word) > 60 for word in text.split())
    console.print(Text(printable(text), style), soft_wrap=unbroken)


def show(blocks: Sequence[Block]) -> None:
    for block in blocks:
        match block:
            case Heading():
                say(f"\n{block.text}", "bold cyan" if block.level < 3 else "bold")
            case Paragraph():
                say(block.text, _STYLES.get(block.tone, ""))
            case Bullets():
                show(block.items)
            case Verdict():
                _show_verdict(block)
            case Table():
                _show_table(block)


def _show_verdict(verdict: Verdict) -> None:
    """Prints labelled lines. Like `say`, it wraps them only for a terminal."""
    if verdict.title:
        say(f"\n{verdict.title}", "bold cyan")
    console, width = Console(), 2 + max((len(x.label) for x in verdict.lines), default=0)
    for label, lines in verdict.groups():
        texts = [Text(printable(x.text), "yellow" if x.warns else "") for x in lines]
        if console.is_terminal:
            room = max(console.width - width, 20)
            texts = [part for x in texts for part in x.wrap(console, room)]
        for at, text in enumerate(texts):
            text.rstrip()
            margin = ("" if at else label).ljust(width)
            console.print(Text.assemble((margin, "bold"), text), soft_wrap=True)


def _show_table(table: Table) -> None:
    """Prints a table in 80 columns: only the first figure has its interval, only words wrap."""
    grid = Grid(box=SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    for index, name in enumerate(table.short_header or table.header):
        is_figure = index >= table.text_columns
        justify: JustifyMethod = "right" if is_figure else "left"
        grid.add_column(Text(printable(name)), justify=justify, no_wrap=is_figure, overflow="fold")
    rows = table.rows[:_MAX_ROWS] if table.short_header else table.rows
    for number, row in enumerate(rows):
        texts = [
            x.value if isinstance(x, Interval) and index > table.text_columns else str(x)
            for index, x in enumerate(row)
        ]
        has_best = any(isinstance(x, Interval) and x.is_best for x in row)
        style = "bold" if has_best or (table.lead and not number) else ""
        grid.add_row(*(Text(printable(text)) for text in texts), style=style)
    Console().print(grid)
    if len(rows) < len(table.rows):
        say(f"The results folder has the other {len(table.rows) - len(rows)} rows.")
