"""Chooses the kernel, γ and the ridge 1/C by closed-form leave-one-out error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.kernels import Kernel, KernelFunction
from medbench.core.leave_one_out import KernelRidgePath
from medbench.core.samples import Samples
from medbench.core.splitting import holdout
from medbench.models.elm.kernel.held_out import HeldOutError
from medbench.models.elm.kernel.solve import min_ridge

# Each γ that is tried is one of these, divided by the mean distance between rows.
GAMMAS = 4.0 ** np.arange(-3, 3)
# Each ridge that is tried is one of these times the mean of k(x, x).
RIDGES = 4.0 ** np.arange(-6, 3)
# Kernels are compared on at most this many rows, since each costs O(rows³).
PILOT_ROWS = 1_000
# Up to this many rows the whole grid is tried. On more, the error is smooth enough to descend.
_FEW_ROWS = 150
# Positions in GAMMAS and RIDGES at which a descent starts, and the ridge of its second start.
_FIRST_GAMMA, _FIRST_RIDGE, _SHARP_RIDGE = 3, 6, 4
_ERROR = attrgetter("error")


def typical(kernel: Kernel, base: Floats) -> Floats:
    """The mean distance between two rows, or the mean of x·x, for a matrix or a stack."""
    n = base.shape[-1]
    if kernel in ("linear", "poly"):
        mean = np.einsum("...ii->...", base) / n
    else:
        mean = base.sum(axis=(-2, -1)) / max(n * (n - 1), 1)
    return np.where(mean > 0, mean, 1.0)


def sample_rows(y: Ints, most: int, rng: np.random.Generator) -> Ints:
    """A stratified sample, or all the rows if they are that few."""
    if len(y) <= most:
        return np.arange(len(y))
    rows = holdout(y, None, most, rng).test
    # A split spares one row of each class, which a sample need not.
    unsampled = np.setdiff1d(np.arange(len(y)), rows, assume_unique=True)
    return np.union1d(rows, unsampled[: most - len(rows)])


class Choice(NamedTuple):
    error: float
    function: KernelFunction
    ridge: float
    # The ridge's position in RIDGES.
    position: int


@dataclass
class Tuner:
    """Compares kernels and ridges on some rows, leaving whole groups out. A given ridge is kept."""

    matrix_of: Callable[[KernelFunction], Floats]
    data: Samples
    ridge: float | None
    intercept: bool

    def best(self, functions: Sequence[KernelFunction], first_ridge: int | None = None) -> Choice:
        """`first_ridge` is the position in RIDGES that was best on a sample of the rows."""
        with np.errstate(all="ignore"):
            if len(self.data) <= _FEW_ROWS or (len(functions) == 1 and first_ridge is None):
                return min(map(self._best_ridge, functions), key=_ERROR)
            start = _FIRST_RIDGE if first_ridge is None else first_ridge
            families = groupby(functions, attrgetter("kernel"))
            return min((self._search(list(family), start) for _, family in families), key=_ERROR)

    def _ridges(self, K: Floats) -> Floats:
        if self.ridge is not None:
            return np.array([self.ridge])
        mean_weight = 1.0 if self.data.weights is None else self.data.weights.mean()
        return RIDGES * mean_weight * (np.trace(K) / len(K) or 1.0)

    def _best_ridge(self, function: KernelFunction) -> Choice:
        """Finds one kernel's best ridge. One eigendecomposition serves them all."""
        K, data = self.matrix_of(function), self.data
        ridges = self._ridges(K)
        path = KernelRidgePath(K, data.targets(), data.weights, intercept=self.intercept)
        errors = path.errors(np.maximum(ridges, min_ridge(K, data.weights)), data.groups)
        errors[np.isnan(errors)] = np.inf
        best = int(errors.argmin())
        return Choice(errors[best], function, float(ridges[best]), best)

    def _search(self, functions: Sequence[KernelFunction], first_ridge: int) -> Choice:
        """Descends one kernel's grid: along γ, and at each γ along the ridges.

        That takes about twelve Cholesky factors, and fifteen cost one eigendecomposition.
        """
        data, ridge, intercept, T = self.data, self.ridge, self.intercept, self.data.targets()
        # Values of at most 1, under ridges of at least 4⁻⁶, are safe in single precision.
        single = ridge is None and intercept and functions[0].kernel in ("rbf", "laplacian")
        dtype = np.float32 if single else np.float64

        @lru_cache(maxsize=1)
        def problem(index: int) -> tuple[HeldOutError, Floats, float]:
            K = self.matrix_of(functions[index])
            error = HeldOutError(K, T, data.weights, data.groups, intercept=intercept, dtype=dtype)
            return error, self._ridges(K), float(min_ridge(K, data.weights))

        @cache
        def tried(index: int, position: int) -> Choice:
            error, ridges, least = problem(index)
            value = float(ridges[position])
            return Choice(error(max(value, least)), functions[index], value, position)

        n_ridges, best = len(RIDGES) if ridge is None else 1, dict[int, Choice]()

        def error_at(index: int, start: int = first_ridge) -> float:
            if index not in best:
                # Where γ is small the kernel is nearly linear, and the best ridge falls with γ.
                if index + 1 in best:
                    start = best[index + 1].position - 1
                elif index - 1 in best:
                    start = best[index - 1].position
                position = _descend(lambda x: tried(index, x).error, start, n_ridges)
                best[index] = tried(index, position)
            return best[index].error

        index, last = _descend(error_at, _FIRST_GAMMA, len(functions)), len(functions) - 1
        # Fine structure shows only under the sharpest kernel, with a plateau before it.
        sharp = min(_SHARP_RIDGE, n_ridges - 1)
        if last not in best and tried(last, sharp).error < error_at(index):
            error_at(last, sharp)
        return min(best.values(), key=_ERROR)


def _descend(error: Callable[[int], float], start: int, count: int) -> int:
    """The position among `count` that is reached by steps of one downhill."""
    position = start = min(max(start, 0), count - 1)
    least = error(position)
    for step in (-1, 1):
        while 0 <= position + step < count and (value := error(position + step)) < least:
            position, least = position + step, value
        if position != start:
            break
    return position
