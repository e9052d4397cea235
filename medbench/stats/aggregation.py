"""One prediction for each patient, from those of their slices, lesions or visits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.truth import Truth
from medbench.stats.balancing import Decision
from medbench.stats.predictions import Design, PredictionSet

Aggregate = Literal["mean", "max", "vote"]


class ByPatient:
    """Merges each patient's rows within each split. A patient is positive if any row is."""

    def __init__(self, rows: Design, patient: Ints) -> None:
        keys = rows.split.astype(np.int64) * (int(patient.max()) + 1) + patient
        self._order = np.argsort(keys, kind="stable")
        self._starts = np.flatnonzero(np.diff(keys[self._order], prepend=-1))
        # Each patient's first prediction.
        self.first = self._order[self._starts]
        self.design = replace(rows.subset(self.first), truth=self._merged(rows.truth))

    def _merged(self, rows: Truth) -> Truth:
        truth = rows.take(self.first)
        if truth.positive is None:
            return truth
        has_one = np.logical_or.reduceat(rows.is_positive[self._order], self._starts)
        return replace(truth, codes=np.where(has_one, truth.positive, truth.codes))

    def __call__(
        self, rows: PredictionSet, rule: Aggregate, decisions: Sequence[Decision]
    ) -> PredictionSet:
        """Merges the rows' scores, and decides on them by each split's rule."""
        design, kind, scores = self.design, rows.kind, rows.scores[self._order]
        if rule == "vote":
            scores, kind = np.eye(design.truth.n_classes)[rows.y_pred[self._order]], "score"
        if rule == "max" and design.truth.positive is not None:
            # The whole row of scores of the patient's most suspicious row.
            owner = np.searchsorted(self._starts, np.arange(len(scores)), "right")
            scores = scores[np.lexsort((-scores[:, design.truth.positive], owner))[self._starts]]
        elif rule == "max":
            scores, kind = np.maximum.reduceat(scores, self._starts), "score"
        else:
            sizes = np.diff(self._starts, append=len(scores))
            scores = np.add.reduceat(scores, self._starts) / sizes[:, None]
        if rule == "vote":
            # A tied vote is positive.
            is_positive = np.arange(design.truth.n_classes) == design.truth.positive
            y_pred = np.where(is_positive, scores + 1e-9, scores).argmax(axis=1)
        else:
            parts = np.split(scores, np.searchsorted(design.split, np.arange(1, design.n_splits)))
            y_pred = np.concatenate(
                [decide(x)[0] for decide, x in zip(decisions, parts, strict=True)]
            )
        if rows.kind == "vote" and rule == "max":
            kind = "vote"
        return PredictionSet(design, y_pred, scores, kind)
