"""CatBoost with its defaults, on one split. It takes minutes, so it is timed once."""

from time import perf_counter

import numpy as np

from benchmarks.peers.tabular import build, framed
from benchmarks.peers.timing import Timed


def fit_and_predict(X, y, categorical, new) -> Timed:
    table = framed(np.vstack([X, new]), categorical)
    start = perf_counter()
    P = build("catboost", table).fit(table[: len(X)], y).predict_proba(table[len(X) :])
    return Timed(perf_counter() - start, P)
