"""A cell's test predictions over all its splits, and the design that cells share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.truth import Truth
from medbench.stats.counts import RocSteps

if TYPE_CHECKING:
    from medbench.stats.nested import NestedFits

# One set of test rows; splits that share training rows; the same with one patient a split and
# balanced training sets, so that scores can be pooled; or one split for each site.
Scheme = Literal["test set", "resampled", "leave-one-out", "sites"]
# A model without scores has votes of 0 and 1 in their place.
ScoreKind = Literal["probability", "score", "vote"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    """The record of who was tested in which split. All the cells of a cohort share one."""

    scheme: Scheme
    # For each prediction, split after split: its true class, its split, and its patient.
    truth: Truth
    split: Ints
    patient: Ints
    # For each split.
    repeat: Ints
    # For each prediction, if rows are to be ranked only against those of their own stratum.
    stratum: Ints | None = None
    # Rank each repeat's predictions together, where a split alone has too few of them.
    is_pooled: bool = False
    # The repeats are shuffles of a feature under the same fits, whose luck does average out.
    is_shuffled: bool = False

    @property
    def n_splits(self) -> int:
        return len(self.repeat)

    @property
    def n_repeats(self) -> int:
        return int(self.repeat[-1]) + 1

    @property
    def n_folds(self) -> int:
        return self.n_splits // self.n_repeats

    @property
    def _weighed(self) -> Bools | slice:
        return self.truth.weights > 0 if self.truth.is_weighted else slice(None)

    @cached_property
    def patient_index(self) -> Ints:
        """Each prediction's patient, counted from 0 without gaps."""
        return np.unique(self.patient, return_inverse=True)[1]

    @cached_property
    def n_patients(self) -> int:
        return int(self.patient_index.max()) + 1

    @cached_property
    def patient_in_repeat(self) -> Ints:
        """Each prediction's pair of patient and repeat, counted from 0 without gaps."""
        pairs = self.repeat[self.split].astype(np.int64) * self.n_patients + self.patient_index
        return np.unique(pairs, return_inverse=True)[1]

    @cached_property
    def repeats_of_patient(self) -> Ints:
        """For each such pair, the count of repeats that test its patient."""
        patient = np.empty(self.patient_in_repeat.max() + 1, dtype=np.intp)
        patient[self.patient_in_repeat] = self.patient_index
        return np.bincount(patient)[patient]

    @property
    def is_cross_validated(self) -> bool:
        """Whether each split trains on patients like those that it tests."""
        return self.scheme in ("resampled", "leave-one-out")

    @property
    def is_one_sample(self) -> bool:
        """Whether this is one test set with one prediction a patient, as textbooks assume."""
        return self.scheme == "test set" and self.n_patients == len(self.patient)

    @cached_property
    def part(self) -> Ints:
        """The part within which each score is ranked: usually its split, which has one fit."""
        pools = self.scheme == "leave-one-out" or (self.is_pooled and self.scheme == "resampled")
        part = self.repeat[self.split] if pools else self.split
        if self.stratum is None:
            return part
        pairs = part * (self.stratum.max() + 1) + self.stratum
        return np.asarray(np.unique(pairs, return_inverse=True)[1])

    def patients_by(self, y: Ints) -> tuple[Floats, Floats]:
        """Counts, for each class, the patients with a row of it, and with a row of another."""
        has = np.zeros((self.n_patients, self.truth.n_classes), dtype=bool)
        has[self.patient_index[self._weighed], y[self._weighed]] = True
        other = has.sum(axis=1, keepdims=True) > has
        return has.sum(axis=0).astype(float), other.sum(axis=0).astype(float)

    @cached_property
    def patients_by_truth(self) -> tuple[Floats, Floats]:
        return self.patients_by(self.truth.codes)

    @property
    def n_events(self) -> int:
        """The count of positive patients or, with no such class, those outside the commonest."""
        counts, positive = self.patients_by_truth[0], self.truth.positive
        return int(self.n_patients - counts.max() if positive is None else counts[positive])

    @property
    def n_rarer(self) -> int:
        """The count of patients with a scored class or without it, whichever is smaller."""
        return int(np.minimum(*self.patients_by_truth)[self.truth.scored_classes].max())

    @cached_property
    def ranked_patients(self) -> tuple[Floats, Floats]:
        """Patients with and without each class, as 2 × parts × classes and, over all, 2 × classes.

        A part counts only where it holds both kinds.
        """
        keys = self.part.astype(np.int64) * self.n_patients + self.patient_index
        pairs, pair = np.unique(keys, return_inverse=True)
        has = np.zeros((len(pairs), self.truth.n_classes), dtype=bool)
        has[pair[self._weighed], self.truth.codes[self._weighed]] = True
        kinds = np.array([has, has.sum(axis=1, keepdims=True) > has])
        starts = np.diff(pairs // self.n_patients, prepend=-1) > 0
        by_part = np.add.reduceat(kinds.astype(float), np.flatnonzero(starts), axis=1)
        kinds &= (by_part.min(axis=0) > 0)[starts.cumsum() - 1]
        patient = pairs % self.n_patients
        distinct = [[np.count_nonzero(np.bincount(patient[x])) for x in kind.T] for kind in kinds]
        return by_part, np.array(distinct, dtype=float)

    def subset(self, kept: Bools | Ints) -> "Design":
        return replace(
            self,
            # A part of a case-control sample has no known share of positives.
            truth=replace(self.truth.take(kept), is_case_control=False),
            split=self.split[kept],
            patient=self.patient[kept],
            stratum=None if self.stratum is None else self.stratum[kept],
        )


@dataclass(frozen=True, eq=False)
class PredictionSet:
    """One cell's predictions, with the counts that its measures share."""

    design: Design
    y_pred: Ints
    # Predictions × classes.
    scores: Floats
    kind: ScoreKind = "score"
    # For an existing score, which no training set moves: how many numbers each split estimates.
    n_terms: int | None = None
    nested: "NestedFits | None" = None

    @cached_property
    def confusion(self) -> Floats:
        """The confusion matrices, as splits × true class × predicted class."""
        design, side = self.design, self.design.truth.n_classes
        cells = (design.split.astype(np.intp) * side + design.truth.codes) * side + self.y_pred
        totals = np.bincount(cells, design.truth.weights, design.n_splits * side**2)
        return np.asarray(totals, float).reshape(-1, side, side)

    @cached_property
    def confusion_by_repeat(self) -> Floats:
        starts = np.flatnonzero(np.diff(self.design.repeat, prepend=-1))
        return np.add.reduceat(self.confusion, starts)

    @cached_property
    def curves(self) -> list[RocSteps]:
        """The ROC curves of each scored class."""
        truth, part = self.design.truth, self.design.part
        n_parts = max(self.design.n_splits, int(part.max()) + 1)
        return [RocSteps(self.scores, truth, x, part, n_parts) for x in truth.scored_classes]

    @cached_property
    def pooled(self) -> "PredictionSet":
        """The same predictions, ranked across the folds of each repeat."""
        if self.design.is_pooled or self.design.scheme != "resampled":
            return self
        return replace(self, design=replace(self.design, is_pooled=True))

    def for_class(self, code: int) -> "PredictionSet":
        """The same predictions, with this class as the positive one."""
        truth = replace(self.design.truth, positive=code)
        return replace(self, design=replace(self.design, truth=truth))

    def subset(self, kept: Bools | Ints) -> "PredictionSet":
        """A subset of the predictions, such as one site's, from the same fits."""
        design = self.design.subset(kept)
        return replace(self, design=design, y_pred=self.y_pred[kept], scores=self.scores[kept])
