"""The SVM's dual problem for two classes, in the signed multipliers β = y·α.

minimise ½βᵀKβ − yᵀβ   subject to   low ≤ β ≤ high, and Σβ staying as it starts
"""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints

_ROUNDING = 1e-12


class Solution(NamedTuple):
    """A solution f(x) = k(x, X)·β + bias. Unless it converged, β may break the constraints."""

    beta: Floats
    bias: float
    converged: bool


class Dual(NamedTuple):
    y: Floats
    low: Floats
    high: Floats

    def largest_cost(self) -> float:
        return float((self.high - self.low).max())

    def clip(self, beta: Floats) -> Floats:
        return np.minimum(np.maximum(beta, self.low), self.high)

    def snap(self, beta: Floats) -> Floats:
        """Puts each β that is within rounding of a bound on that bound."""
        rounding = _ROUNDING * np.abs(beta).max()
        beta = np.where(beta - self.low <= rounding, self.low, beta)
        return np.where(self.high - beta <= rounding, self.high, beta)

    def accept(self, beta: Floats, residual: Floats, tol: float) -> Solution | None:
        """The solution, if β is optimal and within its bounds but for rounding."""
        if np.abs(beta - self.clip(beta)).max() > _ROUNDING * np.abs(beta).max():
            return None
        solution = self.judge(self.snap(beta), residual, tol)
        return solution if solution.converged else None

    def bias_bounds(self, beta: Floats, residual: Floats) -> tuple[Floats, Floats]:
        """The least and the most bias that each row's KKT condition allows, given y − Kβ."""
        least = np.where(beta < self.high, residual, -np.inf)
        return least, np.where(beta > self.low, residual, np.inf)

    def judge(self, beta: Floats, residual: Floats, tol: float) -> Solution:
        """Tests a feasible β: it is optimal if no two rows' biases differ by more than `tol`."""
        floors, ceilings = self.bias_bounds(beta, residual)
        least, most = float(floors.max()), float(ceilings.min())
        return Solution(beta, (least + most) / 2, least - most <= tol)


def unsettled_rows(floors: Floats, ceilings: Floats) -> Ints:
    """The rows that disagree with some other row about the bias, or lie on the margin."""
    return np.flatnonzero((floors >= ceilings.min()) | (ceilings <= floors.max()))
