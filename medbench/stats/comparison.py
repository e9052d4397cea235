"""Paired tests of the difference between two cells, chosen to fit their design."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.truth import Truth
from medbench.stats.evaluation import Evaluation
from medbench.stats.intervals import Z, critical_value
from medbench.stats.measures import MEASURES
from medbench.stats.risks import Linearised
from medbench.stats.sampling_variance import Variance, variance_of

_MAX_OUTCOMES = 200_000
_TESTS = {"test set": "paired t", "sites": "between-site t"}


class Comparison(NamedTuple):
    difference: float
    lo: float
    hi: float
    test: str
    p: float


def compare(a: Evaluation, b: Evaluation, metric: str) -> Comparison:
    design, difference, measure = a.design, a.value(metric) - b.value(metric), MEASURES[metric]
    if np.isnan(difference):
        return Comparison(np.nan, np.nan, np.nan, "", np.nan)
    is_plain = design.is_one_sample and not design.truth.is_weighted
    if is_plain and (weights := _class_weights(design.truth, metric)) is not None:
        result = _mcnemar(a, b, weights, difference)
    else:
        result = _by_influence(a, b, metric, difference)
    widest = 1 - measure.lowest if measure.is_share else np.inf
    return result._replace(lo=max(result.lo, -widest), hi=min(result.hi, widest))


def _by_influence(a: Evaluation, b: Evaluation, metric: str, difference: float) -> Comparison:
    design, measure = a.design, MEASURES[metric]
    size, counted = max(a.n_effective(metric), 1), measure.reads == "decisions"
    is_delongs = metric == "auc" and design.is_one_sample and not design.truth.is_weighted
    floor = 0.0
    if measure.is_share and (counted or abs(difference) >= 0.5):
        # Even if every disagreement favoured one cell, a gap on so few would vary this much.
        gap = min(abs(difference), 0.5)
        floor = gap * (1 - gap) / size
    if measure.is_share and not (is_delongs or design.is_shuffled):
        # Two cells that agree on every patient may yet differ on the next.
        floor = max(floor, (1 / size if counted else 0.5 / size) ** 2)
    influence = a.linearised(metric).influence - b.linearised(metric).influence
    variance, freedom = _variance(a, b, metric, influence, size)
    test = "DeLong" if is_delongs else _test_name(a, b)
    return _by_t(difference, max(variance, floor), freedom, test)


def compare_by(
    a: Evaluation, b: Evaluation, estimate: Callable[[Evaluation], Linearised]
) -> Comparison:
    """Compares by a figure that is no registered measure, such as a net benefit."""
    first, second = estimate(a), estimate(b)
    influence = first.influence - second.influence
    variance = _variance(a, b, "accuracy", influence, a.design.n_patients)
    return _by_t(first.value - second.value, *variance, _test_name(a, b))


def _test_name(a: Evaluation, b: Evaluation) -> str:
    if a.nested and b.nested:
        return "nested cross-validation"
    return _TESTS.get(a.design.scheme, "variance-inflated paired t")


def _variance(a: Evaluation, b: Evaluation, name: str, influence: Floats, size: float) -> Variance:
    by_splits = a.varies_by_split or b.varies_by_split
    return variance_of(influence, a.design, a.inflation(name, b), size, by_splits=by_splits)


def _by_t(difference: float, variance: float, freedom: float, test: str) -> Comparison:
    from scipy.special import stdtr

    if variance < 1e-20:
        return Comparison(difference, difference, difference, test, 1.0)
    error = float(np.sqrt(variance))
    half_width = error * critical_value(freedom)
    p = 2 * float(stdtr(freedom, -abs(difference) / error))
    return Comparison(difference, difference - half_width, difference + half_width, test, p)


def _class_weights(truth: Truth, metric: str) -> Floats | None:
    """The worth of one right answer in each class, if the metric is a sum of those."""
    counts, is_positive = truth.totals, np.arange(truth.n_classes) == truth.positive
    if metric == "accuracy":
        return np.full(truth.n_classes, 1 / counts.sum())
    if metric == "balanced_accuracy" or (metric == "sensitivity" and truth.positive is None):
        return np.asarray(1 / (np.count_nonzero(counts) * np.maximum(counts, 1)))
    if metric == "sensitivity" or (metric == "specificity" and truth.n_classes == 2):
        counted = is_positive if metric == "sensitivity" else ~is_positive
        return np.asarray(counted / counts[counted].sum())
    return None


def _mcnemar(a: Evaluation, b: Evaluation, weights: Floats, difference: float) -> Comparison:
    """McNemar's exact test: each row on which they disagree is a coin toss, weighted by class."""
    from scipy.special import bdtr

    y_true = a.design.truth.codes
    a_right, b_right = ((x.predictions.y_pred == y_true).astype(float) for x in (a, b))
    gains = (a_right - b_right) * weights[y_true]
    sizes, tosses = np.unique(np.abs(gains[gains != 0]), return_counts=True)
    test = "McNemar" if len(np.unique(weights[weights > 0])) == 1 else "McNemar (class-weighted)"
    if prod(int(count) + 1 for count in tosses) > _MAX_OUTCOMES:
        p = _by_t(difference, float(gains @ gains), np.inf, test).p
    else:
        totals, chances = np.zeros(1), np.ones(1)
        for size, count in zip(sizes, tosses, strict=True):
            heads = np.arange(count + 1)
            totals = np.add.outer(totals, size * (2 * heads - count)).ravel()
            chances = np.outer(chances, np.diff(bdtr(heads, count, 0.5), prepend=0)).ravel()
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
    """Holm's adjustment, which holds the chance of any false finding. NaN stays NaN."""
    order = np.argsort(p)[: int((~np.isnan(p)).sum())]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def permutation_p(observed: float, shuffled: Floats) -> float:
    """The permutation p-value: the share of shuffles that do as well, or are undefined."""
    beaten = int((shuffled < observed - 1e-12).sum())
    return np.nan if np.isnan(observed) else 1 - beaten / (len(shuffled) + 1)
