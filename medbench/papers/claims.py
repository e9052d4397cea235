"""The tests behind the papers' claims."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.papers.values import ClaimResult, Status
from medbench.report.wording import metric_name, p_value
from medbench.stats.comparison import LEVEL, compare, holm


def leads(
    cohort: CohortResult, cell: CellResult, rivals: Sequence[CellResult], metric: str = "accuracy"
) -> ClaimResult:
    """It holds if the cell beats every rival, and fails if a rival beats it (Holm-adjusted)."""
    comparisons = [compare(cell.evaluation, rival.evaluation, metric) for rival in rivals]
    gaps, p = (
        np.array([x.difference for x in comparisons]),
        holm(np.array([x.p for x in comparisons])),
    )
    lost, won = (p < LEVEL) & (gaps < 0), (p < LEVEL) & (gaps > 0)
    status: Status = "does not hold" if lost.any() else "holds" if won.all() else "undecided"
    deciding = lost if lost.any() else ~won if not won.all() else won
    at = int(np.where(deciding, gaps, np.inf).argmin())
    return ClaimResult(
        status,
        f"{cohort.name}: {cell.label} is {100 * gaps[at]:+.1f} points of {metric_name(metric)}"
        f" against {rivals[at].label} ({comparisons[at].test}, {p_value(p[at])}).",
    )


def faster(
    name: str, quick: CellResult, slow: CellResult, factor: float = 1, time: str = "fit_seconds"
) -> ClaimResult:
    """By the 95% t interval of the mean log ratio of their times, split by split."""
    ratios = np.log(slow.per_split(time) / quick.per_split(time))
    half_width = np.inf
    if len(ratios) > 1:
        half_width = (
            stdtrit(len(ratios) - 1, 1 - LEVEL / 2) * ratios.std(ddof=1) / np.sqrt(len(ratios))
        )
    low, middle, high = np.exp(ratios.mean() + np.array([-half_width, 0, half_width]))
    status: Status = "holds" if low > factor else "does not hold" if high < factor else "undecided"
    return ClaimResult(
        status,
        f"{name}: {slow.label} takes {middle:.3g} times as long as {quick.label}"
        f" (95% interval {low:.3g} to {high:.3g}).",
    )
