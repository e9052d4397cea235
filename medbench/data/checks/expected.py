"""The values that new rows may be expected to hold, from what training saw."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.data.training_summary import LevelShares, TrainingSummary

# The share of ordinary rows that may hold a value past the limits, and the least such margin.
_FALSE_ALARMS, _MIN_MARGIN = 0.01, 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Expected:
    """Limits for each column. NaN means not known, and every comparison with it is false."""

    n_rows: int
    gap_shares: Floats
    # A value beyond these is wild. So is a positive one under `least_positive`.
    floor: Floats
    ceiling: Floats
    least_positive: Floats
    # The 1st, 25th, 50th, 75th and 99th percentiles, a row each.
    percentiles: Floats
    levels: dict[int, LevelShares]

    @classmethod
    def of(cls, training: TrainingSummary, columns: Ints, *, any_scale: bool) -> "Expected":
        """Derives the limits. No number is wild for a model that takes `any_scale` of row."""
        n_rows = int(training.class_counts.sum())
        gaps = training.gap_shares[columns]
        percentiles = np.array([training.quantile(x) for x in (0.01, 0.25, 0.5, 0.75, 0.99)])
        low, high = training.low[columns], training.high[columns]
        # A constant column plays no part in a model.
        judged = (high > low) & (not any_scale)
        percentiles = np.where(judged, percentiles[:, columns], np.nan)
        first, q1, median, q3, _ = percentiles
        # Under a tail as heavy as 1/x², one of p columns passes k times the greatest of n values
        # in p/(n·k²) of the rows. This k holds that down.
        k = np.sqrt(len(columns) / _FALSE_ALARMS / np.maximum(n_rows * (1 - gaps), 1)).clip(
            _MIN_MARGIN
        )
        margins = np.maximum([k * (q1 - low), k * (high - q3)], (high - low) * k / 4)
        floor, ceiling = np.where(judged, [low, high], np.nan) + np.nan_to_num(margins) * [
            [-1],
            [1],
        ]
        # The same reasoning on the log scale, where a unit that is too large shows.
        ratio = np.divide(first, median, out=np.full(len(low), np.nan), where=first > 0)
        least_positive = np.where(low >= 0, first * np.minimum(ratio**k, 1 / k), np.nan)
        floor = np.where(low > 0, np.fmax(floor, least_positive), floor)
        levels = {
            new: training.levels[old]
            for new, old in enumerate(columns.tolist())
            if old in training.levels and (judged[new] or np.isnan(low[new]))
        }
        # The next grade up or down is no wild value.
        graded = [index for index in levels if judged[index]]
        floor[graded] = np.minimum(floor, low - _MIN_MARGIN * (high - low))[graded]
        ceiling[graded] = np.maximum(ceiling, high + _MIN_MARGIN * (high - low))[graded]
        least_positive[graded] = np.nan
        return cls(
            n_rows=n_rows,
            gap_shares=gaps,
            floor=floor,
            ceiling=ceiling,
            least_positive=least_positive,
            percentiles=percentiles,
            levels=levels,
        )
