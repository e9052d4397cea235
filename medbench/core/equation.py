"""A linear model's equation: as it was fitted, and in the user's own units."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.samples import Columns
from medbench.core.splines import Spline


@dataclass(frozen=True, eq=False)
class Equation:
    """Each later class's log odds against the first class, as Σ coefficient·term."""

    # The columns, each spline's terms, and "intercept".
    terms: list[str]
    # Classes but the first × terms.
    coefficients: Floats
    # NaN where there is none: under a penalty, separation or collinearity.
    standard_errors: Floats
    # Their knots are in the user's units.
    splines: tuple[Spline, ...]

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Wald's interval for each coefficient."""
        margin = NormalDist().inv_cdf((1 + level) / 2) * self.standard_errors
        return self.coefficients - margin, self.coefficients + margin


def term_names(columns: Columns, splines: tuple[Spline, ...]) -> list[str]:
    return [*columns.names.tolist(), *(name for x in splines for name in x.names(columns))]


@dataclass(frozen=True, eq=False)
class LinearForm:
    """Each class's log odds as a weighted sum of the prepared columns and their splines' terms."""

    # Classes × terms.
    weights: Floats
    intercept: Floats
    splines: tuple[Spline, ...] = ()
    # Of the log odds against the first class. It is the sandwich estimate if `is_robust`.
    covariance: Floats | None = None
    is_robust: bool = False

    def in_user_units(self, columns: Columns) -> Equation:
        """Undoes the scaling of `columns`."""
        weights, intercept, splines = self.weights, self.intercept, self.splines
        origin = np.zeros(len(columns)) if columns.origin is None else columns.origin
        unit = np.ones(len(columns)) if columns.unit is None else columns.unit
        # A spline's terms take their column's unit, and no shift moves them.
        bent = [x.column for x in splines for _ in x.knots[2:]]
        shifts, units = np.append(origin, np.zeros(len(bent))), np.append(unit, unit[bent])
        factors = np.divide(1, units, out=np.zeros_like(units), where=units > 0)
        slopes = (weights[1:] - weights[0]) * factors
        coefficients = np.column_stack([slopes, intercept[1:] - intercept[0] - slopes @ shifts])
        errors = np.full(coefficients.shape, np.nan)
        if self.covariance is not None:
            width, to_intercept = coefficients.shape[1], np.append(-shifts * factors, 1)
            for index, slope in enumerate(slopes):
                block = self.covariance[index * width :, index * width :][:width, :width]
                # A term that was left out is exactly 0, and adds nothing to the intercept.
                used = np.append(slope != 0, True) & (to_intercept != 0)
                variance = to_intercept[used] @ block[np.ix_(used, used)] @ to_intercept[used]
                errors[index] = np.sqrt(np.append(block.diagonal()[:-1] * factors**2, variance))
        knots = tuple(
            Spline(x.column, origin[x.column] + unit[x.column] * x.knots) for x in splines
        )
        return Equation([*term_names(columns, splines), "intercept"], coefficients, errors, knots)
