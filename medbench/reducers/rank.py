"""Ranks within each row, which removes differences of scale between arrays."""

from dataclasses import dataclass, replace

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.method import Needs
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted
from medbench.stats.ranks import midranks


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
