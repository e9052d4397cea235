"""Minimises ‖Hb − t‖² + l1·‖b‖₁ + l2·‖b‖² to a stated duality gap.

Few columns end with a nonzero weight, so each round solves on a working set: the columns in use
and those most correlated with the residual. One pass over H then gives both the gap and the
next working set.
"""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.models.elm.sparse.dual_newton import dual_newton, soft_threshold

_MIN_NEWCOMERS = 64
# A distant l1 is reached in stages, each this share of the last.
_STAGE = 0.5
_STAGE_GAP = 0.1
_LAST_STAGE = 1e-8
# Of ‖H‖², the least ridge that leaves every Gram matrix positive definite after rounding.
_MIN_RIDGE = 1e-13


class ElasticNet:
    """An elastic-net solver with warm starts, so that a falling path of penalties is cheap."""

    def __init__(self, H: Floats, t: Floats) -> None:
        self.H, self.t = H, t
        self.b: Floats = np.zeros(H.shape[1])
        self.residual, self.correlations = t, t @ H
        # The least l1 that makes every weight 0.
        self.ceiling = self._last_l1 = 2 * float(np.abs(self.correlations).max())

    def solve(self, l1: float, l2: float, tolerance: float, most_steps: int) -> bool:
        """Solves in at most this many Newton steps, and says if the gap met `tolerance`."""
        least = max(l1, _LAST_STAGE * self.ceiling)
        while (stage := self._last_l1 * _STAGE) > least:
            most_steps -= self._descend(stage, max(l2, stage), _STAGE_GAP, most_steps // 2)
        self._descend(l1, l2, tolerance, most_steps)
        return self.gap(l1, l2) <= tolerance

    def gap(self, l1: float, l2: float) -> float:
        """The relative duality gap: (objective − a lower bound on its minimum) / objective."""
        r, b = self.residual, self.b
        squares, overlap = r @ r, r @ self.t
        objective = squares + l1 * np.abs(b).sum() + l2 * (b @ b)
        # The dual at r, shrunk until no correlation passes l1/2; with a ridge, also at r itself.
        shrink = l1 / max(l1, 2 * np.abs(self.correlations).max())
        bound = 2 * shrink * overlap - shrink**2 * squares
        if l2:
            excess = soft_threshold(self.correlations, l1 / 2)
            bound = max(bound, 2 * overlap - squares - float(excess @ excess) / l2)
        return float((objective - bound) / objective) if objective else 0.0

    def _descend(self, l1: float, l2: float, tolerance: float, most_steps: int) -> int:
        self._last_l1, steps, floor = l1, 0, l1
        # Under a huge l2 even b = 0 is within the gap, so there is always one round.
        while steps < most_steps and (not steps or self.gap(l1, l2) > tolerance):
            working = self._working_set()
            H, start = self.H[:, working], self.b[working]
            # The dual is smooth only with a ridge. What l2 lacks is made up by a penalty on
            # ‖b − start‖², which fades from round to round and leaves the minimum where it is.
            floor /= 4
            ridge = max(l2, floor, _MIN_RIDGE * float(np.einsum("ij,ij->", H, H)))
            pull = (ridge - l2) * start
            b, taken = dual_newton(H, self.t, l1 / 2, ridge, pull, start, most_steps - steps)
            steps += taken
            self.b[working] = b
            self.residual = self.t - H @ b
            self.correlations = self.residual @ self.H
        return steps

    def _working_set(self) -> Ints:
        used = self.b != 0
        count = int(used.sum())
        size = min(count + max(count, _MIN_NEWCOMERS), len(used))
        priority = np.where(used, np.inf, np.abs(self.correlations))
        return np.sort(np.argpartition(priority, -size)[-size:])
