"""Plug-ins that record which rows they are given. A row is known by its first column."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit


class Call(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    seed: int
    weights: np.ndarray | None
    # The rows of each prediction, other than that for the training accuracy.
    tests: list[set[float]]

    @property
    def rows(self):
        return set(self.X[:, 0])


CALLS: list[Call] = []
MODEL = {"name": "tests.engine.spies.Spy", "scale": "none"}


class Spy:
    """Its risk of the last class is expit(sign·x + shift), for the last column x."""

    def __init__(self, sign=1, shift=0, random_state=None):
        self.sign, self.shift, self.random_state = sign, shift, random_state

    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        self.call = Call(X.copy(), y.copy(), self.random_state, sample_weight, [])
        CALLS.append(self.call)
        return self

    def predict_proba(self, X):
        if (rows := set(X[:, 0])) != self.call.rows:
            self.call.tests.append(rows)
        risk = expit(self.sign * X[:, -1] + self.shift)
        return np.c_[1 - risk, risk]

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)
