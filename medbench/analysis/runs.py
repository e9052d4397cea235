"""A whole run: its cohorts, and how the cells rank across them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.analysis.cohorts import CohortResult, Fetch
from medbench.core.arrays import Floats
from medbench.records.run import Run
from medbench.stats.friedman import Friedman, friedman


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


class Analysis:
    """The results of every cohort of a run. It needs `fetch` only while it is being built."""

    def __init__(self, run: Run, fetch: Fetch) -> None:
        self.run = run
        self.cohorts: list[CohortResult] = []
        internal: dict[str, CohortResult] = {}
        for record in run.cohorts:
            cohort = CohortResult(record, run, fetch, internal.get(record.dataset))
            cohort.fetch_all()
            internal.setdefault(record.dataset, cohort)
            self.cohorts.append(cohort)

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
        unranked = [label for label in entered if label not in set(labels)]
        named = (x.label for x in distinct[0].ranked if x.cell.name == self.run.reference)
        reference = next((label for label in named if label in labels), None)
        names = [cohort.name for cohort in distinct]
        test = friedman(values) if len(labels) >= 3 else None
        return Across(labels, names, metric, values, unranked, repeated, reference, test)
