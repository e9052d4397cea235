"""Kononenko's ReliefF. A column's weight is the mean, over rows r of class c, of

Σ over classes d ≠ c of P(d)/(1 − P(c)) · diff(r, nearest of d)  −  diff(r, nearest of c)
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Bools, Floats, Ints, extremes, row_blocks
from medbench.core.options import Count
from medbench.core.reducer import Selector, top
from medbench.core.samples import Samples

_CACHED_CELLS = 120_000
# From this many columns, it is faster to loop over rows than over columns.
_WIDE = 100
_VERY_WIDE = 2_000


@dataclass(kw_only=True, eq=False)
class ReliefF(Selector, tag="relieff"):
    """ReliefF: keeps the k columns that best separate rows from neighbours of other classes."""

    k: Annotated[Count, "Columns to keep; all, where there are fewer."] = 100
    neighbours: Annotated[Count, "Nearest rows taken from each class."] = 10
    rows: Annotated[
        Count, "From more rows than this, a seeded sample is scored; any row may be a neighbour."
    ] = 20_000

    def _select(self, data: Samples) -> Ints:
        n, differences = len(data), Differences(data)
        scored = np.arange(n)
        if n > self.rows:
            self.note("ReliefF scored a sample of the rows; raise `rows` to use more.")
            scored = np.sort(np.random.default_rng(self.seed).choice(n, self.rows, replace=False))
        totals = np.zeros(data.X.shape[1])
        for block in row_blocks(len(scored), n):
            rows = scored[block]
            totals += differences.weighted(*self._pairs(data, rows, differences.distances(rows)))
        self.weights_ = totals / len(scored)
        return top(self.weights_, self.k)

    def _pairs(self, data: Samples, rows: Ints, distances: Floats) -> tuple[Ints, Ints, Floats]:
        """Rows and their neighbours, each pair once, with the weight of its difference."""
        n, counts, row_class = len(data), data.class_counts(), data.y[rows]
        if data.groups is None:
            distances[np.arange(len(rows)), rows] = np.inf
        else:
            # A patient's other rows are alike for reasons that will not hold for a new patient.
            distances[data.groups[rows, None] == data.groups] = np.inf
        misses = np.maximum(n - counts[row_class], 1)
        pairs, weights = [], []
        for label, count in enumerate(counts):
            nearest = _nearest(distances, np.flatnonzero(data.y == label), self.neighbours)
            valid = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
            n_neighbours = valid.sum(axis=1)
            share = np.where(row_class == label, -1, count / misses) / np.maximum(n_neighbours, 1)
            one, other = rows.repeat(n_neighbours), nearest[valid]
            pairs.append(np.minimum(one, other) * n + np.maximum(one, other))
            weights.append(share.repeat(n_neighbours))
        distinct, index = np.unique(np.concatenate(pairs), return_inverse=True)
        return distinct // n, distinct % n, np.bincount(index, np.concatenate(weights)) * 1.0


def _nearest(distances: Floats, members: Ints, count: int) -> Ints:
    """The nearest members. Keys are a distance's bits, then the row, so the earlier wins a tie."""
    keys = np.left_shift(distances.take(members, axis=1).view(np.int32), 32, dtype=np.int64)
    keys |= members
    if len(members) > count:
        keys.partition(count - 1, axis=1)
    return keys[:, :count] & 0xFFFFFFFF


