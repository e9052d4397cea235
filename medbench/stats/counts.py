"""The counts behind the measures: confusion matrices, and the steps of ROC curves."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.truth import Truth


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    """Divides top by bottom, with NaN, never 0, where that is undefined."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    quotient: Floats = np.divide(top, bottom, out=np.full(shape, np.nan), where=bottom > 0)
    return quotient


def defined_mean(values: Floats, axis: int = -1) -> Floats:
    """The mean of the values that are not NaN."""
    return ratio(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


class Confusion:
    """The counts of each class against the rest, on the last axis, for any stack of matrices."""

    def __init__(self, matrices: Floats) -> None:
        self.tp: Floats = np.diagonal(matrices, axis1=-2, axis2=-1)
        self.fn: Floats = matrices.sum(axis=-1) - self.tp
        self.fp: Floats = matrices.sum(axis=-2) - self.tp

    @cached_property
    def n_rows(self) -> Floats:
        return np.asarray((self.tp + self.fn).sum(axis=-1))

    @cached_property
    def tn(self) -> Floats:
        rest = self.n_rows[..., None] - self.tp - self.fn - self.fp
        # Fractional weights leave a rounding error where there are no true negatives.
        return np.where(np.abs(rest) > 1e-12 * self.n_rows[..., None], rest, 0)

    @cached_property
    def tested(self) -> Bools:
        return self.tp + self.fn > 0

    def counts(self) -> dict[str, Floats]:
        return {"tp": self.tp, "fn": self.fn, "fp": self.fp, "tn": self.tn}


class RocSteps:
    """One class's ROC curve in each part, as steps: runs of tied scores within one part.

    `positives` and `negatives` are a step's weights, and `tp` and `fp` those at or above it.
    """

    def __init__(self, scores: Floats, truth: Truth, code: int, part: Ints, n_parts: int) -> None:
        # Tied rows may come in any order, so this serves, at a fifth of the time of `np.lexsort`.
        order = np.argsort(-scores[:, code])
        narrow = part.astype(np.min_scalar_type(n_parts))
        self._order = order = order[np.argsort(narrow[order], kind="stable")]
        score, part, self._weights = scores[order, code], part[order], truth.weights[order]
        self._is_positive = truth.codes[order] == code
        is_first = np.r_[True, (score[1:] != score[:-1]) | (part[1:] != part[:-1])]
        self._step, self.part, self.n_parts = is_first.cumsum() - 1, part[is_first], n_parts
        self.positives, self.negatives = self._by_step(self._weights)

    def _by_step(self, values: Floats | Bools) -> list[Floats]:
        """Each step's sum of the values of its positive rows, and of its negative rows."""
        kinds = (self._is_positive, ~self._is_positive)
        return [np.asarray(np.bincount(self._step, values * rows)) for rows in kinds]

    def drawn(self, counts: Floats, positive: bool) -> tuple[Floats, Ints]:
        """The positive or the negative rows' weights in each draw of `counts`, and their steps."""
        rows = self._is_positive == positive
        return counts[self._order[rows]] * self._weights[rows, None], self._step[rows]

    @cached_property
    def n_positives(self) -> Floats:
        return self.total(self.positives)

    @cached_property
    def n_negatives(self) -> Floats:
        return self.total(self.negatives)

    @cached_property
    def tp(self) -> Floats:
        return self.running(self.positives)

    @cached_property
    def fp(self) -> Floats:
        return self.running(self.negatives)

    def row_counts(self) -> list[Floats]:
        """The numbers of each part's positive and negative rows, however much they weigh."""
        return [self.total(counts) for counts in self._by_step(self._weights > 0)]

    def total(self, values: Floats) -> Floats:
        """The sum over each part's steps."""
        return np.asarray(np.bincount(self.part, values, self.n_parts))

    def running(self, values: Floats) -> Floats:
        """The running sum over a part's steps, down to and including each one."""
        totals = self.total(values)
        return np.asarray(values.cumsum(axis=0) - (totals.cumsum(axis=0) - totals)[self.part])

    def by_row(self, for_positives: Floats, for_negatives: Floats) -> Floats:
        """Each row's weight times its step's value for its class, in the rows' own order."""
        step, values = self._step, np.empty(len(self._order))
        of_step = np.where(self._is_positive, for_positives[step], for_negatives[step])
        values[self._order] = self._weights * of_step
        return values
