"""Curves on a fixed grid, so that they describe a model and give away no row."""

from itertools import pairwise

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.stats.calibration import operating_points
from medbench.stats.predictions import PredictionSet

GRID = np.linspace(0, 1, 101)
_MAX_SPLITS = 200


def ranking_curves(predictions: PredictionSet) -> tuple[Floats, Floats] | None:
    """Sensitivity by false-positive rate, and precision by recall: means over the splits."""
    design, rocs, precisions = predictions.design, [], []
    edges = np.flatnonzero(np.diff(design.part, prepend=-1, append=-1))
    for start, stop in pairwise(edges[: _MAX_SPLITS + 1]):
        for code in design.scored_classes:
            is_positive = design.y_true[start:stop] == code
            if is_positive.any() and not is_positive.all():
                _, true, false = operating_points(predictions.scores[start:stop, code], is_positive)
                rocs.append(np.interp(GRID, false / false[-1], true / true[-1]))
                reached = np.searchsorted(true / true[-1], np.maximum(GRID - 1e-9, 1e-9))
                precisions.append(true[reached] / (true + false)[reached])
    return (np.mean(rocs, axis=0), np.mean(precisions, axis=0)) if rocs else None


def forecasts(predictions: PredictionSet) -> tuple[Floats, Bools]:
    """Probabilities and what came true: of the positive class, or else of the likeliest."""
    design = predictions.design
    if design.positive is None:
        return predictions.scores.max(axis=1), predictions.scores.argmax(axis=1) == design.y_true
    return predictions.scores[:, design.positive], design.y_true == design.positive


def reliability(predictions: PredictionSet) -> tuple[Floats, Floats]:
    """Mean forecast and observed share, in up to ten bins of equal count."""
    risk, outcome = forecasts(predictions)
    count = int(np.clip(predictions.design.n_patients // 15, 2, 10))
    bins = np.searchsorted(np.quantile(risk, np.arange(1, count) / count), risk, "right")
    sizes = np.bincount(bins)
    used = sizes > 0
    predicted, observed = (np.bincount(bins, x)[used] / sizes[used] for x in (risk, outcome))
    return predicted, observed


def net_benefit(risk: Floats, outcome: Bools, thresholds: Floats) -> Floats:
    """Of treating those at or above each threshold (Vickers and Elkin)."""
    true, false = (
        len(part) - np.searchsorted(np.sort(part), thresholds)
        for part in (risk[outcome], risk[~outcome])
    )
    return np.asarray((true - false * thresholds / (1 - thresholds)) / len(risk))
