"""The dynamic programme that places the columns of MIC's grids, for many plots at once.

least[c, t] is the least n·H(row | column) of the points before edge t, in c + 1 columns. It is the
least, over s, of least[c − 1, s] + cost(s, t), where a column of m points, mᵣ of them in row r,
costs m·log m − Σ mᵣ·log mᵣ. An s beyond t costs 0 and never wins, so it needs no mask.
"""

from itertools import pairwise

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Ints

_LARGEST_TABLE = 100_000


def column_gains(before: Ints, most_columns: int, n_log_n: Ints) -> Ints:
    """The information n·I with at most 2, 3, … columns. `before` counts by row × edge × plot."""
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
