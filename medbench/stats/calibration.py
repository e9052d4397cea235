"""From held-out scores to probabilities, and to a cut-off."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, softmax
from medbench.core.state import Saved


@dataclass(frozen=True, eq=False)
class Calibrator(Saved):
    """p = softmax(slope·s + offsets). With two classes this is Platt's sigmoid."""

    slope: float
    offsets: Floats
    from_probabilities: bool

    def __call__(self, scores: Floats) -> Floats:
        return softmax(self.slope * _evidence(scores, self.from_probabilities) + self.offsets)


def _evidence(scores: Floats, probabilities: bool) -> Floats:
    return np.log(np.maximum(scores, 1e-12)) if probabilities else scores


def fit_calibrator(scores: Floats, truth: Ints, probabilities: bool) -> Calibrator:
    from scipy.optimize import minimize

    n_rows, n_classes = scores.shape
    evidence = _evidence(scores, probabilities)
    # A class that an inner training set lacked has the score −∞.
    finite = np.isfinite(evidence)
    evidence = np.where(finite, evidence, evidence[finite].min())
    spread = float((evidence - evidence.mean(axis=1, keepdims=True)).std()) or 1.0
    evidence = evidence / spread
    # Platt's softened targets keep the slope finite when the scores separate the classes.
    doubt = 1 / (np.bincount(truth, minlength=n_classes)[truth] + 2)
    targets = np.repeat((doubt / (n_classes - 1))[:, None], n_classes, axis=1)
    targets[np.arange(n_rows), truth] = 1 - doubt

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


def operating_points(score: Floats, hit: Bools) -> tuple[Floats, Floats, Floats]:
    """Falling cut-offs, with the true and false positives of calling score ≥ cut-off.

    The first calls nobody and the last everybody; the others lie midway between scores.
    """
    levels, level = np.unique(-score, return_inverse=True)
    counts = [np.bincount(level[rows], minlength=len(levels)).cumsum() for rows in (hit, ~hit)]
    cuts = np.concatenate([[np.inf], -(levels[:-1] / 2 + levels[1:] / 2), [-np.inf]])
    return cuts, np.append(0.0, counts[0]), np.append(0.0, counts[1])


def choose_cut(
    score: Floats, hit: Bools, sensitivity: float | None = None, specificity: float | None = None
) -> float:
    """The best cut-off that meets the given floor, or with none, that of largest Youden's J."""
    cuts, true, false = operating_points(score, hit)
    found, spared = true / max(true[-1], 1), 1 - false / max(false[-1], 1)
    allowed = (found >= (sensitivity or 0) - 1e-12) & (spared >= (specificity or 0) - 1e-12)
    merit = spared + 1e-9 * found if sensitivity else found + 1e-9 * spared
    if not sensitivity and not specificity:
        merit = found + spared
    return float(cuts[np.where(allowed, merit, -1).argmax()])
