"""One cell's stored outcomes, and the figures that follow from them."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.engine.records import Cell, Outcome
from medbench.stats.comparison import permutation_p
from medbench.stats.curves import brier_score
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.predictions import Design, Predictions

TIMES = ("fit_seconds", "tune_seconds", "reduce_seconds", "predict_seconds")

_WHY_UNDEFINED = {
    "balanced_accuracy": "the test rows hold one class",
    "sensitivity": "no test row is positive",
    "specificity": "no test row is negative",
    "ppv": "a class was never predicted",
    "npv": "nothing was predicted negative",
    "f1": "no row is, or was predicted, positive",
    "mcc": "a class was never predicted, or never tested",
    "auc": "no split's test rows hold both classes",
    "average_precision": "no split's test rows hold both classes",
}


def joined(outcomes: list[Outcome], field: str) -> Any:
    return np.concatenate([getattr(outcome, field) for outcome in outcomes])


def evaluated(design: Design, outcomes: list[Outcome]) -> Evaluation:
    return Evaluation(
        Predictions(design, joined(outcomes, "predicted"), joined(outcomes, "scores"))
    )


class CellResult:
    """A cell with a failed split has `error`, and no figures from its other splits."""

    def __init__(
        self, cell: Cell, label: str, design: Design | None, outcomes: list[Outcome], error: str
    ) -> None:
        self.cell, self.label, self._design = cell, label, design
        self.error = error or next((outcome.error for outcome in outcomes if outcome.error), "")
        self.outcomes = [] if self.error else outcomes
        # The artifacts of the fit on all rows, and the metric under each shuffle of the labels.
        self.explanation: dict[str, Any] = {}
        self.shuffled: Floats = np.empty(0)
        self.extra_notes: list[str] = []

    @property
    def ok(self) -> bool:
        return not self.error

    @cached_property
    def evaluation(self) -> Evaluation:
        assert self._design is not None
        return evaluated(self._design, self.outcomes)

    def estimate(self, metric: str) -> Estimate:
        return self.evaluation.estimates[metric] if self.ok else Estimate(*[np.nan] * 4)

    def per_split(self, figure: str) -> Floats:
        """A time, `train_accuracy`, `n_features` or `model_size`."""
        return np.array([outcome.figures.get(figure, np.nan) for outcome in self.outcomes], float)

    def mean(self, figure: str) -> float:
        values = self.per_split(figure)
        return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan

    @property
    def has_probabilities(self) -> bool:
        return self.ok and all(outcome.probabilities for outcome in self.outcomes)

    @property
    def brier(self) -> float:
        return brier_score(self.evaluation.found) if self.has_probabilities else np.nan

    def p_chance(self, metric: str) -> float:
        if not self.ok or not len(self.shuffled):
            return np.nan
        return permutation_p(self.estimate(metric).value, self.shuffled)

    @cached_property
    def selected(self) -> dict[str, float]:
        """The share of splits in which each feature was selected, commonest first."""
        counts = Counter(name for outcome in self.outcomes for name in outcome.selected or ())
        return {name: count / len(self.outcomes) for name, count in counts.most_common()}

    def _coverage(self) -> dict[str, Bools]:
        found = self.evaluation
        return {"auc": ~np.isnan(found.by_split["auc"]), "ppv": ~np.isnan(found.by_repeat["ppv"])}

    @cached_property
    def notes(self) -> list[str]:
        notes: list[str] = []
        if not self.ok:
            return self.extra_notes
        said = Counter(note for outcome in self.outcomes for note in set(outcome.notes))
        total = len(self.outcomes)
        notes += [f"{note} ({n} of {total} splits)" for note, n in sorted(said.items())[:10]]
        undefined: dict[str, list[str]] = {}
        for metric, why in _WHY_UNDEFINED.items():
            if np.isnan(self.estimate(metric).value):
                undefined.setdefault(why, []).append(metric)
        notes += [f"{' and '.join(names)} undefined: {why}" for why, names in undefined.items()]
        for metric, used in self._coverage().items():
            if used.any() and not used.all():
                unit = "splits" if metric == "auc" else "repeats"
                notes.append(f"{metric} is from {used.sum()} of {len(used)} {unit}")
        return notes + self.extra_notes
