"""The division of a scatter plot's axes for MIC, for many plots at once.

The plots have n points each and are laid end to end, so plot i holds positions i·n to (i + 1)·n.
A division is the sorted positions at which its parts start, followed by the end of the last plot.
"""

from typing import Self

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints


class Plots:
    """Scatter plots as MIC sees them: the ties on each axis, and how the two orders relate."""

    def __init__(self, new_x: Bools, new_y: Bools, y_place: Ints) -> None:
        self.count, self.n = y_place.shape
        self._arguments = new_x, new_y, y_place
        self.bounds: Ints = np.arange(self.count + 1) * self.n
        self._y_position = (y_place + self.bounds[:-1, None]).ravel()
        self.y_values = np.flatnonzero(np.append(new_y, True))
        self._new_x = np.append(new_x, True)
        x_values, self._tied = np.flatnonzero(self._new_x), np.flatnonzero(~self._new_x)
        following = np.searchsorted(x_values, self._tied)
        self._tie_ends = x_values[following - 1], x_values[following]

    @classmethod
    def both_ways(cls, a: Floats, b: Floats) -> Self:
        """Plots each a against its b, and then each b against its a."""
        values = np.concatenate([a, b])
        order = np.argsort(values, axis=1)
        ordered = np.take_along_axis(values, order, axis=1)
        new = np.ones(values.shape, dtype=bool)
        np.not_equal(ordered[:, 1:], ordered[:, :-1], out=new[:, 1:])
        index = np.empty_like(order)
        np.put_along_axis(index, order, np.arange(order.shape[-1]), axis=1)
        y_place = np.take_along_axis(np.roll(index, len(a), axis=0), order, axis=1)
        return cls(new, np.roll(new, len(a), axis=0), y_place)

    def take(self, kept: Bools) -> Self:
        new_x, new_y, y_place = self._arguments
        return type(self)(new_x[kept], new_y[kept], y_place[kept])

    def parts(self, division: Ints) -> Ints:
        """The number of parts in each plot."""
        return np.diff(division.searchsorted(self.bounds))

    def indices(self, division: Ints) -> tuple[Ints, Ints]:
        """Each part's plot, and its place in that plot."""
        plot = division[:-1] // self.n
        return plot, np.arange(len(plot)) - np.searchsorted(division, self.bounds)[plot]

    def rows_along_x(self, rows: Ints) -> Ints:
        """Each point's row, in the order of x, from a division of the y axis."""
        return np.asarray(self.indices(rows)[1].repeat(np.diff(rows)).take(self._y_position))

    def clumps(self, row: Ints) -> Ints:
        """The clumps: runs along x within one row. Tied points in several rows are their own."""
        changes = np.ones(len(row) + 1, dtype=bool)
        np.not_equal(row[1:], row[:-1], out=changes[1:-1])
        mixed = np.flatnonzero(changes[self._tied])
        changes &= self._new_x
        changes[self.bounds] = True
        for end in self._tie_ends:
            changes[end[mixed]] = True
        return np.flatnonzero(changes)

    def equalised(self, division: Ints, parts: int, plots: Bools) -> Ints:
        """Merges neighbours in these plots into at most `parts` parts of nearly equal count.

        Each part in turn ends at the edge nearest to an equal share of the points that are left.
        """
        if not plots.any():
            return division
        firsts = np.searchsorted(division, self.bounds)
        edge, last, end = firsts[:-1][plots], firsts[1:][plots], self.bounds[1:][plots]
        kept = np.append(~plots.repeat(np.diff(firsts)), True)
        middles = (division[:-1] + division[1:]) / 2
        for left in range(parts, max(parts - int((last - edge).max()), 0), -1):
            kept[edge] = True
            start = division[edge]
            nearest = middles.searchsorted(start + (end - start) / left)
            edge = np.minimum(np.maximum(nearest, edge + 1), last)
        return np.asarray(division[kept])
