"""Kononenko's ReliefF. A column's weight is the mean, over rows r of class c, of

Σ over classes d ≠ c of P(d)/(1 − P(c)) · diff(r, nearest of d)  −  diff(r, nearest of c)
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.options import Count
from medbench.core.reducer import Selector, top
from medbench.core.samples import Samples
from medbench.reducers.selection.differences import Differences


@dataclass(kw_only=True, eq=False)
class ReliefF(Selector, tag="relieff"):
    """ReliefF: keeps the k columns that best separate rows from neighbours of other classes."""

    k: Annotated[Count, "Columns to keep; all, where there are fewer."] = 100
    neighbours: Annotated[Count, "Nearest rows taken from each class."] = 10
    rows: Annotated[
        Count, "From more rows than this, a seeded sample is scored; any row may be a neighbour."
    ] = 20_000

    def _select(self, data: Samples) -> Ints:
        n, differences = len(data), Differences(data)
        scored = np.arange(n)
        if n > self.rows:
            self.note("ReliefF scored a sample of the rows; raise `rows` to use more.")
            scored = np.sort(np.random.default_rng(self.seed).choice(n, self.rows, replace=False))
        totals = np.zeros(data.X.shape[1])
        for block in row_blocks(len(scored), n):
            rows = scored[block]
            totals += differences.weighted(*self._pairs(data, rows, differences.distances(rows)))
        self.weights_ = totals / len(scored)
        return top(self.weights_, self.k)

    def _pairs(self, data: Samples, rows: Ints, distances: Floats) -> tuple[Ints, Ints, Floats]:
        """Rows and their neighbours, each pair once, with the weight of its difference."""
        n, counts, row_class = len(data), data.class_counts(), data.y[rows]
        if data.groups is None:
            distances[np.arange(len(rows)), rows] = np.inf
        else:
            # A patient's other rows are alike for reasons that will not hold for a new patient.
            distances[data.groups[rows, None] == data.groups] = np.inf
        misses = np.maximum(n - counts[row_class], 1)
        pairs, weights = [], []
        for label, count in enumerate(counts):
            nearest = _nearest(distances, np.flatnonzero(data.y == label), self.neighbours)
            valid = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
            n_neighbours = valid.sum(axis=1)
            share = np.where(row_class == label, -1, count / misses) / np.maximum(n_neighbours, 1)
            one, other = rows.repeat(n_neighbours), nearest[valid]
            pairs.append(np.minimum(one, other) * n + np.maximum(one, other))
            weights.append(share.repeat(n_neighbours))
        distinct, index = np.unique(np.concatenate(pairs), return_inverse=True)
        return distinct // n, distinct % n, np.bincount(index, np.concatenate(weights)) * 1.0


def _nearest(distances: Floats, members: Ints, count: int) -> Ints:
    """The nearest members. Keys are a distance's bits, then the row, so the earlier wins a tie."""
    keys = np.left_shift(distances.take(members, axis=1).view(np.int32), 32, dtype=np.int64)
    keys |= members
    if len(members) > count:
        keys.partition(count - 1, axis=1)
    return np.asarray(keys[:, :count] & 0xFFFFFFFF)
