"""95% intervals: Wilson's, at the number of independent patients that the evidence is worth."""

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.counts import ratio
from medbench.stats.predictions import Design, PredictionSet

Z = 1.959963984540054


def wilson(share: float, size: float) -> tuple[float, float]:
    pull = Z * Z / size
    centre = (share + pull / 2) / (1 + pull)
    half_width = Z * np.sqrt(share * (1 - share) / size + pull / size / 4) / (1 + pull)
    return max(0.0, min(share, centre - half_width)), min(1.0, max(share, centre + half_width))


def interval(value: float, variance: float, size: float, lowest: float = 0) -> tuple[float, float]:
    """The effective size is m(1 − m)/variance, but never more than the patients behind m."""
    if np.isnan(value) or not size > 0:
        return np.nan, np.nan
    span = 1 - lowest
    share, variance = min(max((value - lowest) / span, 0.0), 1.0), variance / span**2
    if variance > 1e-20 and 0 < share < 1:
        size = min(size, share * (1 - share) / variance)
    low, high = wilson(share, size)
    return lowest + span * low, lowest + span * high


class SampleSizes:
    """Counts of distinct patients. An array has a count for each class."""

    def __init__(self, predictions: PredictionSet, auc: float) -> None:
        design, y_pred = predictions.design, predictions.y_pred
        self.patients, self._positive = design.n_patients, design.positive
        self.positives, self.negatives = design.patients_by(design.y_true)
        self.predicted_positive, self.predicted_negative = design.patients_by(y_pred)
        if design.n_repeats > 1 and len(y_pred) <= design.n_repeats * self.patients:
            # Over many repeats nearly everyone is predicted positive once; count one repeat.
            share = np.bincount(y_pred, minlength=design.n_classes) / len(y_pred)
            self.predicted_positive = share * self.patients
            self.predicted_negative = (1 - share) * self.patients
        self.pairs, self.ranked_positives = _ranking_sizes(design, auc)

    def of_mean(self, sizes: Floats) -> float:
        """The size behind an unweighted mean of proportions that have these sizes."""
        sizes = sizes[sizes > 0]
        return min(len(sizes) ** 2 / (1 / sizes).sum(), self.patients) if len(sizes) else 0.0

    def overall(self, sizes: Floats) -> float:
        return self.of_mean(sizes) if self._positive is None else float(sizes[self._positive])


def _ranking_sizes(design: Design, auc: float) -> tuple[Floats, Floats]:
    """For each class, the size behind its AUC, and the patients of it who were ranked.

    Only patients who shared a split with another class count, and only against each other.
    """

    def size(n_positives: Floats, n_negatives: Floats) -> Floats:
        # Newcombe's form of the Hanley-McNeil variance.
        spread = (1 - auc) / (2 - auc) + auc / (1 + auc)
        inflation = 1 + ((n_positives + n_negatives) / 2 - 1) * spread
        return np.nan_to_num(ratio(n_positives * n_negatives, inflation))

    split, patient, has = design.classes_met
    others = has.sum(axis=1, keepdims=True) > has
    starts = np.diff(split, prepend=-1) > 0
    n_positives, n_negatives = (
        np.add.reduceat(x * 1.0, np.flatnonzero(starts)) for x in (has, others)
    )
    compared = ((n_positives > 0) & (n_negatives > 0))[starts.cumsum() - 1]
    distinct = np.array(
        [[len(np.unique(patient[rows])) for rows in (x & compared).T] for x in (has, others)], float
    )
    return np.minimum(size(*distinct), size(n_positives, n_negatives).sum(axis=0)), distinct[0]
