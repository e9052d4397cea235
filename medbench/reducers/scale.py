"""Brings columns to a common range, learned from the training rows."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, extremes, row_blocks
from medbench.core.method import Needs, Scaling
from medbench.core.privacy import rounded_outward
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted

# A value is wild when it lies this many times the width of a column's central 90% beyond it.
# For normal data that is 8 SD from the mean.
_WILD = 2


@dataclass(kw_only=True, eq=False)
class Scale(Reducer, tag="scale"):
    """Scaling by x ← (x − origin)/unit. Categories pass through, and a constant becomes 0."""

    needs = Needs(missing=True, categories=True, unlabelled=True)

    to: Scaling = "standard"
    # Wild values set the scale like any other, are left out of setting it, or are clipped too.
    wild: Literal["use", "ignore", "clip"] = "use"
    # A range is rounded outward, so that its ends are no patient's values.
    rounded: bool = False

    origin_: Annotated[Floats, "features"] = fitted()
    factor_: Annotated[Floats, "features"] = fitted()
    # The columns that held wild values in training, and the low and high limit of each.
    clipped_: Annotated[Ints | None, "clipped"] = fitted(default=None)
    limits_: Annotated[Floats | None, "ends × clipped"] = fitted(default=None)

    def _fit(self, data: Samples) -> Columns:
        origin, unit = self._origin_and_unit(data.X)
        self.clipped_ = self.limits_ = None
        if self.wild != "use" and self.to != "decimal":
            moments = (origin, unit) if self.to == "standard" else mean_and_deviation(data.X)
            wild, limits = _wild_columns(data, *moments)
            origin[wild], unit[wild] = self._origin_and_unit(data.X[:, wild].clip(*limits))
            if self.wild == "clip" and len(wild):
                self.clipped_, self.limits_ = wild, limits
        if self.to == "standard" and data.columns.indicators is not None:
            # By its own deviation, a rare level would outweigh every other column.
            unit[data.columns.indicators & (unit > 0)] = 0.5
        # Rounding leaves a constant column a spread near 1e-16 of its value.
        unit[unit <= 1e-13 * np.abs(origin)] = 0
        untouched = data.columns.categorical | (self.to == "none")
        origin[untouched], unit[untouched] = 0, 1
        self.origin_ = origin
        self.factor_ = np.divide(1, unit, out=np.zeros_like(unit), where=unit > 0)
        return replace(data.columns, origin=origin, unit=unit)

    def _origin_and_unit(self, X: Floats) -> tuple[Floats, Floats]:
        if self.to == "standard":
            return mean_and_deviation(X)
        low, high = np.nan_to_num(extremes(X))
        if self.rounded:
            low, high = rounded_outward(low, high)
        if self.to == "decimal":
            largest = np.maximum(high, -low)
            return np.zeros(len(low)), 10 ** np.ceil(np.log10(np.where(largest > 0, largest, 1)))
        return ((low + high) / 2, (high - low) / 2) if self.to == "symmetric" else (low, high - low)

    def _transform(self, X: Floats) -> Floats:
        return self.scaled(X, np.empty_like(X, np.result_type(X, self.origin_)))

    def scaled(self, X: Floats, out: Floats) -> Floats:
        """Writes the scaled values to `out`, which may be X itself."""
        for rows in row_blocks(len(X), X.shape[1], 4 * CACHED_CELLS):
            part = np.subtract(X[rows], self.origin_, out=out[rows])
            if (wild := self.clipped_) is not None and self.limits_ is not None:
                part[:, wild] = part[:, wild].clip(*self.limits_ - self.origin_[wild])
            part *= self.factor_
        return out


def _wild_columns(data: Samples, mean: Floats, deviation: Floats) -> tuple[Ints, Floats]:
    """The columns that hold a wild value, and the limits beyond which a value is wild."""
    X = data.X
    low, high = extremes(X)
    # Only a column whose extreme stands out from its own deviation is worth sorting.
    stands_out = np.maximum(high - mean, mean - low) > min(4, 0.7 * len(X) ** 0.5) * deviation
    coded = data.columns.categorical if data.columns.indicators is None else data.columns.indicators
    suspects = np.flatnonzero(stands_out & ~coded & ~data.columns.categorical)
    ordered = np.sort(X.T[suspects], axis=1)
    last = np.count_nonzero(~np.isnan(ordered), axis=1) - 1
    skipped, each = np.ceil(0.05 * last).astype(int), np.arange(len(suspects))
    bottom, top = ordered[each, skipped], ordered[each, last - skipped]
    limits = np.array([bottom - _WILD * (top - bottom), top + _WILD * (top - bottom)])
    # In a column that is nearly constant, the few other values are all that it says.
    wild = (
        (top > bottom) & (last >= 9) & ((low[suspects] < limits[0]) | (high[suspects] > limits[1]))
    )
    return suspects[wild], limits[:, wild]


def mean_and_deviation(X: Floats) -> tuple[Floats, Floats]:
    mean = X.mean(axis=0)
    if np.isnan(mean).any():
        observed = np.ma.masked_invalid(X)
        return observed.mean(axis=0).filled(0), observed.std(axis=0).filled(0)
    squares = np.zeros(X.shape[1])
    for rows in row_blocks(len(X), X.shape[1], 100_000):
        centred = X[rows] - mean
        squares += np.einsum("ij,ij->j", centred, centred)
    return mean, np.sqrt(squares / len(X))
