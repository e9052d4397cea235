"""Calibration of held-out scores to probabilities, and the choice of a cut-off."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, softmax
from medbench.core.hazards import log_hazards_of, risks_from
from medbench.core.state import Saved
from medbench.core.truth import Truth


@dataclass(frozen=True, eq=False)
class Calibrator(Saved, tag="calibrator"):
    """The calibration p = softmax(slope·s + offsets): with two classes, Platt's sigmoid."""

    slope: float
    offsets: Annotated[Floats, "classes"]
    from_probabilities: bool
    # Instead, the line is on the log cumulative hazard, so that a hazard's equation still holds.
    on_hazard: bool = False

    def __call__(self, scores: Floats) -> Floats:
        if self.on_hazard:
            return risks_from(self.slope * log_hazards_of(scores) + self.offsets[1])
        return softmax(self.slope * _evidence(scores, self.from_probabilities) + self.offsets)


def _evidence(scores: Floats, probabilities: bool) -> Floats:
    return np.log(np.maximum(scores, 1e-12)) if probabilities else scores


def _best_line(loss: Callable[[Floats], tuple[float, Floats]], n_offsets: int) -> Floats:
    """The slope, and then the offsets, that minimise a loss which also gives its gradient."""
    from scipy.optimize import minimize

    # A negative slope would turn the model upside down on the strength of noise.
    start, bounds = np.r_[1.0, np.zeros(n_offsets)], [(1e-3, None), *[(None, None)] * n_offsets]
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)


def fit_calibrator(scores: Floats, truth: Truth, probabilities: bool) -> Calibrator:
    """Platt scaling (Platt 1999) of held-out scores."""
    n_classes, weights, total = truth.n_classes, truth.weights[:, None], truth.weights.sum()
    evidence = _evidence(scores, probabilities)
    # A class that an inner training set lacked has the score −∞.
    finite = np.isfinite(evidence)
    evidence = np.where(finite, evidence, evidence[finite].min())
    spread = float((evidence - evidence.mean(axis=1, keepdims=True)).std()) or 1.0
    evidence = evidence / spread
    # Platt's softened targets keep the slope finite when the scores separate the classes.
    doubt = 1 / (truth.totals[truth.codes, None] + 2)
    targets = np.where(truth.indicators(), 1 - doubt, doubt / (n_classes - 1))

    def loss(theta: Floats) -> tuple[float, Floats]:
        p = softmax(theta[0] * evidence + theta[1:])
        excess = weights * (p - targets) / total
        value = -float((weights * targets * np.log(np.maximum(p, 1e-300))).sum() / total)
        return value, np.concatenate([[np.vdot(excess, evidence)], excess.sum(axis=0)])

    theta = _best_line(loss, n_classes)
    return Calibrator(float(theta[0]) / spread, theta[1:], probabilities)


def fit_hazard_calibrator(risks: Floats, truth: Truth) -> Calibrator:
    """The line on the log cumulative hazard under which the weighted classes are likeliest."""
    sums, shares = log_hazards_of(risks), truth.weights / truth.weights.sum()
    # Softened as Platt's are.
    doubt = 1 / (truth.totals[truth.codes] + 2)
    targets = np.where(truth.codes == 1, 1 - doubt, doubt)

    def loss(theta: Floats) -> tuple[float, Floats]:
        hazards = np.exp((theta[0] * sums + theta[1]).clip(-30, 6))
        risk = -np.expm1(-hazards)
        slopes = shares * hazards * (1 - targets / risk)
        value = shares @ ((1 - targets) * hazards - targets * np.log(risk))
        return float(value), np.array([slopes @ sums, slopes.sum()])

    slope, offset = _best_line(loss, 1)
    return Calibrator(float(slope), np.array([0, offset]), True, on_hazard=True)


def operating_points(scores: Floats, truth: Truth) -> tuple[Floats, Floats, Floats]:
    """Falling cut-offs, with the true and false positives of calling from each.

    The first calls nobody and the last everybody; the others lie midway between scores.
    """
    weighed = truth.weights > 0
    levels, level = np.unique(-scores[weighed, truth.positive], return_inverse=True)
    weights, is_positive = truth.weights[weighed], truth.is_positive[weighed]
    counts = [
        np.bincount(level[rows], weights[rows], len(levels)).cumsum()
        for rows in (is_positive, ~is_positive)
    ]
    cuts = np.concatenate([[np.inf], -(levels[:-1] / 2 + levels[1:] / 2), [-np.inf]])
    return cuts, np.append(0.0, counts[0]), np.append(0.0, counts[1])


def choose_cut(
    scores: Floats, truth: Truth, sensitivity: float | None = None, specificity: float | None = None
) -> float:
    """The best cut-off that meets the given floor, or with none, that of largest Youden's J."""
    cuts, true, false = operating_points(scores, truth)
    tpr, tnr = true / (true[-1] or 1), 1 - false / (false[-1] or 1)
    allowed = (tpr >= (sensitivity or 0) - 1e-12) & (tnr >= (specificity or 0) - 1e-12)
    # Among the cut-offs that meet a floor, the other rate decides, and the floor's own breaks ties.
    if sensitivity:
        objective = tnr + 1e-9 * tpr
    elif specificity:
        objective = tpr + 1e-9 * tnr
    else:
        objective = (tpr + tnr).round(12)
    return float(cuts[np.where(allowed, objective, -1).argmax()])
