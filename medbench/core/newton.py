"""Newton's method for a likelihood of each row's weighted sum, with a ridge penalty or none."""

from collections.abc import Callable
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.linalg import weighted_gram

MAX_STEPS, _HALVINGS = 100, 30
# The search ends when a step promises less than this.
_TOLERANCE = 1e-11


class Likelihood(Protocol):
    """A negative log likelihood at one value of the sums. Columns are given as columns × rows."""

    loss: float

    @property
    def residuals(self) -> Floats: ...

    def information(self, columns: Floats) -> Floats: ...

    def score_residuals(self, columns: Floats) -> Floats: ...


Fit = TypeVar("Fit", bound=Likelihood, covariant=True)


class LogOdds:
    """The logistic likelihood at each row's log odds."""

    def __init__(self, y: Ints | Bools, sums: Floats, weights: Floats | float = 1.0) -> None:
        # The odds of the less likely class, which cannot overflow.
        odds, is_wrong = np.exp(-np.abs(sums)), (sums > 0) != y
        self.loss = float(np.sum(weights * (np.log1p(odds) + is_wrong * np.abs(sums))))
        shares = weights / (1 + odds)
        self.residuals = (2 * y - 1) * np.maximum(odds, is_wrong) * shares
        self._curvatures = shares * odds / (1 + odds)

    def information(self, columns: Floats) -> Floats:
        return weighted_gram(columns, self._curvatures)

    def score_residuals(self, columns: Floats) -> Floats:
        return np.asarray(columns * self.residuals)


class Newton(Generic[Fit]):
    def __init__(self, at: Callable[[Floats], Fit], columns: Floats) -> None:
        self._at, self.columns = at, columns
        self.weights: Floats = np.zeros(len(columns))
        self.last_step: Floats = self.weights
        self.fit = at(np.zeros(columns.shape[1]))

    def _direction(self, gradient: Floats, ridge: Floats | float) -> Floats:
        self.information = self.fit.information(self.columns)
        return np.linalg.solve(self.information + ridge * np.eye(len(gradient)), gradient)

    def step(self, ridge: Floats | float) -> float:
        """Takes one step, and returns what it promised. The information is that at its start."""
        gradient = self.columns @ self.fit.residuals - ridge * self.weights
        try:
            step = self._direction(gradient, ridge)
        except np.linalg.LinAlgError:
            return 0.0
        # Rounding can leave no curvature along a direction that has no optimum.
        if not 0 <= (promised := float(gradient @ step)) < np.inf:
            return 0.0
        self.last_step, before = step, self.fit.loss + ridge * self.weights @ self.weights / 2
        for halvings in range(_HALVINGS):
            weights = self.weights + 0.5**halvings * step
            fit = self._at(weights @ self.columns)
            if fit.loss + ridge * weights @ weights / 2 <= before + 1e-12 * abs(before):
                self.weights, self.fit = weights, fit
                return promised
        return 0.0

    def minimise(self, ridge: Floats | float = 0.0) -> Self:
        for _ in range(MAX_STEPS):
            if self.step(ridge) < _TOLERANCE:
                break
        return self
