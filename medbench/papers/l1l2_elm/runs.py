"""The runs that this paper's tables, figures and claims share."""

from medbench.papers.lab import Lab, Quick
from medbench.papers.printed_values import printed_values
from medbench.report.analysis import TrialResult
from medbench.report.cells import CellResult

PRINTED = printed_values("l1l2_elm")
DATA = "lidc_outlines"
STAND_IN = f"Stand-in data ({DATA}: filled outlines, without CT texture)."
PROPOSED = "L1/L2-ELM"
RIVALS = ("SVM", "ELM")

_SMALL = Quick(repeats=2, sample=200, at_most={"hidden": 500})


def trial(lab: Lab, spec: str) -> TrialResult:
    return lab.run(spec, _SMALL)[DATA]


def methods(lab: Lab, spec: str = "folds") -> dict[str, CellResult]:
    return {name: trial(lab, spec).cell(name, "hog") for name in (*RIVALS, PROPOSED)}


def grid(lab: Lab) -> dict[tuple[str, int], CellResult]:
    """Figure 3's cells, by activation and by the nodes that were really drawn."""
    options = {cell: cell.cell.model_entry["params"] for cell in trial(lab, "nodes").cells}
    return {(x["activation"], x["hidden"]): cell for cell, x in options.items()}
