"""DeLong's variance of an AUC, or of a difference of AUCs on the same rows."""

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.stats.ranks import midranks


def placements(score: Floats, is_positive: Bools) -> Floats:
    """For each row, the share of the other class that it is correctly ranked against."""
    ranks, placed = midranks(score), np.empty(len(score))
    placed[is_positive] = (ranks[is_positive] - midranks(score[is_positive])) / (~is_positive).sum()
    placed[~is_positive] = (
        1 - (ranks[~is_positive] - midranks(score[~is_positive])) / is_positive.sum()
    )
    return placed


def delong_variance(placed: Floats, is_positive: Bools) -> float:
    """`placed` may be the difference of two models' placements."""
    return float(
        sum(
            x.var(ddof=1) / len(x)
            for x in (placed[is_positive], placed[~is_positive])
            if len(x) > 1
        )
    )
