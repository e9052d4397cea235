"""The division of a node's rows among the branches of its test."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints

# Up to this many, a pass for each branch costs less than one sort.
_FEW_BRANCHES = 8


class Test(NamedTuple):
    """A node's test. Branch 0 is x ≤ threshold and 1 the rest, or else each level is a branch."""

    column: int
    threshold: float | None


class Part(NamedTuple):
    """The rows that reach a node, their classes, and the weight with which each does."""

    rows: Ints
    y: Ints
    weights: Floats


class Branches:
    """A node's rows by branch. One with a missing value goes down all, by their weights.

    A leaf needs only its class totals, so a branch's rows are picked out on demand.
    """

    def __init__(self, test: Test, column: Floats, part: Part, n_classes: int) -> None:
        self.whole, self._parts = part, dict[int, Part]()
        values = column.take(part.rows)
        if test.threshold is None:
            gap = int(np.fmax.reduce(values, initial=0)) + 1
            self._branch = np.fmin(values, gap).astype(np.intp)
        else:
            # NaN sorts after infinity.
            gap, self._branch = 2, np.array((test.threshold, np.inf)).searchsorted(values)
        cells = np.bincount(self._branch * n_classes + part.y, part.weights, (gap + 1) * n_classes)
        *table, missing = cells.astype(np.float64, copy=False).reshape(-1, n_classes).tolist()
        self.counts = {x: row for x, row in enumerate(table) if any(row)}
        self._gap, self._shares = gap, dict[int, float]()
        if any(missing):
            known = sum(map(sum, table))
            for branch, counts in self.counts.items():
                share = self._shares[branch] = sum(counts) / known
                self.counts[branch] = [a + share * b for a, b in zip(counts, missing, strict=True)]

    def part(self, branch: int) -> Part:
        if branch not in self._parts:
            at, (rows, y, weights) = self._positions(branch), self.whole
            if self._shares:
                n_known, at = len(at), np.concatenate((at, self._positions(self._gap)))
                weights = weights.take(at)
                weights[n_known:] *= self._shares[branch]
            else:
                weights = weights.take(at)
            self._parts[branch] = Part(rows.take(at), y.take(at), weights)
        return self._parts[branch]

    def _positions(self, branch: int) -> Ints:
        if self._gap <= _FEW_BRANCHES:
            positions: Ints = (self._branch == branch).nonzero()[0]
            return positions
        order, starts = self._sorted
        return order[starts[branch] : starts[branch + 1]]

    @cached_property
    def _sorted(self) -> tuple[Ints, Ints]:
        """The positions by branch, and where each branch starts among them."""
        order = self._branch.argsort(kind="stable")
        return order, self._branch.searchsorted(np.arange(self._gap + 2), sorter=order)
