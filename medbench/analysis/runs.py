"""A whole run: its cohorts, and how the cells rank across them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.analysis.cohorts import CohortResult, Fetch
from medbench.records.run import Run
from medbench.stats.friedman import Friedman, friedman


class Ranking(NamedTuple):
    labels: list[str]
    n_datasets: int
    test: Friedman


class Analysis:
    def __init__(self, run: Run, fetch: Fetch) -> None:
        self.run = run
        self.cohorts = [CohortResult(cohort, run.metric, fetch) for cohort in run.cohorts]

    @property
    def complete(self) -> bool:
        return all(cell.ok for cohort in self.cohorts for cell in cohort.cells)

    @cached_property
    def ranking(self) -> Ranking | None:
        """Across datasets, of the cells that they all have. An external test is no new dataset."""
        first: dict[str, CohortResult] = {}
        for cohort in self.cohorts:
            first.setdefault(cohort.record.dataset, cohort)
        table = [{x.label: y.value(x) for x in y.ranked} for y in first.values() if y.ranked]
        labels = [label for label in (table or [{}])[0] if all(label in row for row in table)]
        if len(table) < 2 or len(labels) < 3:
            return None
        values = np.array([[row[label] for label in labels] for row in table])
        return Ranking(labels, len(table), friedman(values))
