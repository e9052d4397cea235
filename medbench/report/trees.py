"""trees.txt: each decision tree, as fitted on all rows."""

from medbench.analysis.runs import Analysis
from medbench.models.baselines.c45.tree import Branch, outline_text
from medbench.report.wording import printable

_PREAMBLE = """\
Each tree is one fit on all rows. A leaf shows its class, then (training rows/those that it gets
wrong); a row with a missing value counts in part. These figures flatter the tree, and summary.md
has the tested ones. A small leaf describes single patients: share this file only as you would
share the data."""


def tree_files(analysis: Analysis) -> dict[str, bytes]:
    sections = []
    for cohort in analysis.cohorts:
        for cell in cohort.cells:
            if outline := cell.explained(Branch):
                classes = cohort.explained_classes(cell)
                title = f"{cohort.name}: {cell.label}"
                sections.append(f"{title}\n{'=' * len(title)}\n{outline_text(outline, classes)}")
    if not sections:
        return {}
    return {"trees.txt": printable("\n\n".join([_PREAMBLE, *sections]) + "\n").encode()}
