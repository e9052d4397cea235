"""Brings columns to a common range, learned from the training rows."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.method import Needs, Scaling
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted


@dataclass(kw_only=True, eq=False)
class Scale(Reducer, tag="scale"):
    """x ← (x − origin)/unit. Categories pass through, and a constant column becomes 0."""

    to: Scaling = "standard"

    origin_: Annotated[Floats, "features"] = fitted()
    factor_: Annotated[Floats, "features"] = fitted()

    @property
    def needs(self) -> Needs:
        return Needs(missing=True, categories=True, unlabelled=True)

    def _fit(self, data: Samples) -> Columns:
        if self.to == "standard":
            origin, unit = _mean_and_deviation(data.X)
            if data.columns.indicators is not None:
                # By its own deviation, a rare level would outweigh every other column.
                unit[data.columns.indicators & (unit > 0)] = 0.5
        else:
            low, high = np.fmin.reduce(data.X), np.fmax.reduce(data.X)
            origin, unit = low, high - low
            if self.to == "symmetric":
                origin, unit = (low + high) / 2, unit / 2
        origin, unit = np.nan_to_num(origin), np.nan_to_num(unit)
        # Rounding leaves a constant column a spread near 1e-16 of its value.
        unit[unit <= 1e-13 * np.abs(origin)] = 0
        untouched = data.columns.categorical | (self.to == "none")
        origin[untouched], unit[untouched] = 0, 1
        self.origin_ = origin
        self.factor_ = np.divide(1, unit, out=np.zeros_like(unit), where=unit > 0)
        return replace(data.columns, origin=origin, unit=unit)

    def _transform(self, X: Floats) -> Floats:
        scaled: Floats = X - self.origin_
        scaled *= self.factor_
        return scaled


def _mean_and_deviation(X: Floats) -> tuple[Floats, Floats]:
    mean = X.mean(axis=0)
    if np.isnan(mean).any():
        observed = np.ma.masked_invalid(X)
        return observed.mean(axis=0).filled(0), observed.std(axis=0).filled(0)
    squares = np.zeros(X.shape[1])
    for rows in row_blocks(len(X), X.shape[1], 100_000):
        centred = X[rows] - mean
        squares += np.einsum("ij,ij->j", centred, centred)
    return mean, np.sqrt(squares / len(X))
