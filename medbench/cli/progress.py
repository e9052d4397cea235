"""The progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console

from medbench.workflow.compute import Progress as Advance


@contextmanager
def progress_bar() -> Iterator[Advance]:
    """Shows a bar that is redrawn only between tasks, so that no fit's time includes drawing."""
    if not (console := Console(stderr=True)).is_terminal:
        yield lambda done, total: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("Fitting"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, auto_refresh=False)
    task, drawn = bar.add_task(""), 0.0

    def advance(done: int, total: int) -> None:
        nonlocal drawn
        if monotonic() - drawn > 0.1 or done == total:
            bar.update(task, completed=done, total=total)
            bar.start()
            bar.refresh()
            drawn = monotonic()

    try:
        yield advance
    finally:
        bar.stop()
