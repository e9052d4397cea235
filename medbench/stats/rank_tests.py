"""Tests of methods across datasets: Friedman's, Nemenyi's difference, and Wilcoxon's.

Importing scipy.stats for them would take longer than a small run.
"""

from itertools import permutations
from math import factorial
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.intervals import LEVEL
from medbench.stats.ranks import midranks

_MAX_ORDERINGS, _SHUFFLES, _MAX_RANKS_TO_SHUFFLE = 400_000, 20_000, 300
# SciPy's limits for an exact test, so that its figures and ours agree.
_MAX_EXACT, _MAX_EXACT_WITH_TIES = 50, 13


class Friedman(NamedTuple):
    mean_ranks: Floats
    statistic: float
    p: float
    critical_difference: float


def friedman(values: Floats) -> Friedman:
    """Friedman's test on datasets × at least three methods. Rank 1 is the largest value."""
    n_datasets, n_methods = values.shape
    ranks = midranks(-values.round(12))
    centred = ranks - (n_methods + 1) / 2
    between, total = np.square(centred.sum(axis=0)).sum(), np.square(centred).sum()
    statistic = float((n_methods - 1) * between / total) if total else 0.0
    critical = _range_quantile(n_methods) * np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))
    return Friedman(ranks.mean(axis=0), statistic, _p_value(centred, statistic), float(critical))


def _p_value(centred: Floats, statistic: float) -> float:
    """The p-value from reorderings of each dataset's ranks, all if few, or from χ² if many."""
    from scipy.special import chdtrc

    n_datasets, n_methods = centred.shape
    if n_methods < 9 and factorial(n_methods) ** (n_datasets - 1) <= _MAX_ORDERINGS:
        orders, sums = list(permutations(range(n_methods))), centred[:1]
        for ranks in centred[1:]:
            sums = (sums[:, None] + ranks[orders]).reshape(-1, n_methods)
    elif centred.size <= _MAX_RANKS_TO_SHUFFLE:
        rng = np.random.default_rng(0)
        shuffled = sum(rng.permuted(np.tile(x, (_SHUFFLES, 1)), axis=1) for x in centred)
        sums = np.vstack([centred.sum(axis=0), shuffled])
    else:
        return float(chdtrc(n_methods - 1, statistic))
    observed = np.square(centred.sum(axis=0)).sum()
    return float(np.mean(np.square(sums).sum(axis=1) >= observed - 1e-9))


def _range_quantile(k: int) -> float:
    """The q that the range of k standard normal values passes with probability `LEVEL`."""
    from scipy.special import ndtr

    # P(range ≤ q) = k ∫ φ(z)·(Φ(z + q) − Φ(z))^(k − 1) dz
    z = np.linspace(-9, 9, 361)
    density = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    # Bisection, since importing scipy.optimize would take longer than the whole test.
    low, high = 0.0, 12.0
    for _ in range(45):
        q = (low + high) / 2
        below = k * np.trapezoid(density * (ndtr(z + q) - ndtr(z)) ** (k - 1), z)
        low, high = (q, high) if below < 1 - LEVEL else (low, q)
    return low


def signed_rank_p(differences: Floats) -> float:
    """The two-sided p-value of the signed-rank test. Differences of zero are left out."""
    from scipy.special import ndtr

    kept = differences[differences != 0]
    if not len(kept):
        return 1.0
    ranks = midranks(np.abs(kept))
    smaller = min(ranks[kept > 0].sum(), ranks[kept < 0].sum())
    tied = len(np.unique(ranks)) < len(differences)
    if len(differences) > (_MAX_EXACT_WITH_TIES if tied else _MAX_EXACT):
        return float(2 * ndtr((2 * smaller - ranks.sum()) / np.sqrt(ranks @ ranks)))
    # The chance of each sum of doubled ranks, when every sign is a coin toss.
    chances = np.ones(1)
    for step in (2 * ranks).astype(int):
        chances = (np.pad(chances, (0, step)) + np.pad(chances, (step, 0))) / 2
    return min(1.0, 2 * float(chances[: int(2 * smaller) + 1].sum()))
