"""A linear model's equation: as it was fitted, and in the user's own units."""

from dataclasses import dataclass

import numpy as np
import scipy

from medbench.core.arrays import Floats, Ints
from medbench.core.samples import Columns
from medbench.core.splines import Spline
from medbench.core.state import Saved


@dataclass(frozen=True, eq=False)
class Pooling(Saved, tag="pooling"):
    """What Rubin's rules add to a fit that is the mean over several imputations."""

    count: int
    # The part of the covariance that comes from the imputations' differing.
    between: Floats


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
    # Rubin's, after multiple imputation. Otherwise the estimates are taken to be normal.
    degrees_of_freedom: Floats | None = None

    def margins(self) -> Floats:
        """Half the width of each coefficient's 95% Wald interval."""
        freedom, special = self.degrees_of_freedom, scipy.special
        factor = special.ndtri(0.975) if freedom is None else special.stdtrit(freedom, 0.975)
        return np.asarray(factor * self.standard_errors)

    def interval(self) -> tuple[Floats, Floats]:
        return self.coefficients - self.margins(), self.coefficients + self.margins()


def term_names(columns: Columns, splines: tuple[Spline, ...]) -> list[str]:
    return [*columns.names.tolist(), *(name for x in splines for name in x.names(columns))]


def term_columns(columns: Columns, splines: tuple[Spline, ...]) -> Ints:
    """The column that each term comes from."""
    bent = [x.column for x in splines for _ in x.knots[2:]]
    return np.array([*range(len(columns)), *bent], dtype=np.intp)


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
    pooling: Pooling | None = None

    def in_user_units(self, columns: Columns) -> Equation:
        """Undoes the scaling of `columns`."""
        weights, intercept, splines = self.weights, self.intercept, self.splines
        origin = np.zeros(len(columns)) if columns.origin is None else columns.origin
        unit = np.ones(len(columns)) if columns.unit is None else columns.unit
        # A spline's terms take their column's unit, and no shift moves them.
        units = unit[term_columns(columns, splines)]
        shifts = np.append(origin, np.zeros(len(units) - len(origin)))
        factors = np.divide(1, units, out=np.zeros_like(units), where=units > 0)
        slopes = (weights[1:] - weights[0]) * factors
        coefficients = np.column_stack([slopes, intercept[1:] - intercept[0] - slopes @ shifts])
        width, to_intercept = coefficients.shape[1], np.append(-shifts * factors, 1)

        def variances(covariance: Floats) -> Floats:
            by_class = []
            for index, slope in enumerate(slopes):
                block = covariance[index * width :, index * width :][:width, :width]
                # A term that was left out is exactly 0, and adds nothing to the intercept.
                used = np.append(slope != 0, True) & (to_intercept != 0)
                variance = to_intercept[used] @ block[np.ix_(used, used)] @ to_intercept[used]
                by_class.append(np.append(block.diagonal()[:-1] * factors**2, variance))
            return np.array(by_class)

        errors, freedom = np.full(coefficients.shape, np.nan), None
        if self.covariance is not None:
            errors = np.sqrt(variances(self.covariance))
            if self.pooling is not None:
                share = variances(self.pooling.between) / np.where(errors > 0, errors**2, 1)
                freedom = (self.pooling.count - 1) / np.maximum(share, 1e-4) ** 2
        knots = tuple(
            Spline(x.column, origin[x.column] + unit[x.column] * x.knots) for x in splines
        )
        names = [*term_names(columns, splines), "intercept"]
        return Equation(names, coefficients, errors, knots, freedom)
