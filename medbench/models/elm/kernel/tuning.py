"""Chooses the kernel, γ and the ridge 1/C by closed-form leave-one-out error."""

from collections.abc import Callable, Sequence

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.kernels import Kernel, KernelFunction
from medbench.core.leave_one_out import KernelRidgePath
from medbench.core.samples import Samples
from medbench.core.splitting import holdout
from medbench.models.elm.kernel.solve import min_ridge

# Each γ that is tried is one of these, divided by the mean distance between rows.
GAMMAS = 4.0 ** np.arange(-3, 3)
# Each ridge that is tried is one of these times the mean of k(x, x).
RIDGES = 4.0 ** np.arange(-6, 3)
# Kernels are compared on at most this many rows, since each costs O(rows³).
PILOT_ROWS = 1_000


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


def least_error(
    functions: Sequence[KernelFunction],
    matrix_of: Callable[[KernelFunction], Floats],
    data: Samples,
    ridge: float | None,
    intercept: bool,
) -> tuple[KernelFunction, float]:
    """The best function and ridge, leaving whole groups out. A given ridge is kept."""
    T, candidates = data.targets(), []
    unit = 1.0 if data.weights is None else data.weights.mean()
    for function in functions:
        K = matrix_of(function)
        ridges = (
            RIDGES * unit * (np.trace(K) / len(K) or 1.0) if ridge is None else np.array([ridge])
        )
        path = KernelRidgePath(K, T, data.weights, intercept=intercept)
        with np.errstate(all="ignore"):
            errors = path.errors(np.maximum(ridges, min_ridge(K, data.weights)), data.groups)
        errors[np.isnan(errors)] = np.inf
        candidates.append((errors.min(), function, float(ridges[errors.argmin()])))
    return min(candidates, key=lambda candidate: candidate[0])[1:]
