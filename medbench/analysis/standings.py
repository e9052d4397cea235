"""Each cell's record across datasets, against the reference or else the best-ranked cell."""

from typing import NamedTuple

import numpy as np

from medbench.analysis.runs import Across
from medbench.core.arrays import Floats
from medbench.stats.comparison import holm
from medbench.stats.ranks import midranks
from medbench.stats.signed_ranks import signed_rank_p


class Standing(NamedTuple):
    label: str
    # On each dataset.
    values: Floats
    mean_rank: float
    rival: str
    wins: int
    ties: int
    losses: int
    # NaN for the rival itself.
    p: float
    p_holm: float


def standings(across: Across) -> list[Standing]:
    """Each cell's standing across datasets, best mean rank first."""
    values, labels = across.values.T, across.labels
    mean_ranks = midranks(-across.values.round(12)).mean(axis=0)
    rival = labels.index(across.reference) if across.reference else int(mean_ranks.argmin())
    differences = (values - values[rival]).round(12)
    p = np.array([signed_rank_p(row) for row in differences])
    p[rival] = np.nan
    wins, ties, losses = ((np.sign(differences) == x).sum(axis=1).tolist() for x in (1, 0, -1))
    rivals = [labels[rival]] * len(labels)
    rows = zip(labels, values, mean_ranks, rivals, wins, ties, losses, p, holm(p), strict=True)
    return sorted((Standing(*row) for row in rows), key=lambda x: x.mean_rank)
