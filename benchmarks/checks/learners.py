"""Small, fast learners for simulations: each gives margins, whose sign is its decision."""

import numpy as np
from scipy.special import expit

from medbench.core.arrays import Floats, Ints
from medbench.core.kernels import squared_distances
from medbench.models import C45


def centroid(X: Floats, y: Ints, new: Floats) -> Floats:
    low, high = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
    return (new - (low + high) / 2) @ (high - low)


def ridge_logistic(X: Floats, y: Ints, new: Floats) -> Floats:
    X, new = np.c_[np.ones(len(X)), X], np.c_[np.ones(len(new)), new]
    weights, penalty = np.zeros(X.shape[1]), np.diag(np.arange(X.shape[1]) > 0) * 1.0
    for _ in range(6):
        risk = expit(X @ weights)
        hessian = X.T @ (X * (risk * (1 - risk))[:, None]) + penalty
        weights += np.linalg.solve(hessian, X.T @ (y - risk) - penalty @ weights)
    return np.asarray(expit(new @ weights))


def logistic(X: Floats, y: Ints, new: Floats) -> Floats:
    return ridge_logistic(X, y, new) - y.mean()


def selecting(X: Floats, y: Ints, new: Floats) -> Floats:
    """Logistic regression on the ten features that differ most between the classes."""
    kept = np.argsort(-np.abs(X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)) / X.std(axis=0))[:10]
    return logistic(X[:, kept], y, new[:, kept])


def nearest(X: Floats, y: Ints, new: Floats) -> Floats:
    return y[squared_distances(new, X).argmin(axis=1)] - 0.5


def stump(X: Floats, y: Ints, new: Floats) -> Floats:
    """A tree of one split, at the best balanced accuracy."""
    order = np.argsort(X, axis=0)
    gains = np.where(y, 1 / y.sum(), -1 / (1 - y).sum())[order].cumsum(axis=0)[:-1]
    row, column = np.unravel_index(np.abs(gains).argmax(), gains.shape)
    cut = X[order[row : row + 2, column], column].mean()
    return ((new[:, column] < cut) == (gains[row, column] > 0)) - 0.5


def c45(X: Floats, y: Ints, new: Floats) -> Floats:
    return C45().fit(X, y).predict_proba(new)[:, 1] - y.mean()


LEARNERS = {
    "logistic": logistic,
    "centroid": centroid,
    "1-NN": nearest,
    "stump": stump,
    "c45": c45,
    "selecting": selecting,
}
