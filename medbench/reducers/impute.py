"""Fills missing values with the training median, or the commonest level."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.method import Needs
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted


def medians(X: Floats) -> Floats:
    """Of each column's observed values; 0 for a column that has none."""
    ordered = np.array(X.T, order="C")
    ordered.sort(axis=1)
    observed = len(X) - np.isnan(X).sum(axis=0)
    column = np.arange(X.shape[1])
    middle = ordered[column, (observed - 1) // 2] / 2 + ordered[column, observed // 2] / 2
    return np.where(observed > 0, middle, 0.0)


@dataclass(kw_only=True, eq=False)
class Impute(Reducer, tag="impute"):
    """A level that training never saw counts as missing."""

    fill_: Annotated[Floats, "features"] = fitted()
    seen_: dict[int, Floats] = fitted()

    @property
    def needs(self) -> Needs:
        return Needs(missing=True, categories=True, unlabelled=True)

    def _fit(self, data: Samples) -> Columns:
        self.fill_ = medians(data.X)
        self.seen_ = {}
        for column in data.columns.levels:
            codes = data.X[:, column]
            self.seen_[column], counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
            if len(counts):
                self.fill_[column] = self.seen_[column][counts.argmax()]
        return replace(data.columns, complete=True)

    def _transform(self, X: Floats) -> Floats:
        absent = np.isnan(X)
        for column, seen in self.seen_.items():
            absent[:, column] = ~np.isin(X[:, column], seen)
        return np.where(absent, self.fill_, X) if absent.any() else X
