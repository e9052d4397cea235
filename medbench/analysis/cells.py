"""One cell's predictions, and the figures that follow from them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.findings import Finding
from medbench.records.fits import Explanation, FitResult, TaskResult
from medbench.records.run import Cell, Rows
from medbench.spec.experiment import Threshold
from medbench.stats.comparison import permutation_p
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.measures import MEASURES, RankMeasure
from medbench.stats.predictions import Design, PredictionSet

T = TypeVar("T")


def patients_of(rows: Rows, tested: Ints) -> Ints:
    """Without groups, each row is a patient."""
    return tested if rows.group_codes is None else rows.group_codes[tested]


def prediction_set(design: Design, fits: list[FitResult]) -> PredictionSet:
    y_pred, scores = np.concatenate([x.y_pred for x in fits]), np.vstack([x.scores for x in fits])
    if any(fit.votes for fit in fits):
        return PredictionSet(design, y_pred, scores, "vote")
    risks = all(fit.probabilities for fit in fits)
    return PredictionSet(design, y_pred, scores, "probability" if risks else "score")


@dataclass(eq=False)
class CellResult:
    """A cell with a failed split has `error`, and no figures from its other splits."""

    cell: Cell
    label: str
    error: str = ""
    # Joins its fits' predictions, as its cohort's design asks.
    join: Callable[[list[FitResult]], PredictionSet] | None = None
    fits: list[FitResult] = field(default_factory=list)
    explanation: Explanation | None = None
    # The refits for importance, if it leads.
    shuffled: list[TaskResult] = field(default_factory=list)
    # The metric under each permutation of the labels.
    permuted: Floats = field(default_factory=lambda: np.empty(0))
    # What its cohort has to say about it.
    remarks: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.error

    @cached_property
    def predictions(self) -> PredictionSet:
        assert self.join is not None
        return replace(self.join(self.fits), n_terms=self._n_terms())

    def _n_terms(self) -> int | None:
        """Of a regression whose predictors, options and cut-off owe nothing to a search."""
        model = self.cell.model
        fixed = all(step.name == "columns" for step in self.cell.reducer.steps)
        own_cut = isinstance(model.threshold, Threshold) or model.threshold == "youden"
        searches = model.step.tune or model.step.options.get("C") == "auto" or own_cut
        if model.step.name not in ("logistic", "score") or not fixed or searches:
            return None
        if model.step.options.get("risk") is True and not model.calibrate:
            return 0
        return int(self.per_split("n_features").max())

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.predictions)

    def estimate(self, measure: str) -> Estimate:
        return self.evaluation.estimate(measure) if self.ok else Estimate()

    def per_split(self, name: str) -> Floats:
        """A time, `train_accuracy`, `n_features` or `model_size`."""
        return np.array([getattr(fit, name) for fit in self.fits], float)

    def mean(self, name: str) -> float:
        values = self.per_split(name)
        return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan

    def explained(self, kind: type[T]) -> list[T]:
        """The parts of this kind in the explanation of its fit on all rows."""
        return (
            [x for x in self.explanation.parts if isinstance(x, kind)] if self.explanation else []
        )

    @property
    def present(self) -> list[int]:
        """The classes that the class codes of its explanation stand for."""
        return self.explanation.present.tolist() if self.explanation else []

    @property
    def has_probabilities(self) -> bool:
        return self.ok and self.predictions.kind == "probability"

    def p_chance(self, measure: str) -> float:
        if not len(self.permuted):
            return np.nan
        return permutation_p(self.estimate(measure).value, self.permuted)

    @cached_property
    def selected(self) -> dict[str, float]:
        """The share of splits in which each feature was selected, commonest first."""
        counts = Counter(name for fit in self.fits for name in fit.selected or ())
        return {name: count / len(self.fits) for name, count in counts.most_common()}

    @cached_property
    def findings(self) -> list[Finding]:
        if not self.ok:
            return [Finding("failed", f"failed: {self.error}", "stop"), *self.remarks]
        said = sorted(Counter(note for fit in self.fits for note in set(fit.notes)).items())
        notes = [
            Finding("fit", f"{note} ({n} of {len(self.fits)} splits)") for note, n in said[:10]
        ]
        undefined: dict[str, list[str]] = {}
        for name, measure in MEASURES.items():
            if measure.undefined_when and np.isnan(self.evaluation.value(name)):
                no_scores = self.predictions.kind == "vote" and isinstance(measure, RankMeasure)
                why = "the model gives no scores" if no_scores else measure.undefined_when
                undefined.setdefault(why, []).append(name)
        for why, names in undefined.items():
            notes.append(Finding("undefined", f"{' and '.join(names)} undefined: {why}"))
        for name, unit, values in (
            ("auc", "splits", self.evaluation.by_split),
            ("ppv", "repeats", self.evaluation.by_repeat),
        ):
            if 0 < (used := np.isfinite(values[name]).sum()) < (total := len(values[name])):
                notes.append(Finding("partly_defined", f"{name} is from {used} of {total} {unit}"))
        return notes + self.remarks
