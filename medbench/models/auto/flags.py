"""Flags for levels and gaps. A row raises at most one of a feature's, so they are held by index."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.samples import Samples

# The code of the flag that marks a gap.
GAP = -1
# Each level is a column of the regression, up to this many. A longer category keeps fewer of its
# commonest as columns, and the others are its tail.
_MAX_LEVELS, _COMMON_LEVELS = 48, 16
_MIN_GAPS, _MIN_TAIL_ROWS = 3, 5
# Past this many cells, columns that are mostly flags are held as a sparse matrix.
_MANY_CELLS = 500_000

# Rows × columns: an array, or SciPy's `csr_array`.
Matrix = Any


def raised_flags(X: Floats, features: Ints, codes: Ints) -> Ints:
    """The flag that each row raises in each flagged feature, or the number of flags for none."""
    columns, owners = np.unique(features, return_inverse=True)
    # Each feature has a place for each code, then one for any other value, and one for a gap.
    others = np.zeros(len(columns), dtype=np.intp)
    np.maximum.at(others, owners, codes + 1)
    starts = (others + 2).cumsum() - others - 2
    flags = np.full((others + 2).sum(), len(codes))
    flags[starts[owners] + np.where(codes == GAP, others[owners] + 1, codes)] = range(len(codes))
    raised = np.empty((len(X), len(columns)), dtype=np.intp)
    for rows in row_blocks(len(X), len(columns), CACHED_CELLS // 2):
        values = X[rows].take(columns, axis=1)
        places = np.fmin(np.abs(values), others).astype(np.intp)
        places = np.where(places == values, places, others) + np.isnan(values)
        raised[rows] = flags.take(places + starts)
    return raised


class Flags(NamedTuple):
    """Those of gaps and common levels come first, and then those of the tails."""

    features: Ints
    codes: Ints
    shares: Floats
    n_common: int
    # As `raised_flags` gives it, for the training rows.
    raised: Ints
    tail_names: list[str]


def choose_flags(data: Samples) -> Flags:
    levels = data.columns.levels
    columns = np.flatnonzero(data.columns.categorical | np.isnan(data.X).any(axis=0))
    sizes = np.array([1 + len(levels.get(x, ())) for x in columns.tolist()], dtype=np.intp)
    starts, features = sizes.cumsum() - sizes, columns.repeat(sizes)
    codes = np.arange(len(features)) - starts.repeat(sizes) + GAP
    raised = raised_flags(data.X, features, codes)
    counts = np.bincount(raised.ravel(), minlength=len(codes))[: len(codes)]
    least = np.where(codes == GAP, _MIN_GAPS, 2)
    for index in np.flatnonzero(sizes > _MAX_LEVELS):
        own = slice(starts[index] + 1, starts[index] + sizes[index])
        if np.count_nonzero(counts[own] > 1) > _MAX_LEVELS:
            count = _MAX_LEVELS if data.columns.is_always[columns[index]] else _COMMON_LEVELS
            # Levels that tie at the limit all go, so that their names decide nothing.
            least[own] = np.sort(counts[own])[-count - 1] + 1
    common = np.flatnonzero((counts >= least) & (counts < len(data)))
    kept = np.append(common, np.flatnonzero((counts < least) & (counts >= _MIN_TAIL_ROWS)))
    places = np.full(len(codes) + 1, len(kept))
    places[kept] = range(len(kept))
    raised = places.take(raised.compress(np.isin(columns, features[kept]), axis=1))
    names = [levels[features[x]][codes[x]] for x in kept[len(common) :].tolist()]
    return Flags(features[kept], codes[kept], counts[kept] / len(data), len(common), raised, names)


def joined(numbers: Floats, raised: Ints, heights: Floats) -> Matrix:
    """The numbers' columns, and then one for each flag that has a height."""
    (n_rows, count), heights = numbers.shape, heights.astype(numbers.dtype)
    width, filled = count + len(heights), count + raised.shape[1]
    if not len(heights):
        return numbers
    # Any other flag adds 0 to the last column.
    values = np.append(heights, heights[:1] * 0).take(raised, mode="clip")
    places = np.arange(count, width, dtype=np.int32).take(raised, mode="clip")
    if n_rows * width > _MANY_CELLS and width > 3 * filled:
        first = np.broadcast_to(np.arange(count, dtype=np.int32), numbers.shape)
        cells = np.hstack([numbers, values]).ravel(), np.hstack([first, places]).ravel()
        ends = (
            np.arange(n_rows + 1, dtype=np.min_scalar_type(-max(n_rows * filled, 2**30))) * filled
        )
        return scipy.sparse.csr_array((*cells, ends), shape=(n_rows, width))
    matrix = np.zeros((n_rows, width), numbers.dtype)
    matrix[:, :count] = numbers
    np.add.at(matrix.ravel(), (places + width * np.arange(n_rows)[:, None]).ravel(), values.ravel())
    return matrix


def dense(matrix: Matrix) -> Floats:
    values: Floats = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return values


def times(matrix: Matrix, weights: Floats) -> Floats:
    """The product in the matrix's precision, so that the matrix is never converted."""
    product: Floats = matrix @ weights.astype(matrix.dtype, copy=False)
    return product


def squared_lengths(matrix: Matrix, scales: Floats) -> Floats:
    """Of each row, with the columns scaled."""
    if isinstance(matrix, np.ndarray):
        return times(np.square(matrix), scales**2)
    # SciPy's own power would first sort each row.
    cells = np.square(matrix.data), matrix.indices, matrix.indptr
    return times(scipy.sparse.csr_array(cells, shape=matrix.shape), scales**2)
