"""Tests of heterogeneity between subgroups of different patients."""

from collections.abc import Sequence

import numpy as np

from medbench.core.arrays import Floats, Ints, Texts
from medbench.stats.evaluation import Estimate
from medbench.stats.intervals import Z


def heterogeneity_p(estimates: Sequence[Estimate], lowest: float = 0.0) -> float:
    """Cochran's Q on the probit scale, with each standard error taken from its interval."""
    from scipy.special import chdtrc, ndtri

    limits = np.array([(x.lo, x.hi) for x in estimates if not np.isnan(x.lo)])
    if len(limits) < 2:
        return np.nan
    low, high = ndtri(((limits - lowest) / (1 - lowest)).clip(1e-4, 1 - 1e-4)).T
    centres, weights = (low + high) / 2, (2 * Z / np.maximum(high - low, 1e-3)) ** 2
    q = weights @ np.square(centres - np.average(centres, weights=weights))
    return float(chdtrc(len(limits) - 1, q))


def independence_p(table: Floats) -> float:
    """Pearson's χ² test that a table's rows share their columns alike. Empty ones are ignored."""
    from scipy.special import chdtrc

    statistic, freedom = _pearson(table[table.any(axis=1)][:, table.any(axis=0)])
    return float(chdtrc(freedom, statistic)) if freedom else np.nan


def chi_squared(first: Texts | Floats, second: Ints) -> tuple[float, int]:
    """Pearson's χ² of two categories' contingency table, and its degrees of freedom."""
    row, column = (np.unique(x, return_inverse=True)[1] for x in (first, second))
    table = np.zeros((row.max() + 1, column.max() + 1))
    np.add.at(table, (row, column), 1)
    return _pearson(table)


def _pearson(table: Floats) -> tuple[float, int]:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return float((np.square(table - expected) / expected).sum()), freedom
