"""Prints text that may come from users, as text: never as markup or control codes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from medbench.report.markup import printable

if TYPE_CHECKING:
    from medbench.workflow.compute import Progress as Advance


def say(text: str = "", style: str = "", *, error: bool = False) -> None:
    """Lines are wrapped only for a terminal, and an address or a path is never broken."""
    console = Console(stderr=error)
    unbroken = not console.is_terminal or any(len(word) > 60 for word in text.split())
    console.print(Text(printable(text), style), soft_wrap=unbroken)


def show_table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    *,
    numbers: bool = False,
    lead: bool = False,
) -> None:
    """With `numbers`, only the first column gives way when the terminal is narrow."""
    table = Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    for place, name in enumerate(header):
        figure = numbers and place > 0
        table.add_column(
            Text(name), justify="right" if figure else "left", no_wrap=figure, overflow="fold"
        )
    for place, row in enumerate(rows):
        table.add_row(
            *(Text(printable(cell)) for cell in row), style="bold" if lead and not place else ""
        )
    Console().print(table)


@contextmanager
def progress_bar(title: str = "Fitting") -> Iterator["Advance"]:
    """Redrawn only between tasks, so that drawing never lands in a fit's time."""
    console = Console(stderr=True)
    columns = (TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, auto_refresh=False)
    task, drawn = bar.add_task(title), 0.0

    def advance(done: int, total: int) -> None:
        nonlocal drawn
        if console.is_terminal and (monotonic() - drawn > 0.1 or done == total):
            bar.update(task, completed=done, total=total)
            bar.start()
            bar.refresh()
            drawn = monotonic()

    try:
        yield advance
    finally:
        if console.is_terminal:
            bar.stop()
