"""minepy's side of the MIC comparisons."""

import minepy
import numpy as np

from benchmarks.peers.timing import Timed, timed


def all_pairs(X) -> Timed:
    variables = X.T.copy()
    return timed(lambda: minepy.pstats(variables, alpha=0.6, c=15)[0])


def answers(tables) -> Timed:
    return Timed(
        0.0, [minepy.pstats(np.array(table), alpha=0.6, c=15)[0].tolist() for table in tables]
    )
