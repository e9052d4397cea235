"""From held-out scores to probabilities, and to a cut-off."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, softmax
from medbench.core.state import Saved


@dataclass(frozen=True, eq=False)
class Calibrator(Saved, tag="calibrator"):
    """p = softmax(slope·s + offsets). With two classes this is Platt's sigmoid."""

    slope: float
    offsets: Annotated[Floats, "classes"]
    from_probabilities: bool

    def __call__(self, scores: Floats) -> Floats:
        return softmax(self.slope * _evidence(scores, self.from_probabilities) + self.offsets)


def _evidence(scores: Floats, probabilities: bool) -> Floats:
    return np.log(np.maximum(scores, 1e-12)) if probabilities else scores


def fit_calibrator(scores: Floats, y_true: Ints, probabilities: bool) -> Calibrator:
    from scipy.optimize import minimize

    n_rows, n_classes = scores.shape
    evidence = _evidence(scores, probabilities)
    # A class that an inner training set lacked has the score −∞.
    finite = np.isfinite(evidence)
    evidence = np.where(finite, evidence, evidence[finite].min())
    spread = float((evidence - evidence.mean(axis=1, keepdims=True)).std()) or 1.0
    evidence = evidence / spread
    # Platt's softened targets keep the slope finite when the scores separate the classes.
    doubt = 1 / (np.bincount(y_true, minlength=n_classes)[y_true] + 2)
    targets = np.repeat((doubt / (n_classes - 1))[:, None], n_classes, axis=1)
    targets[np.arange(n_rows), y_true] = 1 - doubt

    def loss(theta: Floats) -> tuple[float, Floats]:
        p = softmax(theta[0] * evidence + theta[1:])
        excess = (p - targets) / n_rows
        value = -float((targets * np.log(np.maximum(p, 1e-300))).sum()) / n_rows
        return value, np.concatenate([[np.vdot(excess, evidence)], excess.sum(axis=0)])

    # A negative slope would turn the model upside down on the strength of noise.
    bounds = [(1e-3, None), *[(None, None)] * n_classes]
    start = np.concatenate([[1.0], np.zeros(n_classes)])
    theta = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibrator(float(theta[0]) / spread, theta[1:], probabilities)


def operating_points(score: Floats, is_positive: Bools) -> tuple[Floats, Floats, Floats]:
    """Falling cut-offs, with the true and false positives of calling score ≥ cut-off.

    The first calls nobody and the last everybody; the others lie midway between scores.
    """
    levels, level = np.unique(-score, return_inverse=True)
    counts = [
        np.bincount(level[rows], minlength=len(levels)).cumsum()
        for rows in (is_positive, ~is_positive)
    ]
    cuts = np.concatenate([[np.inf], -(levels[:-1] / 2 + levels[1:] / 2), [-np.inf]])
    return cuts, np.append(0.0, counts[0]), np.append(0.0, counts[1])


def choose_cut(
    score: Floats,
    is_positive: Bools,
    sensitivity: float | None = None,
    specificity: float | None = None,
) -> float:
    """The best cut-off that meets the given floor, or with none, that of largest Youden's J."""
    cuts, true, false = operating_points(score, is_positive)
    tpr, tnr = true / max(true[-1], 1), 1 - false / max(false[-1], 1)
    allowed = (tpr >= (sensitivity or 0) - 1e-12) & (tnr >= (specificity or 0) - 1e-12)
    # Among the cut-offs that meet a floor, the other rate decides, and the floor's own breaks ties.
    if sensitivity:
        objective = tnr + 1e-9 * tpr
    elif specificity:
        objective = tpr + 1e-9 * tnr
    else:
        objective = tpr + tnr
    return float(cuts[np.where(allowed, objective, -1).argmax()])
