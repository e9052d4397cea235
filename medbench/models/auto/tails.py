"""The effects of a category's many uncommon levels, such as diagnosis codes.

No row holds two levels of one feature, so given the rest of the model each effect is found from
its own rows, and time is linear in the levels. A feature's effects share a normal prior, whose
variance is averaged over by its marginal likelihood.
"""

import numpy as np

from medbench.core.arrays import Floats
from medbench.models.auto.flags import Flags
from medbench.models.auto.likelihoods import Likelihood

# The logarithm of the variance is normal, about that of a standard deviation of 0.2.
_DEVIATES = np.linspace(-3, 2.5, 34)[:, None]
_VARIANCES = 0.2**2 * np.exp(2 * _DEVIATES)
# A longer Newton step can overshoot.
_MAX_MOVE = 1.0


class Tails:
    def __init__(self, flags: Flags) -> None:
        features = flags.features[flags.n_common :]
        owners, starts, sizes = np.unique(features, return_index=True, return_counts=True)
        self.effects = np.zeros(len(features))
        # For each feature: its part of the effects, the rows in its tail, and their levels.
        self._each = []
        columns = np.searchsorted(np.unique(flags.features), owners)
        for column, start, size in zip(columns, starts, sizes, strict=True):
            levels = flags.raised[:, column] - flags.n_common - start
            rows = np.flatnonzero((levels >= 0) & (levels < size))
            self._each.append((slice(start, start + size), rows, levels[rows]))

    def step(self, likelihood: Likelihood, logits: Floats) -> tuple[Floats, float]:
        """Takes a Newton step for each feature in turn. Gives the logits' change, and the gain."""
        change, gain = np.zeros(len(logits)), 0.0
        for own, rows, levels in self._each:
            _, residuals, curvature = likelihood.at(logits + change)
            precision = np.bincount(levels, curvature[rows])
            score = np.bincount(levels, residuals[rows]) + precision * self.effects[own]
            # Variances × levels.
            doubt = 1 / (precision + 1 / _VARIANCES)
            evidence = (score**2 * doubt + np.log(doubt / _VARIANCES)).sum(axis=1, keepdims=True)
            evidence -= _DEVIATES**2
            chances = np.exp((evidence - evidence.max()) / 2)
            means = score * (chances * doubt).sum(axis=0) / chances.sum()
            move = (means - self.effects[own]).clip(-_MAX_MOVE, _MAX_MOVE)
            self.effects[own] += move
            change[rows] += move[levels]
            gain += float(precision @ move**2) / 2
        return change, gain
