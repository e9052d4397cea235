"""One prediction for each patient, from those of their slices, lesions or visits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from medbench.core.arrays import Ints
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
        self.design = replace(rows.subset(self.first), y_true=self._any(rows.y_true, rows))

    def _any(self, y: Ints, design: Design) -> Ints:
        if design.positive is None:
            return np.asarray(y[self.first])
        has_one = np.logical_or.reduceat(y[self._order] == design.positive, self._starts)
        return np.asarray(np.where(has_one, design.positive, y[self.first]))

    def __call__(
        self, rows: PredictionSet, rule: Aggregate, decisions: Sequence[Decision]
    ) -> PredictionSet:
        """`decisions` are each split's, for the scores as they were reported."""
        design, kind, scores = self.design, rows.kind, rows.scores[self._order]
        if rule == "vote":
            scores, kind = np.eye(design.n_classes)[rows.y_pred[self._order]], "score"
        if rule == "max" and design.positive is not None:
            # The whole row of scores of the patient's most suspicious row.
            owner = np.searchsorted(self._starts, np.arange(len(scores)), "right")
            scores = scores[np.lexsort((-scores[:, design.positive], owner))[self._starts]]
        elif rule == "max":
            scores, kind = np.maximum.reduceat(scores, self._starts), "score"
        else:
            sizes = np.diff(self._starts, append=len(scores))
            scores = np.add.reduceat(scores, self._starts) / sizes[:, None]
        if rule == "vote":
            # A tied vote is positive.
            is_positive = np.arange(design.n_classes) == design.positive
            y_pred = np.where(is_positive, scores + 1e-9, scores).argmax(axis=1)
        else:
            parts = np.split(scores, np.searchsorted(design.split, np.arange(1, design.n_splits)))
            y_pred = np.concatenate(
                [decide(x)[0] for decide, x in zip(decisions, parts, strict=True)]
            )
        if rows.kind == "vote" and rule == "max":
            kind = "vote"
        return PredictionSet(design, y_pred, scores, kind)
