"""Fayyad and Irani's discretisation, of all columns together.

An interval is cut where the class entropy is least, and both parts are tried in turn, if

    N·gain > log₂ M + log₂(3ᵏ − 2) − (k·H − k₁·H₁ − k₂·H₂)

for its N rows, M candidate cuts, k classes and class entropy H.
"""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, row_blocks
from medbench.core.reducer import top
from medbench.core.samples import Samples
from medbench.reducers.selection.information import (
    MISSING,
    Discrete,
    Information,
    information,
    n_log_n,
)

# Bounds the table of two categories. The rarest levels of a larger one share a code.
MAX_LEVELS = 1_000
_CACHED_CELLS = 150_000


class Discretised(NamedTuple):
    # The columns, and then the class.
    variables: Discrete
    with_class: Information
    # The gain of each numeric column's best cut, even if it was refused.
    best_cut: Floats

    def ranking(self, scores: Floats) -> Ints:
        """Ranks columns by falling score. Most ties are at 0, and the best cut breaks them."""
        return np.lexsort((-self.best_cut.round(12), -scores.round(12)))


def discretise(data: Samples) -> Discretised:
    n, p = data.X.shape
    codes = np.empty((p + 1, n), dtype=np.int16)
    codes[p] = data.y + 1
    for column in data.columns.levels:
        codes[column] = _category_codes(data.X[:, column])
    best_cut, table = np.zeros(p), n_log_n(np.arange(n + 1))
    numeric = np.flatnonzero(~data.columns.categorical)
    for block in row_blocks(len(numeric), n * data.n_classes, _CACHED_CELLS):
        columns = numeric[block]
        codes[columns], best_cut[columns] = _interval_codes(data.X.T[columns], data, table)
    variables = Discrete(codes, codes.max(axis=1).astype(np.intp))
    varied = np.flatnonzero(variables.levels[:p] > 1)
    mutual, entropies = np.zeros((2, p))
    mutual[varied], entropies[varied] = information(variables, varied, np.full_like(varied, p))
    return Discretised(variables, Information(mutual, entropies), best_cut)


def _category_codes(values: Floats) -> Ints:
    observed = ~np.isnan(values)
    _, level, counts = np.unique(values[observed], return_inverse=True, return_counts=True)
    indices = np.argsort(top(counts * 1.0, len(counts)))
    codes = np.full(len(values), MISSING)
    codes[observed] = np.minimum(indices + 1, MAX_LEVELS)[level]
    return codes


def _interval_codes(values: Floats, data: Samples, table: Floats) -> tuple[Ints, Floats]:
    """Discretises columns, sorted and laid end to end. Each pass tries every open interval."""
    count, n = values.shape
    absent, offsets = np.isnan(values), np.arange(count) * n
    # NaN would slow the sort.
    order = np.argsort(np.where(absent, np.inf, values), axis=1)
    indices = order + offsets[:, None]
    ordered = values.take(indices)
    rises = np.zeros(values.shape, dtype=bool)
    np.greater(ordered[:, 1:], ordered[:, :-1], out=rises[:, 1:])
    candidates = np.flatnonzero(rises)
    before = np.zeros((data.n_classes, values.size + 1), dtype=np.intp)
    np.cumsum(data.y[order].ravel() == np.arange(data.n_classes)[:, None], 1, out=before[:, 1:])

    is_cut, best_cut = np.zeros(values.shape, dtype=np.int16), np.zeros(count)
    low, high = offsets, offsets + n - absent.sum(axis=1)
    while True:
        first, stop = np.searchsorted(candidates, [low + 1, high])
        low, high, first, stop = (part[stop > first] for part in (low, high, first, stop))
        if not len(low):
            break
        cuts = _least_entropy_cuts(before, low, high, candidates, first, stop - first, table)
        left, right = before[:, cuts] - before[:, low], before[:, high] - before[:, cuts]
        saved, accepted = _judge(left, right, stop - first, table)
        if not is_cut.any():
            best_cut[low // n] = saved / n
        low, high, cuts = low[accepted], high[accepted], cuts[accepted]
        is_cut.flat[cuts] = 1
        low, high = np.concatenate([low, cuts]), np.concatenate([cuts, high])

    codes = np.ones(values.shape, dtype=np.int16)
    cut_columns = np.flatnonzero(is_cut.any(axis=1))
    codes.put(indices[cut_columns], is_cut[cut_columns].cumsum(axis=1) + 1)
    codes[absent] = MISSING
    return codes, best_cut


def _bits(counts: Ints, table: Floats) -> Floats:
    """The total entropy N·H, from classes × intervals of counts."""
    bits: Floats = table.take(counts.sum(axis=0)) - table.take(counts).sum(axis=0)
    return bits


def _least_entropy_cuts(
    before: Ints, low: Ints, high: Ints, candidates: Ints, first: Ints, tried: Ints, table: Floats
) -> Ints:
    starts = tried.cumsum() - tried
    cuts = candidates[np.arange(tried.sum()) + (first - starts).repeat(tried)]
    at_cut = before.take(cuts, axis=1)
    bits = _bits(at_cut - before[:, low].repeat(tried, axis=1), table)
    bits += _bits(before[:, high].repeat(tried, axis=1) - at_cut, table)
    # The lowest cut wins a tie, whatever the rounding.
    least = np.flatnonzero(bits <= (np.minimum.reduceat(bits, starts) + 1e-9).repeat(tried))
    return np.asarray(cuts[least[np.searchsorted(least, starts)]])


def _judge(left: Ints, right: Ints, tried: Ints, table: Floats) -> tuple[Floats, Bools]:
    """A cut's N·gain, and whether it pays for describing the cut."""
    parts = np.stack([left + right, left, right], axis=1)
    bits, classes = _bits(parts, table), np.count_nonzero(parts, axis=0)
    spread, k = classes * bits / parts.sum(axis=0), classes[0]
    labelling = k * np.log2(3) + np.log2(1 - 2 * 3.0**-k)
    price = np.log2(tried) + labelling - (spread[0] - spread[1] - spread[2])
    saved = bits[0] - bits[1] - bits[2]
    return saved, saved > np.maximum(price, 0) + 1e-9
