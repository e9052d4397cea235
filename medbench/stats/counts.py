"""What measures are computed from: confusion matrices, and the steps of ROC curves."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import Bools, Floats, Ints


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """NaN, never 0, where it is undefined."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    quotient: Floats = np.divide(top, bottom, out=np.full(shape, np.nan), where=bottom > 0)
    return quotient


def defined_mean(values: Floats, axis: int = -1) -> Floats:
    """The mean of the values that are not NaN."""
    return ratio(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


def confusion_matrices(
    y_true: Ints, y_pred: Ints, n_classes: int, part: Ints | int = 0, n_parts: int = 1
) -> Floats:
    """Parts × true class × predicted class, where `part` gives each prediction's part."""
    cells = (np.asarray(part, dtype=np.intp) * n_classes + y_true) * n_classes + y_pred
    counts = np.bincount(cells, minlength=n_parts * n_classes**2)
    return counts.reshape(n_parts, n_classes, n_classes).astype(float)


class Confusion:
    """Each class against the rest, along the last axis, for any stack of confusion matrices."""

    def __init__(self, matrices: Floats) -> None:
        self.tp: Floats = np.diagonal(matrices, axis1=-2, axis2=-1)
        self.fn: Floats = matrices.sum(axis=-1) - self.tp
        self.fp: Floats = matrices.sum(axis=-2) - self.tp

    @cached_property
    def n_rows(self) -> Floats:
        return np.asarray((self.tp + self.fn).sum(axis=-1))

    @cached_property
    def tn(self) -> Floats:
        return self.n_rows[..., None] - self.tp - self.fn - self.fp

    @cached_property
    def tested(self) -> Bools:
        return self.tp + self.fn > 0.5

    def counts(self) -> dict[str, Floats]:
        return {"tp": self.tp, "fn": self.fn, "fp": self.fp, "tn": self.tn}


class RocSteps:
    """A step is a run of tied scores within one part. Scores are never compared across parts.

    `positives` and `negatives` count a step's rows, and `tp` and `fp` those at or above it.
    """

    def __init__(self, score: Floats, is_positive: Bools, part: Ints, n_parts: int) -> None:
        self._order = order = np.lexsort((-score, part))
        score, part, self._is_positive = score[order], part[order], is_positive[order]
        self._is_first = np.r_[True, (score[1:] != score[:-1]) | (part[1:] != part[:-1])]
        starts = np.flatnonzero(self._is_first)
        self.part, self._n_parts = part[starts], n_parts
        self.positives = np.add.reduceat(self._is_positive.astype(float), starts)
        self.negatives = np.diff(starts, append=len(score)) - self.positives
        self.n_positives, self.n_negatives = self.total(self.positives), self.total(self.negatives)
        self.tp, self.fp = self.running(self.positives), self.running(self.negatives)

    def total(self, values: Floats) -> Floats:
        """The sum over each part's steps."""
        return np.asarray(np.bincount(self.part, values, self._n_parts))

    def running(self, values: Floats) -> Floats:
        """For each step, the sum over its part's steps down to and including it."""
        totals = self.total(values)
        return np.asarray(values.cumsum() - (totals.cumsum() - totals)[self.part])

    def by_row(self, for_positives: Floats, for_negatives: Floats) -> Floats:
        """Each row's value, in the rows' own order, from its step's two values."""
        step, values = self._is_first.cumsum() - 1, np.empty(len(self._order))
        values[self._order] = np.where(self._is_positive, for_positives[step], for_negatives[step])
        return values
