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
        self.tp = np.diagonal(matrices, axis1=-2, axis2=-1)
        self.fn, self.fp = matrices.sum(axis=-1) - self.tp, matrices.sum(axis=-2) - self.tp
        self.n_rows = (self.tp + self.fn).sum(axis=-1)
        self.tn = self.n_rows[..., None] - self.tp - self.fn - self.fp

    @cached_property
    def tested(self) -> Bools:
        tested: Bools = self.tp + self.fn > 0
        return tested

    def counts(self) -> dict[str, Floats]:
        return {"tp": self.tp, "fn": self.fn, "fp": self.fp, "tn": self.tn}


class RocSteps:
    """A step is a run of tied scores within one part. Scores are never compared across parts.

    `positives` and `negatives` count a step's rows, and `tp` and `fp` count those at or above
    it. With `weights` (rows × resamples) each has a column for each resample.
    """

    def __init__(
        self, score: Floats, is_positive: Bools, part: Ints, n_parts: int, weights: Floats | None
    ) -> None:
        order = np.lexsort((-score, part))
        score, part, is_positive = score[order], part[order], is_positive[order]
        new_part = np.r_[True, part[1:] != part[:-1]]
        starts = np.flatnonzero(new_part | np.r_[True, score[1:] != score[:-1]])
        # The curve is flat along a run of negatives, so one step serves for the whole run.
        rises = np.logical_or.reduceat(is_positive, starts)
        starts = starts[rises | np.r_[True, rises[:-1]] | new_part[starts]]
        self._first = np.flatnonzero(new_part[starts])
        self._parts, self._n_parts = part[starts[self._first]], n_parts
        first_of_step = self._first[new_part[starts].cumsum() - 1]

        def count(among: Bools) -> tuple[Floats, Floats]:
            n_before = np.r_[0, among.cumsum()][np.r_[starts, len(among)]]
            running = n_before[:, None].astype(float)
            if weights is not None:
                sums = np.zeros((n_before[-1] + 1, weights.shape[1]))
                np.cumsum(weights[order[among]], axis=0, out=sums[1:])
                running = sums[n_before]
            above = running[1:] - running[first_of_step] if n_parts > 1 else running[1:]
            return np.diff(running, axis=0), above

        (self.positives, self.tp), (self.negatives, self.fp) = map(
            count, (is_positive, ~is_positive)
        )
        self.n_positives, self.n_negatives = self.total(self.positives), self.total(self.negatives)

    def total(self, values: Floats) -> Floats:
        """The sum over each part's steps."""
        if self._n_parts == 1:
            return np.asarray(values.sum(axis=0, keepdims=True))
        sums = np.zeros((self._n_parts, values.shape[1]))
        sums[self._parts] = np.add.reduceat(values, self._first)
        return sums
