"""hpelm's side of the ELM rows. It is given medbench's hidden layer, so the answers are equal."""

from functools import partial
from itertools import product

import numpy as np
from hpelm import ELM

from benchmarks.peers.timing import Timed, timed


def _trained(X: np.ndarray, T: np.ndarray, nodes: int, *W_and_b: np.ndarray, **options) -> ELM:
    model = ELM(X.shape[1], T.shape[1], classification="c", tprint=np.inf, **options)
    model.add_neurons(nodes, "sigm", *W_and_b)
    model.train(X, T, "c")
    return model


def fit(X, T, W, b, dtype: str, trials: int) -> Timed:
    """The time includes drawing the nodes, as ours does. It is that of hpelm's fastest way."""
    X, T = X.astype(dtype), T.astype(dtype)
    precision = {"float64": "double", "float32": "single"}[dtype]

    def fresh(uniform: bool, batch: int) -> None:
        for seed in range(trials):
            drawn = ()
            if uniform:
                rng = np.random.default_rng(seed)
                drawn = rng.uniform(-1, 1, W.T.shape), rng.uniform(0, 1, len(b))
            _trained(X, T, len(b), *drawn, precision=precision, batch=batch)

    ways = product((False, True), (1_000, 4_000) if len(X) > 1_000 else (1_000,))
    seconds = min(timed(partial(fresh, *way)).seconds for way in ways)
    # Its "sigm" is 1/(1 + exp(z)), and its nodes are columns.
    same_layer = _trained(X, T, len(b), -W.T, -b, precision=precision)
    return Timed(seconds, same_layer.predict(X).argmax(axis=1))


def widths(X: np.ndarray, T: np.ndarray, W: np.ndarray, b: np.ndarray, folds: list) -> Timed:
    W, b = -W.T, -b

    def search() -> np.ndarray:
        return np.hstack(
            [
                [
                    _trained(X_train, T_train, k, W[:, :k], b[:k]).predict(X_test).argmax(axis=1)
                    for k in range(2, len(b) + 1, 2)
                ]
                for X_train, T_train, X_test in ((X[x], T[x], X[y]) for x, y in folds)
            ]
        )

    return timed(search)
