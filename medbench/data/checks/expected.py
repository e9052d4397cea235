"""The values that new rows may be expected to hold, from what training saw.

This is the one rule for a value that is unusual, or so far out that it gets no prediction. The
calculator is handed its limits.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.data.columns.features import WIDE
from medbench.data.training_summary import LevelShares, TrainingSummary

# The shares of ordinary rows that may hold an unusual value, and a far one.
_UNUSUAL_ROWS, _FAR_ROWS = 0.1, 0.001
# The least margins, as shares of training's range: beyond a measurement, towards zero from a
# positive one, and beyond a grade or a count with few values.
_MARGIN, _MARGIN_TO_ZERO, _GRADE_MARGIN = 0.5, 0.25, 2
# However many the rows, a long tail may reach this many times as far as it did in training.
_TAIL_REACH = 3
# A value must be this many times smaller than the median to be taken for one in a larger unit.
_LARGER_UNIT = 10
# A row of a wide table is on another scale if this share of it lies in training's outer 1%.
_WHOLE_ROW = 0.9


class Limits(NamedTuple):
    """Each column's limits. NaN means not known, and every comparison with it is false."""

    floor: Floats
    ceiling: Floats
    # Where the floor is 0, which may be a real value, the least value above that.
    least_positive: Floats

    def passed_by(self, X: Floats) -> Bools:
        return (self.floor > X) | (self.ceiling < X) | ((X > 0) & (self.least_positive > X))


@dataclass(frozen=True, kw_only=True, eq=False)
class Expected:
    n_rows: int
    gap_shares: Floats
    usual: Limits
    far: Limits
    # The 1st, 25th, 50th, 75th and 99th percentiles, a row each.
    percentiles: Floats
    levels: dict[int, LevelShares]

    @classmethod
    def of(cls, training: TrainingSummary, columns: Ints, *, any_scale: bool | Bools) -> "Expected":
        """Derives the limits. No number is judged where the model takes `any_scale` of row."""
        n_rows, gaps = int(training.class_counts.sum()), training.gap_shares[columns]
        # A constant column plays no part in a model.
        judged = (training.high[columns] > training.low[columns]) & np.logical_not(any_scale)
        percentiles = np.array([training.quantile(x) for x in (0.01, 0.25, 0.5, 0.75, 0.99)])
        levels = {
            new: training.levels[old]
            for new, old in enumerate(columns.tolist())
            if old in training.levels and (judged[new] or np.isnan(training.low[old]))
        }
        usual, far = (
            Limits(*np.where(judged, np.array(x)[:, columns], np.nan))
            for x in _limits(training, len(columns))
        )
        return cls(
            n_rows=n_rows,
            gap_shares=gaps,
            usual=usual,
            far=far,
            percentiles=np.where(judged, percentiles[:, columns], np.nan),
            levels=levels,
        )

    @property
    def most_empty(self) -> float:
        """The share of a row that may be empty: half way from training's share to all of it."""
        return float(1 + np.nan_to_num(self.gap_shares).sum() / max(len(self.gap_shares), 1)) / 2

    def unusual_values(self, X: Floats) -> Bools:
        """Which values deserve a warning. Among thousands of genes some always would."""
        return self.usual.passed_by(X) if X.shape[1] <= WIDE else np.zeros(X.shape, dtype=bool)

    def far_values(self, X: Floats) -> Bools:
        """Which values are so far outside training's range that their row gets no prediction."""
        far = self.far.passed_by(X)
        if X.shape[1] > WIDE:
            outer = (self.percentiles[0] > X) | (self.percentiles[-1] < X)
            far |= outer & (outer.mean(axis=1, keepdims=True) > _WHOLE_ROW)
        return far


def _limits(training: TrainingSummary, n_read: int) -> tuple[Limits, Limits]:
    """The usual and the far limits of all columns, for a model that reads `n_read` of them."""
    low, high, unknown = training.low, training.high, np.full(len(training.low), np.nan)
    if training.is_blank:
        return Limits(unknown, unknown, unknown), Limits(low, high, unknown)
    n = np.maximum(training.class_counts.sum() * (1 - training.gap_shares), 1)
    first, q1, median, q3 = (training.quantile(x) for x in (0.01, 0.25, 0.5, 0.75))
    span, chances = high - low, max(n_read, 1)

    def steps(rows: float, least: float) -> Floats:
        """Steps past the range, each as long as that from the median to the range's end.

        Under an exponential tail of any rate, a new value passes k such steps beyond the greatest
        of n values about once in (n/2)^(k + 1) rows. On the log scale, so does any power law's.
        """
        needed: Floats = np.log(chances / rows) / np.log(np.maximum(n / 2, 2)) - 1
        return needed.clip(min=least)

    k = steps(_UNUSUAL_ROWS, 0)
    usual = Limits(low - k * (median - low), high + k * (high - median), unknown)

    # Under a tail as heavy as 1/x², a new value reaches r times as far in 1/(n·r²) of the rows.
    reach = np.maximum(np.sqrt(chances / _FAR_ROWS / n), _TAIL_REACH)
    below, above = reach * (q1 - low), reach * (high - q3)
    # A positive measurement shows its own tail, in ratios: long for CRP, and short for sodium.
    k, centre = steps(_FAR_ROWS, 1), np.where((low >= 0) & (median > 0), median, np.nan)
    lowest = np.where(low > 0, low, first**2 / centre)
    with np.errstate(over="ignore"):
        above = np.fmin(above, high * ((high / centre) ** k - 1))
    least = lowest * (lowest / centre) ** k
    is_graded = np.isin(np.arange(len(low)), list(training.levels))
    margin = np.where(is_graded, _GRADE_MARGIN, _MARGIN) * span
    floor = low - np.maximum(below, margin)
    # What was never negative cannot be, and the next grade down is nothing far.
    to_zero = np.where(is_graded, floor, np.fmin(least, low - _MARGIN_TO_ZERO * span))
    floor = np.where(low >= 0, np.maximum(to_zero, 0), floor)
    ceiling = high + np.maximum(above, margin)
    least = np.where(is_graded, np.nan, np.minimum(least, centre / _LARGER_UNIT))
    if len(low) <= WIDE:
        return usual, Limits(floor, ceiling, least)
    # Genes share one scale, on which any of them may be switched on or off.
    floor = np.minimum(floor, np.fmin.reduce(low))
    ceiling = np.maximum(ceiling, np.fmax.reduce(high))
    return usual, Limits(floor, ceiling, unknown)
