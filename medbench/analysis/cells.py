"""One cell's predictions, and the figures that follow from them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.findings import Finding
from medbench.records.fits import Explanation, FitResult
from medbench.records.run import Cell
from medbench.spec.building import build_model, existing_model
from medbench.spec.experiment import Threshold
from medbench.stats.comparison import permutation_p
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.measures import MEASURES
from medbench.stats.nested import NestedFits
from medbench.stats.predictions import Design, PredictionSet, ScoreKind
from medbench.stats.risks import is_certain

T = TypeVar("T")


def prediction_set(design: Design, kept: Ints | slice, fits: list[FitResult]) -> PredictionSet:
    y_pred = np.concatenate([x.y_pred for x in fits])[kept]
    scores = np.vstack([x.scores for x in fits])[kept]
    kind: ScoreKind = "probability" if all(fit.probabilities for fit in fits) else "score"
    return PredictionSet(design, y_pred, scores, "vote" if any(x.votes for x in fits) else kind)


@dataclass(eq=False)
class CellResult:
    """One cell's fits and figures. After a failed split it has an `error`, and no figures."""

    cell: Cell
    label: str
    error: str = ""
    # Joins its fits' predictions, as its cohort's design asks.
    join: Callable[[list[FitResult]], PredictionSet] | None = None
    fits: list[FitResult] = field(default_factory=list)
    explanation: Explanation | None = None
    # Measures the fits with these keys, which were made on one permutation of the labels.
    measure_permuted: Callable[[list[str]], float] | None = None
    nested: NestedFits | None = None
    # What its cohort has to say about it.
    remarks: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.error

    @cached_property
    def predictions(self) -> PredictionSet:
        assert self.join is not None
        return replace(self.join(self.fits), n_terms=self._n_terms(), nested=self.nested)

    def _n_terms(self) -> int | None:
        """The count of numbers that each split estimates for an existing score; else None."""
        model = self.cell.model
        searches = model.step.tune or isinstance(model.threshold, Threshold)
        if (existing := existing_model(model)) is None or searches or model.threshold == "youden":
            return None
        is_calibrated = model.calibrate or not build_model(model.step, 0).gives_probabilities
        return existing.n_estimated + is_calibrated

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.predictions)

    def estimate(self, measure: str) -> Estimate:
        return self.evaluation.estimate(measure) if self.ok else Estimate()

    def per_split(self, name: str) -> Floats:
        """Each split's value of a time, `train_accuracy`, `n_features` or `model_size`."""
        return np.array([getattr(fit, name) for fit in self.fits], float)

    def mean(self, name: str) -> float:
        values = self.per_split(name)
        return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan

    def explained(self, kind: type[T]) -> list[T]:
        """The parts of this kind in the explanation of its fit on all rows."""
        parts = self.explanation.parts if self.explanation else ()
        return [part for part in parts if isinstance(part, kind)]

    @property
    def present(self) -> list[int]:
        """The classes that the class codes of its explanation stand for."""
        return self.explanation.present.tolist() if self.explanation else []

    @property
    def has_probabilities(self) -> bool:
        return self.ok and self.predictions.kind == "probability"

    @property
    def has_forced_mean(self) -> bool:
        """Whether its risks were fitted to rows like these, which always puts O:E near 1."""
        return self.predictions.design.is_cross_validated and self.predictions.n_terms != 0

    @cached_property
    def permuted(self) -> Floats:
        """The metric under each permutation of the labels."""
        measure = self.measure_permuted
        return np.array([measure(keys) for keys in self.cell.permuted_keys] if measure else [])

    def p_chance(self, measure: str) -> float:
        observed = self.estimate(measure).value if len(self.permuted) else np.nan
        return permutation_p(observed, self.permuted)

    @cached_property
    def selected(self) -> dict[str, float]:
        """The share of splits in which each feature was selected, commonest first."""
        counts = Counter(name for fit in self.fits for name in fit.selected or ())
        return {name: count / len(self.fits) for name, count in counts.most_common()}

    @cached_property
    def findings(self) -> list[Finding]:
        if not self.ok:
            return [Finding("failed", f"failed: {self.error}", "stop"), *self.remarks]
        notes = [*self._notes(), *self.remarks]
        if failed := int(np.isnan(self.permuted).sum()):
            note = f"{failed} permutations gave no figure, and count against it"
            notes.append(Finding("permutations", note))
        return notes

    def _notes(self) -> Iterator[Finding]:
        """What its fits said, and which measures lack some or all of their rows."""
        said = Counter(note for fit in self.fits for note in set(fit.notes))
        for note, count in sorted(said.items())[:10]:
            yield Finding("fit", f"{note} ({count} of {len(self.fits)} splits)")
        undefined: dict[str, list[str]] = {}
        for name, measure in MEASURES.items():
            if measure.undefined_when and np.isnan(self.evaluation.value(name)):
                no_scores = self.predictions.kind == "vote" and measure.reads == "ranks"
                why = "the model gives no scores" if no_scores else measure.undefined_when
                undefined.setdefault(why, []).append(name)
        for why, names in undefined.items():
            yield Finding("undefined", f"{' and '.join(names)} undefined: {why}")
        for name, unit, values in (
            ("auc", "splits", self.evaluation.by_split["auc"]),
            ("ppv", "repeats", MEASURES["ppv"].by_repeat(self.predictions)),
        ):
            if 0 < (used := np.isfinite(values).sum()) < (total := len(values)):
                yield Finding("partly_defined", f"{name} is from {used} of {total} {unit}")
        positive = self.predictions.design.truth.positive
        if not self.has_probabilities or positive is None:
            return
        if share := is_certain(self.predictions.scores[:, positive]).mean():
            note = "of the risks are exactly 0 or 1, and are left out of the slope and intercept"
            yield Finding("certain_risks", f"{share:.1%} {note}")
