"""LightGBM with its defaults, through its own API, which is the faster of its two."""

import lightgbm
import numpy as np

from benchmarks.peers.timing import Timed, timed


def fit_and_predict(X, y, categorical, new) -> Timed:
    """It takes categories and gaps as they are. The answer is the new rows' probabilities."""
    n_classes = int(y.max()) + 1
    options = {"objective": "multiclass", "num_class": n_classes}
    options = {"objective": "binary"} if n_classes == 2 else options

    def work():
        data = lightgbm.Dataset(X, y, categorical_feature=np.flatnonzero(categorical).tolist())
        model = lightgbm.train(options | {"num_threads": 1, "verbose": -1}, data)
        P = model.predict(new, num_threads=1)
        return np.c_[1 - P, P] if n_classes == 2 else P

    return timed(work)
