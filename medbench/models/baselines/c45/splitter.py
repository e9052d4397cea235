"""Chooses tests by gain ratio, scoring all the cuts of all the columns of many nodes together.

Entropies are in nats and are multiplied by the weight that they cover, so that each is a signed
sum of w·ln w.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.samples import Samples
from medbench.models.baselines.c45.branches import Part, Test

# Marking keys in a table beats sorting them while the table is at most this many times as long.
_SPARSEST_TABLE = 40
# Weights, and gains in bits a row, that differ by less than this are equal.
SLACK = 1e-6
_LN2 = math.log(2)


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

    def histogram(
        self, batch: Part, nodes: Ints, n_nodes: int, columns: slice, n_classes: int
    ) -> Histogram:
        """The totals of several nodes' rows, laid end to end. `nodes` gives each row's node."""
        edges = self.edges[columns.start : columns.stop + 1]
        first, width = edges[0], edges[-1] - edges[0]
        keys = self.of_rows[columns].take(batch.rows, axis=1)
        keys += nodes * width - first
        cells, index = _distinct(keys, int(n_nodes * width))
        index += batch.y * len(cells)
        weights = batch.weights[None].repeat(len(keys), axis=0).ravel()
        sums = np.bincount(index.ravel(), weights, (n_classes + 1) * len(cells))
        totals = sums.astype(np.float64, copy=False).reshape(n_classes + 1, -1)
        totals[:-1].sum(axis=0, out=totals[-1])
        offsets = np.arange(n_nodes)[:, None] * width - first
        bounds = cells.searchsorted(offsets + edges)
        bins = cells - offsets[:, 0].repeat(bounds[:, -1] - bounds[:, 0])
        if self.has_gaps:
            totals[:, np.isnan(self.values[bins])] = 0
        starts, lengths = bounds[:, :-1], bounds[:, 1:] - bounds[:, :-1]
        return Histogram(totals, bins, starts.ravel(), lengths.ravel())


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


def _w_log_w(weights: Floats) -> Floats:
    terms: Floats = np.log(np.maximum(weights, 1e-300))
    terms *= weights
    return terms


class Splitter:
    def __init__(self, data: Samples, min_leaf: int) -> None:
        self.n_classes, self.min_leaf = data.n_classes, min_leaf
        categorical = data.columns.categorical
        # Columns are kept with the numbers first. This gives each one's position among them.
        order = categorical.argsort(kind="stable")
        self.position, self.n_numeric = order.argsort(), int(np.count_nonzero(~categorical))
        self.bins = Bins(data.X.T[order])
        # A category with nearly a level a row has a high gain by chance, and would set the bar.
        edges = self.bins.edges
        n_levels = np.diff(edges) - np.isnan(self.bins.values[edges[1:] - 1])
        self.sets_bar = ~categorical | (n_levels[self.position] < 0.3 * len(data))
        if not self.sets_bar.any():
            self.sets_bar[:] = True

    def best(self, parts: Sequence[Part], totals: Sequence[float]) -> list[Test | None]:
        """Picks each node's test: the best gain ratio among those of at least average gain."""
        scores = self._scores(parts)
        gain, known, branches = scores[:3].take(self.position, axis=2)
        total = np.array(totals)[:, None]
        counted = self.sets_bar & (gain > -np.inf)
        n_counted = counted.sum(axis=1, keepdims=True)
        mean = np.where(counted, gain, 0).sum(axis=1, keepdims=True) / np.maximum(n_counted, 1)
        # Rows with a missing value count as one more branch.
        information = _w_log_w(total) - branches - _w_log_w(total - known)
        enough = (gain >= mean - 1e-3 * _LN2 * total) & (n_counted > 0)
        ratio = np.where(enough, gain, 0) / np.maximum(information, SLACK)
        most = ratio.max(axis=1, keepdims=True)
        columns = (ratio >= most - SLACK).argmax(axis=1).tolist()
        return [
            self._test(column, scores[3:, node]) if most[node, 0] > SLACK else None
            for node, column in enumerate(columns)
        ]

    def _test(self, column: int, sides: Floats) -> Test:
        """Builds a test. Its threshold is the last training value not past the gap's middle."""
        if (position := self.position[column]) >= self.n_numeric:
            return Test(column, None)
        below, above = sides[:, position].tolist()
        gap = self.bins.values[int(below) : int(above) + 1]
        middle = gap[0] + (gap[-1] - gap[0]) * (0.5 + 1e-9)
        return Test(column, float(gap[gap[:-1].searchsorted(middle, side="right") - 1]))

    def _scores(self, parts: Sequence[Part]) -> Floats:
        """Scores each column in each node: the gain (−∞ without a test), the known weight,
        Σ w·ln w of the branches, and the bins on each side of a number's cut."""
        batch = Part(*map(np.concatenate, zip(*parts, strict=True)))
        nodes = np.arange(len(parts)).repeat([len(part.rows) for part in parts])
        scores = np.empty((5, len(parts), len(self.position)))
        kinds = (0, self.n_numeric, self._cuts), (self.n_numeric, len(self.position), self._levels)
        for start, stop, score in kinds:
            for block in row_blocks(stop - start, len(nodes) * self.n_classes, CACHED_CELLS):
                columns = slice(start + block.start, start + block.stop)
                histogram = self.bins.histogram(batch, nodes, len(parts), columns, self.n_classes)
                for into, values in zip(scores, score(histogram), strict=False):
                    into[:, columns] = values.reshape(len(parts), -1)
        return scores

    def _cuts(self, histogram: Histogram) -> tuple[Floats | Ints, ...]:
        """The best cut of each numeric column."""
        totals, bins, starts, lengths = histogram
        running = totals.cumsum(axis=1)
        before = running.take(starts, axis=1) - totals.take(starts, axis=1)
        whole = running.take(starts + lengths - 1, axis=1) - before
        known = whole[-1]
        least = np.maximum(np.minimum(known * (0.1 / self.n_classes), 25), self.min_leaf) - SLACK
        # Running sums rise, so the cuts that leave enough on both sides are one stretch of a run.
        first = running[-1].searchsorted(before[-1] + least)
        n_cuts = running[-1].searchsorted(before[-1] + known - least, "right") - first
        # A column without a cut keeps one, its first cell, so that no stretch is empty.
        has_cut, counts = n_cuts > 0, np.maximum(n_cuts, 1)
        offsets = counts.cumsum() - counts
        cuts = (np.where(has_cut, first, starts) - offsets).repeat(counts)
        cuts += np.arange(len(cuts))
        left = running.take(cuts, axis=1) - before.repeat(counts, axis=1)
        terms = _w_log_w(left)
        terms += _w_log_w(whole.repeat(counts, axis=1) - left)
        signs = np.array([-1.0] * self.n_classes + [1.0])
        entropy = signs @ terms
        lowest = np.minimum.reduceat(entropy, offsets)
        near = (entropy <= (lowest + SLACK * _LN2 * known).repeat(counts)).nonzero()[0]
        best = near[near.searchsorted(offsets)]
        # Naming one cut among many costs ln(cuts), which curbs the pull of numeric columns.
        gain = signs @ _w_log_w(whole) - lowest - np.log(counts)
        gain[~has_cut | (gain <= SLACK * known)] = -np.inf
        cut = cuts[best]
        return gain, known, terms[-1, best], bins[cut], bins.take(cut + 1, mode="clip")

    def _levels(self, histogram: Histogram) -> tuple[Floats | Ints, ...]:
        """The many-way split of each category."""
        totals, starts = histogram.totals, histogram.starts
        terms = _w_log_w(totals)
        whole = np.add.reduceat(totals, starts, axis=1)
        within = np.add.reduceat(terms[:-1].sum(axis=0), starts)
        branches = np.add.reduceat(terms[-1], starts)
        n_large = np.add.reduceat(totals[-1] >= self.min_leaf - SLACK, starts, dtype=np.intp)
        undivided = _w_log_w(whole)
        gain = undivided[-1] - undivided[:-1].sum(axis=0) - (branches - within)
        return np.where(n_large >= 2, gain, -np.inf), whole[-1], branches
