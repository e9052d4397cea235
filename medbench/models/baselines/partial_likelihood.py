"""Fits of the partial likelihood, with a ridge penalty or none."""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.errors import listing
from medbench.core.hazards import Hazards, RiskSets
from medbench.core.memory import check_memory
from medbench.core.newton import MAX_STEPS, Newton
from medbench.core.samples import Samples
from medbench.core.times import COMPETING
from medbench.models.baselines.likelihood import (
    Estimate,
    check_determined,
    covariance_from,
    independent_columns,
)
from medbench.models.effective_weights import effective_weights
from medbench.models.linear import VAGUE

# `C: auto` ends when its logarithm moves less than this.
_SETTLED = 0.02
# Of the log hazard. It keeps the weights finite when the predictors order the events perfectly.
_MAX_VARIANCE = 400.0
# Past this many columns, conjugate gradients are faster. Each step leaves this share of the slope.
_MANY_COLUMNS, _LEFT = 1_000, 0.1


class _Conjugate(Newton[Hazards]):
    """Finds each step by conjugate gradients, which need no matrix of columns × columns."""

    def _direction(self, gradient: Floats, ridge: Floats | float) -> Floats:
        from scipy.sparse.linalg import LinearOperator, cg

        def times(step: Floats) -> Floats:
            return self.columns @ self.fit.curvature_along(step @ self.columns) + ridge * step

        hessian = LinearOperator((len(gradient),) * 2, times, dtype=float)
        return np.asarray(cg(hessian, gradient, rtol=_LEFT, maxiter=len(gradient))[0])


def _newton(
    X: Floats,
    data: Samples,
    kept: Ints | slice = slice(None),
    kind: type[Newton[Hazards]] = Newton,
) -> Newton[Hazards]:
    assert data.times is not None
    # In blocks, since a transposed copy of a tall table misses the cache at every value.
    mean = (np.ones(len(X)) @ X / len(X))[kept, None]
    columns = np.empty((len(mean), len(X)))
    for rows in row_blocks(len(X), X.shape[1], CACHED_CELLS):
        np.subtract(X[rows].T[kept], mean, out=columns[:, rows])
    return kind(RiskSets(data.times).at, columns)


def log_baseline(sums: Floats, data: Samples) -> float:
    """The log cumulative hazard by the horizon of a patient whose sum is 0."""
    assert data.times is not None
    return RiskSets(data.times).at(sums).log_baseline()


class Penalised(NamedTuple):
    weights: Floats
    C: float


def penalised(X: Floats, data: Samples, C: float | None, n_free: int = 0) -> Penalised:
    """The ridge fit. Without a C, that of the largest marginal likelihood, by MacKay's update.

    The first `n_free` columns have no penalty to speak of.
    """
    if C is None:
        check_memory(5 * X.shape[1] ** 2, "`C: auto`", "Give C a value, or use fewer predictors.")
    kind = _Conjugate if C is not None and X.shape[1] > _MANY_COLUMNS else Newton[Hazards]
    newton, free, shrunk = _newton(X, data, kind=kind), slice(n_free), slice(n_free, None)

    def ridge(C: float) -> Floats:
        return np.where(np.arange(X.shape[1]) < n_free, 1 / VAGUE, 1 / C)

    if C is None:
        # The evidence takes rows to be independent, so a patient's many rows count for less.
        discount = float(effective_weights(data, newton.columns.T).mean())
        # With this variance of the weights, that of the log hazard is 1. It counts as one weight.
        guess = len(X) / (float(np.square(newton.columns[shrunk]).sum()) or len(X))
        C = guess * discount
        for count in range(MAX_STEPS):
            newton.step(ridge(C))
            H, weights = newton.information, newton.weights[shrunk]
            # Only what the free columns leave of the others can determine their weights.
            taken = np.linalg.solve(H[free, free] + np.eye(n_free) / VAGUE, H[free, shrunk])
            left = H[shrunk, shrunk] - H[shrunk, free] @ taken
            ratios = C * np.maximum(np.linalg.eigvalsh(left), 0)
            variance = (weights @ weights + guess) / ((ratios / (1 + ratios)).sum() + 1)
            last, C = C, float(min(variance, _MAX_VARIANCE * guess) * discount)
            if count and abs(np.log(C / last)) < _SETTLED:
                break
    newton.minimise(ridge(C))
    return Penalised(newton.weights, C)


def maximised(X: Floats, names: list[str], data: Samples) -> Estimate:
    """The maximum, with its covariance. The log baseline comes last, and has no variance."""
    assert data.times is not None
    check_determined(X, 2)
    kept, notes = independent_columns(X, names)
    newton, width = _newton(X, data, kept).minimise(), X.shape[1]
    of_kept, is_robust = covariance_from(
        newton.information,
        lambda: newton.fit.score_residuals(newton.columns).T,
        data,
        is_weighted=bool((data.times.status == COMPETING).any()),
    )
    # At an optimum the steps vanish. Without one, each still adds about 1 to some log hazard.
    sizes = np.maximum(newton.columns.max(axis=1), -newton.columns.min(axis=1))
    drift = np.abs(newton.last_step) * sizes
    if (diverges := drift > max(0.01 * drift.max(initial=0), 0.1)).any():
        notes.append(
            f"separation by {listing([names[x] for x in kept[diverges]])}: it orders some events"
            " perfectly, so no finite coefficient or interval exists; merge rare levels, or leave"
            " out `penalty: none`"
        )
        of_kept[diverges] = of_kept[:, diverges] = np.nan
    coefficients, covariance = np.zeros(width), np.full((width + 1, width + 1), np.nan)
    coefficients[kept], covariance[np.ix_(kept, kept)] = newton.weights, of_kept
    return Estimate(coefficients, covariance, is_robust, notes)
