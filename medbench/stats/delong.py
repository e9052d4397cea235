"""DeLong's variance of an AUC, or of a difference of AUCs on the same rows."""

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.stats.ranks import midranks


def placements(score: Floats, hit: Bools) -> Floats:
    """For each row, the share of the other class that it is correctly ranked against."""
    ranks, placed = midranks(score), np.empty(len(score))
    placed[hit] = (ranks[hit] - midranks(score[hit])) / (~hit).sum()
    placed[~hit] = 1 - (ranks[~hit] - midranks(score[~hit])) / hit.sum()
    return placed


def delong_variance(placed: Floats, hit: Bools) -> float:
    """`placed` may be the difference of two models' placements."""
    return float(sum(x.var(ddof=1) / len(x) for x in (placed[hit], placed[~hit]) if len(x) > 1))
