"""Every metric of one cell, with its spread and its interval."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.bootstrap import bootstrap
from medbench.stats.delong import delong_variance, placements
from medbench.stats.intervals import interval, patients_behind
from medbench.stats.metrics import (
    METRICS,
    RANKING_METRICS,
    confusions,
    count_metrics,
    defined_mean,
    ranking_metrics,
)
from medbench.stats.predictions import Predictions

_PROPORTIONS = ("sensitivity", "specificity", "ppv", "npv")


class Estimate(NamedTuple):
    value: float
    sd: float
    lo: float
    hi: float


def deviation(values: Floats) -> float:
    values = values[~np.isnan(values)]
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


class Evaluation:
    def __init__(self, found: Predictions) -> None:
        self.found, self.design = found, found.design
        design = found.design
        self.confusion = confusions(
            design.truth, found.predicted, design.n_classes, design.split, design.n_splits
        )
        self.confusion_by_repeat = np.zeros((design.n_repeats, *self.confusion.shape[1:]))
        np.add.at(self.confusion_by_repeat, design.repeat, self.confusion)
        self.by_repeat = count_metrics(self.confusion_by_repeat, design.positive)

    @cached_property
    def by_split(self) -> dict[str, Floats]:
        design = self.design
        ranked = ranking_metrics(
            design.truth, self.found.scores, design.positive, design.split, design.n_splits
        )
        return count_metrics(self.confusion, design.positive) | ranked

    def value(self, metric: str) -> float:
        """Counts are pooled within a repeat. Scores are only ever compared within a split."""
        values = self.by_split if metric in RANKING_METRICS else self.by_repeat
        return float(defined_mean(values[metric]))

    @cached_property
    def contributions(self) -> dict[str, Floats]:
        """Each split's part in each metric, whose spread gives the metric's variance.

        For pooled metrics these are jackknife pseudo-values. They equal a fold's own accuracy
        when folds are of one size, and exist even for a fold of one row.
        """
        design = self.design
        folds = design.n_splits // design.n_repeats
        if folds == 1:
            return self.by_split
        rest = count_metrics(
            self.confusion_by_repeat[design.repeat] - self.confusion, design.positive
        )
        return self.by_split | {
            name: folds * whole[design.repeat] - (folds - 1) * rest[name]
            for name, whole in self.by_repeat.items()
        }

    @cached_property
    def resamples(self) -> dict[str, Floats]:
        return bootstrap(self.found)

    @cached_property
    def placements(self) -> Floats:
        positive = self.design.positive
        return placements(self.found.scores[:, positive], self.design.truth == positive)

    @cached_property
    def patients(self) -> dict[str, float]:
        return patients_behind(self.found, self.value("auc"))

    def _variance(self, metric: str) -> float:
        design = self.design
        if design.kind == "resampled":
            return design.corrected_variance(self.contributions[metric])
        if design.kind == "single":
            one_class = design.positive is not None
            if metric == "accuracy" or (one_class and metric in _PROPORTIONS):
                return 0.0  # A plain proportion, for which Wilson's interval needs no help.
            if metric == "auc" and one_class:
                return delong_variance(self.placements, design.truth == design.positive)
        return float(np.nan_to_num(deviation(self.resamples[metric]))) ** 2

    def estimate(self, metric: str) -> Estimate:
        if np.isnan(value := self.value(metric)):
            return Estimate(*[np.nan] * 4)
        low, high = interval(metric, value, self._variance(metric), self.patients[metric])
        return Estimate(value, deviation(self.by_split[metric]), float(low), float(high))

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {metric: self.estimate(metric) for metric in METRICS}
