"""Names for the kinds of array that pass between layers, and a few functions of them."""

from collections.abc import Iterator
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[np.str_]
Array = TypeVar("Array", bound=NDArray[Any])

BLOCK_CELLS = 2_000_000
# A block of this many values stays in the processor's cache through several passes.
CACHED_CELLS = 60_000
_EXACT_LOG_ODDS = 20.0


def row_blocks(n_rows: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Slices of rows such that a temporary of `width` columns holds about `cells` values."""
    step = max(1, cells // max(width, 1))
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))


def taken(values: Array | None, rows: Ints | Bools) -> Array | None:
    """These rows of an array that may be absent."""
    return None if values is None else cast(Array, values[rows])


def extremes(X: Floats) -> tuple[Floats, Floats]:
    """Each column's least and greatest observed value."""
    lows = highs = X
    # NumPy is slow down short rows, so many of them are first laid side by side.
    side = 1_000 // max(X.shape[1], 1)
    if side > 1 and len(X) > 10 * side and X.flags.c_contiguous:
        rest = len(X) % side
        long = X[rest:].reshape(-1, side * X.shape[1])
        lows, highs = (
            np.vstack([X[:rest], pick.reduce(long).reshape(side, -1)])
            for pick in (np.fmin, np.fmax)
        )
    return np.fmin.reduce(lows), np.fmax.reduce(highs)


def softmax(scores: Floats) -> Floats:
    """Turns each row of scores into positive shares that sum to 1."""
    shares: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def posterior(log_joint: Floats) -> Floats:
    """The softmax of each row, to within 2e-9 a class.

    Past log odds of 37 a probability rounds to 1, and such rows would tie in an AUC. So log
    odds beyond 20 grow only by their logarithm.
    """
    behind = log_joint.max(axis=1, keepdims=True) - log_joint
    near = np.minimum(behind, _EXACT_LOG_ODDS)
    return softmax(-near - np.log1p(behind - near))
