"""The runs that this paper's tables, figures and claims share."""

from typing import cast

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.papers.lab import Lab
from medbench.papers.reproduced_values import printed_values

PRINTED = printed_values("l1l2_elm")
DATA = "lidc_outlines"
STAND_IN = f"Stand-in data ({DATA}: filled outlines, without CT texture)."
PROPOSED = "L1/L2-ELM"
RIVALS = ("SVM", "ELM")


def cohort(lab: Lab, spec: str) -> CohortResult:
    return lab.run(spec)[DATA]


def methods(lab: Lab, spec: str = "folds") -> dict[str, CellResult]:
    return {name: cohort(lab, spec).cell(name, "hog") for name in (*RIVALS, PROPOSED)}


def grid(lab: Lab) -> dict[tuple[str, int], CellResult]:
    """Figure 3's cells, by activation and by the nodes that were really drawn."""
    options = {cell: cell.cell.model.step.options for cell in cohort(lab, "nodes").cells}
    return {(str(x["activation"]), cast(int, x["hidden"])): cell for cell, x in options.items()}