class Differences:
    """The differences between two rows, from 0 to 1 in each column, and their sum.

    Numbers differ by their distance over the column's range, and categories by 0 or 1. A missing
    value differs from any other by the column's mean difference, so it is evidence of nothing.
    Distances use |a − b| = a + b − 2·min(a, b), one pass for each pair.
    """

    def __init__(self, data: Samples) -> None:
        self._categorical = data.columns.categorical
        X = data.X.compress(~self._categorical, axis=1) if data.columns.levels else data.X
        low, high = extremes(X)
        self._numbers: Floats = np.empty(X.shape, dtype=np.float32)
        span = np.where(high > low, high - low, 1)
        for rows in row_blocks(len(X), X.shape[1], CACHED_CELLS):
            self._numbers[rows] = np.divide(shifted := X[rows] - low, span, out=shifted)
        self._codes: Floats = data.X.compress(self._categorical, axis=1).astype(np.float32)
        gappy = np.isnan(np.ones(len(X), dtype=np.float32) @ self._numbers)
        self._typical_number = _mean_gaps(self._numbers, gappy)
        self._typical_code = _mismatch_rates(self._codes)

        absent_codes = np.isnan(self._codes)
        gappy_codes = absent_codes.any(axis=0)
        self._complete = not gappy.any()
        self._filled: Floats = self._numbers if self._complete else np.fmax(self._numbers, 0)
        # Each category counts as ½ in both rows, less 1 if they match.
        sums = self._filled.sum(axis=1) + np.float32(0.5) * (~absent_codes).sum(axis=1)
        absent = np.hstack([np.isnan(self._numbers[:, gappy]), absent_codes[:, gappy_codes]])
        values = np.hstack([self._filled[:, gappy], 0.5 * ~absent_codes[:, gappy_codes]])
        typical = np.append(self._typical_number[gappy], self._typical_code[gappy_codes])
        # Where the other row has a gap, half or all of the mean difference replaces the value.
        stand_in = np.where(absent, typical / 2, typical) - values
        ones = np.ones(len(X))
        self._left = np.column_stack([sums, ones, stand_in, absent]).astype(np.float32)
        self._right = np.column_stack([ones, sums, absent, stand_in]).astype(np.float32)
        self._filled, self._codes = _laid_out(self._filled), _laid_out(self._codes)

    def distances(self, rows: Ints) -> Floats:
        """The distances from these rows, which are sorted, to all rows."""
        distances: Floats = self._left[rows] @ self._right.T
        if self._filled.size:
            distances -= 2 * _minima(self._filled, rows)
        if self._codes.size:
            distances -= _matches(self._codes, rows)
        return np.maximum(distances, 0, out=distances)

    def weighted(self, first: Ints, second: Ints, weights: Floats) -> Floats:
        """Each column's weighted sum of the differences of these pairs of rows."""
        numbers, codes = np.zeros(self._numbers.shape[1]), np.zeros(self._codes.shape[1])
        weights = weights.astype(np.float32)
        blocks = list(row_blocks(len(first), len(self._categorical), _CACHED_CELLS))
        subtracted = _subtracted(self._numbers, first, second, blocks)
        for pairs, gaps in zip(blocks, subtracted, strict=True):
            np.abs(gaps, out=gaps)
            if not self._complete:
                np.copyto(gaps, self._typical_number, where=np.isnan(gaps))
            numbers += weights[pairs] @ gaps
            if len(codes):
                apart = self._codes[first[pairs]] - self._codes[second[pairs]]
                codes += weights[pairs] @ np.where(np.isnan(apart), self._typical_code, apart != 0)
        sums = np.empty(len(self._categorical))
        sums[~self._categorical], sums[self._categorical] = numbers, codes
        return sums


def _subtracted(X: Floats, first: Ints, second: Ints, blocks: list[slice]) -> Iterator[Floats]:
    """The differences of each block of pairs, which the next block may overwrite."""
    if X.shape[1] < _VERY_WIDE:
        for pairs in blocks:
            gaps = X.take(first[pairs], axis=0)
            gaps -= X.take(second[pairs], axis=0)
            yield gaps
        return
    # A call for each pair costs less than copying rows this long.
    gaps = np.empty((blocks[0].stop if blocks else 0, X.shape[1]), X.dtype)
    rows, outputs = list(X), list(gaps)
    for pairs in blocks:
        ones, others = first[pairs].tolist(), second[pairs].tolist()
        for one, other, gap in zip(ones, others, outputs, strict=False):
            np.subtract(rows[one], rows[other], gap)
        yield gaps[: pairs.stop - pairs.start]


