"""Whether rows that share a value are more alike than rows of neighbouring values.

A patient's rows are. Rows that share a measurement are not: they are as like the rows of the
next value as they are like each other.
"""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.checks.profile import whole_columns
from medbench.stats.counts import defined_mean
from medbench.stats.ranks import midranks

MIN_VALUES = 10
_MAX_VALUES, _PAIRS_A_VALUE, _MAX_FEATURES = 300, 4, 48
_LEVEL, _HARDLY_EVER, _RANDOM_PAIRS = 1e-5, 0.02, 2_000
# A column varies finely if two rows share its value less often than this. In fewer such columns,
# some other row is always close.
_MAX_TIES, MIN_FINE_COLUMNS = 0.15, 3
# A record number differs in this share of the first rows. Two columns this correlated are one.
_NEARLY_UNIQUE, _SAME_ORDER, _HEAD = 0.9, 0.995, 500


class Pairs(NamedTuple):
    """Rows, each with another row of its value, and rows of the values on either side."""

    value: Ints
    row: Ints
    same: Ints
    before: Ints
    after: Ints


class Agreement(NamedTuple):
    """The shares of pairs whose labels differ."""

    within: float
    neighbours: float
    at_random: float
    pairs: int

    def is_below(self, other: float, ratio: float, level: float = _LEVEL) -> bool:
        return is_below(self.within, other, self.pairs, ratio, level)


def is_below(share: float, other: float, count: int, ratio: float, level: float) -> bool:
    """Whether a share of `count` is under `ratio` of another, beyond chance at that level."""
    if share >= ratio * other:
        return False
    # Chernoff's bound on the binomial tail.
    p, q = max(share, 1e-12), min(other, 0.99)
    divergence = p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
    return bool(count * divergence > -np.log(level))


class Likeness(NamedTuple):
    """How much nearer a value's rows are than its neighbours', if random rows are 1 apart."""

    median: float
    mean: float
    # The mean over its standard error.
    z: float


def pairs_of(
    codes: Ints, rows: Ints, *, repeated_only: bool = True, least: int = MIN_VALUES
) -> Pairs | None:
    """Draws a few pairs for each value, so that no common one dominates. `codes` are in order."""
    rng = np.random.default_rng(0)
    sizes = np.bincount(codes)
    if np.count_nonzero(sizes > 1) < least:
        return None
    shuffled = rng.permutation(np.flatnonzero(sizes[codes] > int(repeated_only)))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    sizes = sizes[sizes > int(repeated_only)]
    starts = sizes.cumsum() - sizes
    chosen = rng.permutation(np.flatnonzero(sizes > 1))[:_MAX_VALUES]
    value, offset = np.nonzero(np.arange(_PAIRS_A_VALUE) < sizes[chosen, None] - 1)
    at = chosen[value]

    def beside(step: int) -> Ints:
        other = np.where((at + step < 0) | (at + step >= len(sizes)), at - step, at + step)
        picked: Ints = rows[order[starts[other] + rng.integers(sizes[other])]]
        return picked

    first = starts[at] + offset
    return Pairs(value, rows[order[first]], rows[order[first + 1]], beside(-1), beside(1))


def agreement(pairs: Pairs, y: Ints) -> Agreement:
    def differing(others: Ints) -> Floats:
        known = (y[pairs.row] != UNLABELLED) & (y[others] != UNLABELLED)
        differ: Floats = (y[pairs.row] != y[others])[known].astype(float)
        return differ

    within = differing(pairs.same)
    neighbours = np.concatenate([differing(pairs.before), differing(pairs.after)])
    if not len(within) or not len(neighbours):
        return Agreement(0, 0, 0, 0)
    labels = y[pairs.row][y[pairs.row] != UNLABELLED]
    at_random = 1 - np.square(np.bincount(labels) / len(labels)).sum()
    return Agreement(float(within.mean()), float(neighbours.mean()), at_random, len(within))


