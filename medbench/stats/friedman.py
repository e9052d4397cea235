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
    from scipy.stats import friedmanchisquare, studentized_range

    n_datasets, n_methods = values.shape
    ranks = midranks(-values.round(12))
    statistic, p = friedmanchisquare(*ranks.T) if np.ptp(ranks) else (0.0, 1.0)
    q = studentized_range.ppf(1 - LEVEL, n_methods, np.inf)
    critical = q * np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))
    return Friedman(ranks.mean(axis=0), float(statistic), float(p), float(critical))
