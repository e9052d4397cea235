"""Measures of predicted risks: overall accuracy, and calibration."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.predictions import PredictionSet

# A risk of exactly 0 or 1, as neighbours and trees give, counts as this near to it.
_MIN_RISK = 1e-6
_MAX_STEPS = 50


class Linearised(NamedTuple):
    """An estimate, and how far each prediction moves it."""

    value: float
    influence: Floats
    # From a model's likelihood, for independent rows.
    variance: float | None = None


def mean_of(values: Floats) -> Linearised:
    return Linearised(float(values.mean()), (values - values.mean()) / len(values))


def log_odds_of(risk: Floats) -> Floats:
    risk = risk.clip(_MIN_RISK, 1 - _MIN_RISK)
    return np.asarray(np.log(risk / (1 - risk)))


class Risks:
    def __init__(self, predictions: PredictionSet) -> None:
        design = predictions.design
        self.scores, self.positive = predictions.scores, design.positive
        self.outcomes = (design.y_true[:, None] == np.arange(design.n_classes)).astype(float)
        # Without a positive class there is no one risk to be calibrated.
        self.undefined = Linearised(np.nan, np.zeros(len(self.scores)))

    @cached_property
    def risk(self) -> Floats:
        return self.scores[:, self.positive]

    @cached_property
    def outcome(self) -> Floats:
        return np.asarray(self.outcomes[:, self.positive])

    @cached_property
    def log_odds(self) -> Floats:
        return log_odds_of(self.risk)

    @property
    def has_both_outcomes(self) -> bool:
        return self.positive is not None and 0 < float(self.outcome.mean()) < 1


def brier_score(risks: Risks) -> Linearised:
    """Of the positive class or, without one, summed over the classes."""
    if risks.positive is None:
        return mean_of(np.square(risks.scores - risks.outcomes).sum(axis=1))
    return mean_of(np.square(risks.risk - risks.outcome))


def log_loss(risks: Risks) -> Linearised:
    return mean_of(-np.log(np.maximum(np.vecdot(risks.scores, risks.outcomes), _MIN_RISK)))


def observed_over_expected(risks: Risks) -> Linearised:
    if not risks.has_both_outcomes or not (expected := risks.risk.sum()) > 0:
        return risks.undefined
    value = float(risks.outcome.sum() / expected)
    return Linearised(value, (risks.outcome - value * risks.risk) / expected)


def calibration_slope(risks: Risks) -> Linearised:
    """b of logit P(outcome) = a + b·logit(risk)."""
    if not risks.has_both_outcomes:
        return risks.undefined
    return _last_coefficient(np.c_[np.ones(len(risks.risk)), risks.log_odds], risks, 0.0)


def calibration_intercept(risks: Risks) -> Linearised:
    """a of logit P(outcome) = a + logit(risk): calibration in the large."""
    if not risks.has_both_outcomes:
        return risks.undefined
    return _last_coefficient(np.ones((len(risks.risk), 1)), risks, risks.log_odds)


def _last_coefficient(X: Floats, risks: Risks, offset: Floats | float) -> Linearised:
    if (fit := logistic_fit(X, risks.outcome, offset)) is None:
        return risks.undefined
    return Linearised(float(fit.coefficients[-1]), fit.influence[:, -1], fit.covariance[-1, -1])


class LogisticFit(NamedTuple):
    coefficients: Floats
    covariance: Floats
    # Rows × coefficients.
    influence: Floats


def logistic_fit(X: Floats, outcome: Floats, offset: Floats | float = 0.0) -> LogisticFit | None:
    """Maximum likelihood on a few columns, or None if they are collinear or part the classes."""
    from scipy.special import expit

    def loss(coefficients: Floats) -> float:
        return float(np.logaddexp(0, (1 - 2 * outcome) * (X @ coefficients + offset)).sum())

    coefficients = np.zeros(X.shape[1])
    for _ in range(_MAX_STEPS):
        fitted = expit(X @ coefficients + offset)
        information = X.T @ (X * (fitted * (1 - fitted))[:, None])
        eigenvalues = np.linalg.eigvalsh(information)
        if not eigenvalues[0] > max(1e-12 * eigenvalues[-1], 1e-9):
            return None
        covariance = np.linalg.inv(information)
        step = covariance @ (X.T @ (outcome - fitted))
        if (size := np.abs(X @ step).max()) < 1e-9:
            return LogisticFit(
                coefficients, covariance, (outcome - fitted)[:, None] * X @ covariance
            )
        # Newton's method overshoots only with long steps.
        while size > 1 and loss(coefficients + step) > loss(coefficients):
            step, size = step / 2, size / 2
        coefficients = coefficients + step
    return None
