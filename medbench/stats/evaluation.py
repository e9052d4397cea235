"""Every measure of one prediction set, with its spread and its interval."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats import intervals
from medbench.stats.counts import Confusion, RocSteps, confusion_matrices, defined_mean
from medbench.stats.intervals import LEVEL, SampleSizes, critical_value
from medbench.stats.measures import MEASURES, CountMeasure, RankMeasure, RiskMeasure
from medbench.stats.predictions import PredictionSet
from medbench.stats.risks import Linearised, Risks
from medbench.stats.sampling_variance import ONE_CLASS, OVERALL, Variance, inflation, variance_of

# A sample may hold none of the rare misranked patients, so an AUC's variance is never taken
# below this share of what normal scores would give.
_MIN_OF_BINORMAL = 0.75


class Estimate(NamedTuple):
    value: float = np.nan
    sd: float = np.nan
    lo: float = np.nan
    hi: float = np.nan


def deviation(values: Floats) -> float:
    values = values[~np.isnan(values)]
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


class Evaluation:
    """Counts pool each repeat, ranks stay within a split, and risks pool everything."""

    def __init__(self, predictions: PredictionSet) -> None:
        design = predictions.design
        self.predictions, self.design = predictions, design
        self.confusion = confusion_matrices(
            design.y_true, predictions.y_pred, design.n_classes, design.split, design.n_splits
        )
        self.confusion_by_repeat = np.zeros((design.n_repeats, *self.confusion.shape[1:]))
        np.add.at(self.confusion_by_repeat, design.repeat, self.confusion)
        self.value = cache(self._value)
        self.by_part, self.linearised = cache(self._by_part), cache(self._linearised)
        self.variance, self.estimate = cache(self._variance), cache(self._estimate)

    def _counted(self, matrices: Floats) -> dict[str, Floats]:
        confusion, positive = Confusion(matrices), self.design.positive
        return {
            x.name: x(confusion, positive) for x in MEASURES.values() if isinstance(x, CountMeasure)
        }

    @cached_property
    def by_repeat(self) -> dict[str, Floats]:
        return self._counted(self.confusion_by_repeat)

    @cached_property
    def _curves(self) -> list[RocSteps]:
        design, scores = self.design, self.predictions.scores
        n_parts = max(design.n_splits, int(design.part.max()) + 1)
        classes = design.scored_classes
        return [RocSteps(scores[:, x], design.y_true == x, design.part, n_parts) for x in classes]

    @cached_property
    def risks(self) -> Risks:
        return Risks(self.predictions)

    def _by_part(self, name: str) -> Floats:
        measure = MEASURES[name]
        assert isinstance(measure, RankMeasure)
        values = measure(self._curves)
        return np.full(len(values), np.nan) if self.predictions.kind == "vote" else values

    @cached_property
    def by_split(self) -> dict[str, Floats]:
        # Scores that were ranked across splits, or within strata, give no value for a split.
        ranked_by_split = self.design.part is self.design.split
        undefined = np.full(self.design.n_splits, np.nan)
        return self._counted(self.confusion) | {
            name: self.by_part(name) if ranked_by_split else undefined
            for name, measure in MEASURES.items()
            if isinstance(measure, RankMeasure)
        }

    def _value(self, name: str) -> float:
        measure = MEASURES[name]
        if isinstance(measure, RiskMeasure):
            return self.linearised(name).value
        if isinstance(measure, CountMeasure):
            confusion = Confusion(self.confusion_by_repeat)
            return float(defined_mean(measure(confusion, self.design.positive)))
        return float(defined_mean(self.by_part(name)))

    def _linearised(self, name: str) -> Linearised:
        measure, design = MEASURES[name], self.design
        if isinstance(measure, RiskMeasure):
            has_risks = self.predictions.kind == "probability"
            return measure.formula(self.risks) if has_risks else Linearised(np.nan, np.empty(0))
        if isinstance(measure, RankMeasure):
            curves = [roc for roc in self._curves if np.isfinite(measure.formula(roc)).any()]
            influence = sum(map(measure.influence, curves), np.zeros(len(design.y_true)))
            return Linearised(self.value(name), influence / max(len(curves), 1))
        assert isinstance(measure, CountMeasure)
        gradient = measure.gradient(self.confusion.sum(axis=0), design.positive)
        return Linearised(self.value(name), gradient[design.y_true, self.predictions.y_pred])

    @cached_property
    def sizes(self) -> SampleSizes:
        return SampleSizes(self.predictions, self.value("auc"))

    def n_effective(self, name: str) -> float:
        return MEASURES[name].n_effective(self.sizes)

    @cached_property
    def signal(self) -> float:
        """Roughly how many standard errors the decisions or the ranking lie above chance."""
        by_ranks = (self.value("auc") - 0.5) * np.sqrt(4 * self.n_effective("auc"))
        if not np.isnan(by_ranks):
            return float(by_ranks)
        n_tested = int(np.count_nonzero(self.sizes.positives))
        size = self.n_effective("balanced_accuracy") * n_tested**2 / max(n_tested - 1, 1)
        lead = self.value("balanced_accuracy") - 1 / n_tested
        return float(np.nan_to_num(lead * np.sqrt(size)))

    def inflation(self, name: str) -> float:
        factors = ONE_CLASS if MEASURES[name].one_class else OVERALL
        return inflation(self.design, factors, self.signal, self.predictions.n_terms)

    @property
    def is_steady(self) -> bool:
        return self.predictions.n_terms is not None

    def _variance(self, name: str) -> Variance:
        measure, estimate, design = MEASURES[name], self.linearised(name), self.design
        if design.is_one_sample and estimate.variance is not None:
            return Variance(estimate.variance, np.inf)
        factor, size = self.inflation(name), measure.n_effective(self.sizes)
        return variance_of(estimate.influence, design, factor, size, steady=self.is_steady)

    def limits(self, name: str, level: float = LEVEL) -> tuple[float, float]:
        measure, value = MEASURES[name], self.value(name)
        if np.isnan(value):
            return np.nan, np.nan
        variance, freedom = self.variance(name)
        z, size = critical_value(freedom, level), self.n_effective(name) / self.inflation(name)
        match measure.scale:
            case "proportion":
                return intervals.interval(value, variance, size, measure.lowest, z)
            case "probit":
                inside = self.sizes.inner_auc
                variance = max(variance, _MIN_OF_BINORMAL * inside * (1 - inside) / size)
                return intervals.probit_interval(value, variance, inside, z)
            case "log" if value > 0 and variance > 0:
                factor = np.exp(min(z * np.sqrt(variance) / value, 50))
                return value / factor, value * factor
            case "linear":
                half_width = z * np.sqrt(variance)
                return max(value - half_width, measure.lowest), value + half_width
        return np.nan, np.nan

    def _estimate(self, name: str) -> Estimate:
        if np.isnan(value := self.value(name)):
            return Estimate()
        spread = deviation(self.by_split[name]) if name in self.by_split else np.nan
        return Estimate(value, spread, *map(float, self.limits(name)))
