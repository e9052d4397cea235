"""Multiplicity adjustments: for the tests against chance, and the leader's against its rivals.

The cells' errors are taken as jointly normal, with the correlations of their patients'
influences. Cells that err alike then cost less than independent ones.
"""

from collections.abc import Sequence

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.stats.evaluation import Evaluation
from medbench.stats.intervals import LEVEL

_DRAWS = 4000


class JointErrors:
    """Simulated errors of several cells' estimates of one measure."""

    def __init__(self, cells: Sequence[Evaluation], measure: str) -> None:
        patient = cells[0].design.patient_index
        influence = np.array([np.bincount(patient, x.linearised(measure).influence) for x in cells])
        # Its columns have the inner products of the cells' influences.
        root = np.asarray(np.linalg.qr(influence.T, mode="r"))
        self._root: Floats = root * np.sqrt([x.inflation(measure) for x in cells])
        self._variances = np.square(self._root).sum(axis=0)
        count = min(_DRAWS, max(200, 4_000_000 // len(cells))) // 2
        half = np.random.default_rng(0).standard_normal((count, len(self._root))) @ self._root
        self._errors = np.vstack([half, -half])

    def level_for_each(self) -> float:
        """The level at which to test each cell, so that all the tests together have `LEVEL`."""
        from scipy.special import ndtr

        largest = (self._errors / np.sqrt(np.maximum(self._variances, 1e-20))).max(axis=1)
        level = 2 * ndtr(-np.quantile(largest, 1 - LEVEL / 2))
        return float(np.clip(level, LEVEL / len(self._variances), LEVEL))

    def adjusted_for_leader(self, p: Floats) -> Floats:
        """The p-values of the leader against the others, given that the data picked the leader.

        Each is the chance that, among equal cells, the one that leads is this far from any other.
        """
        from scipy.special import ndtri

        n_cells, largest = len(self._variances), np.empty(len(self._errors))
        for block in row_blocks(len(largest), n_cells):
            errors = self._errors[block]
            leader = errors.argmax(axis=1)
            shared = self._root.T[leader] @ self._root
            variances = self._variances[leader, None] + self._variances - 2 * shared
            gaps = errors.max(axis=1, keepdims=True) - errors
            largest[block] = (gaps / np.sqrt(np.maximum(variances, 1e-14))).max(axis=1)
        exceeded = (largest >= -ndtri(p / 2)[:, None]).sum(axis=1)
        bonferroni = np.minimum(p * n_cells * (n_cells - 1) / 2, 1)
        return np.asarray(np.clip((exceeded + 1) / (len(largest) + 1), p, bonferroni))
