"""Small learners for simulations, each of which makes all of a study's fits at once.

`train` marks each fit's training rows, as fits × rows. The result is each fit's margin for each
`new` row, whose sign is its decision.
"""

import numpy as np
from scipy.special import expit

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.kernels import squared_distances


def _class_weights(y: Ints, train: Bools) -> tuple[Floats, Floats]:
    low, high = train & (y == 0), train & (y == 1)
    return low / low.sum(axis=1, keepdims=True), high / high.sum(axis=1, keepdims=True)


def centroid(X: Floats, y: Ints, train: Bools, new: Floats) -> Floats:
    low, high = (weights @ X for weights in _class_weights(y, train))
    return (high - low) @ new.T - ((high**2 - low**2).sum(axis=1) / 2)[:, None]


def _risks(X: Floats, y: Ints, train: Bools, new: Floats) -> Floats:
    """Ridge logistic regression. `X` and `new` may differ by fit, on a first axis."""
    X, new = (np.insert(x, 0, 1, axis=-1) for x in (X, new))
    penalty = np.diag(np.arange(X.shape[-1]) > 0) * 1.0
    weights, across = np.zeros((len(train), X.shape[-1], 1)), X.swapaxes(-1, -2)
    for _ in range(6):
        risk = expit(X @ weights)
        hessian = across @ (X * (risk * (1 - risk) * train[..., None])) + penalty
        gradient = across @ ((y[:, None] - risk) * train[..., None]) - penalty @ weights
        weights += np.linalg.solve(hessian, gradient)
    return np.asarray(expit(new @ weights)[..., 0])


def ridge_logistic(X: Floats, y: Ints, new: Floats) -> Floats:
    """One fit's risks."""
    return _risks(X, y, np.ones((1, len(y)), dtype=bool), new)[0]


def logistic(X: Floats, y: Ints, train: Bools, new: Floats) -> Floats:
    return _risks(X, y, train, new) - (train @ y / train.sum(axis=1))[:, None]


def selecting(X: Floats, y: Ints, train: Bools, new: Floats) -> Floats:
    """Logistic regression on the ten features that differ most between the classes."""
    low, high = _class_weights(y, train)
    share = train / train.sum(axis=1, keepdims=True)
    gap = np.abs((high - low) @ X) / np.sqrt(share @ X**2 - (share @ X) ** 2)
    kept = np.argpartition(-gap, 10, axis=1)[:, :10]
    return logistic(X[:, kept].swapaxes(0, 1), y, train, new[:, kept].swapaxes(0, 1))


def nearest(X: Floats, y: Ints, train: Bools, new: Floats) -> Floats:
    distances = squared_distances(new, X)
    if len(train) == 1:
        return y[train[0]][distances[:, train[0]].argmin(axis=1)][None] - 0.5
    # No fit leaves out half of the rows, so one of the nearest 30 is all but sure to be there.
    order = np.argsort(distances, axis=1)[:, :30]
    return y[order[np.arange(len(new)), train[:, order].argmax(axis=2)]] - 0.5


def stump(X: Floats, y: Ints, train: Bools, new: Floats) -> Floats:
    """A tree of one split, at the best balanced accuracy."""
    (low, high), order, fits = _class_weights(y, train), np.argsort(X, axis=0), range(len(train))
    gains = (high - low)[:, order].cumsum(axis=1)
    best = np.abs(gains).round(12).reshape(len(train), -1).argmax(axis=1)
    row, column = np.unravel_index(best, X.shape)
    below = X[order[row, column], column][:, None] >= new[:, column].T
    return (below == (gains[fits, row, column] > 0)[:, None]) - 0.5


LEARNERS = {
    "logistic": logistic,
    "centroid": centroid,
    "1-NN": nearest,
    "stump": stump,
    "selecting": selecting,
}
