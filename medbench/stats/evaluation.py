"""Every measure of one prediction set, with its spread and its interval."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.bootstrap import bootstrap
from medbench.stats.counts import confusion_matrices, defined_mean
from medbench.stats.delong import delong_variance, placements
from medbench.stats.intervals import SampleSizes, interval
from medbench.stats.measures import MEASURES, CountMeasure, count_measures, rank_measures
from medbench.stats.predictions import PredictionSet


class Estimate(NamedTuple):
    value: float = np.nan
    sd: float = np.nan
    lo: float = np.nan
    hi: float = np.nan


def deviation(values: Floats) -> float:
    values = values[~np.isnan(values)]
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


class Evaluation:
    def __init__(self, predictions: PredictionSet) -> None:
        design = predictions.design
        self.predictions, self.design = predictions, design
        self.confusion = confusion_matrices(
            design.y_true, predictions.y_pred, design.n_classes, design.split, design.n_splits
        )
        self.confusion_by_repeat = np.zeros((design.n_repeats, *self.confusion.shape[1:]))
        np.add.at(self.confusion_by_repeat, design.repeat, self.confusion)
        self.by_repeat = count_measures(self.confusion_by_repeat, design.positive)
        self._estimates: dict[str, Estimate] = {}

    @cached_property
    def by_split(self) -> dict[str, Floats]:
        design, scores = self.design, self.predictions.scores
        return count_measures(self.confusion, design.positive) | rank_measures(
            design.y_true, scores, design.scored_classes, design.split, design.n_splits
        )

    def value(self, name: str) -> float:
        """Counts are pooled within a repeat. Scores are only ever compared within a split."""
        values = self.by_repeat if name in self.by_repeat else self.by_split
        return float(defined_mean(values[name]))

    @cached_property
    def contributions(self) -> dict[str, Floats]:
        """Each split's part in each measure, whose spread gives the measure's variance.

        For pooled measures these are jackknife pseudo-values. They equal a fold's own accuracy
        when folds are of one size, and exist even for a fold of one row.
        """
        design = self.design
        folds = design.n_splits // design.n_repeats
        if folds == 1:
            return self.by_split
        rest = count_measures(
            self.confusion_by_repeat[design.repeat] - self.confusion, design.positive
        )
        return self.by_split | {
            name: folds * whole[design.repeat] - (folds - 1) * rest[name]
            for name, whole in self.by_repeat.items()
        }

    @cached_property
    def resamples(self) -> dict[str, Floats]:
        return bootstrap(self.predictions)

    @cached_property
    def placements(self) -> Floats:
        positive = self.design.positive
        return placements(self.predictions.scores[:, positive], self.design.y_true == positive)

    @cached_property
    def sizes(self) -> SampleSizes:
        return SampleSizes(self.predictions, self.value("auc"))

    def n_effective(self, name: str) -> float:
        return MEASURES[name].n_effective(self.sizes)

    def _variance(self, name: str) -> float:
        design, measure = self.design, MEASURES[name]
        if design.kind == "resampled":
            return design.corrected_variance(self.contributions[name])
        if design.kind == "single":
            one_class = design.positive is not None
            counted = isinstance(measure, CountMeasure) and (one_class or not measure.by_class)
            if isinstance(measure, CountMeasure) and counted and measure.proportion:
                return 0.0
            if name == "auc" and one_class:
                return delong_variance(self.placements, design.y_true == design.positive)
        return float(np.nan_to_num(deviation(self.resamples[name]))) ** 2

    def estimate(self, name: str) -> Estimate:
        if name not in self._estimates and not np.isnan(value := self.value(name)):
            variance, lowest = self._variance(name), MEASURES[name].lowest
            low, high = map(float, interval(value, variance, self.n_effective(name), lowest))
            self._estimates[name] = Estimate(value, deviation(self.by_split[name]), low, high)
        return self._estimates.get(name, Estimate())
