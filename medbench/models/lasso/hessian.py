"""The log loss's Hessian in the weights that are in use.

It only steers Newton's steps, while the exact gradient says where they end. So where it is
costly, it is taken in single precision, and from a sample of the rows.
"""

import numpy as np

from medbench.core.arrays import Floats, Ints

# Of the diagonal, in double and in single precision. It keeps copied columns solvable.
DAMPING, ROUGH_DAMPING = 1e-9, 1e-5
_MANY_TERMS = 3e7
_ROWS_A_WEIGHT, _FEWEST_ROWS = 6, 1_000


def hessian(
    columns: Floats, P: Floats, weights: Floats, classes: Ints, places: Ints, *, rough: bool
) -> Floats:
    """The Hessian, where weight i is that of class `classes[i]` (sorted) and column `places[i]`."""
    if not rough or len(places) ** 2 * len(weights) < _MANY_TERMS:
        matrix = _products(columns[places], P, weights, classes)
        np.einsum("ii->i", matrix)[:] *= 1 + DAMPING
        return matrix
    curvatures = weights * P * (1 - P)
    rows, shares = _sample(curvatures.sum(axis=0), _FEWEST_ROWS + _ROWS_A_WEIGHT * len(places))
    parts = columns.take(rows, axis=1), P.take(rows, axis=1), weights[rows] * shares
    some, some_P, some_weights = (x.astype(np.float32) for x in parts)
    # Smaller chances would be subnormal once multiplied, which slows all arithmetic.
    matrix = _products(some[places], np.maximum(some_P, 1e-9), some_weights, classes)
    matrix = matrix.astype(np.float64)
    # The sample may lack the few rows that hold a rare level.
    whole = (curvatures @ np.square(columns).T)[classes, places]
    diagonal = np.einsum("ii->i", matrix)
    diagonal[:] = np.maximum(diagonal, whole) * (1 + ROUGH_DAMPING)
    return matrix


def _sample(curvature: Floats, size: int) -> tuple[Ints, Floats]:
    """Rows drawn systematically by their curvature, and how many rows each stands for."""
    chances = np.minimum(curvature * (size / (curvature.sum() or 1)), 1)
    rows = np.flatnonzero(np.diff(np.floor(chances.cumsum() + 0.5), prepend=0))
    return rows, 1 / chances[rows]


def _products(rows: Floats, P: Floats, weights: Floats, classes: Ints) -> Floats:
    if len(P) == 1:
        scaled = rows * np.sqrt(weights * P * (1 - P))
        return scaled @ scaled.T
    scaled = rows * (P * np.sqrt(weights))[classes]
    matrix = -(scaled @ scaled.T)
    edges = np.searchsorted(classes, np.arange(len(P) + 1))
    for chances, start, stop in zip(P, edges, edges[1:], strict=False):
        block = rows[start:stop] * np.sqrt(weights * chances * (1 - chances))
        matrix[start:stop, start:stop] = block @ block.T
    return matrix
