"""Whether methods differ across datasets: Friedman's test and Nemenyi's critical difference."""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.comparison import LEVEL
from medbench.stats.ranks import midranks


class Friedman(NamedTuple):
    mean_ranks: Floats
    statistic: float
    p: float
    critical_difference: float


def friedman(values: Floats) -> Friedman:
    """`values` is datasets × at least three methods, and rank 1 is the largest."""
    from scipy.special import chdtrc

    n_datasets, n_methods = values.shape
    ranks = midranks(-values.round(12))
    centred = ranks - (n_methods + 1) / 2
    between, total = np.square(centred.sum(axis=0)).sum(), np.square(centred).sum()
    statistic = float((n_methods - 1) * between / total) if total else 0.0
    critical = _range_quantile(n_methods) * np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))
    return Friedman(
        ranks.mean(axis=0), statistic, chdtrc(n_methods - 1, statistic), float(critical)
    )


def _range_quantile(k: int) -> float:
    """The q that the range of k standard normal values passes with probability `LEVEL`."""
    from scipy.special import ndtr

    # P(range ≤ q) = k ∫ φ(z)·(Φ(z + q) − Φ(z))^(k − 1) dz
    z, low, high = np.linspace(-9, 9, 361), 0.0, 12.0
    density = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    for _ in range(45):
        q = (low + high) / 2
        below = k * np.trapezoid(density * (ndtr(z + q) - ndtr(z)) ** (k - 1), z)
        low, high = (q, high) if below < 1 - LEVEL else (low, q)
    return low
