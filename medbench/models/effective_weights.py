"""Row weights that sum to the number of independent rows, which is what the evidence assumes."""

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.samples import Samples


def effective_weights(data: Samples, features: Floats, mean: Floats | float = 0) -> Floats:
    """Effective row weights, from `features` of this `mean`. Each class keeps its share."""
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
    alike = _correlation(labels, labels.mean(axis=0), groups)
    alike *= _correlation(features, mean, groups)
    reduced = weights / (1 + (np.bincount(groups)[groups] - 1) * alike)
    reduced *= (np.bincount(data.y, weights) / np.bincount(data.y, reduced))[data.y] * (
        reduced.sum() / weights.sum()
    )
    return reduced


def _correlation(X: Floats, mean: Floats | float, groups: Ints) -> float:
    """The intraclass correlation of a group's rows, pooled over the columns, and at least 0."""
    sizes, shared, total = np.bincount(groups), 0.0, 1e-12
    order = np.lexsort((groups, sizes[groups]))
    size_in_order = sizes[groups[order]]
    for size in np.unique(sizes[sizes > 1]):
        members = order[size_in_order == size].reshape(-1, size)
        for some in row_blocks(len(members), size * X.shape[1], CACHED_CELLS):
            centred = X[members[some]] - mean
            squares, sums = np.vdot(centred, centred), centred.sum(axis=1)
            shared, total = shared + (np.vdot(sums, sums) - squares) / (size - 1), total + squares
    return max(float(shared / total), 0.0)
