"""ELM against BP as a researcher would script it: python plain_script.py DATA.csv REPEATS."""

import sys
import warnings

import numpy as np
import pandas as pd
from hpelm import ELM
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler


def trial(X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, seed: int) -> list:
    warnings.simplefilter("ignore")
    scaler = MinMaxScaler((-1, 1)).fit(X[train])
    known, new = scaler.transform(X[train]), scaler.transform(X[test])
    elm = ELM(X.shape[1], 2, classification="c", tprint=np.inf)
    rng = np.random.default_rng(seed)
    elm.add_neurons(30, "sigm", rng.uniform(-1, 1, (X.shape[1], 30)), rng.uniform(0, 1, 30))
    elm.train(known, np.eye(2)[y[train]], "c")
    bp = MLPClassifier(
        (10,),
        "logistic",
        solver="sgd",
        learning_rate_init=0.01,
        batch_size=len(train),
        max_iter=300,
        n_iter_no_change=300,
        shuffle=False,
        random_state=seed,
    ).fit(known, y[train])
    return [np.mean(elm.predict(new).argmax(axis=1) == y[test]), bp.score(new, y[test])]


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    y = table.pop("label").factorize()[0]
    X = table.to_numpy()
    splits = StratifiedShuffleSplit(int(sys.argv[2]), test_size=0.25, random_state=0).split(X, y)
    scores = Parallel(2)(delayed(trial)(X, y, *split, seed) for seed, split in enumerate(splits))
    print(*np.mean(scores, axis=0))
