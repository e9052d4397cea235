"""The maximal information coefficient, by Reshef et al.'s approximation, of many pairs at once.

    MIC = max I(grid) / log min(columns, rows),  over grids of at most B = max(n^0.6, 4) cells

One axis is cut into rows of equal count, and dynamic programming finds the best columns on the
other; then the axes swap. Entropies are sums from a table of n·log n in 32-bit integers, which
halves the memory traffic and gives a pair the same answer in any batch.
"""

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.reducers.selection.information import n_log_n
from medbench.reducers.selection.mic_axes import Plots
from medbench.reducers.selection.mic_columns import column_gains

_EXPONENT = 0.6
_CLUMPS_FOR_EACH_COLUMN = 15
_POINTS_IN_A_BATCH = 300_000
_PLOTS_IN_A_PASS = 128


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
