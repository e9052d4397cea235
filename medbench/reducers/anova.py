"""Keeps the columns whose class means differ most."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy

from medbench.core.arrays import Floats, Ints
from medbench.core.options import Count
from medbench.core.reducer import Selector, top
from medbench.core.samples import Samples
from medbench.stats.heterogeneity import chi_squared


@dataclass(kw_only=True, eq=False)
class Anova(Selector, tag="anova"):
    """ANOVA selection: keeps the k columns of largest one-way F, from their observed values.

    With categories (χ² test) or missing values, columns are ranked by p-value.
    """

    k: Annotated[Count, "Columns to keep; all, where there are fewer."] = 100

    def _select(self, data: Samples) -> Ints:
        statistic, between, within = _f_statistics(data)
        self.statistic_ = statistic
        if not data.columns.levels and np.ptp(within) == 0:
            return top(statistic, self.k)

        p = scipy.special.fdtrc(between, within, statistic)
        for column in data.columns.levels:
            statistic[column], freedom = _observed_chi_squared(data.X[:, column], data.y)
            p[column] = scipy.special.chdtrc(freedom, statistic[column])
        return np.lexsort((-statistic, p))[: self.k]


def _f_statistics(data: Samples) -> tuple[Floats, Floats, Floats]:
    """The one-way ANOVA's F and its two degrees of freedom, for each column."""
    member = (data.y == np.arange(data.n_classes)[:, None]).astype(float)
    # Measuring from one of its own values makes a constant column exactly 0.
    X = data.X - np.fmin.reduce(data.X)
    absent = np.isnan(X)
    counts = member.sum(axis=1, keepdims=True)
    if absent.any():
        X[absent] = 0
        counts = member @ ~absent
    sums, n, classes = member @ X, counts.sum(axis=0), (counts > 0).sum(axis=0)
    explained = (np.square(sums) / np.maximum(counts, 1)).sum(axis=0)
    among = np.maximum(explained - np.square(sums.sum(axis=0)) / np.maximum(n, 1), 0)
    residual = np.maximum(np.einsum("ij,ij->j", X, X) - explained, 1e-15 * explained + 1e-300)
    between, within = np.maximum(classes - 1, 1), np.maximum(n - classes, 1)
    return np.where(n > classes, among / between / (residual / within), 0), between, within


def _observed_chi_squared(codes: Floats, y: Ints) -> tuple[float, int]:
    observed = ~np.isnan(codes)
    statistic, freedom = chi_squared(codes[observed], y[observed]) if observed.any() else (0.0, 0)
    return statistic, max(freedom, 1)
