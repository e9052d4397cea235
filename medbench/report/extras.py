"""The files that particular methods add, from their fits on all rows."""

from medbench.analysis.runs import Analysis
from medbench.report.rules import rule_files
from medbench.report.trees import tree_files

# Each gives files by name, or none where no cell has what it needs.
_WRITERS = (rule_files, tree_files)


def explanation_files(analysis: Analysis) -> dict[str, bytes]:
    return {name: content for write in _WRITERS for name, content in write(analysis).items()}
