"""A cell's test predictions over all its splits, and the design that they share with others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints

Kind = Literal["resampled", "single", "clustered"]


@dataclass(frozen=True, eq=False)
class Design:
    n_classes: int
    positive: int | None
    # For each prediction, split after split: its true class, its split, and its patient.
    truth: Ints
    split: Ints
    patient: Ints
    # For each split.
    repeat: Ints
    n_train: Ints
    # Every split has the same test rows.
    fixed: bool

    @property
    def n_splits(self) -> int:
        return len(self.repeat)

    @property
    def n_repeats(self) -> int:
        return int(self.repeat[-1]) + 1

    @cached_property
    def kind(self) -> Kind:
        """Different splits; one test set with one prediction a patient; or with several."""
        if self.n_splits > 1 and not self.fixed:
            return "resampled"
        return "single" if self.patients == len(self.patient) else "clustered"

    @cached_property
    def patients(self) -> int:
        return len(np.unique(self.patient))

    def patients_by(self, code: Ints) -> tuple[Floats, Floats]:
        """For each class, the distinct patients who have it, and who have another."""
        has = np.zeros((int(self.patient.max()) + 1, self.n_classes), dtype=bool)
        has[self.patient, code] = True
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
        has[pair, self.truth] = True
        return pairs // width, pairs % width, has

    def corrected_variance(self, values: Floats) -> float:
        """Of the mean over splits that share training rows (Nadeau and Bengio)."""
        values = values[~np.isnan(values)]
        if len(values) < 2:
            return 0.0
        overlap = len(self.truth) / self.n_train.sum()
        return float(values.var(ddof=1) * (1 / len(values) + overlap))


@dataclass(frozen=True, eq=False)
class Predictions:
    design: Design
    predicted: Ints
    scores: Floats
