"""Ways in which a cell fails although its AUC may be good."""

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.stats.evaluation import Estimate

_FAULTS = {
    "oe_ratio": ("too high", "too low"),
    "calibration_slope": ("too extreme", "too moderate"),
}


def only_class(cell: CellResult) -> int | None:
    """The class that it calls everyone, if the test rows hold several."""
    called = np.unique(cell.predictions.y_pred)
    return int(called[0]) if len(called) == 1 < cell.predictions.design.truth.n_present else None


def runs_the_other_way(cell: CellResult) -> bool:
    return cell.predictions.n_terms is not None and cell.estimate("auc").hi < 0.5


def miscalibration(cell: CellResult) -> list[tuple[str, str, Estimate]]:
    """Each measure whose interval excludes 1, with the way in which the risks are off."""
    estimates = {name: cell.estimate(name) for name in _FAULTS if cell.has_probabilities}
    return [
        (name, _FAULTS[name][x.lo > 1], x) for name, x in estimates.items() if x.hi < 1 or x.lo > 1
    ]
