"""Curves on a fixed grid, so that they describe a model and give away no row."""

from itertools import pairwise

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.stats.calibration import operating_points
from medbench.stats.predictions import Predictions

GRID = np.linspace(0, 1, 101)
_MOST_SPLITS = 200


def ranking_curves(found: Predictions) -> tuple[Floats, Floats] | None:
    """Sensitivity by false-positive rate, and precision by recall: means over the splits."""
    design, rocs, precisions = found.design, [], []
    edges = np.searchsorted(design.split, np.arange(design.n_splits + 1))
    for start, stop in pairwise(edges[: _MOST_SPLITS + 1]):
        for code in range(design.n_classes) if design.positive is None else [design.positive]:
            hit = design.truth[start:stop] == code
            if hit.any() and not hit.all():
                _, true, false = operating_points(found.scores[start:stop, code], hit)
                rocs.append(np.interp(GRID, false / false[-1], true / true[-1]))
                reached = np.searchsorted(true / true[-1], np.maximum(GRID - 1e-9, 1e-9))
                precisions.append(true[reached] / (true + false)[reached])
    return (np.mean(rocs, axis=0), np.mean(precisions, axis=0)) if rocs else None


def brier_score(found: Predictions) -> float:
    """Of the positive class or, without one, summed over the classes."""
    design = found.design
    errors = np.square(found.scores - (design.truth[:, None] == np.arange(design.n_classes)))
    return float(
        (errors.sum(axis=1) if design.positive is None else errors[:, design.positive]).mean()
    )


def forecasts(found: Predictions) -> tuple[Floats, Bools]:
    """Probabilities and what came true: of the positive class, or else of the likeliest."""
    design = found.design
    if design.positive is None:
        return found.scores.max(axis=1), found.scores.argmax(axis=1) == design.truth
    return found.scores[:, design.positive], design.truth == design.positive


def reliability(found: Predictions) -> tuple[Floats, Floats]:
    """Mean forecast and observed share, in up to ten bins of equal count."""
    chance, happened = forecasts(found)
    count = int(np.clip(found.design.patients // 15, 2, 10))
    bins = np.searchsorted(np.quantile(chance, np.arange(1, count) / count), chance, "right")
    sizes = np.bincount(bins)
    used = sizes > 0
    return np.bincount(bins, chance)[used] / sizes[used], np.bincount(bins, happened)[used] / sizes[
        used
    ]


def net_benefit(chance: Floats, happened: Bools, thresholds: Floats) -> Floats:
    """Of treating those at or above each threshold (Vickers and Elkin)."""
    true, false = (
        len(part) - np.searchsorted(np.sort(part), thresholds)
        for part in (chance[happened], chance[~happened])
    )
    return np.asarray((true - false * thresholds / (1 - thresholds)) / len(chance))
