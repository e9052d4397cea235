"""Row weights that sum to the number of independent rows, which is what the evidence assumes."""

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.samples import Samples


def effective_weights(data: Samples, features: Floats) -> Floats:
    """Effective row weights, from centred `features`. Each class keeps its share of the total."""
    weights: Floats = np.ones(len(data))
    if data.weights is not None:
        # Kish's effective sample size.
        weights = data.weights / data.weights.max()
        weights *= weights.sum() / (weights @ weights)
    if data.groups is None:
        return weights
    groups = np.unique(data.groups, return_inverse=True)[1]
    labels = np.eye(data.n_classes)[data.y]
    # Moulton's factor: rows repeat each other as far as both labels and features do.
    alike = _correlation(labels - labels.mean(axis=0), groups) * _correlation(features, groups)
    reduced = weights / (1 + (np.bincount(groups)[groups] - 1) * alike)
    reduced *= (np.bincount(data.y, weights) / np.bincount(data.y, reduced))[data.y] * (
        reduced.sum() / weights.sum()
    )
    return reduced


def _correlation(centred: Floats, groups: Ints) -> float:
    """The intraclass correlation of a group's rows, pooled over the columns, and at least 0."""
    sizes, order = np.bincount(groups), np.argsort(groups, kind="stable")
    starts, several = sizes.cumsum() - sizes, sizes > 1
    squares = np.bincount(groups, np.vecdot(centred, centred))
    crossed = -squares
    for columns in row_blocks(centred.shape[1], len(centred)):
        sums = np.add.reduceat(centred[order, columns], starts)
        crossed += np.vecdot(sums, sums)
    shared = (crossed[several] / (sizes[several] - 1)).sum()
    return max(float(shared / (squares[several].sum() + 1e-12)), 0.0)
