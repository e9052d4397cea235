"""The registry of measures. An entry here reaches every table, with its interval."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.times import Times
from medbench.core.truth import Truth
from medbench.stats import ranking, risks
from medbench.stats.concordance import harrells_c
from medbench.stats.counts import Confusion, RocSteps, defined_mean, ratio
from medbench.stats.intervals import SampleSizes
from medbench.stats.predictions import PredictionSet
from medbench.stats.risks import UNDEFINED, Linearised

TableName = Literal["summary", "decisions", "calibration", "follow-up"]
Scale = Literal["proportion", "probit", "log", "linear"]


@dataclass(frozen=True, kw_only=True)
class Measure(ABC):
    """A figure of merit, which computes its own value and each prediction's influence on it."""

    reads: ClassVar[Literal["decisions", "ranks", "risks", "times"]]

    name: str
    # Its name in a sentence, and a shorter one for the terminal's table.
    title: str
    short: str = ""
    # The table for people that shows it. The CSV files have every measure.
    table: TableName | None = "summary"
    # Where its interval is symmetric. A proportion's is Wilson's, from `lowest` to 1.
    scale: Scale = "proportion"
    lowest: float = 0.0
    # The number of patients in a plain proportion that would be as precise.
    n_effective: Callable[[SampleSizes], float] = lambda n: n.patients
    # It is the cohort's own, and no fit moves it.
    is_fixed: bool = False
    # For a note, where it has no value. With no text there is no note.
    undefined_when: str = ""

    @property
    def is_share(self) -> bool:
        """Whether its best value is 1, so that it is shown as a percentage and can rank cells."""
        return self.scale in ("proportion", "probit")

    @abstractmethod
    def linearised(self, predictions: PredictionSet) -> Linearised: ...

    def value(self, predictions: PredictionSet) -> float:
        return self.linearised(predictions).value

    def by_split(self, predictions: PredictionSet) -> Floats | None:
        return None

    def by_repeat(self, predictions: PredictionSet) -> Floats:
        repeat = predictions.design.repeat[predictions.design.split]
        return np.array([self.value(predictions.subset(repeat == x)) for x in np.unique(repeat)])


@dataclass(frozen=True, kw_only=True)
class CountMeasure(Measure):
    """A function of the confusion matrix, which pools each repeat's predictions."""

    reads = "decisions"

    formula: Callable[[Confusion], Floats]
    # The formula gives a value for each class.
    by_class: bool = True

    def __call__(self, confusion: Confusion, positive: int | None) -> Floats:
        values = self.formula(confusion)
        if not self.by_class:
            return values
        if positive is not None:
            return values[..., positive]
        # If a tested class has no value, nor has the mean: never predicting it must not pay.
        incomplete = (confusion.tested & np.isnan(values)).any(axis=-1)
        return np.where(incomplete, np.nan, defined_mean(values))

    def by_split(self, predictions: PredictionSet) -> Floats:
        return self(Confusion(predictions.confusion), predictions.design.truth.positive)

    def by_repeat(self, predictions: PredictionSet) -> Floats:
        return self(Confusion(predictions.confusion_by_repeat), predictions.design.truth.positive)

    def value(self, predictions: PredictionSet) -> float:
        return float(defined_mean(self.by_repeat(predictions)))

    def linearised(self, predictions: PredictionSet) -> Linearised:
        truth = predictions.design.truth
        gradient = self._gradient(predictions.confusion.sum(axis=0), truth.positive)
        influence = truth.weights * gradient[truth.codes, predictions.y_pred]
        return Linearised(self.value(predictions), influence)

    def _gradient(self, matrix: Floats, positive: int | None) -> Floats:
        """The measure's change for one more row in each cell of the matrix."""
        n_classes, step = len(matrix), 1e-4

        def nudged(change: float) -> Floats:
            """The measure with each count changed in turn. A count of 0 has no row to change."""
            counts = Confusion(matrix)
            at = np.array([counts.tp, counts.fn, counts.fp])
            copies = at + change * np.diag((at > 0).ravel()).reshape(-1, 3, n_classes)
            counts.tp, counts.fn, counts.fp = copies.swapaxes(0, 1)
            return self(counts, positive)

        up, down = nudged(step), nudged(-step)
        by_tp, by_fn, by_fp = np.nan_to_num((up - down) / (2 * step)).reshape(3, n_classes)
        return np.where(np.eye(n_classes, dtype=bool), by_tp, by_fn[:, None] + by_fp)


