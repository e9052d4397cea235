"""Measures of a ROC curve, and each row's influence on their mean over the parts.

A row's influence is how far it moves the mean. A part's own departure from the mean goes to the
rows of the rarer class, so that a part with a single such row still shows its uncertainty.
"""

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.counts import RocSteps, defined_mean, ratio


def auc(roc: RocSteps) -> Floats:
    wins = roc.total(roc.negatives * (roc.tp - roc.positives / 2))
    return ratio(wins, roc.n_positives * roc.n_negatives)


def auc_influence(roc: RocSteps) -> Floats:
    """DeLong's placements. On one part, the squares sum to his variance."""
    values = auc(roc)
    defined, mean = ~np.isnan(values), defined_mean(values)
    n_positives, n_negatives = roc.n_positives[roc.part], roc.n_negatives[roc.part]
    beaten = 1 - ratio(roc.fp - roc.negatives / 2, n_negatives)
    beating = ratio(roc.tp - roc.positives / 2, n_positives)

    def scaled(placements: Floats, weights: Floats, rows: Floats, rarer: bool) -> Floats:
        total = float(rows[defined].sum())
        departures = placements - (mean if rarer else values[roc.part])
        departures *= np.sqrt(total / max(total - 1, 1))
        return np.nan_to_num(ratio(departures, weights[roc.part] * defined.sum()))

    positive_rows, negative_rows = roc.row_counts()
    rare = bool(positive_rows.sum() <= negative_rows.sum())
    return roc.by_row(
        scaled(beaten, roc.n_positives, positive_rows, rare),
        scaled(beating, roc.n_negatives, negative_rows, not rare),
    )


def _called(roc: RocSteps) -> Floats:
    """The weight at or above each step, or 1 where there is none to divide by."""
    return np.where(roc.tp + roc.fp > 0, roc.tp + roc.fp, 1.0)


def average_precision(roc: RocSteps) -> Floats:
    precisions = roc.total(roc.positives * roc.tp / _called(roc))
    return ratio(precisions, np.where(roc.n_negatives > 0, roc.n_positives, 0))


def average_precision_influence(roc: RocSteps) -> Floats:
    values, called = average_precision(roc), _called(roc)
    defined = ~np.isnan(values)
    weight = np.nan_to_num(ratio(defined, roc.n_positives * defined.sum()))[roc.part]

    def from_here_down(terms: Floats) -> Floats:
        return roc.total(terms)[roc.part] - roc.running(terms) + terms

    # A row also raises or lowers the precision of every positive row below it.
    raised, lowered = (from_here_down(roc.positives * x / called**2) for x in (roc.fp, roc.tp))
    departure = roc.tp / called - np.nan_to_num(defined_mean(values))
    return roc.by_row(weight * (departure + raised), -weight * lowered)
