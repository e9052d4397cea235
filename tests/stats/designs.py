"""Evaluations of hand-made predictions, under any design."""

import numpy as np

from medbench.core.truth import Truth
from medbench.stats.evaluation import Evaluation
from medbench.stats.predictions import Design, PredictionSet


def evaluate(y, score, scheme="test set", folds=1, repeats=1, patient=None, positive=1, **keys):
    """The rows come in order of their splits. One column of scores is cut at 0, or a risk at ½."""
    n, n_splits = len(y), folds * repeats
    if score.ndim == 1:
        score = np.c_[(keys.get("kind") == "probability") - score, score]
    design = Design(
        scheme=scheme,
        truth=Truth.unweighted(y, score.shape[1], positive),
        split=np.arange(n) * n_splits // n,
        patient=np.arange(n) % (n // repeats) if patient is None else patient,
        repeat=np.arange(repeats).repeat(folds),
    )
    return Evaluation(PredictionSet(design, score.argmax(axis=1), score, **keys))


def alike_folds(y, score, folds=5, **keys):
    """Cross-validation in which each fold has other patients with the same predictions."""
    return evaluate(np.tile(y, folds), np.concatenate([score] * folds), "resampled", folds, **keys)


def counted(tp, fn, fp, tn):
    """Classes and scores that give this table."""
    sizes = [tp, fn, fp, tn]
    return np.repeat([1, 1, 0, 0], sizes), np.repeat([1.0, -1, 1, -1], sizes)


def binormal(n, distance, seed=0, every=2):
    """One row in `every` is positive, and the classes' scores are this many SDs apart."""
    y = (np.arange(n) % every == 0) * 1
    return y, distance * (y - 0.5) + np.random.default_rng(seed).normal(size=n)


def right(y, score):
    return ((score > 0) == y) * 1.0
