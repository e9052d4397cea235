"""Minimises Σ weight·(−log P(class | row)) + l1·‖W‖₁ + ½·l2·‖W‖², as the penalties fall.

Few weights are in use at once. With their signs fixed the objective is smooth, so each step is
Newton's on those weights and on a few that want to join. A weight that reaches 0 leaves.
"""

from typing import Any

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.hazards import Hazards, RiskSets
from medbench.core.linalg import cholesky_solve
from medbench.core.times import Times
from medbench.models.lasso.hessian import DAMPING, hessian
from medbench.models.lasso.many_classes import Curvature, conjugate_step, is_worthwhile
from medbench.models.linear import VAGUE

_MAX_STEPS = 200
# If conjugate gradients have not reached the optimum in this many, the whole Hessian takes over.
_CONJUGATE_STEPS = 30
_MIN_NEWCOMERS = 10
# At a tolerance above this, a rough Hessian serves.
_LOOSE = 1e-4
# Of the gradient, for the first fit, which has the free columns alone.
_FREE_TOLERANCE = 1e-6
# Of a held-out row, so that one wild value cannot choose the penalty.
_MAX_LOSS = -np.log(1e-5)


class Path:
    """A warm-started lasso path. Arrays are classes × rows or classes × columns.

    `columns` is columns × rows. It ends with `n_free` that have no penalty to speak of, the last
    being the intercept's ones. Two classes have one row of weights. A row of weight 0 is held out:
    it gets logits, and has no say in them.
    """

    def __init__(self, columns: Floats, truth: Floats, weights: Floats, n_free: int = 1) -> None:
        self.columns, self.truth, self.weights, self.n_free = columns, truth, weights, n_free
        self.W = np.zeros((len(truth), len(columns)))
        shares = (truth @ weights / weights.sum()).clip(1e-9, 1 - 1e-9)
        self.W[:, -1] = np.log(shares / (1 - shares) if len(truth) == 1 else shares)
        self.logits = np.repeat(self.W[:, -1:], len(weights), axis=1)
        self._start()

    def _start(self) -> None:
        self.loss, self._state = self._evaluate(self.logits)
        if self.n_free > 1:
            self.descend(np.arange(len(self.columns))[-self.n_free :], 1, 0, _FREE_TOLERANCE)
        self.gradient = _gradients(self.residuals(), self.columns)

    def without(self, rows: Ints) -> "Path":
        """A new path, with these rows held out. The same total keeps a penalty as strong."""
        weights = self.weights.copy()
        weights[rows] = 0
        return self._with_weights(weights * (self.weights.sum() / weights.sum()))

    def _with_weights(self, weights: Floats) -> "Path":
        return Path(self.columns, self.truth, weights, self.n_free)

    def held_out_loss(self, whole: "Path") -> float:
        """The loss of the rows that this path holds out, and the `whole` one does not."""
        rows = self.weights == 0
        return float(whole.weights[rows] @ self._state[0][rows].clip(max=_MAX_LOSS))

    def _hessian(self, columns: Floats, classes: Ints, places: Ints, *, rough: bool) -> Floats:
        return hessian(columns, self._state[1], self.weights, classes, places, rough=rough)

    def residuals(self) -> Floats:
        residuals: Floats = self._state[1] - self.truth
        residuals *= self.weights
        return residuals

    def n_features(self) -> int:
        return int(np.count_nonzero(self.W[:, : -self.n_free].any(axis=0)))

    def working_set(self, l1: float) -> Ints:
        """The columns in use, and those with the steepest gradients."""
        priority = np.abs(self.gradient).max(axis=0)
        used = np.abs(self.W).max(axis=0) > 0
        used[-self.n_free :] = True
        priority[used] = np.inf
        likely = np.flatnonzero(priority > 0.8 * l1)
        size = 2 * np.count_nonzero(used) + 5 * _MIN_NEWCOMERS
        if len(likely) > size:
            likely = np.sort(likely[np.argpartition(priority[likely], -size)[-size:]])
        return likely

    def descend(self, working: Ints, l1: float, l2: float, tolerance: float) -> bool:
        columns, W = self.columns[working], self.W[:, working].copy()
        l1s, l2s = l1 * np.ones(W.shape), l2 * np.ones(W.shape)
        l1s[:, -self.n_free :], l2s[:, -self.n_free :], l2s[:, -1] = 0, 1 / VAGUE, 0
        w, lasso, ridge = W.ravel(), l1s.ravel(), l2s.ravel()
        converged = False
        for count in range(_MAX_STEPS):
            gradient = (self.residuals() @ columns.T).ravel() + ridge * w
            used = (w != 0) | (lasso == 0)
            signs = np.sign(np.where(used, w, -gradient))
            slope = gradient + lasso * signs
            excess = np.where(used, np.abs(slope), np.abs(gradient) - lasso)
            if converged := bool(excess.max() <= tolerance * l1):
                break
            newcomers = np.flatnonzero(~used & (excess > 0))
            room = max(_MIN_NEWCOMERS, int(np.count_nonzero(used)) // 2)
            used[newcomers[np.argsort(-excess[newcomers], kind="stable")[:room]]] = True
            active = np.flatnonzero(used)
            classes, places = np.divmod(active, len(working))
            start = w[active]
            bounds, diagonal = np.where(lasso[active] > 0, signs[active], 0), ridge[active] + 1e-12
            if count < _CONJUGATE_STEPS and is_worthwhile(len(active), len(W), *columns.shape):
                parts = columns, self._state[1], self.weights, classes, places, diagonal
                step = conjugate_step(Curvature(*parts), slope[active], start, bounds)
            else:
                matrix = self._hessian(columns, classes, places, rough=tolerance > _LOOSE)
                np.einsum("ii->i", matrix)[:] += diagonal
                step = _bounded_newton(matrix, slope[active], start, bounds)
            moves = np.zeros(W.shape)
            moves[classes, places] = step
            change = moves @ columns
            linear = (lasso[active] * bounds + ridge[active] * start) @ step
            length = self._advance(change, float(linear), float(ridge[active] @ step**2) / 2)
            if not length:
                break
            w[active] = start + length * step
        self.W[:, working] = W
        return converged

    def _advance(self, change: Floats, linear: float, quadratic: float) -> float:
        """Move the logits by a length t of `change`, for a penalty of linear·t + quadratic·t²."""
        for halvings in range(30):
            length = 0.5**halvings
            logits = self.logits + length * change
            loss, state = self._evaluate(logits)
            if loss + length * (linear + length * quadratic) <= self.loss * (1 + 1e-13):
                self.logits, self.loss, self._state = logits, loss, state
                return length
        return 0.0

    def _evaluate(self, logits: Floats) -> tuple[float, Any]:
        """The loss, and the state that its derivatives need: each row's loss and probabilities."""
        if len(logits) == 1:
            # The odds of the less likely class cannot overflow.
            odds, above = np.exp(-np.abs(logits)), np.maximum(logits, 0)
            losses = (np.log1p(odds) + (above - self.truth * logits))[0]
            P = np.maximum(odds, logits > 0) / (1 + odds)
        else:
            shifted = logits - logits.max(axis=0)
            own, P = np.einsum("ij,ij->j", self.truth, shifted), np.exp(shifted, out=shifted)
            P /= (total := P.sum(axis=0))
            losses = np.log(total) - own
        return float(self.weights @ losses), (losses, P)


def solve(paths: list[Path], l1: float, l2: float, tolerance: float) -> bool:
    """Solves the paths, and says whether all optimality conditions hold within `tolerance`·l1.

    The paths share their columns, so one pass over those gives all their gradients.
    """
    converged = True
    for _ in range(_MAX_STEPS):
        sets = [path.working_set(l1) for path in paths]
        done = [x.descend(cols, l1, l2, tolerance) for x, cols in zip(paths, sets, strict=True)]
        gradients = _gradients(np.vstack([path.residuals() for path in paths]), paths[0].columns)
        by_path = gradients.reshape(len(paths), -1, gradients.shape[1])
        converged, unfinished = converged and all(done), []
        for path, working, settled, gradient in zip(paths, sets, done, by_path, strict=True):
            path.gradient, outside = gradient, np.abs(gradient).max(axis=0)
            outside[working] = 0
            if settled and outside.max() > l1 * (1 + tolerance):
                unfinished.append(path)
        if not (paths := unfinished):
            return converged
    return False


def _gradients(residuals: Floats, columns: Floats) -> Floats:
    if not 1 < len(residuals) < CACHED_CELLS / columns.shape[1]:
        return residuals @ columns.T
    # BLAS would first copy the columns, which for so few residuals costs more than the product.
    blocks = row_blocks(len(columns), columns.shape[1], CACHED_CELLS)
    return np.hstack([residuals @ columns[block].T for block in blocks])


def _bounded_newton(matrix: Floats, slope: Floats, start: Floats, signs: Floats) -> Floats:
    """A step that lowers the quadratic model, and takes no weight with a sign across 0."""
    step, free = np.zeros(len(start)), np.arange(len(start))
    part, residual = matrix, slope
    while (direction := cholesky_solve(part, -residual)) is not None:
        at = start[free] + step[free]
        crossing = np.flatnonzero(signs[free] * (at + direction) < 0)
        if not len(crossing):
            step[free] += direction
            break
        lengths = -at[crossing] / direction[crossing]
        length = lengths.min()
        step[free] += length * direction
        stopped = crossing[lengths <= length]
        step[free[stopped]] = -start[free[stopped]]
        kept = np.ones(len(free), dtype=bool)
        kept[stopped] = False
        free, part, residual = free[kept], part[kept][:, kept], (1 - length) * residual[kept]
    return step


class HazardPath(Path):
    """The path on the partial likelihood.

    Its logits are log hazards, and its intercept stays 0. Rows in use share one weight.
    """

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
        np.einsum("ii->i", matrix)[:] *= 1 + DAMPING
        # The intercept, which comes last, has no curvature of its own.
        matrix[-1, -1] = 1
        return matrix

    def _evaluate(self, logits: Floats) -> tuple[float, Hazards]:
        hazards = self._sets.at(logits[0].take(self._rows))
        return self._weight * hazards.loss, hazards
