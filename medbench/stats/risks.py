"""Measures of predicted risks: overall accuracy, and calibration."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.newton import LogOdds, Newton
from medbench.core.truth import Truth

# A risk of exactly 0 or 1, as neighbours and trees give, counts as this near to it.
_MIN_RISK = 1e-6


class Linearised(NamedTuple):
    """An estimate, and how far each prediction moves it."""

    value: float
    influence: Floats
    # From a model's likelihood, for independent rows of equal weight.
    variance: float | None = None


UNDEFINED = Linearised(np.nan, np.empty(0))


def mean_of(values: Floats, truth: Truth) -> Linearised:
    if not truth.weights.any():
        return UNDEFINED
    mean = truth.mean(values)
    return Linearised(mean, truth.weights * (values - mean) / truth.weights.sum())


def log_odds_of(risk: Floats) -> Floats:
    risk = risk.clip(_MIN_RISK, 1 - _MIN_RISK)
    return np.asarray(np.log(risk / (1 - risk)))


def _positive_risk(risks: Floats, truth: Truth) -> Floats | None:
    """The one risk that can be calibrated, if rows with and without its class are at hand."""
    if truth.positive is None or not truth.totals[truth.positive] or truth.n_present < 2:
        return None
    return risks[:, truth.positive]


def brier_score(risks: Floats, truth: Truth) -> Linearised:
    """The squared error of the positive class's risk or, without one, of all the risks."""
    return mean_of(np.square(risks - truth.indicators())[:, truth.scored_classes].sum(1), truth)


def log_loss(risks: Floats, truth: Truth) -> Linearised:
    return mean_of(-np.log(np.maximum(np.vecdot(risks, truth.indicators()), _MIN_RISK)), truth)


def observed_over_expected(risks: Floats, truth: Truth) -> Linearised:
    if (risk := _positive_risk(risks, truth)) is None or not (expected := risk @ truth.weights):
        return UNDEFINED
    value = float(truth.is_positive @ truth.weights / expected)
    return Linearised(value, truth.weights * (truth.is_positive - value * risk) / expected)


def calibration_slope(risks: Floats, truth: Truth) -> Linearised:
    """The calibration slope: the b of logit P(outcome) = a + b·logit(risk)."""
    return _calibration(risks, truth, has_slope=True)


def calibration_intercept(risks: Floats, truth: Truth) -> Linearised:
    """Calibration in the large: the a of logit P(outcome) = a + logit(risk)."""
    return _calibration(risks, truth, has_slope=False)


def is_certain(risk: Floats) -> Bools:
    return np.asarray((risk == 0) | (risk == 1))


def _calibration(risks: Floats, truth: Truth, *, has_slope: bool) -> Linearised:
    if (risk := _positive_risk(risks, truth)) is None:
        return UNDEFINED
    # Risks of exactly 0 or 1 are left out. They have no log odds, and any stand-in sets the line.
    truth = replace(truth, weights=truth.weights * ~is_certain(risk))
    ones, log_odds = np.ones((len(risk), 1)), log_odds_of(risk)
    X, offset = (np.c_[ones, log_odds], 0.0) if has_slope else (ones, log_odds)
    if truth.n_present < 2 or (fit := logistic_fit(X, truth, offset)) is None:
        return UNDEFINED
    variance = fit.covariance[-1, -1] if np.isin(truth.weights, (0, 1)).all() else None
    return Linearised(float(fit.coefficients[-1]), fit.influence[:, -1], variance)


class LogisticFit(NamedTuple):
    coefficients: Floats
    covariance: Floats
    # Rows × coefficients.
    influence: Floats


def logistic_fit(X: Floats, truth: Truth, offset: Floats | float = 0.0) -> LogisticFit | None:
    """Logistic regression on a few columns, or None if they are collinear or part the classes."""
    outcome, columns = truth.is_positive, np.ascontiguousarray(X.T)
    newton = Newton(lambda sums: LogOdds(outcome, sums + offset, truth.weights), columns).minimise()
    information = newton.fit.information(columns)
    eigenvalues = np.linalg.eigvalsh(information)
    if not eigenvalues[0] > max(1e-12 * eigenvalues[-1], 1e-9):
        return None
    covariance = np.linalg.inv(information)
    # At an optimum the steps vanish. Without one, each still adds about 1 to some log odds.
    if np.abs(covariance @ (columns @ newton.fit.residuals) @ columns).max() > 1e-3:
        return None
    influence = newton.fit.score_residuals(columns).T @ covariance
    return LogisticFit(newton.weights, covariance, influence)
