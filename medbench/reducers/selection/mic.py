"""The maximal information coefficient, by Reshef et al.'s approximation, of many pairs at once.

    MIC = max I(grid) / log min(columns, rows),  over grids of at most B = max(n^0.6, 4) cells

One axis is cut into rows of equal count, and dynamic programming finds the best columns on the
other; then the axes swap. Entropies are sums from a table of n·log n in 32-bit integers, which
halves the memory traffic and gives a pair the same answer in any batch.
"""

from itertools import pairwise
from typing import Self

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Bools, Floats, Ints, row_blocks
from medbench.reducers.selection.information import n_log_n

_EXPONENT = 0.6
_CLUMPS_FOR_EACH_COLUMN = 15
_POINTS_IN_A_BATCH = 300_000
_PLOTS_IN_A_PASS = 128
_LARGEST_TABLE = 100_000


class Plots:
    """Scatter plots as MIC sees them: the ties on each axis, and how the two orders relate.

    The plots have n points each and lie end to end, so plot i holds positions i·n to (i + 1)·n. A
    division of an axis is the sorted positions at which its parts start, then the last plot's end.
    """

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


def mic(variables: Floats, first: Ints, second: Ints) -> Floats:
    """The MIC of each pair of rows first[i] and second[i], where both are observed."""
    values = np.zeros(len(first))
    for block in row_blocks(len(first), 2 * variables.shape[1], _POINTS_IN_A_BATCH):
        a, b = variables[first[block]], variables[second[block]]
        observed = ~(np.isnan(a) | np.isnan(b))
        sizes = observed.sum(axis=1)
        for n in np.unique(sizes[sizes > 1]).tolist():
            points = observed & (sizes == n)[:, None]
            plots = Plots.both_ways(a[points].reshape(-1, n), b[points].reshape(-1, n))
            values[block][sizes == n] = _best_grids(plots).reshape(2, -1).max(axis=0)
    return values


def _best_grids(plots: Plots) -> Floats:
    cells = max(plots.n**_EXPONENT, 4)
    exact = n_log_n(np.arange(plots.n + 1))
    unit = 2e9 / exact[-1]
    table = (exact * unit).round().astype(np.int32)
    best, active = np.zeros(plots.count), np.arange(plots.count)
    for wanted_rows in range(2, int(cells / 2) + 1):
        most_columns = int(cells / wanted_rows)
        rows = plots.equalised(plots.y_values, wanted_rows, np.ones(plots.count, dtype=bool))
        row, n_rows = plots.rows_along_x(rows), plots.parts(rows)
        clumps, most_clumps = plots.clumps(row), _CLUMPS_FOR_EACH_COLUMN * most_columns
        crowded = plots.parts(clumps) > most_clumps
        clumps = plots.equalised(clumps, most_clumps, crowded)
        gains = _best_columns(plots, row, int(n_rows.max()), clumps, most_columns, table)
        sides = np.minimum(np.arange(2, len(gains) + 2)[:, None], np.maximum(n_rows, 2))
        scores = (gains / np.log2(sides)).max(axis=0) / (unit * plots.n)
        best[active] = np.maximum(best[active], scores)
        # Once each value has its own row, later grids are the same with fewer columns.
        unfinished = crowded | (n_rows < plots.parts(plots.y_values))
        if not unfinished.any():
            break
        if not unfinished.all():
            plots, active = plots.take(unfinished), active[unfinished]
    return np.minimum(best, 1)


def _best_columns(
    plots: Plots, row: Ints, n_rows: int, clumps: Ints, most_columns: int, table: Ints
) -> Ints:
    """The information n·I of each plot's best grid of at most 2, 3, … columns."""
    n_clumps, (plot, index) = plots.parts(clumps), plots.indices(clumps)
    edges = int(n_clumps.max()) + 1
    # Plots with as many clumps share a pass, so that little of it is padding.
    order = np.argsort(n_clumps)
    cell = ((index + 1) * plots.count + np.argsort(order)[plot]).repeat(np.diff(clumps))
    cell += row * (edges * plots.count)
    counts = np.bincount(cell, minlength=n_rows * edges * plots.count)
    before = counts.reshape(n_rows, edges, -1).cumsum(axis=1)
    gains = np.empty((max(min(most_columns, edges - 1), 2) - 1, plots.count), dtype=np.int32)
    for batch in np.array_split(np.arange(plots.count), -(-plots.count // _PLOTS_IN_A_PASS)):
        used = before[:, : n_clumps[order[batch[-1]]] + 1, batch[0] : batch[-1] + 1]
        gains[:, order[batch]] = column_gains(np.ascontiguousarray(used), len(gains) + 1, table)
    return gains


def column_gains(before: Ints, most_columns: int, n_log_n: Ints) -> Ints:
    """The information n·I with at most 2, 3, … columns. `before` counts by row × edge × plot.

    least[c, t] is the least n·H(row | column) of the points before edge t, in c + 1 columns. It is
    the least, over s, of least[c − 1, s] + cost(s, t), where a column of m points, mᵣ of them in
    row r, costs m·log m − Σ mᵣ·log mᵣ. An s beyond t costs 0 and never wins, so it needs no mask.
    """
    _, edges, count = before.shape
    terms = _cost_terms(before, n_log_n, min(_LARGEST_TABLE, edges * edges * count // 8))

    def cost(starts: slice, ends: slice) -> Ints:
        parts = (table.take(key[ends] - key[starts, None], mode="clip") for key, table in terms)
        total: Ints = next(parts)
        for part in parts:
            total += part
        return total

    least = np.empty((most_columns - 1, edges, count), dtype=np.int32)
    least[0] = cost(slice(1), slice(None))[0]
    start = 0
    while most_columns > 2 and start < edges:
        # The widest block of ends whose costs stay in the cache.
        stop = max(int(start / 2 + np.sqrt(start**2 / 4 + CACHED_CELLS / count)), start + 1)
        costs = cost(slice(stop), slice(start, stop))
        sums = np.empty_like(costs)
        for fewer, more in pairwise(least):
            np.add(fewer[:stop, None], costs, out=sums)
            np.minimum.reduce(sums, axis=0, out=more[start:stop])
        start = stop
    to_the_end = cost(slice(None), slice(-1, None))[:, 0]
    gains: Ints = to_the_end[0] - (least + to_the_end).min(axis=1)
    return gains


def _cost_terms(before: Ints, n_log_n: Ints, largest: int) -> list[tuple[Ints, Ints]]:
    """Keys and tables such that cost(s, t) = Σ table[key[t] − key[s]].

    Look-ups are most of the work, so the counts of several rows are the digits of one key.
    """
    bases = (before[:, -1].max(axis=1) + 1).tolist()
    terms: list[tuple[Ints, Ints]] = []
    for counts, base in zip(before, bases, strict=True):
        key, table = counts, -n_log_n[:base]
        if terms and len(terms[-1][1]) * base <= largest:
            earlier_key, earlier_table = terms.pop()
            key, table = earlier_key * base + key, np.add.outer(earlier_table, table).ravel()
        terms.append((key, table))
    if len(terms) > 1:
        return [(before.sum(axis=0), n_log_n), *terms]
    key, table = terms[0]
    sizes = sum(np.indices(bases, sparse=True))
    return [(key, table + n_log_n.take(sizes, mode="clip").ravel())]
