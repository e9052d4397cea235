"""Hall's correlation-based feature selection."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.options import Count
from medbench.core.reducer import Selector
from medbench.core.samples import Samples
from medbench.reducers.selection.discretise import discretise
from medbench.reducers.selection.information import Discrete, information
from medbench.reducers.selection.search import (
    Measure,
    Redundancies,
    best_first,
    with_locally_predictive,
)


@dataclass(kw_only=True, eq=False)
class SubsetOptions:
    patience: Annotated[
        Count, "Open subsets that the search keeps, and fruitless expansions that end it."
    ] = 5
    locally_predictive: Annotated[
        bool, "After the search, add columns that are closer to the class than to any chosen one."
    ] = True


@dataclass(kw_only=True, eq=False)
class CFS(SubsetOptions, Selector, tag="cfs"):
    """Correlation-based selection: columns that tell of the class, not of each other."""

    def _select(self, data: Samples) -> Ints:
        discretised = discretise(data)
        relevance = discretised.with_class.symmetrical_uncertainty
        useful = np.flatnonzero(relevance)
        self.merit_ = 0.0
        if not len(useful):
            self.note("No column tells the classes apart, so the least useless one was kept.")
            return discretised.ranking(relevance)[:1]
        measure = self._redundancy(data, discretised.variables, useful)
        redundancies = Redundancies(lambda f, g: measure(useful[f], useful[g]), len(useful))
        best = best_first(relevance[useful], redundancies, self.patience)
        self.merit_ = best.merit
        chosen = list(best.features) or [int(relevance[useful].argmax())]
        if self.locally_predictive:
            chosen = with_locally_predictive(chosen, relevance[useful], redundancies)
        return useful[chosen]

    def _redundancy(self, data: Samples, variables: Discrete, useful: Ints) -> Measure:
        """The redundancy of pairs of the useful columns, from 0 to 1."""

        def uncertainty(first: Ints, second: Ints) -> Floats:
            values = information(variables, first, second).symmetrical_uncertainty
            # As in Weka, whose choices this reproduces.
            return np.where(values < 1e-6, 1.0, values)

        return uncertainty
