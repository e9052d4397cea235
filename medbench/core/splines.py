"""Restricted cubic splines, as in Harrell's "Regression Modeling Strategies".

With knots t₁…tₖ, a column x gains the k − 2 terms

    sⱼ(x) = [(x − tⱼ)₊³ − (x − tₖ₋₁)₊³·(tₖ − tⱼ)/(tₖ − tₖ₋₁) + (x − tₖ)₊³·(tₖ₋₁ − tⱼ)/(tₖ − tₖ₋₁)]
            / (tₖ − t₁)²

so its curve is straight beyond the outer knots, and each term has the unit of x.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import FitError, suggestion
from medbench.core.names import matching
from medbench.core.samples import Columns
from medbench.core.state import Saved

# By the number of knots, the quantile of the first. The others are evenly spaced quantiles.
_OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}
# One value of this share is a pile. In a small sample, the outer knots are this far from the ends.
_PILE, _SMALL, _FROM_THE_END = 0.05, 100, 5


@dataclass(frozen=True, eq=False)
class Spline(Saved, tag="spline"):
    column: int
    knots: Floats

    def names(self, columns: Columns) -> list[str]:
        """The terms' names. age′ and age″ are written age' and age'', as R's rms does."""
        return [columns.names[self.column] + "'" * j for j in range(1, len(self.knots) - 1)]

    def terms(self, X: Floats) -> Floats:
        t, x = self.knots, X[:, self.column, None]
        # Past the last knot the cubes cancel, so the straight line is continued by its slope.
        cubes = np.maximum(np.minimum(x, t[-1]) - t[:-1], 0) ** 3
        inside = cubes[:, :-1] - cubes[:, -1:] * (t[-1] - t[:-2]) / (t[-1] - t[-2])
        beyond = np.maximum(x - t[-1], 0) * 3 * (t[-1] - t[:-2]) * (t[-2] - t[:-2])
        terms: Floats = (inside + beyond) / (t[-1] - t[0]) ** 2
        return terms


def spline_columns(patterns: Sequence[str], columns: Columns, *, strict: bool) -> list[int]:
    """The positions of the named columns, among those that hold a measured number."""
    coded = columns.categorical if columns.indicators is None else columns.indicators
    numeric = np.flatnonzero(~coded)
    names, positions = columns.names[numeric].tolist(), set[int]()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        matches = matching(pattern, names)
        if strict and not matches:
            hint = suggestion(pattern, names)
            raise FitError(f"`splines`: no numeric feature matches '{pattern}'. {hint}")
        positions.update(numeric[matches].tolist())
    return sorted(positions)


def harrell_knots(values: Floats, count: int) -> Floats:
    """Places knots as Hmisc's `rcspline.eval` does. Those that fall on one value count once."""
    distinct, sizes = np.unique(values, return_counts=True)
    if len(distinct) <= count + 2:
        return distinct[1:-1]
    # A pile at either end, such as the zeros of pack-years, gets one knot beside it.
    piles = sizes >= _PILE * len(values)
    low, high = piles[[0, -1]] & ~piles[1:-1].any()
    rest = np.sort(values[(~low | (values > distinct[1])) & (~high | (values < distinct[-2]))])
    outer, n_free = _OUTER_QUANTILE[count], count - int(low) - int(high)
    shares = np.linspace(outer if n_free > 2 else 0.5, 1 - outer, n_free)
    knots = np.quantile(rest, shares)
    if len(np.unique(knots)) < min(n_free, 3):
        knots = np.quantile(rest, np.linspace(outer, 1 - outer, 2 * n_free))
    if n_free > 1 and _FROM_THE_END <= len(rest) < _SMALL:
        knots[0] = knots[0] if low else rest[_FROM_THE_END - 1]
        knots[n_free - 1] = knots[n_free - 1] if high else rest[-_FROM_THE_END]
    return np.unique(np.r_[knots, distinct[[1, -2]][[low, high]]])