def _laid_out(X: Floats) -> Floats:
    return X if X.shape[1] >= _WIDE else np.asfortranarray(X)


def _minima(X: Floats, rows: Ints) -> Floats:
    """Sums min(a, b) over the columns, for these rows against all rows."""
    if X.shape[1] >= _WIDE:
        return _summed_by_row(np.minimum, X, rows)
    sums = np.zeros((len(rows), len(X)), dtype=np.float32)
    for block in row_blocks(len(rows), len(X), _CACHED_CELLS):
        work = np.empty_like(sums[block])
        for values, column in zip(X[rows[block]].T, X.T, strict=True):
            # NumPy's minimum is not vectorised against a scalar.
            work[:] = values[:, None]
            sums[block] += np.minimum(work, column, out=work)
    return sums


def _matches(codes: Floats, rows: Ints) -> Floats | Ints:
    """Counts the categories that these rows share with each row."""
    if codes.shape[1] >= _WIDE:
        return _summed_by_row(np.equal, codes, rows)
    counts = np.zeros((len(rows), len(codes)), dtype=np.uint8)
    for values, column in zip(codes[rows].T, codes.T, strict=True):
        counts += (values[:, None] == column).view(np.uint8)
    return counts


def _summed_by_row(operation: np.ufunc, X: Floats, rows: Ints) -> Floats:
    n, p = X.shape
    if len(rows) == n:
        return _summed_by_shift(operation, X)
    sums = np.zeros((len(rows), n), dtype=np.float32)
    for columns in row_blocks(p, min(n, _CACHED_CELLS // _WIDE), _CACHED_CELLS):
        part = np.ascontiguousarray(X[:, columns])
        work, ones = np.empty_like(part), np.ones(part.shape[1], dtype=np.float32)
        for row, total in zip(rows.tolist(), sums, strict=True):
            total += operation(part[row], part, out=work) @ ones
    return sums


def _summed_by_shift(operation: np.ufunc, X: Floats) -> Floats:
    """Sums over every pair once. Row i against row i + shift, round the end, is one pass."""
    n, p = X.shape
    by_shift = np.zeros((n // 2 + 1, n), dtype=np.float32)
    for columns in row_blocks(p, min(n, _CACHED_CELLS // _WIDE), 2 * _CACHED_CELLS // 3):
        ring = np.concatenate([X[:, columns], X[: n // 2, columns]])
        part = ring[:n]
        work, ones = np.empty_like(part), np.ones(part.shape[1], dtype=np.float32)
        for shift, total in enumerate(by_shift):
            total += operation(part, ring[shift : shift + n], out=work) @ ones
    one, sums = np.arange(n), np.empty((n, n), dtype=np.float32)
    other = (one + np.arange(len(by_shift))[:, None]) % n
    sums[one, other] = sums[other, one] = by_shift
    return sums


def _mean_gaps(numbers: Floats, gappy: Bools) -> Floats:
    """The mean |a − b| over pairs of observed values, in the columns that lack some."""
    means = np.zeros(numbers.shape[1], dtype=np.float32)
    ordered = np.sort(numbers.T[gappy], axis=1)
    count = (~np.isnan(ordered)).sum(axis=1)
    times_larger = 2 * np.arange(len(numbers)) + 1 - count[:, None]
    means[gappy] = 2 * np.nansum(ordered * times_larger, axis=1) / np.maximum(count**2 - count, 1)
    return means


def _mismatch_rates(codes: Floats) -> Floats:
    """The share of pairs of observed values that differ, in the columns that lack some."""
    rates = np.zeros(codes.shape[1], dtype=np.float32)
    for column in np.flatnonzero(np.isnan(codes).any(axis=0)):
        counts = np.unique(codes[~np.isnan(codes[:, column]), column], return_counts=True)[1]
        total = counts.sum()
        rates[column] = (total**2 - counts @ counts) / np.maximum(total**2 - total, 1)
    return rates
