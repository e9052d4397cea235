"""The prior of one block of weights, learned from the evidence (the marginal likelihood).

A block has one variance, by MacKay's update. Each feature multiplies it by an unknown factor,
so that a strong predictor is shrunk little and the many weak ones much. The factor is averaged
over, since picking the likeliest overfits.
"""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.models.auto.regression import Posterior

_LOG_FACTORS = np.arange(-4.5, 7, 1.25)
_FACTORS = np.exp(_LOG_FACTORS)
_DAMPING = 0.7
# Of a block's log-odds. It keeps the weights finite when the classes are separable.
_MAX_VARIANCE = 400.0


class Belief(NamedTuple):
    """The expected size of a block's effects, before any data are seen."""

    # The variance of the log-odds that it adds, and how many weights that guess counts as.
    variance: float
    strength: float
    # The standard deviation of the logarithm of a feature's factor.
    spread: float = 0.0


class Prior:
    def __init__(self, spreads: Floats, belief: Belief, features: Ints | None = None) -> None:
        """`spreads` are the variances of its columns. It has factors only with their `features`."""
        self._belief = belief
        self._size = float(spreads.sum()) + 1e-9
        self._variance = max(belief.variance, 0.2) / self._size
        self.variances: Floats = np.full(len(spreads), self._variance)
        self._owners = None
        if features is not None and len(features):
            self._order = np.argsort(features, kind="stable")
            self._owners = np.unique(features, return_inverse=True)[1]
            self._starts = np.flatnonzero(np.diff(features[self._order], prepend=-1))
            # The more features there are, the smaller the share of them that matters.
            spread = max(belief.spread, 0.35 * np.log(len(self._starts)))
            deviates = _LOG_FACTORS / spread + spread / 4
            self._log_shares = -(deviates[:, None] ** 2) / 2

    def update(self, posterior: Posterior, *, by_feature: bool) -> None:
        mean, determined = posterior.mean, posterior.determined.clip(1e-12, 1 - 1e-9)
        if not by_feature or self._owners is None:
            self._rescale(mean @ (mean / self.variances), float(determined.sum()))
            self.variances = np.full(len(mean), self._variance)
            return
        # What the data say of each weight with its own prior taken out: a precision and a z².
        precision = determined / (1 - determined) / self.variances
        z2 = np.square(mean) / (self.variances * determined * (1 - determined))
        # Factors × columns.
        ratio = _FACTORS[:, None] * (self._variance * precision)
        kept = ratio / (1 + ratio)
        chances = self._chances((z2 * kept - np.log1p(ratio)) / 2)
        chances *= kept
        shrinkage = chances.sum(axis=0)
        self._rescale(
            z2 @ (shrinkage - np.einsum("fc,fc->c", chances, kept)), float(shrinkage.sum())
        )
        # The normal prior that shrinks the weight as much as the mixture does. Correlated
        # features would take turns to explain each other away, so it is approached in steps.
        matching = shrinkage / np.maximum(1 - shrinkage, 1e-9) / precision
        self.variances = self.variances * (matching / self.variances) ** _DAMPING

    def _chances(self, log_likelihoods: Floats) -> Floats:
        """The posterior of each column's factor, which a feature's columns share."""
        shared = len(self._starts) < log_likelihoods.shape[1]
        if shared:
            log_likelihoods = np.add.reduceat(log_likelihoods[:, self._order], self._starts, axis=1)
        log_likelihoods += self._log_shares
        likelihoods: Floats = np.exp(log_likelihoods - log_likelihoods.max(axis=0))
        likelihoods /= likelihoods.sum(axis=0)
        return likelihoods[:, self._owners] if shared else likelihoods

    def _rescale(self, squares: float | Floats, count: float) -> None:
        """Updates the variance from Σ weight²/variance and the count of determined weights."""
        guess, strength, _ = self._belief
        total = (float(squares) * self._variance * self._size + strength * guess) / (
            count + strength
        )
        self._variance = min(total, _MAX_VARIANCE) / self._size
