"""The tests behind the papers' claims."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Floats
from medbench.report.wording import metric_name, p_value
from medbench.stats.comparison import compare, holm
from medbench.stats.intervals import LEVEL, critical_value

Status = Literal["holds", "does not hold", "undecided"]


@dataclass(frozen=True)
class ClaimResult:
    status: Status
    evidence: str


def all_of(results: Iterable[ClaimResult]) -> ClaimResult:
    """Combines a claim's cases. It fails if one does, and holds only if all do."""
    cases = list(results)
    statuses = {result.status for result in cases}
    status: Status = "holds" if statuses == {"holds"} else "undecided"
    evidence = " ".join(result.evidence for result in cases)
    return ClaimResult("does not hold" if "does not hold" in statuses else status, evidence)


def is_above(bar: float, low: float, high: float) -> Status:
    """Judges the claim that a figure with this interval lies above the bar."""
    return "holds" if low > bar else "does not hold" if high < bar else "undecided"


def leads(
    cohort: CohortResult, cell: CellResult, rivals: Sequence[CellResult], metric: str = "accuracy"
) -> ClaimResult:
    """Judges a lead: it holds if the cell beats all rivals, and fails if one beats it (Holm)."""
    comparisons = [compare(cell.evaluation, rival.evaluation, metric) for rival in rivals]
    gaps = np.array([x.difference for x in comparisons])
    p = holm(np.array([x.p for x in comparisons]))
    lost, won = (p < LEVEL) & (gaps < 0), (p < LEVEL) & (gaps > 0)
    status: Status = "does not hold" if lost.any() else "holds" if won.all() else "undecided"
    # The evidence is the worst case among those that decided the status.
    deciding = lost if lost.any() else won if won.all() else ~won
    at = int(np.where(deciding, gaps, np.inf).argmin())
    return ClaimResult(
        status,
        f"{cohort.name}: {cell.label} is {100 * gaps[at]:+.1f} points of {metric_name(metric)}"
        f" against {rivals[at].label} ({comparisons[at].test}, {p_value(p[at])}).",
    )


def log_time_ratios(quick: CellResult, slow: CellResult, time: str = "fit_seconds") -> Floats:
    return np.asarray(np.log(slow.per_split(time) / quick.per_split(time)))


def faster(
    name: str, quick: CellResult, slow: CellResult, factor: float = 1, time: str = "fit_seconds"
) -> ClaimResult:
    """Judges a speed-up by the 95% t interval of the splits' mean log ratio of times."""
    ratios = log_time_ratios(quick, slow, time)
    half_width = np.inf
    if len(ratios) > 1:
        half_width = critical_value(len(ratios) - 1) * ratios.std(ddof=1) / np.sqrt(len(ratios))
    low, middle, high = np.exp(ratios.mean() + np.array([-half_width, 0, half_width]))
    return ClaimResult(
        is_above(factor, low, high),
        f"{name}: {slow.label} takes {middle:.3g} times as long as {quick.label}"
        f" (95% interval {low:.3g} to {high:.3g}).",
    )
