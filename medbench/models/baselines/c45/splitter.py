"""Chooses a node's test by gain ratio, scoring all the cuts of all the columns together.

Entropies are in nats and are multiplied by the weight that they cover, so that each is a signed
sum of w·ln w.
"""

import math
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.samples import Samples

# Weights, and gains in bits a row, that differ by less than this are equal.
SLACK = 1e-6
_LN2 = math.log(2)
_CELLS = 200_000


class Test(NamedTuple):
    """Branch 0 is x ≤ threshold, and 1 the rest. With no threshold, each level is a branch."""

    column: int
    threshold: float | None


def _w_log_w(weights: Floats) -> Floats:
    terms: Floats = np.log(np.maximum(weights, 1e-300))
    terms *= weights
    return terms


class Splitter:
    def __init__(self, data: Samples, min_leaf: int) -> None:
        categorical = data.columns.categorical
        self.numeric, self.categories = np.flatnonzero(~categorical), np.flatnonzero(categorical)
        self.cuts = _Cuts(data.X.T[self.numeric], data, min_leaf)
        self.levels = _Levels(data.X.take(self.categories, axis=1), data, min_leaf)
        # A category with nearly a level a row has a high gain by chance, and would set the bar.
        self.sets_bar = np.ones(len(categorical), dtype=bool)
        self.sets_bar[self.categories] = self.levels.seen < 0.3 * len(data)
        if not self.sets_bar.any():
            self.sets_bar[:] = True

    def best(self, rows: Ints, weights: Floats, counts: Floats) -> Test | None:
        """The test of best gain ratio among those of at least average gain."""
        total = float(counts.sum())
        # Each column's gain (−∞ if it has no test), known weight, and Σ w·ln w of its branches.
        scores = np.empty((3, len(self.sets_bar)))
        if len(self.numeric):
            scores[:, self.numeric], indices = self.cuts.score(rows, weights, counts)
        if len(self.categories):
            scores[:, self.categories] = self.levels.score(rows, weights)
        gain, known, branches = scores
        counted = gain[self.sets_bar & (gain > -np.inf)]
        if not len(counted):
            return None
        # Rows with a missing value count as one more branch.
        information = total * math.log(total) - branches - _w_log_w(total - known)
        bar = counted.sum() / len(counted) - 1e-3 * _LN2 * total
        ratio = np.where(gain >= bar, gain, 0) / np.maximum(information, SLACK)
        if (most := ratio.max()) <= SLACK:
            return None
        column = int((ratio >= most - SLACK).argmax())
        if column in self.levels.columns:
            return Test(column, None)
        index = int(self.numeric.searchsorted(column))
        return Test(column, self.cuts.threshold(index, rows, indices[index]))


