"""The tests behind the papers' claims."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from medbench.papers.findings import Finding, Status
from medbench.report.analysis import TrialResult
from medbench.report.cells import CellResult
from medbench.report.wording import metric_name, p_value
from medbench.stats.comparison import LEVEL, compare, holm


def leads(
    trial: TrialResult, cell: CellResult, rivals: Sequence[CellResult], metric: str = "accuracy"
) -> Finding:
    """It holds if the cell beats every rival, and fails if a rival beats it (Holm-adjusted)."""
    found = [compare(cell.evaluation, rival.evaluation, metric) for rival in rivals]
    gaps, p = np.array([x.difference for x in found]), holm(np.array([x.p for x in found]))
    lost, won = (p < LEVEL) & (gaps < 0), (p < LEVEL) & (gaps > 0)
    status: Status = "does not hold" if lost.any() else "holds" if won.all() else "undecided"
    deciding = lost if lost.any() else ~won if not won.all() else won
    at = int(np.where(deciding, gaps, np.inf).argmin())
    return Finding(
        status,
        f"{trial.name}: {cell.label} is {100 * gaps[at]:+.1f} points of {metric_name(metric)}"
        f" against {rivals[at].label} ({found[at].test}, {p_value(p[at])}).",
    )


def faster(
    name: str, quick: CellResult, slow: CellResult, factor: float = 1, time: str = "fit_seconds"
) -> Finding:
    """By the 95% t interval of the mean log ratio of their times, split by split."""
    ratios = np.log(slow.per_split(time) / quick.per_split(time))
    reach = np.inf
    if len(ratios) > 1:
        reach = stdtrit(len(ratios) - 1, 1 - LEVEL / 2) * ratios.std(ddof=1) / np.sqrt(len(ratios))
    low, middle, high = np.exp(ratios.mean() + np.array([-reach, 0, reach]))
    status: Status = "holds" if low > factor else "does not hold" if high < factor else "undecided"
    return Finding(
        status,
        f"{name}: {slow.label} takes {middle:.3g} times as long as {quick.label}"
        f" (95% interval {low:.3g} to {high:.3g}).",
    )
