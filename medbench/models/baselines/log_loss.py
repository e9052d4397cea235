"""Newton's method on the penalised log loss, which is convex.

Logits matter only up to a shift, so K classes need K − 1 rows of parameters: the logits are
Q·θ·Zᵀ, where Q's columns are contrasts and Z is the centred rows with a column of ones.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from medbench.core.arrays import Floats
from medbench.core.linalg import cholesky_solve
from medbench.core.samples import Samples
from medbench.models.baselines.sparse_rows import SparseRows
from medbench.models.linear import VAGUE

_MAX_STEPS = 100
_MAX_CONJUGATE_STEPS = 250
# The last step is one that promises less than this share of the objective.
_TOLERANCE = 1e-7


def affords_hessian(n_rows: int, width: int, n_classes: int) -> bool:
    """Whether forming the Hessian costs less than some dozens of products with it."""
    unknowns = width * (n_classes - 1)
    return unknowns <= 64 or (n_rows + unknowns) * unknowns**2 <= 2e7


def _centred_with_ones(X: Floats, mean: Floats) -> Floats:
    Z = np.empty((len(X), X.shape[1] + 1))
    Z[:, -1] = 1
    np.subtract(X, mean, out=Z[:, :-1])
    return Z


class Point(NamedTuple):
    theta: Floats
    logits: Floats
    value: float
    P: Floats


class LogLoss:
    """The objective ½‖W‖²/C + Σ weight·(−log P(class | row)). Arrays are classes × rows."""

    def __init__(
        self,
        X: Floats,
        data: Samples,
        C: float,
        Q: Floats | None = None,
        n_free: int = 0,
        sparse: SparseRows | None = None,
    ) -> None:
        """The first `n_free` columns have no penalty to speak of.

        With `sparse`, which stands for X, the weights are on its axes.
        """
        self.mean = X.mean(axis=0) if sparse is None else sparse.mean @ sparse.axes
        self.Z: Any = _centred_with_ones(X, self.mean) if sparse is None else sparse
        self.sparse = sparse
        if Q is None:
            # Two classes have one weight vector, their difference, which bears the whole penalty.
            Q = (
                np.array([[-0.5], [0.5]])
                if data.n_classes == 2
                else scipy.linalg.helmert(data.n_classes).T
            )
        self.Q: Floats = Q
        self.weights = np.ones(len(X)) if data.weights is None else data.weights
        self.truth = (data.y == np.arange(data.n_classes)[:, None]) * self.weights
        self.penalty, self.shrunk = np.append(np.full(X.shape[1], 1 / VAGUE), 0), slice(n_free, -1)
        self.penalty[self.shrunk] = 1 / C

    def minimise(self, start: Point | None = None) -> tuple[Floats, Floats, bool]:
        """Finds each class's weights and intercept, and says whether they are the optimum."""
        point, converged = start or self.start(), False
        theta = point.theta
        for _ in range(_MAX_STEPS):
            step, promised = self.direction(point)
            if converged := promised <= _TOLERANCE * point.value:
                theta = theta - step
                break
            if (moved := self.descend(point, step, promised)) is None:
                break
            point, theta = moved, moved.theta
        W = self.Q @ theta[:, :-1]
        return W, self.Q @ theta[:, -1] - W @ self.mean, converged

    def start(self) -> Point:
        theta = np.zeros((self.Q.shape[1], self.Z.shape[1]))
        return self._evaluate(theta, np.zeros(self.truth.shape))

    def with_cost(self, C: float, point: Point) -> Point:
        """Changes the cost, and gives the point as it is under the new one."""
        self.penalty[self.shrunk] = 1 / C
        return self._evaluate(point.theta, point.logits)

    def at(self, theta: Floats) -> Point:
        return self._evaluate(theta, self._logits(theta))

    def _logits(self, theta: Floats) -> Floats:
        sums = theta @ self.Z.T if self.sparse is None else self.sparse.sums(theta)
        return np.asarray(self.Q @ sums)

    @cached_property
    def _squares(self) -> Floats:
        return np.einsum("ij,ij->j", self.Z, self.Z) if self.sparse is None else self.sparse.squares

    def gradient(self, point: Point) -> Floats:
        errors = point.P * self.weights - self.truth
        gradient: Floats = self.Q.T @ errors @ self.Z + self.penalty * point.theta
        return gradient

    def direction(self, point: Point) -> tuple[Floats, float]:
        """Newton's step, and the gain that it promises."""
        gradient = self.gradient(point)
        is_small = affords_hessian(len(self.Z), self.Z.shape[1], len(self.Q))
        step = self.newton_step(point.P, gradient) if is_small else None
        if step is None:
            step = self._by_conjugate_gradients(point.P, gradient)
        return step, float(np.vdot(gradient, step))

    def curvature(self, P: Floats) -> Floats:
        """Each contrast's variance under P, summed over the weighted rows."""
        total: Floats = (np.square(self.Q.T) @ P - np.square(self.Q.T @ P)) @ self.weights
        return total

    def descend(self, point: Point, step: Floats, promised: float) -> Point | None:
        """Takes the step, halved until it gains enough. Gives None if it never does."""
        change = self._logits(step)
        for halvings in range(40):
            length = 0.5**halvings
            moved = self._evaluate(point.theta - length * step, point.logits - length * change)
            if moved.value <= point.value - 1e-4 * length * promised:
                return moved
        return None

    def _evaluate(self, theta: Floats, logits: Floats) -> Point:
        shifted = logits - logits.max(axis=0)
        P = np.exp(shifted)
        total = P.sum(axis=0)
        P /= total
        loss = self.weights @ np.log(total) - np.vdot(self.truth, shifted)
        return Point(theta, logits, float(loss + 0.5 * np.vdot(theta, self.penalty * theta)), P)

    def hessian(self, P: Floats) -> Floats:
        """The Hessian's lower half. Block (a, b) is Zᵀ·diag(cov of contrasts a, b under P)·Z."""
        count, width = self.Q.shape[1], self.Z.shape[1]
        centred = self.Q.T[:, :, None] - (self.Q.T @ P)[:, None]
        weighted = centred * (P * self.weights)
        hessian = np.zeros((count * width, count * width))
        for a in range(count):
            covariances = (centred[a:] * weighted[a]).sum(axis=1)
            scaled = (covariances[:, None] * self.Z.T).reshape(-1, len(self.Z))
            hessian[a * width :, a * width : (a + 1) * width] = scaled @ self.Z
        hessian.ravel()[:: len(hessian) + 1] += np.tile(self.penalty, count)
        return hessian

    def newton_step(self, P: Floats, gradient: Floats) -> Floats | None:
        step = cholesky_solve(self.hessian(P), gradient.ravel())
        return None if step is None else step.reshape(gradient.shape)

    def _by_conjugate_gradients(self, P: Floats, gradient: Floats) -> Floats:
        """Solves for the Newton step to a few per cent, from products with the Hessian."""
        weighted = P * self.weights
        curvature = self.curvature(P) / len(self.Z)
        diagonal = np.outer(np.maximum(curvature, 1e-16), self._squares) + self.penalty
        step, residual = np.zeros_like(gradient), gradient.copy()
        direction = residual / diagonal
        size = first = np.vdot(residual, direction)
        for _ in range(_MAX_CONJUGATE_STEPS):
            change = self._logits(direction)
            change -= (P * change).sum(axis=0)
            product = self.Q.T @ (weighted * change) @ self.Z + self.penalty * direction
            if not (bend := np.vdot(direction, product)) > 0:
                break
            step += size / bend * direction
            residual -= size / bend * product
            scaled = residual / diagonal
            size, last = np.vdot(residual, scaled), size
            if size <= 3e-3 * first:
                break
            direction = scaled + size / last * direction
        return step
