"""Nested cross-validation (Bates, Hastie and Tibshirani 2023): a variance from refits.

For each of K folds, `out` is the measure on it of the fit without it, and `b` is that figure's
variance from the fold's own patients. `in` is the mean, over the other folds, of the measure on
that fold of the fit without both. Then

    variance = (K − 1)/K × (mean (in − out)² − mean b),  held between mean b/K and mean b.

The lower bound is the variance of a test set of all the patients, so the ratio to it, from 1 to
K, is what training on those patients adds.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.stats.counts import defined_mean, ratio
from medbench.stats.measures import MEASURES
from medbench.stats.predictions import Design, PredictionSet

FOLDS, REPEATS = 5, 10
# A fold is too small for the other measures, which take the factor of one of these.
MAIN_MEASURES = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity")
# The folds that each of a repeat's fits leaves out: one, or two.
LEFT_OUT = tuple(combinations_with_replacement(range(FOLDS), 2))


class Layout(NamedTuple):
    """The rows that each nested fit tests, and the split of each of those predictions."""

    tests: list[Ints]
    # Numbered by repeat, then the fold that is tested, then the other that was left out.
    split: Ints
    # For each split.
    repeat: Ints


def layout(folds: Sequence[Ints] | Ints) -> Layout:
    """Lays out the fits, from each repeat's fold for each row. A fold of −1 is never tested."""
    tests, splits = list[Ints](), list[Ints]()
    for repeat, fold in enumerate(folds):
        for first, second in LEFT_OUT:
            tests.append(rows := np.flatnonzero((fold == first) | (fold == second)))
            tested = fold[rows].astype(np.intp)
            splits.append((repeat * FOLDS + tested) * FOLDS + first + second - tested)
    return Layout(tests, np.concatenate(splits), np.arange(len(folds)).repeat(FOLDS**2))


class _Terms(NamedTuple):
    # For each repeat and fold, `in` less `out`.
    gaps: Floats
    # Each prediction's influence on `out`.
    influence: Floats


class NestedFits:
    """One cell's predictions from the nested fits, whose splits are numbered as in `Layout`."""

    def __init__(self, predictions: PredictionSet) -> None:
        self._predictions, split = predictions, predictions.design.split
        self._outer = predictions.subset(split // FOLDS % FOLDS == split % FOLDS)
        self._terms, self._factor = cache(self._terms_of), cache(self._factor_of)

    def _terms_of(self, name: str) -> _Terms:
        measure = MEASURES[name]
        values = np.asarray(measure.by_split(self._predictions)).reshape(-1, FOLDS, FOLDS)
        inner = defined_mean(np.where(np.eye(FOLDS, dtype=bool), np.nan, values), axis=1)
        out = np.diagonal(values, axis1=1, axis2=2)
        influence = measure.linearised(self._outer).influence * np.isfinite(out).sum()
        return _Terms((inner - out).ravel(), influence)

    def inflation(self, name: str, less: "NestedFits | None" = None) -> float:
        """The factor on a measure's variance, or on its difference from another cell's.

        It is NaN where the folds are too small to tell.
        """
        if name not in MAIN_MEASURES:
            name = "balanced_accuracy" if MEASURES[name].reads == "decisions" else "auc"
        return self._factor(name, less)

    def _factor_of(self, name: str, less: "NestedFits | None") -> float:
        gaps, influence = self._terms(name)
        if less is not None:
            gaps, influence = gaps - less._terms(name).gaps, influence - less._terms(name).influence
        if not (defined := np.isfinite(gaps)).any():
            return np.nan
        within = _within_splits(influence, self._outer.design) / defined.sum()
        excess = float(np.mean(gaps[defined] ** 2)) - within
        return float(np.clip((FOLDS - 1) * excess / max(within, 1e-20), 1, FOLDS))


def _within_splits(influence: Floats, design: Design) -> float:
    """The sum of the splits' variances, each from its own patients and with its classes fixed."""
    weights, n_patients = design.truth.weights, design.n_patients
    stratum = design.split * design.truth.n_classes + design.truth.codes
    means = np.nan_to_num(ratio(np.bincount(stratum, influence), np.bincount(stratum, weights)))
    members = np.unique((stratum * n_patients + design.patient_index)[weights > 0])
    sizes = np.bincount(members // n_patients, minlength=len(means))
    unbiased = np.sqrt(sizes / np.maximum(sizes - 1, 1))
    departures = (influence - weights * means[stratum]) * unbiased[stratum]
    return float(np.square(np.bincount(design.patient_in_repeat, departures)).sum())
