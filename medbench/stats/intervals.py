"""95% intervals: Wilson's, at the number of independent patients that the evidence is worth."""

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.metrics import ratio
from medbench.stats.predictions import Design, Predictions

Z = 1.959963984540054


def wilson(share: float, size: float) -> tuple[float, float]:
    pull = Z * Z / size
    centre = (share + pull / 2) / (1 + pull)
    reach = Z * np.sqrt(share * (1 - share) / size + pull / size / 4) / (1 + pull)
    return max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))


def interval(metric: str, value: float, variance: float, patients: float) -> tuple[float, float]:
    """The effective size is m(1 − m)/variance, but never more than the patients behind m."""
    if np.isnan(value) or not patients > 0:
        return np.nan, np.nan
    if metric == "mcc":
        low, high = interval("", (value + 1) / 2, variance / 4, patients)
        return 2 * low - 1, 2 * high - 1
    share = min(max(value, 0.0), 1.0)
    if variance > 1e-20 and 0 < share < 1:
        patients = min(patients, share * (1 - share) / variance)
    return wilson(share, patients)


def _ranking_sizes(design: Design, auc: float) -> tuple[Floats, Floats]:
    """For each class, the size behind its AUC, and the patients of it who were ranked.

    Only patients who shared a split with another class count, and only against each other.
    """

    def size(having: Floats, lacking: Floats) -> Floats:
        # Newcombe's form of the Hanley-McNeil variance.
        spread = (1 - auc) / (2 - auc) + auc / (1 + auc)
        return np.nan_to_num(ratio(having * lacking, 1 + ((having + lacking) / 2 - 1) * spread))

    split, patient, has = design.classes_met
    others = has.sum(axis=1, keepdims=True) > has
    having, lacking = (
        np.add.reduceat(x * 1.0, np.flatnonzero(np.diff(split, prepend=-1))) for x in (has, others)
    )
    compared = ((having > 0) & (lacking > 0))[split]
    distinct = np.array(
        [[len(np.unique(patient[rows])) for rows in (x & compared).T] for x in (has, others)], float
    )
    return np.minimum(size(*distinct), size(having, lacking).sum(axis=0)), distinct[0]


def patients_behind(found: Predictions, auc: float) -> dict[str, float]:
    """For each metric, the size of the one proportion that would be as precise."""
    design = found.design
    having, lacking = design.patients_by(design.truth)
    called, spared = design.patients_by(found.predicted)
    if design.n_repeats > 1:
        # Over many repeats nearly everyone is called at some time; one repeat is what counts.
        share = np.bincount(found.predicted, minlength=design.n_classes) / len(found.predicted)
        rows_each = len(found.predicted) / design.n_repeats / design.patients
        if rows_each <= 1:
            called, spared = share * design.patients, (1 - share) * design.patients

    def of_mean(sizes: Floats) -> float:
        sizes = sizes[sizes > 0]
        return min(len(sizes) ** 2 / (1 / sizes).sum(), design.patients) if len(sizes) else 0.0

    def overall(sizes: Floats) -> float:
        return of_mean(sizes) if design.positive is None else float(sizes[design.positive])

    pairs, ranked = _ranking_sizes(design, auc)
    return {
        "accuracy": design.patients,
        "balanced_accuracy": of_mean(having),
        "sensitivity": overall(having),
        "specificity": overall(lacking),
        "ppv": overall(called),
        "npv": overall(spared),
        "f1": overall(np.minimum(having + called, design.patients)),
        "mcc": overall(ratio(4 * having * lacking, having + lacking)),
        "auc": overall(pairs),
        "average_precision": overall(ranked),
    }
