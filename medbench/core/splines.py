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
    """Places knots at Harrell's quantiles. Those that fall on one value count once."""
    outer = _OUTER_QUANTILE[count]
    return np.unique(np.quantile(values, np.linspace(outer, 1 - outer, count)))
