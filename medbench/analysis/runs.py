"""A whole run: its cohorts, and how the cells rank across them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.analysis.cohorts import CohortResult, Fetch, cohort_results
from medbench.core.arrays import Floats
from medbench.records.run import Run
from medbench.stats.comparison import holm
from medbench.stats.rank_tests import Friedman, friedman, signed_rank_p
from medbench.stats.ranks import midranks


class Across(NamedTuple):
    """The cells that have a figure on every distinct dataset."""

    labels: list[str]
    datasets: list[str]
    metric: str
    # Datasets × cells.
    values: Floats
    # Cells without a figure on some dataset, and datasets whose patients are already counted.
    unranked: list[str]
    repeated: list[str]
    reference: str | None
    # It takes three cells.
    friedman: Friedman | None


class Standing(NamedTuple):
    """A cell's record across datasets, against the reference or else the best-ranked cell."""

    label: str
    # On each dataset.
    values: Floats
    mean_rank: float
    rival: str
    wins: int
    ties: int
    losses: int
    # NaN for the rival itself.
    p: float
    p_holm: float


def standings(across: Across) -> list[Standing]:
    """Each cell's standing across datasets, best mean rank first."""
    values, labels = across.values.T, across.labels
    mean_ranks = midranks(-across.values.round(12)).mean(axis=0)
    rival = labels.index(across.reference) if across.reference else int(mean_ranks.argmin())
    differences = (values - values[rival]).round(12)
    p = np.array([signed_rank_p(row) for row in differences])
    p[rival] = np.nan
    wins, ties, losses = ((np.sign(differences) == x).sum(axis=1).tolist() for x in (1, 0, -1))
    rivals = [labels[rival]] * len(labels)
    rows = zip(labels, values, mean_ranks, rivals, wins, ties, losses, p, holm(p), strict=True)
    return sorted((Standing(*row) for row in rows), key=lambda x: x.mean_rank)


class Analysis:
    """The results of every cohort of a run. It needs `fetch` only while it is being built."""

    def __init__(self, run: Run, fetch: Fetch) -> None:
        self.run, self.cohorts = run, cohort_results(run, fetch)
        for cohort in self.cohorts:
            cohort.fetch_all()

    @property
    def complete(self) -> bool:
        return all(cell.ok for cohort in self.cohorts for cell in cohort.cells)

    @cached_property
    def across(self) -> Across | None:
        """The cells' figures across datasets. External tests and repeated patients are left out."""
        distinct: list[CohortResult] = []
        repeated = []
        for cohort in (x for x in self.cohorts if x.internal is None and x.ranked):
            if any(cohort.data.checksums.match(other.data.checksums) for other in distinct):
                repeated.append(cohort.name)
            else:
                distinct.append(cohort)
        table = [{cell.label: x.value(cell) for cell in x.ranked} for x in distinct]
        entered = {cell.label: None for x in distinct for cell in x.cells if not cell.cell.leaky}
        labels = [label for label in entered if all(label in row for row in table)]
        if len(table) < 2 or len(labels) < 2:
            return None
        values = np.array([[row[label] for label in labels] for row in table])
        metrics = {cohort.metric for cohort in distinct}
        metric = metrics.pop() if len(metrics) == 1 else self.run.metric
        unranked = [label for label in entered if label not in labels]
        named = (x.label for x in distinct[0].ranked if x.cell.name == self.run.reference)
        reference = next((label for label in named if label in labels), None)
        names = [cohort.name for cohort in distinct]
        test = friedman(values) if len(labels) >= 3 else None
        return Across(labels, names, metric, values, unranked, repeated, reference, test)
