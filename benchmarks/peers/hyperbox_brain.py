"""hyperbox-brain's side, run in its own environment. Its classes count from 1."""

from hbbrain.numerical_data.incremental_learner.fmnn import FMNNClassifier
from hbbrain.numerical_data.incremental_learner.onln_gfmm import OnlineGFMM

from benchmarks.peers.timing import Timed, timed


def _fitted(name, theta, X, y):
    model = FMNNClassifier(theta=theta) if name == "fmnn" else OnlineGFMM(theta, theta_min=theta)
    return model.fit(X, y + 1)


def answers(name, theta, X, y, test):
    """Untimed: the number of boxes, and the predictions."""
    model = _fitted(name, theta, X, y)
    return Timed(0.0, (len(model.V), (model.predict(test) - 1).tolist()))


def fit(name, theta, X, y):
    return timed(lambda: len(_fitted(name, theta, X, y).V))


def predict(name, theta, X, y, test):
    model = _fitted(name, theta, X, y)
    return timed(lambda: model.predict(test) - 1)