@dataclass(frozen=True, kw_only=True)
class RankMeasure(Measure):
    """A function of one class's ROC curve within a split, averaged over the splits."""

    reads = "ranks"

    formula: Callable[[RocSteps], Floats]
    influence: Callable[[RocSteps], Floats]
    undefined_when: str = "no split's test rows hold both classes"
    # It runs high on a fold with few positives, so a repeat's folds are ranked together.
    pools: bool = False

    def _by_part(self, predictions: PredictionSet) -> Floats:
        values = defined_mean(np.stack([self.formula(x) for x in predictions.curves]), axis=0)
        return values * np.nan if predictions.kind == "vote" else values

    def by_split(self, predictions: PredictionSet) -> Floats:
        # Scores that were ranked across splits, or within strata, give no value for a split.
        if predictions.design.part is not predictions.design.split:
            return np.full(predictions.design.n_splits, np.nan)
        return self._by_part(predictions)

    def by_repeat(self, predictions: PredictionSet) -> Floats:
        n_repeats = predictions.design.n_repeats
        if self.pools and predictions.pooled is not predictions:
            return self._by_part(predictions.pooled)[:n_repeats]
        return defined_mean(self.by_split(predictions).reshape(n_repeats, -1))

    def value(self, predictions: PredictionSet) -> float:
        return float(defined_mean(self._by_part(predictions.pooled if self.pools else predictions)))

    def linearised(self, predictions: PredictionSet) -> Linearised:
        ranked = predictions.pooled if self.pools else predictions
        curves = [roc for roc in ranked.curves if np.isfinite(self.formula(roc)).any()]
        influence = sum(map(self.influence, curves), np.zeros(len(predictions.y_pred)))
        return Linearised(self.value(predictions), influence / max(len(curves), 1))


@dataclass(frozen=True, kw_only=True)
class RiskMeasure(Measure):
    """A function of probabilities, over all predictions."""

    reads = "risks"

    formula: Callable[[Floats, Truth], Linearised]
    table: TableName | None = "calibration"
    scale: Scale = "linear"

    def linearised(self, predictions: PredictionSet) -> Linearised:
        if predictions.kind != "probability":
            return UNDEFINED
        return self.formula(predictions.scores, predictions.design.truth)


@dataclass(frozen=True, kw_only=True)
class TimeMeasure(Measure):
    """A measure that exists only with follow-up."""

    reads = "times"

    formula: Callable[[PredictionSet, Times], Linearised]
    table: TableName | None = "follow-up"

    def linearised(self, predictions: PredictionSet) -> Linearised:
        times = predictions.design.truth.times
        return UNDEFINED if times is None else self.formula(predictions, times)


def _c_index(predictions: PredictionSet, times: Times) -> Linearised:
    if predictions.kind == "vote":
        return UNDEFINED
    design = predictions.design
    return harrells_c(predictions.scores[:, design.truth.positive], times, design.part)


def _observed_risk(predictions: PredictionSet, times: Times) -> Linearised:
    truth = predictions.design.truth
    return risks.mean_of(truth.is_positive * 1.0, truth)


def _balanced_accuracy(c: Confusion) -> Floats:
    return np.where(c.tested.sum(axis=-1) > 1, defined_mean(ratio(c.tp, c.tp + c.fn)), np.nan)


def _mcc(c: Confusion) -> Floats:
    margins = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return ratio(c.tp * c.tn - c.fp * c.fn, np.sqrt(np.maximum(margins, 0)))


