"""The usual transform for raw sequencing counts."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.errors import FitError
from medbench.core.method import Needs
from medbench.core.options import Positive
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted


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
