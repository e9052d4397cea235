"""The registry of measures. An entry here reaches every table, with its interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.stats.counts import Confusion, RocSteps, defined_mean, ratio
from medbench.stats.intervals import SampleSizes


@dataclass(frozen=True, kw_only=True)
class Measure:
    name: str
    # As in a sentence, and as at the head of a narrow column.
    title: str
    short: str = ""
    # It has a column in the tables for people, and not in the CSV files alone.
    headline: bool = True
    # Its largest value is 1.
    lowest: float = 0.0
    # The number of patients in a plain proportion that would be as precise.
    n_effective: Callable[[SampleSizes], float] = lambda n: n.patients
    undefined_when: str = "its denominator is 0"


@dataclass(frozen=True, kw_only=True)
class CountMeasure(Measure):
    """A function of the confusion matrix, which pools each repeat's predictions."""

    formula: Callable[[Confusion], Floats]
    # The formula gives a value for each class.
    by_class: bool = True
    # It is a count over a count, so on one test set Wilson's interval needs no variance.
    proportion: bool = False

    def __call__(self, confusion: Confusion, positive: int | None) -> Floats:
        values = self.formula(confusion)
        if not self.by_class:
            return values
        if positive is not None:
            return values[..., positive]
        # If a tested class has no value, nor has the mean: never predicting it must not pay.
        incomplete = (confusion.tested & np.isnan(values)).any(axis=-1)
        return np.where(incomplete, np.nan, defined_mean(values))


@dataclass(frozen=True, kw_only=True)
class RankMeasure(Measure):
    """A function of one class's ROC curve within a split, averaged over the splits."""

    formula: Callable[[RocSteps], Floats]
    undefined_when: str = "no split's test rows hold both classes"


def _balanced_accuracy(c: Confusion) -> Floats:
    return np.where(c.tested.sum(axis=-1) > 1, defined_mean(ratio(c.tp, c.tp + c.fn)), np.nan)


def _mcc(c: Confusion) -> Floats:
    margins = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return ratio(c.tp * c.tn - c.fp * c.fn, np.sqrt(margins))


def _auc(roc: RocSteps) -> Floats:
    wins = roc.total(roc.negatives * (roc.tp - roc.positives / 2))
    return ratio(wins, roc.n_positives * roc.n_negatives)


def _average_precision(roc: RocSteps) -> Floats:
    precisions = roc.total(roc.positives * roc.tp / np.maximum(roc.tp + roc.fp, 1))
    return ratio(precisions, np.where(roc.n_negatives > 0, roc.n_positives, 0))


_ENTRIES = (
    CountMeasure(
        name="accuracy",
        title="accuracy",
        short="Acc",
        formula=lambda c: ratio(c.tp.sum(axis=-1), c.n_rows),
        by_class=False,
        proportion=True,
    ),
    CountMeasure(
        name="balanced_accuracy",
        title="balanced accuracy",
        headline=False,
        formula=_balanced_accuracy,
        by_class=False,
        n_effective=lambda n: n.of_mean(n.positives),
        undefined_when="the test rows hold one class",
    ),
    CountMeasure(
        name="sensitivity",
        title="sensitivity",
        short="Sens",
        formula=lambda c: ratio(c.tp, c.tp + c.fn),
        proportion=True,
        n_effective=lambda n: n.overall(n.positives),
        undefined_when="no test row is positive",
    ),
    CountMeasure(
        name="specificity",
        title="specificity",
        short="Spec",
        formula=lambda c: ratio(c.tn, c.tn + c.fp),
        proportion=True,
        n_effective=lambda n: n.overall(n.negatives),
        undefined_when="no test row is negative",
    ),
    CountMeasure(
        name="ppv",
        title="PPV",
        headline=False,
        formula=lambda c: ratio(c.tp, c.tp + c.fp),
        proportion=True,
        n_effective=lambda n: n.overall(n.predicted_positive),
        undefined_when="a class was never predicted",
    ),
    CountMeasure(
        name="npv",
        title="NPV",
        headline=False,
        formula=lambda c: ratio(c.tn, c.tn + c.fn),
        proportion=True,
        n_effective=lambda n: n.overall(n.predicted_negative),
        undefined_when="nothing was predicted negative",
    ),
    CountMeasure(
        name="f1",
        title="F1",
        headline=False,
        formula=lambda c: ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn),
        n_effective=lambda n: n.overall(np.minimum(n.positives + n.predicted_positive, n.patients)),
        undefined_when="no row is, or was predicted, positive",
    ),
    CountMeasure(
        name="mcc",
        title="MCC",
        headline=False,
        formula=_mcc,
        lowest=-1,
        n_effective=lambda n: n.overall(
            ratio(4 * n.positives * n.negatives, n.positives + n.negatives)
        ),
        undefined_when="a class was never predicted, or never tested",
    ),
    RankMeasure(name="auc", title="AUC", formula=_auc, n_effective=lambda n: n.overall(n.pairs)),
    RankMeasure(
        name="average_precision",
        title="average precision",
        headline=False,
        formula=_average_precision,
        n_effective=lambda n: n.overall(n.ranked_positives),
    ),
)
MEASURES: dict[str, Measure] = {measure.name: measure for measure in _ENTRIES}


def count_measures(matrices: Floats, positive: int | None) -> dict[str, Floats]:
    confusion = Confusion(matrices)
    return {
        x.name: x(confusion, positive) for x in MEASURES.values() if isinstance(x, CountMeasure)
    }


def rank_measures(
    y_true: Ints,
    scores: Floats,
    classes: list[int],
    part: Ints,
    n_parts: int,
    weights: Floats | None = None,
) -> dict[str, Floats]:
    """Means over `classes`: for each part or, with `weights`, for each resample of one part."""
    curves = [RocSteps(scores[:, x], y_true == x, part, n_parts, weights) for x in classes]
    return {
        x.name: defined_mean(np.stack([x.formula(roc).ravel() for roc in curves]), axis=0)
        for x in MEASURES.values()
        if isinstance(x, RankMeasure)
    }