_ENTRIES = (
    CountMeasure(
        name="accuracy",
        title="accuracy",
        short="Acc",
        formula=lambda c: ratio(c.tp.sum(axis=-1), c.n_rows),
        by_class=False,
    ),
    CountMeasure(
        name="balanced_accuracy",
        title="balanced accuracy",
        table=None,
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
        n_effective=lambda n: n.overall(n.positives),
        undefined_when="no test row is positive",
    ),
    CountMeasure(
        name="specificity",
        title="specificity",
        short="Spec",
        formula=lambda c: ratio(c.tn, c.tn + c.fp),
        n_effective=lambda n: n.overall(n.negatives),
        undefined_when="no test row is negative",
    ),
    CountMeasure(
        name="ppv",
        title="PPV",
        table="decisions",
        formula=lambda c: ratio(c.tp, c.tp + c.fp),
        n_effective=lambda n: n.overall(n.predicted_positive),
        undefined_when="a class was never predicted",
    ),
    CountMeasure(
        name="npv",
        title="NPV",
        table="decisions",
        formula=lambda c: ratio(c.tn, c.tn + c.fn),
        n_effective=lambda n: n.overall(n.predicted_negative),
        undefined_when="nothing was predicted negative",
    ),
    CountMeasure(
        name="f1",
        title="F1",
        table=None,
        formula=lambda c: ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn),
        n_effective=lambda n: n.overall(np.minimum(n.positives + n.predicted_positive, n.patients)),
        undefined_when="no row is, or was predicted, positive",
    ),
    CountMeasure(
        name="mcc",
        title="MCC",
        table=None,
        formula=_mcc,
        lowest=-1,
        n_effective=lambda n: n.overall(
            ratio(4 * n.positives * n.negatives, n.positives + n.negatives)
        ),
        undefined_when="a class was never predicted, or never tested",
    ),
    CountMeasure(
        name="lr_positive",
        title="LR+",
        table="decisions",
        scale="log",
        formula=lambda c: ratio(c.tp * (c.tn + c.fp), c.fp * (c.tp + c.fn)),
    ),
    CountMeasure(
        name="lr_negative",
        title="LR−",
        table="decisions",
        scale="log",
        formula=lambda c: ratio(c.fn * (c.tn + c.fp), c.tn * (c.tp + c.fn)),
    ),
    RankMeasure(
        name="auc",
        title="AUC",
        scale="probit",
        formula=ranking.auc,
        influence=ranking.auc_influence,
        n_effective=lambda n: n.overall(n.pairs, capped=False),
    ),
    RankMeasure(
        name="average_precision",
        title="average precision",
        table=None,
        formula=ranking.average_precision,
        influence=ranking.average_precision_influence,
        pools=True,
        n_effective=lambda n: n.overall(n.positives),
    ),
    RiskMeasure(name="brier", title="Brier score", formula=risks.brier_score),
    RiskMeasure(name="log_loss", title="log loss", formula=risks.log_loss),
    RiskMeasure(
        name="calibration_slope", title="slope", formula=risks.calibration_slope, lowest=-np.inf
    ),
    RiskMeasure(
        name="calibration_intercept",
        title="intercept",
        formula=risks.calibration_intercept,
        lowest=-np.inf,
    ),
    RiskMeasure(name="oe_ratio", title="O:E", formula=risks.observed_over_expected, scale="log"),
    TimeMeasure(name="c_index", title="Harrell's C", formula=_c_index),
    TimeMeasure(name="observed_risk", title="observed risk", formula=_observed_risk, is_fixed=True),
)
MEASURES: dict[str, Measure] = {measure.name: measure for measure in _ENTRIES}


def measures_for(truth: Truth | None) -> list[str]:
    """The names of the measures that this kind of outcome has."""
    has_times = truth is not None and truth.times is not None
    return [name for name, measure in MEASURES.items() if has_times or measure.reads != "times"]
