"""Newton's step for many classes, by conjugate gradients, without the whole Hessian.

The Hessian's product with a step is two products with the columns, however many weights are in
use. Most of the curvature lies within each class, so those blocks are the preconditioner.
"""

from itertools import pairwise

import numpy as np
import scipy

from medbench.core.arrays import Bools, Floats, Ints
from medbench.models.lasso.hessian import ROUGH_DAMPING

_MAX_PRODUCTS = 40
# A step is good enough once it leaves this share of the slope.
_LEFT = 0.1
_ROWS_A_WEIGHT, _FEWEST_ROWS = 8, 100
# The whole Hessian is cheaper until it costs this many of the products.
_BREAK_EVEN, _MANY_TERMS = 60, 3e7


def is_worthwhile(n_weights: int, n_classes: int, width: int, n_rows: int) -> bool:
    terms = n_weights**2 * (n_rows + n_weights)
    return n_classes > 1 and terms > max(_BREAK_EVEN * n_classes * width * n_rows, _MANY_TERMS)


class Curvature:
    """The Hessian, where weight i is that of class `classes[i]` (sorted) and column `places[i]`.

    It only steers the steps, so single precision serves.
    """

    def __init__(
        self,
        columns: Floats,
        P: Floats,
        weights: Floats,
        classes: Ints,
        places: Ints,
        ridge: Floats,
    ) -> None:
        rows = columns.T.astype(np.float32, order="C")
        self._rows, self._where, self._ridge = rows, (classes, places), ridge
        # Smaller chances would be subnormal once multiplied, which slows all arithmetic.
        self._P = np.maximum(P, 1e-9, dtype=np.float32)
        self._weighted = self._P * weights.astype(np.float32)
        curvatures = self._weighted * (1 - self._P)
        # A sample may lack the few rows that hold a rare level.
        diagonal = (curvatures @ np.square(rows))[self._where]
        edges = np.searchsorted(classes, np.arange(len(P) + 1))
        self._spans, self._blocks = [slice(*x) for x in pairwise(edges)], []
        for span, totals in zip(self._spans, curvatures.cumsum(axis=1), strict=True):
            # Rows drawn systematically by their curvature each stand for the same share of it.
            size = _FEWEST_ROWS + _ROWS_A_WEIGHT * (span.stop - span.start)
            share = totals[-1] / np.float32(size)
            drawn = totals.searchsorted(np.arange(0.5, size, dtype=np.float32) * share)
            some = rows.take(drawn, axis=0).take(places[span], axis=1)
            block = share * (some.T @ some).astype(np.float64)
            own = np.einsum("ii->i", block)
            own[:] = np.maximum(own, diagonal[span]) * (1 + ROUGH_DAMPING) + ridge[span]
            self._blocks.append(block)
        self._free = np.ones(len(places), dtype=bool)
        self._factors = [_factor(x) for x in self._blocks]

    def fix(self, fixed: Bools) -> None:
        """Keeps these weights out of later directions."""
        self._free &= ~fixed
        for code in set(self._where[0][fixed]):
            block, places = self._blocks[code], fixed[self._spans[code]].nonzero()[0]
            block[places] = block[:, places] = 0
            block[places, places] = 1
            self._factors[code] = _factor(block)

    def times(self, step: Floats) -> Floats:
        moves = np.zeros((len(self._P), self._rows.shape[1]), np.float32)
        moves[self._where] = step
        change = moves @ self._rows.T
        change -= np.einsum("ij,ij->j", self._P, change)
        change *= self._weighted
        return (change @ self._rows)[self._where] + self._ridge * step

    def roughly_solve(self, right: Floats) -> Floats:
        right, solve = right * self._free, scipy.linalg.lapack.dpotrs
        parts = zip(self._factors, self._spans, strict=True)
        return np.concatenate([solve(L, right[x], lower=True)[0] for L, x in parts])


def _factor(block: Floats) -> Floats:
    """Cholesky's factor or, if rounding has left none, that of the diagonal."""
    factor, failed = scipy.linalg.lapack.dpotrf(block, lower=True, clean=False)
    return np.diag(np.sqrt(block.diagonal())) if failed else factor


def conjugate_step(hessian: Curvature, slope: Floats, start: Floats, signs: Floats) -> Floats:
    """A step that lowers the quadratic model, and takes no weight with a sign across 0."""
    step, residual, direction = np.zeros(len(start)), -slope, np.zeros(len(start))
    last, goal = np.inf, None
    for _ in range(_MAX_PRODUCTS):
        guess = hessian.roughly_solve(residual)
        # A weight at 0 that would leave it on the wrong side stays there.
        while (is_stuck := (start + step == 0) & (signs * guess < 0)).any():
            hessian.fix(is_stuck)
            guess, last = hessian.roughly_solve(residual), np.inf
        size = float(guess @ residual)
        goal = goal or _LEFT**2 * size
        if size <= goal:
            break
        direction, last = guess + size / last * direction, size
        product = hessian.times(direction)
        if not (curvature := float(direction @ product)) > 0:
            break
        move = size / curvature * direction
        product *= size / curvature
        if (crosses := signs * (start + step + move) < 0).any():
            # All that cross stop at 0, unless more is gained by stopping where the first one does.
            at = start + step
            lengths = np.divide(-at, move, out=np.ones(len(at)), where=crosses)
            length, clipped = lengths.min(), np.where(crosses, -at, move)
            of_clipped = hessian.times(clipped)
            first_gain = length * move @ (residual - length * product / 2)
            if clipped @ (residual - of_clipped / 2) > first_gain:
                move, product = clipped, of_clipped
            else:
                move, product, crosses = length * move, length * product, lengths <= length
            move[crosses], step[crosses], last = 0, -start[crosses], np.inf
            hessian.fix(crosses)
        step, residual = step + move, residual - product
    return step
