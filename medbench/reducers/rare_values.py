"""Keeps what under five training patients hold out of a fit."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.method import Needs
from medbench.core.privacy import RARE, common_levels, numbered_level
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted


@dataclass(kw_only=True, eq=False)
class RareValues(Reducer, tag="rare_values"):
    """Pools each category's rare levels, and empties a number that hardly anyone has."""

    needs = Needs(missing=True, categories=True, unlabelled=True)

    # Otherwise the values stay as they are, and rare levels only lose their names.
    pools: bool = True

    # For each category, the codes of the rare levels that training held. All become the first.
    rare_: dict[int, Ints] = fitted()
    emptied_: Annotated[Ints, "emptied"] = fitted()

    @property
    def is_idle(self) -> bool:
        return not (self.rare_ or len(self.emptied_))

    def _fit(self, data: Samples) -> Columns:
        self.rare_, levels = {}, dict(data.columns.levels)
        for column, names in data.columns.levels.items():
            codes = data.X[:, column]
            common = common_levels(codes, len(names), data.groups)
            rare = np.flatnonzero(~common)
            if len(rare := rare[np.isin(rare, codes)]):
                self.rare_[column] = rare
                levels[column] = tuple(
                    name if is_common else RARE if self.pools else numbered_level(code)
                    for code, (name, is_common) in enumerate(zip(names, common, strict=True))
                )
        self.emptied_ = np.empty(0, dtype=np.intp)
        if self.pools and not data.columns.complete:
            self.emptied_ = _hardly_filled(data)
        return replace(data.columns, levels=levels)

    def _transform(self, X: Floats) -> Floats:
        if not self.pools:
            return X
        X = X.copy()
        for column, rare in self.rare_.items():
            X[np.isin(X[:, column], rare), column] = rare[0]
        X[:, self.emptied_] = np.nan
        return X


def _hardly_filled(data: Samples) -> Ints:
    gaps = np.isnan(data.X)
    suspects = (gaps.mean(axis=0) > 0.5) & ~gaps.all(axis=0) & ~data.columns.categorical
    lone = [
        column
        for column in np.flatnonzero(suspects)
        if not common_levels(0 * data.X[:, column], 1, data.groups)[0]
    ]
    return np.array(lone, dtype=np.intp)
