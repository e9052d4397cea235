"""Class totals for each value of each column, in many nodes at once."""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints

# Marking keys in a table beats sorting them while the table is at most this many times as long.
_SPARSEST_TABLE = 40


class Batch(NamedTuple):
    """The rows of several nodes, end to end. A row with a gap may be in more than one."""

    rows: Ints
    nodes: Ints
    y: Ints
    weights: Floats
    n_nodes: int


class Histogram(NamedTuple):
    """Class totals by cell: a value that occurs in a node. A run is one node and one column."""

    # The classes, then their sum × cells. The cell of a missing value holds 0.
    totals: Floats
    bins: Ints
    starts: Ints
    lengths: Ints


class Bins:
    """Numbers the distinct values of some columns, in order, with a column's gaps last."""

    def __init__(self, columns: Floats) -> None:
        order = columns.argsort(axis=1)
        order += columns.shape[1] * np.arange(len(columns))[:, None]
        ordered = columns.take(order)
        is_new = np.ones(columns.shape, dtype=bool)
        is_new[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])
        numbers = is_new.cumsum().reshape(columns.shape)
        numbers -= 1
        self.of_rows = np.empty(columns.shape, dtype=np.intp)
        self.of_rows.ravel()[order] = numbers
        self.values: Floats = ordered[is_new]
        # Where each column's bins begin, and where the last one's end.
        self.edges: Ints = np.append(numbers[:, 0], len(self.values))
        self.has_gaps = bool(np.isnan(ordered[:, -1]).any())

    def histogram(self, batch: Batch, columns: slice, n_classes: int) -> Histogram:
        first, width = (
            self.edges[columns.start],
            self.edges[columns.stop] - self.edges[columns.start],
        )
        keys = self.of_rows[columns].take(batch.rows, axis=1)
        keys += batch.nodes * width - first
        cells, index = _distinct(keys, int(batch.n_nodes * width))
        index += batch.y * len(cells)
        weights = batch.weights[None].repeat(len(keys), axis=0).ravel()
        sums = np.bincount(index.ravel(), weights, (n_classes + 1) * len(cells))
        totals = sums.astype(np.float64, copy=False).reshape(n_classes + 1, -1)
        totals[:-1].sum(axis=0, out=totals[-1])
        offsets = np.arange(batch.n_nodes)[:, None] * width - first
        bounds = cells.searchsorted(offsets + self.edges[columns.start : columns.stop + 1])
        bins = cells - offsets[:, 0].repeat(bounds[:, -1] - bounds[:, 0])
        if self.has_gaps:
            totals[:, np.isnan(self.values[bins])] = 0
        return Histogram(
            totals, bins, bounds[:, :-1].ravel(), (bounds[:, 1:] - bounds[:, :-1]).ravel()
        )


def _distinct(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct keys and their inverse, as `np.unique` gives, for keys under a limit."""
    if limit > _SPARSEST_TABLE * keys.size:
        distinct, index = np.unique(keys, return_inverse=True)
        return distinct, index.reshape(keys.shape)
    occurs, position = np.zeros(limit, dtype=bool), np.empty(limit, dtype=np.intp)
    occurs[keys] = True
    distinct = occurs.nonzero()[0]
    position[distinct] = np.arange(len(distinct))
    return distinct, position.take(keys)
