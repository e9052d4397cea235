"""Turns each category into columns of 0 and 1."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.memory import check_memory
from medbench.core.method import Needs
from medbench.core.reducer import Reducer, top
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted

MAX_LEVELS = 32


@dataclass(kw_only=True, eq=False)
class OneHot(Reducer, tag="one_hot"):
    """One-hot coding of the commonest training levels. The rarer ones share all zeros."""

    needs = Needs(categories=True, unlabelled=True)

    # Instead, a column for every training level but the first.
    reference: bool = False

    numeric_: Ints = fitted()
    codes_: dict[int, Floats] = fitted()

    def _fit(self, data: Samples) -> Columns:
        self.numeric_ = np.flatnonzero(~data.columns.categorical)
        self.codes_ = {}
        names = data.columns.names[self.numeric_].tolist()
        for column, levels in data.columns.levels.items():
            codes, counts = np.unique(data.X[:, column], return_counts=True)
            kept = codes[1:]
            if len(codes) != 2 and not self.reference:
                kept = np.sort(codes[top(counts * 1.0, MAX_LEVELS)])
            self.codes_[column] = kept
            names += [f"{data.columns.names[column]}={levels[int(code)]}" for code in kept]
        if self.reference:
            check_memory(
                len(data) * len(names), "Coding the categories", "Drop one with many levels."
            )
        indicators = np.arange(len(names)) >= len(self.numeric_)
        if data.columns.indicators is not None:
            indicators[: len(self.numeric_)] = data.columns.indicators[self.numeric_]
        always = data.columns.is_always[self.sources()]
        return Columns(
            np.array(names, dtype=np.str_), complete=True, indicators=indicators, always=always
        )

    def sources(self) -> Ints:
        """For each column that it gives, the position of the one that it took."""
        coded = [np.full(len(codes), column) for column, codes in self.codes_.items()]
        return np.concatenate([self.numeric_, *coded])

    def _transform(self, X: Floats) -> Floats:
        sources, count = self.sources(), len(self.numeric_)
        codes = np.concatenate([np.empty(0), *self.codes_.values()])
        X, coded = X.astype(np.float64, copy=False), np.empty((len(X), len(sources)))
        for rows in row_blocks(len(X), len(sources), CACHED_CELLS):
            part = X[rows].take(sources, axis=1, out=coded[rows], mode="clip")
            part[:, count:] = part[:, count:] == codes
        return coded
