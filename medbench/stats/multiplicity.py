"""Multiplicity adjustments: for tests against chance, the leader's tests, and its estimate.

The cells' errors are taken as jointly normal, with the correlations of their patients'
influences. Cells that err alike then cost less than independent ones.
"""

from collections.abc import Sequence

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.stats.evaluation import Evaluation
from medbench.stats.intervals import LEVEL

_DRAWS = 4000
# The noise that picks a leader afresh, as a share of the estimates' own.
_JITTER = 0.5
# In standard errors.
_DOUBTFUL, _CLEAR = 2, 4


class JointErrors:
    """Simulated errors of several cells' estimates of one measure."""

    def __init__(self, cells: Sequence[Evaluation], measure: str) -> None:
        self.values = np.array([cell.value(measure) for cell in cells])
        self._signals = [cell.signal for cell in cells]
        patient = cells[0].design.patient_index
        influence = np.array([np.bincount(patient, x.linearised(measure).influence) for x in cells])
        # Its columns have the inner products of the cells' influences.
        self._root: Floats = np.asarray(np.linalg.qr(influence.T, mode="r")) * np.sqrt(
            [x.inflation(measure) for x in cells]
        )
        self._variances = np.square(self._root).sum(axis=0)
        count = min(_DRAWS, max(200, 4_000_000 // len(cells))) // 2
        half = np.random.default_rng(0).standard_normal((count, len(self._root))) @ self._root
        self._errors = np.vstack([half, -half])

    def level_for_each(self) -> float:
        """The level at which to test each cell, so that all the tests together have `LEVEL`."""
        from scipy.special import ndtr

        largest = (self._errors / np.sqrt(np.maximum(self._variances, 1e-20))).max(axis=1)
        level = 2 * ndtr(-np.quantile(largest, 1 - LEVEL / 2))
        return float(np.clip(level, LEVEL / len(self.values), LEVEL))

    def adjusted_for_leader(self, p: Floats) -> Floats:
        """The p-values of the leader against the others, given that the data picked the leader.

        Each is the chance that, among equal cells, the one that leads is this far from any other.
        """
        from scipy.special import ndtri

        n_cells, largest = len(self.values), np.empty(len(self._errors))
        for block in row_blocks(len(largest), n_cells):
            errors = self._errors[block]
            leader = errors.argmax(axis=1)
            shared = self._root.T[leader] @ self._root
            variances = np.maximum(
                self._variances[leader, None] + self._variances - 2 * shared, 1e-14
            )
            largest[block] = (
                (errors.max(axis=1, keepdims=True) - errors) / np.sqrt(variances)
            ).max(axis=1)
        exceeded = (largest >= -ndtri(p / 2)[:, None]).sum(axis=1)
        bonferroni = p * n_cells * (n_cells - 1) / 2
        return np.asarray(
            np.clip((exceeded + 1) / (len(largest) + 1), p, np.minimum(bonferroni, 1))
        )

    def corrected_best(self) -> float:
        """The best estimate, less the optimism of having picked it.

        For normal errors e, x + a·e and x − e/a are independent. So the first picks a leader and
        the second scores it, as a bootstrap's drawn and undrawn rows do (Tsamardinos et al. 2018).
        Unlike those, this allows for what the folds of a cross-validation share.
        """
        picked = (self.values + _JITTER * self._errors).argmax(axis=1)
        scored = self.values[picked] - self._errors[np.arange(len(picked)), picked] / _JITTER
        leader = self.values.argmax()
        gaps, errors = self.values[leader] - self.values, self._errors - self._errors[:, [leader]]
        level = self.values[gaps <= _CLEAR * errors.std(axis=0)].mean()
        # Until the leader stands clear of chance, nothing but luck puts it above its peers.
        trust = np.interp(self._signals[leader], (_DOUBTFUL, _CLEAR), (0, 1))
        return float(level + trust * (min(scored.mean(), self.values[leader]) - level))
