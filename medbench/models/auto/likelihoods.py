"""The two likelihoods that `auto` fits: of one class against the rest, and of event times."""

from typing import NamedTuple

import numpy as np
import scipy

from medbench.core.arrays import Floats
from medbench.core.hazards import RiskSets
from medbench.core.times import Times

_MIN_CURVATURE = 1e-6


class Slopes(NamedTuple):
    """The negative log likelihood, and each row's residual and curvature."""

    loss: float
    residuals: Floats
    curvature: Floats


class OneClass:
    """The logistic likelihood."""

    # What the priors' variances are multiplied by.
    scale = 1.0

    def __init__(self, y: Floats, weights: Floats) -> None:
        self.y, self.weights = y, weights
        self.start = float(np.log(weights @ y) - np.log(weights @ (1 - y)))

    def at(self, logits: Floats) -> Slopes:
        # The odds and the chance of the less likely class, which cannot overflow.
        odds = np.exp(-np.abs(logits))
        chance, is_likely = odds / (1 + odds), logits > 0
        errors = self.y - is_likely
        return Slopes(
            float(self.weights @ (np.log1p(odds) - errors * logits)),
            self.weights * (errors + np.copysign(chance, is_likely - 0.5)),
            self.weights * np.maximum(chance * (1 - chance), _MIN_CURVATURE),
        )

    def offset(self, logits: Floats, determined: float | None) -> float:
        """What the intercept gains for new rows. `determined` counts a wide fit's weights.

        With more columns than rows, the fit is surer of its own rows than it
        can be of others, and would give those too low a risk of the rarer class. MacKay's
        moderation, applied to the mean logit, puts their mean risk back at the prevalence.
        """
        if determined is None:
            return 0.0
        risk = scipy.special.expit(logits)
        leverage = min(determined / len(risk), 0.99)
        variance = determined / (1 - leverage) / (self.weights @ (risk * (1 - risk)) + 1e-9)
        mean = self.weights @ logits / self.weights.sum()
        return float(mean / np.sqrt(1 + np.pi * variance / 8) - mean)


class EventTimes:
    """The partial likelihood. An event past the horizon counts half, since effects fade."""

    # A log hazard ratio is about 1/1.3 of the log odds ratio, at ordinary risks.
    scale = 1 / 1.3**2
    start = 0.0

    def __init__(self, times: Times, weights: Floats) -> None:
        self._sets = RiskSets(times.cut_at_horizon()), RiskSets(times)
        self._weight = float(weights.mean()) / len(self._sets)

    def at(self, logits: Floats) -> Slopes:
        early, whole = (x.at(logits) for x in self._sets)
        return Slopes(
            self._weight * (early.loss + whole.loss),
            self._weight * (early.residuals + whole.residuals),
            self._weight * np.maximum(early.expected + whole.expected, _MIN_CURVATURE),
        )

    def offset(self, logits: Floats, determined: float | None) -> float:
        return self._sets[0].at(logits).log_baseline()


Likelihood = OneClass | EventTimes
