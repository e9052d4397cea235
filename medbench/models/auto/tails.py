"""The effects of a category's many uncommon levels, such as diagnosis codes.

No row holds two levels of one feature, so given the rest of the model each effect is found from
its own rows, and time is linear in the levels. A feature's effects share a normal prior, whose
variance is averaged over by its marginal likelihood. Codes of diagnoses, drugs and procedures
begin with their family, so levels that begin alike, in any feature, also share such an effect.
"""

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, softmax
from medbench.models.auto.flags import Flags
from medbench.models.auto.likelihoods import Likelihood

# The logarithm of the variance is normal, about that of a standard deviation of 0.2.
_DEVIATES = np.linspace(-3, 2.5, 34)
_VARIANCES = 0.2**2 * np.exp(2 * _DEVIATES[:, None])
# A longer Newton step can overshoot.
_MAX_MOVE = 1.0
_FAMILY_LETTERS = 2


class _Effects:
    """Effects with one prior. `owners` gives the effect of each of the tails' flags, or −1."""

    def __init__(self, owners: Ints, rows: Ints, flags: Ints) -> None:
        held = owners[flags] >= 0
        self._owners, self._rows, self._levels = owners, rows[held], owners[flags[held]]
        self._values: Floats = np.zeros(owners.max() + 1)

    def by_flag(self) -> Floats:
        return np.append(self._values, 0)[self._owners]

    def step(self, residuals: Floats, curvature: Floats) -> tuple[Floats, float]:
        precision = np.bincount(self._levels, curvature[self._rows])
        score = np.bincount(self._levels, residuals[self._rows]) + precision * self._values
        # Variances × levels.
        doubt = 1 / (precision + 1 / _VARIANCES)
        evidence = (score**2 * doubt + np.log(doubt / _VARIANCES)).sum(axis=1) - _DEVIATES**2
        move = (score * (softmax(evidence / 2) @ doubt) - self._values).clip(-_MAX_MOVE, _MAX_MOVE)
        self._values += move
        change = np.bincount(self._rows, move[self._levels], len(residuals))
        return np.asarray(change, np.float64), float(precision @ move**2) / 2


class Tails:
    def __init__(self, flags: Flags) -> None:
        features = flags.features[flags.n_common :]
        columns = np.searchsorted(np.unique(flags.features), np.unique(features))
        raised = flags.raised[:, columns] - flags.n_common
        is_tail = (raised >= 0) & (raised < len(features))
        cells = np.nonzero(is_tail)[0], raised[is_tail]
        starts = np.array([x[:_FAMILY_LETTERS].casefold() for x in flags.tail_names], str)
        _, families, sizes = np.unique(starts, return_inverse=True, return_counts=True)
        owners = [_numbered(sizes > 1)[families]] if (sizes > 1).any() else []
        owners += [_numbered(features == x) for x in np.unique(features)]
        self._each, self._size = [_Effects(x, *cells) for x in owners], len(features)

    @property
    def effects(self) -> Floats:
        return sum((x.by_flag() for x in self._each), np.zeros(self._size))

    def step(self, likelihood: Likelihood, logits: Floats) -> tuple[Floats, float]:
        """Takes a Newton step for each set in turn. Gives the logits' change, and the gain."""
        _, residuals, curvature = likelihood.at(logits)
        total, gain = np.zeros(len(logits)), 0.0
        for effects in self._each:
            change, gained = effects.step(residuals - curvature * total, curvature)
            total, gain = total + change, gain + gained
        return total, gain


def _numbered(is_kept: Bools) -> Ints:
    return np.where(is_kept, is_kept.cumsum() - 1, -1)
