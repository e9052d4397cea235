"""What training saw of each column, in figures that describe no single patient."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.privacy import MIN_PATIENTS, common_levels, rounded_outward
from medbench.core.samples import Samples
from medbench.core.state import Saved

# A number with at most this many values is a code or a grade, and has levels too.
MAX_VALUES = 10

_WIDE = 500
_FINE = np.r_[0.01, np.linspace(0.05, 0.95, 19).round(2), 0.99]
_COARSE = np.array([0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99])


@dataclass(frozen=True, eq=False)
class LevelShares(Saved, tag="level_shares"):
    """A category's codes, or a number's few values. Rare ones are left out."""

    values: Floats
    # Of the rows without a gap. They sum to less than 1 if some values are rare.
    shares: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingSummary(Saved, tag="training_summary"):
    """Columns are the user's own, before any reducer. A figure that cannot be given is NaN."""

    class_counts: Ints
    positive: int | None
    gap_shares: Annotated[Floats, "columns"]
    # Round numbers at or beyond a number's least and greatest values.
    low: Annotated[Floats, "columns"]
    high: Annotated[Floats, "columns"]
    probabilities: Annotated[Floats, "quantiles"]
    quantiles: Annotated[Floats, "columns × quantiles"]
    # For every category and, unless the data are wide, each number with few values.
    levels: dict[int, LevelShares]

    @property
    def is_blank(self) -> bool:
        """Whether it counts no rows. `low` and `high` are then loose, and the rest unknown."""
        return not self.class_counts.any()

    def quantile(self, probability: float) -> Floats:
        """Each column's, at the nearest stored probability."""
        return self.quantiles[:, np.abs(self.probabilities - probability).argmin()]


def summarise(data: Samples, positive: int | None) -> TrainingSummary:
    n_rows, width = data.X.shape
    probabilities = _COARSE if width > _WIDE else _FINE
    repeats = 1 if data.groups is None else int(np.bincount(data.groups).max())
    quantiles, ends = np.empty((width, len(probabilities))), np.empty((2, width))
    counts, has_levels = np.empty(width, dtype=np.intp), data.columns.categorical
    for block in row_blocks(width, n_rows):
        ordered = np.sort(np.ascontiguousarray(data.X[:, block].T), axis=1)
        counts[block] = np.count_nonzero(~np.isnan(ordered), axis=1)
        quantiles[block] = _smoothed_quantiles(ordered, counts[block], probabilities, repeats)
        ends[:, block] = rounded_outward(ordered[:, 0], np.fmax.reduce(ordered, axis=1))
        if width <= _WIDE:
            n_values = 1 + np.count_nonzero(np.diff(ordered) > 0, axis=1)
            has_levels[block] |= (n_values <= MAX_VALUES) & (counts[block] >= 2 * MAX_VALUES)
    withheld = data.columns.categorical | (counts < MIN_PATIENTS)
    for column in np.flatnonzero(~withheld & (counts < MIN_PATIENTS * repeats)):
        withheld[column] = not common_levels(0 * data.X[:, column], 1, data.groups)[0]
    quantiles[withheld] = ends[:, withheld] = np.nan
    return TrainingSummary(
        class_counts=data.class_counts(),
        positive=positive,
        gap_shares=1 - counts / n_rows,
        low=ends[0],
        high=ends[1],
        probabilities=probabilities,
        quantiles=quantiles,
        levels={
            int(x): _level_shares(data.X[:, x], data.groups) for x in np.flatnonzero(has_levels)
        },
    )


def _smoothed_quantiles(
    ordered: Floats, counts: Ints, probabilities: Floats, repeats: int
) -> Floats:
    """Means of neighbouring values, spaced out where a patient has up to `repeats` rows."""
    last = np.maximum(counts - 1, 0)[:, None]
    stride = np.clip(last // (10 * MIN_PATIENTS), 1, repeats)
    span = (MIN_PATIENTS - 1) * stride
    first = np.rint(probabilities * last - span / 2).clip(0, np.maximum(last - span, 0))
    window = [
        np.take_along_axis(ordered, np.minimum(first.astype(np.intp) + x * stride, last), axis=1)
        for x in range(MIN_PATIENTS)
    ]
    # Averaging differences leaves the mean of equal values exact.
    means: Floats = window[0] + np.mean(np.array(window) - window[0], axis=0)
    return means


def _level_shares(column: Floats, groups: Ints | None) -> LevelShares:
    known = ~np.isnan(column)
    values, level, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    common = common_levels(level * 1.0, len(values), None if groups is None else groups[known])
    return LevelShares(values[common], counts[common] / max(int(counts.sum()), 1))
