"""The lasso's path on the partial likelihood."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.hazards import Hazards, RiskSets
from medbench.core.times import Times
from medbench.models.lasso.path import Path

_DAMPING = 1e-9


class HazardPath(Path):
    """Its logits are log hazards, and its intercept stays 0. Rows in use share one weight."""

    def __init__(self, columns: Floats, times: Times, weights: Floats, n_free: int = 1) -> None:
        self.columns, self.times, self.weights, self.n_free = columns, times, weights, n_free
        self._rows, self._weight = np.flatnonzero(weights), float(weights.max())
        self._sets = RiskSets(times.take(self._rows))
        self.W, self.logits = np.zeros((1, len(columns))), np.zeros((1, len(weights)))
        self._start()

    def _with_weights(self, weights: Floats) -> Path:
        return HazardPath(self.columns, self.times, weights, self.n_free)

    def held_out_loss(self, whole: Path) -> float:
        """What the held-out rows add to the loss (Verweij and van Houwelingen 1993)."""
        return whole._evaluate(self.logits)[0] - self.loss / self._weight

    def residuals(self) -> Floats:
        residuals = np.zeros(self.logits.shape)
        residuals[0][self._rows] = -self._weight * self._state.residuals
        return residuals

    def _hessian(self, columns: Floats, classes: Ints, places: Ints, *, rough: bool) -> Floats:
        in_use = columns[places].take(self._rows, axis=1)
        matrix: Floats = self._weight * self._state.information(in_use)
        np.einsum("ii->i", matrix)[:] *= 1 + _DAMPING
        # The intercept, which comes last, has no curvature of its own.
        matrix[-1, -1] = 1
        return matrix

    def _evaluate(self, logits: Floats) -> tuple[float, Hazards]:
        hazards = self._sets.at(logits[0].take(self._rows))
        return self._weight * hazards.loss, hazards
