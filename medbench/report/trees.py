"""trees.txt: each decision tree, as fitted on all rows."""

from medbench.models.baselines.c45.tree import outline_text
from medbench.report.analysis import Analysis

_PREAMBLE = """\
Each tree is one fit on all rows. A leaf shows its class, then (training rows/those that it gets
wrong); a row with a missing value counts in part. These figures flatter the tree, and summary.md
has the tested ones. A small leaf describes single patients: share this file only as you would
share the data."""


def tree_files(analysis: Analysis) -> dict[str, bytes]:
    sections = []
    for trial in analysis.trials:
        for cell in trial.cells:
            if (outline := cell.explanation.get("tree")) is not None:
                classes = [trial.rows.classes[code] for code in cell.explanation["present"]]
                title = f"{trial.name}: {cell.label}"
                sections.append(f"{title}\n{'=' * len(title)}\n{outline_text(outline, classes)}")
    return {"trees.txt": ("\n\n".join([_PREAMBLE, *sections]) + "\n").encode()} if sections else {}
