"""Newton's method on the partial likelihood, with a ridge penalty or none."""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import listing
from medbench.core.hazards import Hazards, RiskSets
from medbench.core.linalg import cholesky_solve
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

_MAX_STEPS, _HALVINGS = 60, 30
# Newton's method ends when a step promises less than this, and `C: auto` when it moves less.
_TOLERANCE, _SETTLED = 1e-11, 0.02
# Of the log hazard. It keeps the weights finite when the predictors order the events perfectly.
_MAX_VARIANCE = 400.0


class _Newton:
    def __init__(self, X: Floats, data: Samples) -> None:
        assert data.times is not None
        self.columns, self._sets = (
            np.ascontiguousarray((X - X.mean(axis=0)).T),
            RiskSets(data.times),
        )
        self.weights: Floats = np.zeros(len(self.columns))
        self.last_step: Floats = self.weights
        self.hazards: Hazards = self._sets.at(np.zeros(len(X)))

    def step(self, ridge: Floats) -> float:
        """Takes one step, and returns what it promised. The information is that at its start."""
        gradient = self.columns @ self.hazards.residuals - ridge * self.weights
        self.information = self.hazards.information(self.columns)
        if (step := cholesky_solve(self.information + np.diag(ridge), gradient)) is None:
            return 0.0
        self.last_step, before = step, self.hazards.loss + ridge * self.weights @ self.weights / 2
        for length in 0.5 ** np.arange(_HALVINGS):
            weights = self.weights + length * step
            hazards = self._sets.at(weights @ self.columns)
            if hazards.loss + ridge * weights @ weights / 2 <= before + 1e-12 * abs(before):
                self.weights, self.hazards = weights, hazards
                return float(gradient @ step)
        return 0.0

    def minimise(self, ridge: Floats) -> None:
        for _ in range(_MAX_STEPS):
            if self.step(ridge) < _TOLERANCE:
                break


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
    newton, free, shrunk = _Newton(X, data), slice(n_free), slice(n_free, None)

    def ridge(C: float) -> Floats:
        return np.where(np.arange(X.shape[1]) < n_free, 1 / VAGUE, 1 / C)

    if C is None:
        # The evidence takes rows to be independent, so a patient's many rows count for less.
        discount = float(effective_weights(data, newton.columns.T).mean())
        # With this variance of the weights, that of the log hazard is 1. It counts as one weight.
        guess = len(X) / (float(np.square(newton.columns[shrunk]).sum()) or len(X))
        C = guess * discount
        for count in range(_MAX_STEPS):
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
    """The maximum, with its covariance. The baseline, which comes last there, has none."""
    assert data.times is not None
    check_determined(X, 2)
    kept, notes = independent_columns(X, names)
    newton, width = _Newton(X[:, kept], data), X.shape[1]
    newton.minimise(np.zeros(len(kept)))
    of_kept, is_robust = covariance_from(
        newton.information,
        lambda: newton.hazards.score_residuals(newton.columns).T,
        data,
        is_weighted=bool((data.times.status == COMPETING).any()),
    )
    # At an optimum the steps vanish. Without one, each still adds about 1 to some log hazard.
    drift = np.abs(newton.last_step) * np.abs(newton.columns).max(axis=1, initial=0)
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
