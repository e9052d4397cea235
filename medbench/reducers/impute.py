"""Fills missing values with the training median, or the commonest level."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.method import Needs
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted

_MIN_GAPS = 5


def medians(X: Floats) -> Floats:
    """The median of each column's observed values, or 0 for a column that has none."""
    ordered = np.array(X.T, order="C")
    ordered.sort(axis=1)
    observed = len(X) - np.isnan(X).sum(axis=0)
    column = np.arange(X.shape[1])
    middle = ordered[column, (observed - 1) // 2] / 2 + ordered[column, observed // 2] / 2
    return np.where(observed > 0, middle, 0.0)


@dataclass(kw_only=True, eq=False)
class Impute(Reducer, tag="impute"):
    """Median or mode imputation. A level that training never saw counts as missing."""

    needs = Needs(missing=True, categories=True, unlabelled=True)

    # Add a column of 0 and 1 for each column with enough gaps to learn from.
    indicate: bool = False

    indicated_: Ints | None = fitted(default=None)
    fill_: Annotated[Floats, "features"] = fitted()
    seen_: dict[int, Floats] = fitted()

    def _fit(self, data: Samples) -> Columns:
        self.fill_ = medians(data.X)
        self.seen_ = {}
        for column in data.columns.levels:
            codes = data.X[:, column]
            self.seen_[column], counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
            if len(counts):
                self.fill_[column] = self.seen_[column][counts.argmax()]
        self.indicated_ = _informative_gaps(data.X) if self.indicate else None
        columns = replace(data.columns, complete=True)
        if self.indicated_ is None:
            return columns
        names = np.append(columns.names, np.strings.add(columns.names[self.indicated_], "=missing"))
        indicators = np.arange(len(names)) >= len(columns)
        if columns.indicators is not None:
            indicators[: len(columns)] = columns.indicators
        always = np.append(columns.is_always, np.zeros(len(self.indicated_), dtype=bool))
        return Columns(names, columns.levels, complete=True, indicators=indicators, always=always)

    def _transform(self, X: Floats) -> Floats:
        absent = np.isnan(X)
        for column, seen in self.seen_.items():
            absent[:, column] = ~np.isin(X[:, column], seen)
        filled = np.where(absent, self.fill_, X) if absent.any() else X
        if self.indicated_ is None:
            return filled
        return np.hstack([filled, absent[:, self.indicated_]])


def _informative_gaps(X: Floats) -> Ints | None:
    """Columns with enough gaps and enough values. Of those that share their gaps, the first."""
    absent = np.isnan(X)
    n_gaps = absent.sum(axis=0)
    enough = np.flatnonzero(np.minimum(n_gaps, len(X) - n_gaps) >= max(_MIN_GAPS, len(X) / 100))
    first = {absent[:, column].tobytes(): column for column in enough[::-1]}
    return np.sort(list(first.values())) if first else None
