"""A cell's test predictions over all its splits, and the design that cells share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    n_classes: int
    positive: int | None
    # For each prediction, split after split: its true class, its split, and its patient.
    y_true: Ints
    split: Ints
    patient: Ints
    # For each split.
    repeat: Ints
    n_train: Ints
    n_test: Ints
    # Every split has the same test rows.
    fixed: bool

    @property
    def n_splits(self) -> int:
        return len(self.repeat)

    @property
    def n_repeats(self) -> int:
        return int(self.repeat[-1]) + 1

    @property
    def scored_classes(self) -> list[int]:
        """The classes that a measure averages over: the positive one, or else all."""
        return list(range(self.n_classes)) if self.positive is None else [self.positive]

    @cached_property
    def kind(self) -> Literal["resampled", "single", "clustered"]:
        """Different splits; one test set with one prediction a patient; or with several."""
        if self.n_splits > 1 and not self.fixed:
            return "resampled"
        return "single" if self.n_patients == len(self.patient) else "clustered"

    @cached_property
    def n_patients(self) -> int:
        return len(np.unique(self.patient))

    def patients_by(self, y: Ints) -> tuple[Floats, Floats]:
        """For each class, the number of patients with a row of it, and with a row of another."""
        has = np.zeros((int(self.patient.max()) + 1, self.n_classes), dtype=bool)
        has[self.patient, y] = True
        other = has.sum(axis=1, keepdims=True) > has
        return has.sum(axis=0).astype(float), other.sum(axis=0).astype(float)

    @cached_property
    def classes_met(self) -> tuple[Ints, Ints, Bools]:
        """For each patient in each split: the split, the patient, and which classes they have."""
        width = int(self.patient.max()) + 1
        pairs, pair = np.unique(
            self.split.astype(np.int64) * width + self.patient, return_inverse=True
        )
        has = np.zeros((len(pairs), self.n_classes), dtype=bool)
        has[pair, self.y_true] = True
        return pairs // width, pairs % width, has

    def corrected_variance(self, values: Floats) -> float:
        """Of the mean over splits that share training rows (Nadeau and Bengio)."""
        values = values[~np.isnan(values)]
        if len(values) < 2:
            return 0.0
        overlap = self.n_test.sum() / self.n_train.sum()
        return float(values.var(ddof=1) * (1 / len(values) + overlap))

    def subset(self, kept: Bools) -> "Design":
        return replace(
            self, y_true=self.y_true[kept], split=self.split[kept], patient=self.patient[kept]
        )


@dataclass(frozen=True, eq=False)
class PredictionSet:
    design: Design
    y_pred: Ints
    # Predictions × classes.
    scores: Floats
    probabilities: bool = False

    def subset(self, kept: Bools) -> "PredictionSet":
        """Some of the predictions, such as one site's, from the same fits."""
        design = self.design.subset(kept)
        return replace(self, design=design, y_pred=self.y_pred[kept], scores=self.scores[kept])
