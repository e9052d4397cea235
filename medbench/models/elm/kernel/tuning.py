"""Chooses the kernel, γ and the ridge 1/C by closed-form leave-one-out error."""

from collections.abc import Callable, Sequence

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.kernels import Kernel, KernelFunction
from medbench.core.leave_one_out import KernelRidgePath
from medbench.core.samples import Samples
from medbench.core.splitting import holdout
from medbench.models.elm.kernel.solve import least_ridge

# Over the typical distance.
GAMMAS = 4.0 ** np.arange(-3, 3)
# Times the mean of k(x, x), which is 1 for the two distance kernels.
RIDGES = 4.0 ** np.arange(-6, 3)
# Each kernel that is compared costs the cube of this.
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
    spared = np.setdiff1d(np.arange(len(y)), rows, assume_unique=True)
    return np.union1d(rows, spared[: most - len(rows)])


def least_error(
    functions: Sequence[KernelFunction],
    matrix_of: Callable[[KernelFunction], Floats],
    data: Samples,
    ridge: float | None,
    intercept: bool,
) -> tuple[KernelFunction, float]:
    """The best function and ridge, leaving whole groups out. A given ridge is kept."""
    T, trials = data.targets(), []
    for function in functions:
        K = matrix_of(function)
        ridges = RIDGES * (np.trace(K) / len(K) or 1.0) if ridge is None else np.array([ridge])
        path = KernelRidgePath(K, T, data.weights, intercept=intercept)
        with np.errstate(all="ignore"):
            errors = path.errors(np.maximum(ridges, least_ridge(K, data.weights)), data.groups)
        errors[np.isnan(errors)] = np.inf
        trials.append((errors.min(), function, float(ridges[errors.argmin()])))
    return min(trials, key=lambda trial: trial[0])[1:]
