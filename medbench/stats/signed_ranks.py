"""Wilcoxon's signed-rank test, without the wait that importing scipy.stats would cost a run."""

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.ranks import midranks

# SciPy's limits for an exact test, so that its figures and ours agree.
_MAX_EXACT, _MAX_EXACT_WITH_TIES = 50, 13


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
