"""Keeps the columns that vary most, without a look at the labels."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.method import Needs
from medbench.core.options import Count
from medbench.core.reducer import Selector, top
from medbench.core.samples import Samples
from medbench.reducers.scale import mean_and_deviation


@dataclass(kw_only=True, eq=False)
class Variance(Selector, tag="variance"):
    """Variance selection: keeps the k numeric columns whose observed values vary most.

    Columns should share a unit, as log expression does. Categories are all kept.
    """

    needs = Needs(missing=True, categories=True, unlabelled=True)

    k: Annotated[Count, "Numeric columns to keep; all, where there are fewer."] = 1000

    def _select(self, data: Samples) -> Ints:
        categorical = data.columns.categorical
        numeric = np.flatnonzero(~categorical)
        deviation = mean_and_deviation(data.X)[1][numeric]
        return np.append(numeric[top(deviation, self.k)], np.flatnonzero(categorical))
