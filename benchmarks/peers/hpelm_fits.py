"""hpelm's side of the ELM rows. It is given medbench's hidden layer, so the answers are equal."""

import numpy as np
from hpelm import ELM

from benchmarks.peers.timing import Timed, timed


def _trained(X: np.ndarray, T: np.ndarray, nodes: int, *W_and_b: np.ndarray) -> ELM:
    model = ELM(X.shape[1], T.shape[1], classification="c", tprint=np.inf)
    model.add_neurons(nodes, "sigm", *W_and_b)
    model.train(X, T, "c")
    return model


def fit(X: np.ndarray, T: np.ndarray, W: np.ndarray, b: np.ndarray, uniform: bool) -> Timed:
    """The time includes drawing the nodes, as ours does: hpelm's own way, or uniformly."""

    def fresh() -> None:
        rng = np.random.default_rng(0) if uniform else None
        drawn = (rng.uniform(-1, 1, W.T.shape), rng.uniform(0, 1, len(b))) if rng else ()
        _trained(X, T, len(b), *drawn)

    # Its "sigm" is 1/(1 + exp(z)), and its nodes are columns.
    return Timed(timed(fresh).seconds, _trained(X, T, len(b), -W.T, -b).predict(X).argmax(axis=1))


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
