"""Metrics from confusion matrices and from scores. An undefined value is NaN, never 0."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import Bools, Floats, Ints

Metric = Literal[
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "f1",
    "mcc",
    "auc",
    "average_precision",
]
METRICS: tuple[str, ...] = get_args(Metric)
RANKING_METRICS = ("auc", "average_precision")


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    quotient: Floats = np.divide(top, bottom, out=np.full(shape, np.nan), where=bottom > 0)
    return quotient


def defined_mean(values: Floats, axis: int = -1) -> Floats:
    """The mean of the values that are not NaN."""
    return ratio(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


def confusions(
    truth: Ints, predicted: Ints, n_classes: int, part: Ints | int = 0, n_parts: int = 1
) -> Floats:
    """Parts × true class × predicted class, where `part` gives each prediction's part."""
    cells = (np.asarray(part, dtype=np.intp) * n_classes + truth) * n_classes + predicted
    counts = np.bincount(cells, minlength=n_parts * n_classes**2)
    return counts.reshape(n_parts, n_classes, n_classes).astype(float)


def class_counts(confusion: Floats) -> dict[str, Floats]:
    """Each class against the rest. Leading axes are kept."""
    tp = np.diagonal(confusion, axis1=-2, axis2=-1)
    fn, fp = confusion.sum(axis=-1) - tp, confusion.sum(axis=-2) - tp
    return {"tp": tp, "fn": fn, "fp": fp, "tn": (tp + fn).sum(axis=-1)[..., None] - tp - fn - fp}


def class_metrics(confusion: Floats) -> dict[str, Floats]:
    tp, fn, fp, tn = class_counts(confusion).values()
    return {
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "ppv": ratio(tp, tp + fp),
        "npv": ratio(tn, tn + fn),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }


def over_classes(by_class: Floats, positive: int | None, tested: Bools) -> Floats:
    """The positive class's value, or the mean over the classes.

    If a tested class has no value, nor has the mean: never predicting a class must not raise it.
    """
    if positive is not None:
        return by_class[..., positive]
    return np.where((tested & np.isnan(by_class)).any(axis=-1), np.nan, defined_mean(by_class))


def count_metrics(confusion: Floats, positive: int | None) -> dict[str, Floats]:
    by_class = class_metrics(confusion)
    recalls = by_class["sensitivity"]
    tested = ~np.isnan(recalls)
    several = tested.sum(axis=-1) > 1
    return {
        "accuracy": ratio(np.trace(confusion, axis1=-2, axis2=-1), confusion.sum(axis=(-2, -1))),
        "balanced_accuracy": np.where(several, defined_mean(recalls), np.nan),
        **{name: over_classes(values, positive, tested) for name, values in by_class.items()},
    }


def class_rankings(
    truth: Ints, scores: Floats, code: int, part: Ints, n_parts: int
) -> dict[str, Floats]:
    """One class's AUC and average precision within each part, never pooled across parts."""
    order = np.lexsort((-scores[:, code], part))
    score, part, hit = scores[order, code], part[order], truth[order] == code
    # A step is a run of tied scores within one part.
    first = np.flatnonzero(np.r_[True, (score[1:] != score[:-1]) | (part[1:] != part[:-1])])
    hits, owner = np.add.reduceat(hit.astype(float), first), part[first]
    misses = np.diff(first, append=len(hit)) - hits
    all_hits, all_misses = (np.bincount(owner, steps, n_parts) for steps in (hits, misses))
    hits_so_far = hits.cumsum() - (all_hits.cumsum() - all_hits)[owner]
    misses_so_far = misses.cumsum() - (all_misses.cumsum() - all_misses)[owner]
    wins = np.bincount(owner, misses * (hits_so_far - hits / 2), n_parts)
    precision = np.bincount(owner, hits * hits_so_far / (hits_so_far + misses_so_far), n_parts)
    return {
        "auc": ratio(wins, all_hits * all_misses),
        "average_precision": ratio(precision, all_hits * (all_misses > 0)),
    }


def ranking_metrics(
    truth: Ints, scores: Floats, positive: int | None, part: Ints, n_parts: int
) -> dict[str, Floats]:
    codes = range(scores.shape[1]) if positive is None else [positive]
    by_class = [class_rankings(truth, scores, code, part, n_parts) for code in codes]
    return {
        name: defined_mean(np.stack([found[name] for found in by_class]), axis=0)
        for name in RANKING_METRICS
    }


def pooled_metric(
    metric: str, truth: Ints, scores: Floats, positive: int | None, fold: Ints
) -> Floats:
    """One round of folds' metric, for each of candidates × rows × classes of scores."""
    n_candidates, _, n_classes = scores.shape
    candidate = np.arange(n_candidates).repeat(len(truth))
    truths, flat = np.tile(truth, n_candidates), scores.reshape(-1, n_classes)
    if metric in RANKING_METRICS:
        n_folds = int(fold.max()) + 1
        part = candidate * n_folds + np.tile(fold, n_candidates)
        by_fold = ranking_metrics(truths, flat, positive, part, n_candidates * n_folds)[metric]
        return defined_mean(by_fold.reshape(n_candidates, n_folds))
    confusion = confusions(truths, flat.argmax(axis=1), n_classes, candidate, n_candidates)
    return count_metrics(confusion, positive)[metric]
