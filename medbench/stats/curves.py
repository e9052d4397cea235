"""Curves on a fixed grid, so that they describe a model and give away no row."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.splines import Spline, harrell_knots
from medbench.core.truth import Truth
from medbench.stats.calibration import operating_points
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.intervals import critical_value
from medbench.stats.predictions import PredictionSet
from medbench.stats.risks import Linearised, log_odds_of, logistic_fit, mean_of
from medbench.stats.sampling_variance import variance_of

GRID = np.linspace(0, 1, 101)
THRESHOLDS = GRID[1:-1].round(2)
_MAX_SPLITS = 200


def ranking_curves(predictions: PredictionSet) -> tuple[Floats, Floats] | None:
    """Sensitivity by false-positive rate, and precision by recall: means over the splits."""
    design, rocs, precisions = predictions.design, [], []
    edges = np.flatnonzero(np.diff(design.part, prepend=-1, append=-1))
    for start, stop in pairwise(edges[: _MAX_SPLITS + 1] if predictions.kind != "vote" else ()):
        scores, truth = predictions.scores[start:stop], design.truth.take(slice(start, stop))
        for code in truth.scored_classes:
            _, tp, fp = operating_points(scores, replace(truth, positive=code))
            if tp[-1] and fp[-1]:
                rocs.append(np.interp(GRID, fp / fp[-1], tp / tp[-1]))
                reached = np.searchsorted(tp / tp[-1], np.maximum(GRID - 1e-9, 1e-9))
                precisions.append(tp[reached] / (tp + fp)[reached])
    return (np.mean(rocs, axis=0), np.mean(precisions, axis=0)) if rocs else None


def forecasts(predictions: PredictionSet) -> tuple[Floats, Truth]:
    """The risks of the positive class, or else of the likeliest, and whether it came true."""
    truth, scores = predictions.design.truth, predictions.scores
    if truth.positive is not None:
        return scores[:, truth.positive], truth
    came_true = scores.argmax(axis=1) == truth.codes
    return scores.max(axis=1), Truth(came_true.astype(np.intp), truth.weights, 2, positive=1)


class CalibrationCurve(NamedTuple):
    risk: Floats
    observed: Floats
    lo: Floats
    hi: Floats


def calibration_curve(evaluation: Evaluation) -> CalibrationCurve | None:
    """A logistic fit to a spline of the log odds, over the central 98% of the risks."""
    from scipy.special import expit

    (risk, truth), design = forecasts(evaluation.predictions), evaluation.design
    # Clipped, so that a few risks of 0 or 1 cannot bend the whole curve.
    log_odds = log_odds_of(risk).clip(-7, 7)
    grid = np.linspace(np.quantile(risk, 0.01), np.quantile(risk, 0.99), 40)
    n_rarer = min(truth.is_positive.sum(), (~truth.is_positive).sum()) / design.n_repeats
    spline = Spline(0, harrell_knots(log_odds, 4 if n_rarer > 60 else 3))

    def basis(x: Floats) -> Floats:
        bends = [spline.terms(x[:, None])] if len(spline.knots) > 2 else []
        return np.column_stack([np.ones(len(x)), x, *bends])

    if (fit := logistic_fit(basis(log_odds), truth)) is None:
        return None
    at, factor = basis(log_odds_of(grid).clip(-7, 7)), evaluation.inflation("calibration_intercept")
    variances = [variance_of(fit.influence @ x, design, factor, design.n_patients) for x in at]
    half_width = critical_value(variances[0].freedom) * np.sqrt([x.value for x in variances])
    centre = at @ fit.coefficients
    return CalibrationCurve(grid, *expit([centre, centre - half_width, centre + half_width]))


def net_benefit(risk: Floats, truth: Truth, threshold: float) -> Linearised:
    """The net benefit of treating those at or above the threshold (Vickers and Elkin 2006)."""
    gain = np.where(truth.is_positive, 1, -threshold / (1 - threshold))
    return mean_of(np.where(risk >= threshold, gain, 0.0), truth)


def treat_all(prevalence: float, thresholds: Floats) -> Floats:
    return prevalence - (1 - prevalence) * thresholds / (1 - thresholds)


def net_benefit_estimate(evaluation: Evaluation, threshold: float) -> Estimate:
    design = evaluation.design
    value, influence, _ = net_benefit(*forecasts(evaluation.predictions), threshold)
    factor = evaluation.inflation("accuracy")
    variance, freedom = variance_of(influence, design, factor, design.n_patients)
    # One more treated patient of each kind, as Agresti adds, keeps it open where few are treated.
    variance += (1 + (threshold / (1 - threshold)) ** 2) / design.n_patients**2
    half_width = critical_value(freedom) * np.sqrt(variance)
    return Estimate(value, np.nan, value - half_width, value + half_width)
