"""Known classes with weights: all that measures, tuning and cut-offs see of an outcome."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.times import Times


@dataclass(frozen=True, eq=False)
class Truth:
    """True classes with weights. A weight of 2 is two rows in an estimate, one in its variance."""

    codes: Ints
    weights: Floats
    n_classes: int
    positive: int | None = None
    times: Times | None = None
    # The classes' sizes were chosen, and the weights give them the population's known shares.
    is_case_control: bool = False

    @classmethod
    def unweighted(cls, codes: Ints, n_classes: int, positive: int | None = None) -> "Truth":
        return cls(codes, np.ones(len(codes)), n_classes, positive)

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints | Bools | slice) -> "Truth":
        times = None if self.times is None else self.times.take(rows)
        return replace(self, codes=self.codes[rows], weights=self.weights[rows], times=times)

    def tiled(self, count: int) -> "Truth":
        return self.take(np.tile(np.arange(len(self)), count))

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @cached_property
    def totals(self) -> Floats:
        """Each class's total weight."""
        return np.asarray(np.bincount(self.codes, self.weights, self.n_classes))

    @cached_property
    def row_counts(self) -> Floats:
        """The number of each class's rows, other than those of weight 0."""
        return np.asarray(np.bincount(self.codes, self.weights > 0, self.n_classes))

    @property
    def as_sampled(self) -> "Truth":
        """The rows as a fit sees them: without the weights of a case-control sample."""
        if not self.is_case_control:
            return self
        return replace(self, weights=np.ones(len(self)), is_case_control=False)

    @property
    def n_present(self) -> int:
        return int(np.count_nonzero(self.totals))

    @property
    def scored_classes(self) -> list[int]:
        """The classes that a measure averages over: the positive one, or else all."""
        return list(range(self.n_classes)) if self.positive is None else [self.positive]

    @cached_property
    def is_positive(self) -> Bools:
        return np.asarray(self.codes == self.positive)

    @property
    def prevalence(self) -> float:
        return self.mean(self.is_positive)

    def indicators(self) -> Floats:
        """One-hot classes: 1 in each row's own class, and 0 in the others."""
        return np.eye(self.n_classes)[self.codes]

    def mean(self, values: Floats | Bools) -> float:
        return float((values * self.weights).sum() / self.weights.sum())

    def accuracy(self, predicted: Ints) -> float:
        return self.mean(predicted == self.codes)
