"""Every measure of one prediction set, with its spread and its interval."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats import intervals
from medbench.stats.intervals import LEVEL, SampleSizes, critical_value
from medbench.stats.measures import MEASURES
from medbench.stats.predictions import PredictionSet
from medbench.stats.sampling_variance import (
    CLEAR_FACTOR,
    CLEAR_SIGNAL,
    WEAK_FACTOR,
    WEAK_NESTED_FLOOR,
    WEAK_SIGNAL,
    Variance,
    by_signal,
    variance_of,
)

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
    """Gives each measure by its name, and computes it once."""

    def __init__(self, predictions: PredictionSet) -> None:
        self.predictions, self.design = predictions, predictions.design
        self.nested = predictions.nested
        self.value = cache(self._value)
        self.linearised = cache(lambda name: MEASURES[name].linearised(predictions))
        self.variance, self.estimate = cache(self._variance), cache(self._estimate)

    def among(self, part: PredictionSet) -> "Evaluation":
        """Evaluates some of its predictions. Their fits had all the patients' signal to go on."""
        evaluation = Evaluation(part)
        evaluation.signal = self.signal
        return evaluation

    def _value(self, name: str) -> float:
        # These have no cheaper way to their values, which may take a regression.
        if MEASURES[name].reads in ("risks", "times"):
            return self.linearised(name).value
        return MEASURES[name].value(self.predictions)

    @cached_property
    def by_split(self) -> dict[str, Floats]:
        values = {name: x.by_split(self.predictions) for name, x in MEASURES.items()}
        return {name: x for name, x in values.items() if x is not None}

    @cached_property
    def sizes(self) -> SampleSizes:
        return SampleSizes(self.predictions, self.value("auc"))

    def n_effective(self, name: str) -> float:
        return MEASURES[name].n_effective(self.sizes)

    @cached_property
    def signal(self) -> float:
        """The lead of the ranking, or else of the decisions, over chance, in standard errors."""
        by_ranks = (self.value("auc") - 0.5) * np.sqrt(4 * self.n_effective("auc"))
        if not np.isnan(by_ranks):
            return float(by_ranks)
        n_tested = int(np.count_nonzero(self.sizes.positives))
        size = self.n_effective("balanced_accuracy") * n_tested**2 / max(n_tested - 1, 1)
        lead = self.value("balanced_accuracy") - 1 / n_tested
        return float(np.nan_to_num(lead * np.sqrt(size)))

    def inflation(self, name: str, rival: "Evaluation | None" = None) -> float:
        """The factor on a measure's variance, or its difference's, for shared training rows."""
        cells = [self] if rival is None else [self, rival]
        signal = float(np.clip([x.signal for x in cells], WEAK_SIGNAL, CLEAR_SIGNAL).mean())
        default = max(x._default_inflation(name, signal) for x in cells)
        if default == 1 or self.nested is None or (rival is not None and rival.nested is None):
            return default
        found = self.nested.inflation(name, rival.nested if rival else None)
        floor = by_signal(signal, WEAK_NESTED_FLOOR, 1)
        return default if np.isnan(found) else max(found, floor)

    def _default_inflation(self, name: str, signal: float) -> float:
        if MEASURES[name].is_fixed or self.design.scheme == "test set":
            return 1.0
        if (n_terms := self.predictions.n_terms) is None:
            return by_signal(signal, WEAK_FACTOR, CLEAR_FACTOR)
        # An existing score follows noise only by what each split estimates, which moves no rank.
        learns = n_terms and MEASURES[name].reads not in ("ranks", "times")
        return by_signal(signal, WEAK_FACTOR, 1) if learns else 1.0

    @property
    def varies_by_split(self) -> bool:
        """Whether the splits' fits differ in a way that no nested fits have measured."""
        return self.predictions.n_terms is None and self.nested is None

    def _variance(self, name: str) -> Variance:
        measure, estimate, design = MEASURES[name], self.linearised(name), self.design
        if design.is_one_sample and estimate.variance is not None:
            return Variance(estimate.variance, np.inf)
        factor, size = self.inflation(name), self.n_effective(name)
        by_splits = self.varies_by_split and not measure.is_fixed
        return variance_of(estimate.influence, design, factor, size, by_splits=by_splits)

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
