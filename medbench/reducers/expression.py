"""Transforms of gene expression. Categories pass through them.

`log2` suits raw intensities and `cpm` raw sequencing counts. `rank` removes differences of scale
between arrays.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, row_blocks
from medbench.core.errors import FitError
from medbench.core.method import Needs
from medbench.core.options import Positive
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted
from medbench.stats.ranks import midranks


@dataclass(kw_only=True, eq=False)
class Log2(Reducer, tag="log2"):
    """Log transform: replaces each number x by log₂ max(x, floor).

    With `floor: auto`, a column's floor is half its smallest positive training value, rounded down
    to a power of 2. It is 1 for intensities less a background: a column with negative values and
    a mean over 10.
    """

    needs = Needs(missing=True, categories=True, unlabelled=True)

    floor: Annotated[Positive | Literal["auto"], "Smaller values are raised to this first."] = (
        "auto"
    )

    categorical_: Annotated[Bools, "features"] = fitted()
    floors_: Annotated[Floats | None, "features"] = fitted(default=None)

    @property
    def rowwise(self) -> bool:
        return self.floor != "auto"

    def _fit(self, data: Samples) -> Columns:
        self.categorical_, X = data.columns.categorical, data.X
        if self.floor == "auto":
            smallest = X.min(axis=0, where=X > 0, initial=np.inf)
            intensities = (X < 0).any(axis=0) & (np.nansum(X, axis=0) > 10 * len(X))
            # Rounded, so that no patient's value can be read from a saved model.
            floors = 2 ** np.floor(np.log2(smallest / 2))
            self.floors_ = np.where(intensities | np.isinf(smallest), 1, floors)
        return replace(data.columns, image_shape=None)

    def _transform(self, X: Floats) -> Floats:
        floor = self.floors_ if self.floor == "auto" else self.floor
        assert floor is not None
        return np.where(self.categorical_, X, np.log2(np.maximum(X, floor)))


@dataclass(kw_only=True, eq=False)
class CPM(Reducer, tag="cpm"):
    """Log counts per million: replaces each count x by log₂(10⁶·x / its row's total + offset).

    The offset is added after dividing, so that a zero says nothing of a sample's depth.
    """

    needs = Needs(missing=True, categories=True, unlabelled=True)
    rowwise = True

    offset: Annotated[Positive, "Added to the counts per million before the logarithm."] = 1.0

    categorical_: Annotated[Bools, "features"] = fitted()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def _fit(self, data: Samples) -> Columns:
        self.categorical_ = data.columns.categorical
        _check_counts(data.X)
        return replace(data.columns, image_shape=None)

    def _transform(self, X: Floats) -> Floats:
        _check_counts(X)
        totals = np.nansum(X, axis=1, keepdims=True, where=~self.categorical_)
        logs = np.log2(X * (1e6 / np.where(totals > 0, totals, 1)) + self.offset)
        return np.where(self.categorical_, X, logs)


def _check_counts(X: Floats) -> None:
    if (X < 0).any():
        raise FitError("Negative values in data: `cpm` takes raw counts. Are these logs already?")


@dataclass(kw_only=True, eq=False)
class Rank(Reducer, tag="rank"):
    """Within-sample ranks: each number's rank in its row, over the row's observed count."""

    rowwise = True
    needs = Needs(missing=True, categories=True, unlabelled=True)

    numeric_: Ints = fitted()

    def _fit(self, data: Samples) -> Columns:
        self.numeric_ = np.flatnonzero(~data.columns.categorical)
        return replace(data.columns, image_shape=None)

    def _transform(self, X: Floats) -> Floats:
        ranked = X.copy()
        for rows in row_blocks(len(X), X.shape[1]) if len(self.numeric_) else ():
            numbers = X[rows].take(self.numeric_, axis=1)
            absent = np.isnan(numbers)
            observed = np.maximum((~absent).sum(axis=1, keepdims=True), 1)
            ranked[rows, self.numeric_] = np.where(absent, np.nan, midranks(numbers) / observed)
        return ranked
