"""Decisions that serve every class alike, however rare."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.state import Saved
from medbench.core.truth import Truth
from medbench.stats.calibration import Calibrator

_SWEEPS = 3


@dataclass(frozen=True, eq=False)
class Balance(Saved, tag="balance"):
    """A decision rule that predicts the class of the largest weight·score + offset."""

    weights: Annotated[Floats, "all classes"]
    offsets: Annotated[Floats, "all classes"]

    def __call__(self, scores: Floats) -> Ints:
        # A risk that equals the prevalence, whatever its last bit, goes to the last class.
        backwards = (scores * self.weights + self.offsets).round(12)[:, ::-1]
        return np.asarray(len(self.weights) - 1 - backwards.argmax(axis=1))


class Decision(NamedTuple):
    """Turns a model's own scores into a class and the scores that are reported."""

    calibrator: Calibrator | None = None
    # The positive class, and the score from which it is called.
    cut: tuple[int, float] | None = None
    balance: Balance | None = None

    def __call__(self, scores: Floats) -> tuple[Ints, Floats]:
        if self.calibrator is not None:
            scores = self.calibrator(scores)
        if self.cut is None:
            return scores.argmax(axis=1) if self.balance is None else self.balance(scores), scores
        positive, cut = self.cut
        others = np.delete(np.arange(scores.shape[1]), positive)
        best_other = others[scores[:, others].argmax(axis=1)]
        return np.where(scores[:, positive] >= cut, positive, best_other), scores


def by_prevalence(totals: Floats, *, least_squares: bool = False) -> Balance:
    """The rule of the largest risk over prevalence. For two classes it cuts at the prevalence.

    A least-squares fit to targets of ±1 estimates 2·risk − 1.
    """
    weights = totals.sum() / np.where(totals, totals, 1)
    return Balance(weights, weights if least_squares else np.zeros(len(totals)))


def nearest_to_perfect(scores: Floats, truth: Truth) -> Balance:
    """Offsets that minimise Σ (1 − sensitivity)² over the classes, on held-out scores.

    For two classes that is the point of the ROC curve nearest its corner, which is steadier
    than Youden's. More classes are taken one at a time.
    """
    scores, truth = scores[truth.weights > 0], truth.take(truth.weights > 0)
    n_rows, n_classes = scores.shape
    # A class that an inner training set lacked has the score −∞.
    scores = np.where(np.isfinite(scores), scores, scores[np.isfinite(scores)].min() - 1)
    counts, offsets = truth.totals, np.zeros(n_classes)
    shares = truth.indicators() * truth.weights[:, None] / np.where(counts, counts, 1)
    for code in [1] if n_classes == 2 else np.flatnonzero(counts).tolist() * _SWEEPS:
        others = np.where(np.arange(n_classes) == code, -np.inf, scores + offsets)
        # A row goes to this class once the class's offset passes the row's shortfall.
        shortfall = others.max(axis=1) - scores[:, code]
        order = np.argsort(shortfall, kind="stable")
        right = shares * (others.argmax(axis=1) == truth.codes)[:, None]
        changes = -right[order]
        changes[:, code] = shares[order, code]
        recalls = np.cumsum(np.vstack([right.sum(axis=0), changes]), axis=0)[1:n_rows, counts > 0]
        steps = shortfall[order]
        distinct = np.diff(steps) > 1e-12 * np.abs(steps[1:])
        cuts = (steps[:-1] / 2 + steps[1:] / 2)[distinct]
        if len(cuts):
            losses = np.square(1 - recalls[distinct]).sum(axis=1).round(12)
            offsets[code] = cuts[np.lexsort((np.abs(cuts - offsets[code]), losses))[0]]
    return Balance(np.ones(n_classes), offsets)
