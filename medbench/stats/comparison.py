"""Whether two cells differ, by the test that fits their design."""

from math import prod
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.delong import delong_variance
from medbench.stats.evaluation import Evaluation, deviation
from medbench.stats.intervals import Z
from medbench.stats.measures import MEASURES, RankMeasure
from medbench.stats.predictions import Design

LEVEL = 0.05
_MAX_OUTCOMES = 200_000


class Comparison(NamedTuple):
    difference: float
    lo: float
    hi: float
    test: str
    p: float


def compare(a: Evaluation, b: Evaluation, metric: str) -> Comparison:
    design, difference = a.design, a.value(metric) - b.value(metric)
    freedom = np.inf
    if np.isnan(difference):
        return Comparison(np.nan, np.nan, np.nan, "", np.nan)
    if design.kind == "resampled":
        gaps = a.contributions[metric] - b.contributions[metric]
        test, variance = "corrected resampled t", design.corrected_variance(gaps)
        freedom = int((~np.isnan(gaps)).sum()) - 1
    elif design.kind == "single" and (weights := _class_weights(design, metric)) is not None:
        return _mcnemar(a, b, weights, difference)
    elif design.kind == "single" and metric == "auc" and design.positive is not None:
        is_positive = design.y_true == design.positive
        test, variance = "DeLong", delong_variance(a.placements - b.placements, is_positive)
    else:
        # A bootstrap of n patients understates a variance by (n − 1)/n, and estimates it loosely.
        test, freedom = "paired bootstrap", max(a.n_effective(metric) - 1, 1)
        variance = deviation(a.resamples[metric] - b.resamples[metric]) ** 2 * (1 + 1 / freedom)
    if variance < 1e-20 or not isinstance(MEASURES[metric], RankMeasure):
        # Near-equal gaps in a few splits are luck. Even if every disagreement favoured one
        # cell, a gap on this many patients would vary this much.
        gap = min(abs(difference), 0.5)
        variance = max(variance, gap * (1 - gap) / max(a.n_effective(metric), 1))
    return _by_t(difference, variance, freedom, test)


def _by_t(difference: float, variance: float, freedom: float, test: str) -> Comparison:
    from scipy.special import stdtr, stdtrit

    if variance == 0:
        return Comparison(difference, difference, difference, test, 1.0)
    error = float(np.sqrt(variance))
    half_width = error * (Z if np.isinf(freedom) else float(stdtrit(freedom, 1 - LEVEL / 2)))
    p = 2 * float(stdtr(freedom, -abs(difference) / error))
    return Comparison(difference, difference - half_width, difference + half_width, test, p)


def _class_weights(design: Design, metric: str) -> Floats | None:
    """What one right answer in each class adds to the metric, if the metric is such a sum."""
    counts = np.bincount(design.y_true, minlength=design.n_classes)
    own = np.arange(design.n_classes) == design.positive
    if metric == "accuracy":
        return np.full(design.n_classes, 1 / counts.sum())
    if metric == "balanced_accuracy" or (metric == "sensitivity" and design.positive is None):
        return np.asarray(1 / (np.count_nonzero(counts) * np.maximum(counts, 1)))
    if metric == "sensitivity" or (metric == "specificity" and design.n_classes == 2):
        counted = own if metric == "sensitivity" else ~own
        return np.asarray(counted / counts[counted].sum())
    return None


def _mcnemar(a: Evaluation, b: Evaluation, weights: Floats, difference: float) -> Comparison:
    """Exact: each row on which the two disagree is a coin toss, weighted by its class."""
    from scipy.stats import binom

    y_true = a.design.y_true
    gains = ((a.predictions.y_pred == y_true) * 1.0 - (b.predictions.y_pred == y_true)) * weights[
        y_true
    ]
    sizes, tosses = np.unique(np.abs(gains[gains != 0]), return_counts=True)
    test = "McNemar" if len(np.unique(weights[weights > 0])) == 1 else "McNemar (class-weighted)"
    if prod(int(count) + 1 for count in tosses) > _MAX_OUTCOMES:
        p = _by_t(difference, float(gains @ gains), np.inf, test).p
    else:
        totals, chances = np.zeros(1), np.ones(1)
        for size, count in zip(sizes, tosses, strict=True):
            heads = np.arange(count + 1)
            totals = np.add.outer(totals, size * (2 * heads - count)).ravel()
            chances = np.outer(chances, binom.pmf(heads, count, 0.5)).ravel()
        p = min(1.0, float(chances[np.abs(totals) >= abs(difference) - 1e-12].sum()))
    # Half a disagreement each way (Agresti and Min) keeps the interval open when there is none.
    spread = sum(
        np.square(gains[rows] - gains[rows].mean()).sum() + weight**2
        for weight in np.unique(weights)
        if (rows := weights[y_true] == weight).any()
    )
    half_width = Z * float(np.sqrt(spread))
    return Comparison(difference, difference - half_width, difference + half_width, test, p)


def holm(p: Floats) -> Floats:
    """Adjusted so that the chance of any false finding is at most the level. NaN stays NaN."""
    order = np.argsort(p)[: int((~np.isnan(p)).sum())]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def permutation_p(observed: float, shuffled: Floats) -> float:
    """An undefined shuffled value counts against the finding."""
    beaten = int((shuffled < observed - 1e-12).sum())
    return np.nan if np.isnan(observed) else 1 - beaten / (len(shuffled) + 1)
