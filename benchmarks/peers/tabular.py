"""The untuned peers for a clinical table.

As a program it is a researcher's script: python -m benchmarks.peers.tabular DATA.csv FOLDS.csv
prints the best peer's mean AUC. FOLDS.csv has a column of fold numbers for each repeat.
"""

import sys
import warnings
from time import perf_counter

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.peers.timing import Timed

METHODS = ("catboost", "forest", "ridge_cv")


def build(method, table):
    texts = list(table.select_dtypes(exclude="number"))
    if method == "catboost":
        return CatBoostClassifier(
            cat_features=texts, thread_count=1, verbose=0, allow_writing_files=False
        )
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    coded = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    model = (
        RandomForestClassifier(500, random_state=0)
        if method == "forest"
        else LogisticRegressionCV(Cs=np.logspace(-4, 2, 13), scoring="neg_log_loss", max_iter=1000)
    )
    return make_pipeline(make_column_transformer((coded, texts), remainder=numbers), model)


def out_of_fold(method, table, y, fold):
    warnings.simplefilter("ignore")
    P = np.zeros((len(y), y.max() + 1))
    for test in (fold == index for index in np.unique(fold)):
        model = build(method, table).fit(table[~test], y[~test])
        P[np.ix_(test, model.classes_)] = model.predict_proba(table[test])
    return P


def framed(X, categorical):
    return pd.DataFrame(
        {f"x{j}": x.astype(str) if categorical[j] else x for j, x in enumerate(X.T)}
    )


def cross_validate(method, X, categorical, y, fold) -> Timed:
    """Seconds for all folds, and each row's probabilities."""
    table = framed(X, categorical)
    start = perf_counter()
    P = out_of_fold(method, table, y, fold)
    return Timed(perf_counter() - start, P)


def main() -> None:
    table, folds = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
    y = table.pop("label").factorize()[0]
    table = table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), "missing"))
    aucs = {method: [] for method in METHODS}
    for method in METHODS:
        for fold in folds.to_numpy().T:
            risk = out_of_fold(method, table, y, fold)[:, 1]
            aucs[method] += [roc_auc_score(y[fold == x], risk[fold == x]) for x in np.unique(fold)]
    print(max(map(np.mean, aucs.values())))


if __name__ == "__main__":
    main()
