"""hpelm's side of the ELM rows. It is given medbench's hidden layer, so the answers are equal."""

import numpy as np
from hpelm import ELM

from benchmarks.peers.timing import Timed, timed


def _trained(X: np.ndarray, T: np.ndarray, W: np.ndarray, b: np.ndarray) -> ELM:
    model = ELM(X.shape[1], T.shape[1], classification="c", tprint=np.inf)
    model.add_neurons(len(b), "sigm", W, b)
    model.train(X, T, "c")
    return model


def fit(X: np.ndarray, T: np.ndarray, W: np.ndarray, b: np.ndarray) -> Timed:
    # Its "sigm" is 1/(1 + exp(z)), and its nodes are columns.
    W, b = -W.T, -b

    def with_own_nodes() -> None:
        rng = np.random.default_rng(0)
        _trained(X, T, rng.uniform(-1, 1, W.shape), rng.uniform(0, 1, len(b)))

    # The time includes drawing the nodes, as ours does.
    return Timed(timed(with_own_nodes).seconds, _trained(X, T, W, b).predict(X).argmax(axis=1))


def widths(X: np.ndarray, T: np.ndarray, W: np.ndarray, b: np.ndarray, folds: list) -> Timed:
    W, b = -W.T, -b

    def search() -> np.ndarray:
        return np.hstack(
            [
                [
                    _trained(X_train, T_train, W[:, :k], b[:k]).predict(X_test).argmax(axis=1)
                    for k in range(2, len(b) + 1, 2)
                ]
                for X_train, T_train, X_test in ((X[x], T[x], X[y]) for x, y in folds)
            ]
        )

    return timed(search)