class _Cuts:
    """The best cut of each numeric column."""

    def __init__(self, values: Floats, data: Samples, min_leaf: int) -> None:
        self.y, self.min_leaf, self.n_classes = data.y, min_leaf, data.n_classes
        order = values.argsort(axis=1)
        self.sorted = np.take_along_axis(values, order, axis=1)
        # A key holds a value's first place in sorted order, then its row. Sorting a node's keys
        # gives its rows in order and their ties, several times faster than an argsort.
        self.bits = len(data).bit_length()
        indices = np.zeros(values.shape, dtype=np.int64)
        indices[:, 1:] = (self.sorted[:, 1:] != self.sorted[:, :-1]) * np.arange(1, len(data))
        np.maximum.accumulate(indices, axis=1, out=indices)
        self.has_gaps = np.isnan(self.sorted[:, -1]).any()
        indices[np.isnan(self.sorted)] = len(data)
        indices <<= self.bits
        indices |= order
        self.keys = np.empty_like(indices)
        np.put_along_axis(self.keys, order, indices, axis=1)
        self.mass = np.empty((data.n_classes + 1, len(data)))

    def score(self, rows: Ints, weights: Floats, counts: Floats) -> tuple[Floats, Ints]:
        """The columns' scores, and how many of the sorted rows come before the last on the left."""
        present = counts.nonzero()[0]
        # A row of weights for each class that is here, and one for them all.
        mass = self.mass[: len(present) + 1]
        mass[:-1, rows], mass[-1, rows] = (self.y[rows] == present[:, None]) * weights, weights
        scores, indices = np.empty((3, len(self.keys))), np.empty(len(self.keys), dtype=np.intp)
        for block in row_blocks(len(self.keys), len(rows) * len(mass), _CELLS):
            keys = self.keys[block].take(rows, axis=1)
            scores[:, block], indices[block] = self._score_block(keys, mass)
        return scores, indices

    def _score_block(self, keys: Ints, mass: Floats) -> tuple[tuple[Floats, Floats, Floats], Ints]:
        keys.sort()
        ranks, left = keys >> self.bits, mass.take(keys & ((1 << self.bits) - 1), axis=1)
        if self.has_gaps:
            left *= ranks < len(self.y)
        left.cumsum(axis=2, out=left)
        whole, sizes = left[:, :, -1], left[-1]
        known = whole[-1]
        least = np.maximum(np.minimum(known * (0.1 / self.n_classes), 25), self.min_leaf) - SLACK
        allowed = (sizes >= least[:, None]) & (sizes <= (known - least)[:, None])
        allowed[:, :-1] &= ranks[:, :-1] != ranks[:, 1:]
        cuts, n_cuts = allowed.ravel().nonzero()[0], allowed.sum(axis=1)
        on_left = left.reshape(len(left), -1).take(cuts, axis=1)
        terms = _w_log_w(on_left)
        terms += _w_log_w(whole.repeat(n_cuts, axis=1) - on_left)
        signs = np.array([-1.0] * (len(left) - 1) + [1.0])
        entropy = np.full(keys.shape, np.inf)
        entropy.ravel()[cuts] = signs @ terms
        lowest = entropy.min(axis=1)
        index = (entropy <= (lowest + SLACK * _LN2 * known)[:, None]).argmax(axis=1)
        # Naming one cut among many costs ln(cuts), which curbs the pull of numeric columns.
        gain = signs @ _w_log_w(whole) - lowest - np.log(np.maximum(n_cuts, 1))
        gain[gain <= SLACK * known] = -np.inf
        size = sizes[np.arange(len(sizes)), index]
        return (gain, known, _w_log_w(size) + _w_log_w(known - size)), index

    def threshold(self, column: int, rows: Ints, index: int) -> float:
        """The largest value in all the training rows that is not past the middle of the gap."""
        values = self.sorted[column]
        below, above = np.sort(self.keys[column].take(rows))[index : index + 2] >> self.bits
        gap = values[below:above]
        middle = gap[0] + (values[above] - gap[0]) * (0.5 + 1e-9)
        return float(gap[gap.searchsorted(middle, side="right") - 1])


class _Levels:
    """The many-way split of each category, from one table of levels × classes."""

    def __init__(self, codes: Floats, data: Samples, min_leaf: int) -> None:
        self.columns, self.min_leaf = data.columns.levels, min_leaf
        widths = np.array([len(self.columns[column]) for column in sorted(self.columns)], np.intp)
        self.starts, self.owner = widths.cumsum() - widths, np.arange(len(widths)).repeat(widths)
        # Missing values fall in one last level, which is cut off.
        levels = np.fmin(codes + self.starts, len(self.owner)).astype(np.intp)
        self.shape = data.n_classes, len(self.owner) + 1
        self.cells = levels + data.y[:, None] * self.shape[1]
        occurs = np.bincount(levels.ravel(), minlength=self.shape[1])[:-1] > 0
        self.seen = np.bincount(self.owner[occurs], minlength=len(widths))

    def score(self, rows: Ints, weights: Floats) -> tuple[Floats, Floats, Floats]:
        cells, spread = self.cells.take(rows, axis=0).ravel(), weights.repeat(len(self.starts))
        totals = np.bincount(cells, spread, math.prod(self.shape)).astype(np.float64, copy=False)
        table = totals.reshape(self.shape)[:, :-1]
        sizes: Floats = table.sum(axis=0)
        filled = sizes.nonzero()[0]
        table, sizes, owner = table.take(filled, axis=1), sizes[filled], self.owner[filled]
        by_level = (
            *table,
            _w_log_w(table).sum(axis=0),
            _w_log_w(sizes),
            sizes >= self.min_leaf - SLACK,
        )
        by_column: Floats = np.array([np.bincount(owner, x, len(self.starts)) for x in by_level])
        whole, (within, branches, large_enough) = by_column[:-3], by_column[-3:]
        known = whole.sum(axis=0)
        gain = _w_log_w(known) - _w_log_w(whole).sum(axis=0) - (branches - within)
        return np.where(large_enough >= 2, gain, -np.inf), known, branches