class Distances:
    """Distances between rows in each of some features: in rank, or 0 and 1 for a category."""

    def __init__(self, data: Samples, rows: Ints) -> None:
        rng = np.random.default_rng(0)
        count = len(data.columns) - int(data.columns.has_area)
        features = rng.permutation(count)[: 4 * _MAX_FEATURES]
        X = data.X[np.ix_(rows, features)]
        varied = np.flatnonzero(np.fmin.reduce(X) < np.fmax.reduce(X))[:_MAX_FEATURES]
        self.features, X = features[varied], X[:, varied]
        self.categorical = data.columns.categorical[self.features]
        X[:, ~self.categorical] = ranked(X[:, ~self.categorical], gap=np.nan)
        self.ranks = X
        self.unit = np.ones(len(self.features))
        apart = defined_mean(
            self.between(*rng.integers(len(rows), size=(2, _RANDOM_PAIRS))), axis=0
        )
        # A feature that hardly ever differs would be all noise.
        self.unit = np.where(apart > _HARDLY_EVER, apart, np.nan)

    def between(self, a: Ints, b: Ints, without: int | None = None) -> Floats:
        """Each feature's distance, on the last axis. Random rows are 1 apart; a gap is NaN."""
        apart = np.abs(self.ranks[a] - self.ranks[b])
        apart[..., self.categorical] = np.sign(apart[..., self.categorical])
        scaled: Floats = (apart / self.unit)[..., self.features != without]
        return scaled

    def likeness(self, pairs: Pairs, without: int | None) -> Likeness:
        same, before, after = (
            self.between(pairs.row, other, without)
            for other in (pairs.same, pairs.before, pairs.after)
        )
        gains = (before + after) / 2 - same
        by_feature, by_pair = defined_mean(gains, axis=0), defined_mean(gains, axis=1)
        by_feature = by_feature[~np.isnan(by_feature)]
        if not len(by_feature):
            return Likeness(0, 0, 0)
        by_value = np.bincount(pairs.value, np.nan_to_num(by_pair)) / np.bincount(pairs.value)
        error = max(by_value.std(ddof=1) / np.sqrt(len(by_value)), 1e-9)
        # One feature alone may only be this column under another name.
        median = np.sort(by_feature)[(len(by_feature) - 1) // 2] if len(by_feature) > 1 else 0
        return Likeness(float(median), float(by_feature.mean()), float(by_value.mean() / error))


def record_numbers(X: Floats) -> Ints:
    """The columns of whole numbers, or of texts, that hardly repeat."""
    whole = whole_columns(X[:_HEAD])
    steps = np.diff(np.sort(X.T[whole, :_HEAD], axis=1), axis=1)
    return whole.compress(np.mean(steps > 0, axis=1) >= _NEARLY_UNIQUE)


def fine_columns(data: Samples, most: int) -> Ints:
    """Some of the measurements that vary finely, with one of any that only rescale each other."""
    columns = np.flatnonzero(~data.columns.categorical)
    columns = np.sort(np.random.default_rng(0).permutation(columns)[: 2 * most])
    X = data.X[:: len(data) // _HEAD + 1][:, columns]
    ranks, hidden = midranks(X.T), np.isnan(X.T)
    n_known = np.maximum(np.count_nonzero(~hidden, axis=1), 1)
    ties = np.array([np.square(np.unique(x[x == x], return_counts=True)[1]).sum() for x in X.T])
    fine = (ties / n_known**2 < _MAX_TIES) & (2 * n_known > len(X))
    if 2 * len(numbers := record_numbers(X)) < fine.sum():
        fine[numbers] = False
    alike = np.abs(np.corrcoef(ranks[fine])) > _SAME_ORDER if fine.sum() > 1 else np.eye(fine.sum())
    return np.asarray(columns[fine][~np.tril(alike, -1).any(axis=1)][:most])


def ranked(X: Floats, gap: float = 0.5) -> Floats:
    """Each column as ranks from 0 to 1."""
    gaps = np.isnan(X)
    n_known = np.maximum(np.count_nonzero(~gaps, axis=0), 1)
    return np.where(gaps, gap, (midranks(X.T).T - 0.5) / n_known)


def count_values(X: Floats) -> Ints:
    """The number of distinct values in each column."""
    return np.asarray(1 + np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0) > 0, axis=0))
