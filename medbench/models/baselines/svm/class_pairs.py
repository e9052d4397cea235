"""One against one: the fitted contests between pairs of classes, and the scores that they give."""

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Annotated, Self

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.state import Saved


@dataclass(frozen=True, eq=False)
class Contests(Saved, tag="svm_pairs"):
    """The SVMs of the pairs (0, 1), (0, 2), …. A positive margin favours a pair's second class."""

    # Support vectors, sorted by class × the rival class.
    beta: Annotated[Floats, "vectors × classes"]
    # Where each class's support vectors start, and where the last one's end.
    edges: Ints
    biases: Annotated[Floats, "pairs"]

    @classmethod
    def of(cls, beta: Floats, biases: Floats, y: Ints) -> tuple[Self, Ints]:
        """Builds the contests from every row's β, and also gives the support vectors' rows."""
        support = np.flatnonzero(beta.any(axis=1))
        support = support[y[support].argsort(kind="stable")]
        edges = y[support].searchsorted(np.arange(beta.shape[1] + 1))
        return cls(beta[support], edges, biases), support

    def _pairs(self) -> Ints:
        return np.array(list(combinations(range(self.beta.shape[1]), 2))).T

    def sums(self, K: Floats) -> Floats:
        """The sums Σ β·k as rows × pairs, from kernel values with the support vectors."""
        if len(self.biases) == 1:
            return np.asarray(K @ self.beta.sum(axis=1, keepdims=True))
        by_class = np.array([K[:, a:b] @ self.beta[a:b] for a, b in pairwise(self.edges)])
        first, second = self._pairs()
        sums: Floats = (by_class[first, :, second] + by_class[second, :, first]).T
        return sums

    def vote(self, sums: Floats) -> Floats:
        """Class scores: the margin for two classes, else wins plus under ⅓ for summed margins."""
        margins, n_classes = sums + self.biases, self.beta.shape[1]
        if n_classes == 2:
            return np.hstack([margins / -2, margins / 2])
        first, second = self._pairs()
        table = np.zeros((len(margins), n_classes, n_classes))
        table[:, second, first], table[:, first, second] = margins, -margins
        total = table.sum(axis=2)
        scores: Floats = (table > 0).sum(axis=2) + total / (3 * (np.abs(total) + 1))
        return scores
