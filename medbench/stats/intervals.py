"""Confidence intervals from an estimate, its variance, and the patients behind it."""

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.counts import ratio
from medbench.stats.predictions import PredictionSet

LEVEL = 0.05
Z = 1.959963984540054


def critical_value(freedom: float, level: float = LEVEL) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - level / 2))


def interval(
    value: float, variance: float, size: float, lowest: float = 0, z: float = Z
) -> tuple[float, float]:
    """Wilson's interval at the size m(1 − m)/variance, but at most the patients behind m."""
    if np.isnan(value) or not size > 0:
        return np.nan, np.nan
    span = 1 - lowest
    share, variance = min(max((value - lowest) / span, 0.0), 1.0), variance / span**2
    if variance > 1e-20 and 0 < share < 1:
        size = min(size, share * (1 - share) / variance)
    pull = z * z / size
    centre = (share + pull / 2) / (1 + pull)
    half_width = z * np.sqrt(share * (1 - share) / size + pull / size / 4) / (1 + pull)
    low, high = max(0.0, min(share, centre - half_width)), min(1.0, max(share, centre + half_width))
    return lowest + span * low, lowest + span * high


def probit_interval(value: float, variance: float, inside: float, z: float) -> tuple[float, float]:
    """An interval symmetric in Φ⁻¹(AUC), which for normal scores is the classes' distance.

    `inside` is the value, moved off 0 and 1.
    """
    from scipy.special import ndtr, ndtri

    # Under weights, rounding can carry a perfect AUC past 1.
    centre, value = ndtri(inside), min(max(value, 0.0), 1.0)
    half_width = z * np.sqrt(2 * np.pi * variance) * np.exp(centre**2 / 2)
    return min(value, ndtr(centre - half_width)), max(value, ndtr(centre + half_width))


class SampleSizes:
    """Counts of distinct patients. An array has a count for each class."""

    def __init__(self, predictions: PredictionSet, auc: float) -> None:
        design, y_pred = predictions.design, predictions.y_pred
        self.patients, self._positive = design.n_patients, design.truth.positive
        self.positives, self.negatives = design.patients_by_truth
        self.predicted_positive, self.predicted_negative = design.patients_by(y_pred)
        if design.n_repeats > 1 and len(y_pred) <= design.n_repeats * self.patients:
            # Over many repeats nearly everyone is predicted positive once; count one repeat.
            share = np.bincount(y_pred, minlength=design.truth.n_classes) / len(y_pred)
            self.predicted_positive = share * self.patients
            self.predicted_negative = (1 - share) * self.patients
        by_part, distinct = design.ranked_patients
        pairs = np.minimum(by_part.prod(axis=0).sum(axis=0), distinct.prod(axis=0))
        # A perfect AUC is taken to have half a pair in the wrong order.
        margin = 0.5 / (self.overall(pairs, capped=False) + 1)
        self.inner_auc = auc = float(np.clip(auc, margin, 1 - margin))
        self.pairs = np.minimum(_auc_size(auc, *distinct), _auc_size(auc, *by_part).sum(axis=0))

    def of_mean(self, sizes: Floats, capped: bool = True) -> float:
        """The size behind an unweighted mean of proportions that have these sizes."""
        sizes = sizes[sizes > 0]
        size = float(len(sizes) ** 2 / (1 / sizes).sum()) if len(sizes) else 0.0
        return min(size, self.patients) if capped else size

    def overall(self, sizes: Floats, capped: bool = True) -> float:
        if self._positive is None:
            return self.of_mean(sizes, capped)
        return float(sizes[self._positive])


def _auc_size(auc: float, n_positives: Floats, n_negatives: Floats) -> Floats:
    """The AUC's effective size, AUC·(1 − AUC)/variance, for normal scores of equal spread."""
    from scipy.special import ndtri, owens_t

    # Between two pairs of rows that share one row.
    correlation = 1 - 2 * owens_t(ndtri(auc), 3**-0.5) / (auc * (1 - auc))
    inflation = 1 + (n_positives + n_negatives - 2) * correlation
    return np.nan_to_num(ratio(n_positives * n_negatives, inflation))
