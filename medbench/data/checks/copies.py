"""Rows that are one record entered again: whole, under a new number, or with gaps filled in."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.neighbourhoods import NO_LINKS, Links, links_nearby, links_to_first
from medbench.core.samples import Samples
from medbench.data.checks.resemblance import (
    agreement,
    count_values,
    fine_columns,
    pairs_of,
    record_numbers,
)
from medbench.data.checksums import row_hashes

# Rows are linked where chance would give this many such pairs in the whole table.
_FALSE_PAIRS = 0.01
# A coarse row is unlikely if the distinct rows would hold one like it this often.
_UNLIKELY = 0.1
# Repeats abound if this share of the rows has one, and chance would give a fifth of that.
_ABOUND, _OVER_CHANCE, _MIN_REPEATS = 0.25, 5, 20
# Copies' labels differ under this share as often as those of the nearest other rows.
_LABEL_RATIO = 0.2
# A value is a fine one under this share, or count, of the rows. Two rows must share several.
_FINE_SHARE, _FINE_ROWS, _MIN_AGREEING = 0.05, 10, 3
_MAX_COLUMNS, _MAX_EQUAL_COLUMNS, _MAX_DERIVED = 48, 200, 5
_SAMPLED, _SORTED_BY, _MIN_PAIRS = 10_000, 20, 5


def copy_links(data: Samples) -> Links:
    """Links rows that are equal, with or without their record numbers."""
    X = data.X[:, :-1] if data.columns.has_area else data.X
    links, numbers = _equal_rows(X, data.y), record_numbers(X)
    if data.columns.image_shape is not None or not 0 < len(numbers) <= X.shape[1] - _MIN_AGREEING:
        return links
    pairs = _equal_rows(np.delete(X, numbers, axis=1), data.y)
    return np.hstack([links, pairs[:, np.equal(*data.y[pairs])]])


def agreement_links(data: Samples) -> Links:
    """Links rows that agree exactly in most columns that vary finely."""
    fine = fine_columns(data, _MAX_COLUMNS)
    if data.columns.image_shape is not None or len(fine) < _MIN_AGREEING:
        return NO_LINKS
    return links_nearby(data.X, fine, lambda rows: _agreeing(data.X[np.ix_(rows, fine)]))


def _equal_rows(X: Floats, y: Ints) -> Links:
    """Links rows that are equal, unless such coarse rows would match by chance."""
    if not X.size or np.diff(np.sort(hashes := row_hashes(X))).all():
        return NO_LINKS
    _, first, pattern, sizes = np.unique(hashes, True, True, True)
    columns = np.random.default_rng(0).permutation(X.shape[1])[:_MAX_EQUAL_COLUMNS]
    chance, shares = np.ones(len(sizes)), {}
    for column in columns:
        # Gaps come together, so they are no evidence.
        shares[column] = np.nan_to_num(_value_shares(X[:, column])[first], nan=1)
        chance *= shares[column]
        if len(X) ** 2 * chance[sizes > 1].max() < _FALSE_PAIRS:
            return links_to_first(pattern)
    copied, unlikely = len(X) ** 2 * chance < _FALSE_PAIRS, len(sizes) * chance < _UNLIKELY
    order = np.argsort(np.lexsort(X[np.ix_(first, columns[:_SORTED_BY])].T))
    rows = np.flatnonzero((unlikely | (sizes == 1))[pattern])
    pairs = pairs_of(order[pattern[rows]], rows, repeated_only=False, least=_MIN_PAIRS)
    if pairs and (labels := agreement(pairs, y)).is_below(labels.neighbours, _LABEL_RATIO):
        copied = unlikely
    elif np.count_nonzero(sizes[unlikely] > 1) >= max(_ABOUND * unlikely.sum(), _MIN_REPEATS):
        plain = _without_derived(X[np.ix_(first[:_SAMPLED], columns)], columns)
        chance = np.prod([shares[column] for column in plain], axis=0)
        unlikely = len(sizes) * chance < _UNLIKELY
        expected = len(X) * chance[unlikely].sum()
        if np.count_nonzero(sizes[unlikely] > 1) >= max(_OVER_CHANCE * expected, _MIN_REPEATS):
            copied = unlikely
    return links_to_first(np.where(copied[pattern], pattern, np.nan))


def _without_derived(distinct: Floats, columns: Ints) -> Ints:
    """Leaves out the finest columns while they only repeat what the others say, as a score does."""
    kept = np.argsort(-count_values(distinct), kind="stable")
    for _ in range(min(_MAX_DERIVED, len(kept) - 1)):
        if not np.diff(np.sort(row_hashes(distinct[:, kept[1:]]))).all():
            break
        kept = kept[1:]
    # Where even the rest tell every row apart, the columns are many and not derived.
    return columns if len(kept) <= len(columns) - _MAX_DERIVED else columns[np.sort(kept)]


def _agreeing(X: Floats) -> Links:
    """Links rows that have the same value in most of the columns where either's is a fine one."""
    shares = np.column_stack([_value_shares(column) for column in X.T])
    fine = shares < max(_FINE_SHARE, _FINE_ROWS / len(X))
    # Sorted by two columns, rows that share both values stand side by side.
    keys = np.random.default_rng(0).integers(X.shape[1], size=(_MAX_COLUMNS, 2))
    orders = np.array([np.lexsort(X[:, pair].T) for pair in keys])
    sorted_by = X[orders, keys[:, 1:]]
    tied = (sorted_by[:, 1:] == sorted_by[:, :-1]) & fine[orders[:, 1:], keys[:, 1:]]
    a, b = np.divmod(np.unique((orders[:, :-1] * len(X) + orders[:, 1:])[tied]), len(X))
    equal, compared = X[a] == X[b], ~np.isnan(X[a] + X[b])
    n_equal, n_fine = (equal & fine[a]).sum(axis=1), (compared & (fine[a] | fine[b])).sum(axis=1)
    log_factorial = np.log(np.arange(X.shape[1] + 1).clip(1)).cumsum()
    ways = log_factorial[n_fine] - log_factorial[n_equal] - log_factorial[n_fine - n_equal]
    chance = np.exp(ways + np.log(shares[a], where=equal, out=np.zeros(equal.shape)).sum(axis=1))
    linked = (len(X) ** 2 * chance < _FALSE_PAIRS) & (2 * n_equal > n_fine)
    if len(np.union1d(a[linked], b[linked])) > _ABOUND * len(X):
        linked = (len(X) * chance < _FALSE_PAIRS) & (3 * n_equal > n_fine)
    return np.array([a, b])[:, linked & (n_equal >= _MIN_AGREEING)]


def _value_shares(values: Floats) -> Floats:
    """The share of the rows that hold each row's value; NaN for a gap."""
    _, same, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), np.nan, counts[same] / len(values))
