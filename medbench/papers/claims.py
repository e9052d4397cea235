"""The tests behind the papers' claims."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.papers.lab import Lab
from medbench.report.wording import metric_name, p_value
from medbench.stats.comparison import compare, holm
from medbench.stats.evaluation import Estimate
from medbench.stats.intervals import LEVEL, critical_value

Status = Literal["holds", "does not hold", "undecided", "depends on the reading"]


@dataclass(frozen=True)
class ClaimResult:
    status: Status
    evidence: str
    # Where the paper is silent: the result under each reading, by words such as "with momentum".
    readings: dict[str, "ClaimResult"] = field(default_factory=dict)

    @property
    def in_words(self) -> str:
        if self.status != "depends on the reading":
            return self.status
        return "; ".join(f"{x.status} {reading}" for reading, x in self.readings.items())


def under_each(readings: Mapping[str, ClaimResult]) -> ClaimResult:
    """Combines one claim's results under several readings, so that it counts once."""
    status, *others = {result.status for result in readings.values()}
    return ClaimResult("depends on the reading" if others else status, "", dict(readings))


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


def beats(
    spec: str, winner: str, rivals: Sequence[str], on: Sequence[str] = ()
) -> Callable[[Lab], ClaimResult]:
    """The claim that one of a spec's models leads its rivals, `on` these datasets or on all."""

    def test(lab: Lab) -> ClaimResult:
        cohorts = lab.run(spec)
        chosen = (cohorts[name] for name in on or cohorts)
        return all_of(leads(x, x.cell(winner), [*map(x.cell, rivals)]) for x in chosen)

    return test


def time_ratio(quick: CellResult, slow: CellResult, time: str = "fit_seconds") -> Estimate:
    """The geometric mean of the splits' ratios of times, with its 95% t interval."""
    ratios = np.log(slow.per_split(time) / quick.per_split(time))
    half_width = np.inf
    if len(ratios) > 1:
        half_width = critical_value(len(ratios) - 1) * ratios.std(ddof=1) / np.sqrt(len(ratios))
    low, middle, high = np.exp(ratios.mean() + np.array([-half_width, 0, half_width]))
    return Estimate(middle, lo=low, hi=high)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2f}"


def faster(
    name: str, quick: CellResult, slow: CellResult, factor: float = 1, time: str = "fit_seconds"
) -> ClaimResult:
    middle, _, low, high = time_ratio(quick, slow, time)
    return ClaimResult(
        is_above(factor, low, high),
        f"{name}: {slow.label} takes {times(middle)} times as long as {quick.label}"
        f" (95% interval {times(low)} to {times(high)}).",
    )
