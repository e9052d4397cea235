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

    def scaled(placements: Floats, counts: Floats, rarer: bool) -> Floats:
        total = float(counts[defined].sum())
        departures = (placements - (mean if rarer else values[roc.part])) * np.sqrt(
            total / max(total - 1, 1)
        )
        return np.nan_to_num(ratio(departures, counts[roc.part] * defined.sum()))

    rare = bool(roc.n_positives.sum() <= roc.n_negatives.sum())
    return roc.by_row(
        scaled(beaten, roc.n_positives, rare), scaled(beating, roc.n_negatives, not rare)
    )


def average_precision(roc: RocSteps) -> Floats:
    precisions = roc.total(roc.positives * roc.tp / (roc.tp + roc.fp))
    return ratio(precisions, np.where(roc.n_negatives > 0, roc.n_positives, 0))


def average_precision_influence(roc: RocSteps) -> Floats:
    values, called = average_precision(roc), roc.tp + roc.fp
    defined = ~np.isnan(values)
    weight = np.nan_to_num(ratio(defined, roc.n_positives * defined.sum()))[roc.part]

    def from_here_down(terms: Floats) -> Floats:
        return roc.total(terms)[roc.part] - roc.running(terms) + terms

    # A row also raises or lowers the precision of every positive row below it.
    raised, lowered = (from_here_down(roc.positives * x / called**2) for x in (roc.fp, roc.tp))
    own = roc.tp / called - np.nan_to_num(defined_mean(values))
    return roc.by_row(weight * (own + raised), -weight * lowered)
