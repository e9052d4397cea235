"""Features from which the label follows almost perfectly."""

import numpy as np

from medbench.core.arrays import Ints, row_blocks
from medbench.core.errors import listing
from medbench.core.samples import Samples


def giveaways(data: Samples) -> str:
    """Sorted by such a feature, the labels hardly ever change from one row to the next."""
    rows = np.random.default_rng(0).permutation(len(data))[:20_000]
    y: Ints = data.y[rows].astype(np.int16)
    by_chance = len(y) * (1 - np.square(np.bincount(y) / len(y)).sum())
    if by_chance < 8:
        return ""
    changes = np.empty(len(data.columns))
    for block in row_blocks(len(changes), len(y)):
        ordered = y[np.argsort(np.ascontiguousarray(data.X[rows, block].T), axis=1)]
        changes[block] = (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    least = np.full(len(changes), data.n_classes - 1)
    for index, levels in data.columns.levels.items():
        least[index] = max(least[index], min(len(levels) - 1, by_chance // 4))
    names = data.columns.names[changes - least <= 0.08 * by_chance].tolist()
    if not names:
        return ""
    return (
        f"The label follows almost perfectly from {listing(names, 5)}. If that is recorded after"
        " the diagnosis, `drop` it."
    )
