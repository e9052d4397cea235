"""What particular methods add to a report, from their fits on all rows (`explanation`)."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from medbench.report.analysis import Analysis, TrialResult
from medbench.report.rules import rule_files
from medbench.report.trees import tree_files

if TYPE_CHECKING:
    from medbench.report.figures.style import Drawing


def explanation_files(analysis: Analysis) -> dict[str, bytes]:
    """Each writer gives files by name, or none where no cell has what it needs."""
    writers: list[Callable[[Analysis], dict[str, bytes]]] = [rule_files, tree_files]
    return {name: content for write in writers for name, content in write(analysis).items()}


def explanation_figures() -> list[Callable[[TrialResult], Iterator["Drawing"]]]:
    """They are imported here, since a run without a report never loads matplotlib."""
    from medbench.report.figures.boxes import hyperboxes

    return [hyperboxes]
