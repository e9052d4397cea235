"""The baselines against scikit-learn: one fit, and the scores of the held-out fifth.

Where scikit-learn has several ways, each is timed, and the fastest is the peer.
"""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Row, fastest, race
from benchmarks.peers.timing import timed
from medbench.core.grid_scores import grid_scores
from medbench.core.splitting import kfold
from medbench.models import MODELS, SVM
from tests.helpers import catalogue, samples

TARGETS = {"colon": 2, "brain": 2, "diabetes": 0.5, "wdbc": 0.5}
COSTS = [0.1, 1, 10]


class PrecomputedSVC:
    """SVC on an RBF kernel from BLAS, which on wide data is far faster than libsvm's own."""

    def fit(self, X, y):
        self.X, self.gamma = X, 1 / (X.shape[1] * X.var())
        self.svc = SVC(kernel="precomputed").fit(rbf_kernel(X, gamma=self.gamma), y)
        return self

    def decision_function(self, X):
        return self.svc.decision_function(rbf_kernel(X, self.X, gamma=self.gamma))


def solvers(width: int) -> dict[str, Any]:
    names = ["lbfgs", "newton-cg", *(["newton-cholesky"] if width < 1_000 else [])]
    return {f"LogisticRegression, {x}": LogisticRegression(solver=x, max_iter=1_000) for x in names}


def searches(width: int) -> dict[str, Any]:
    names = ["brute", *(["kd_tree"] if width < 1_000 else [])]
    return {f"KNeighborsClassifier, {x}": KNeighborsClassifier(algorithm=x) for x in names}


# Each peer's ways for data of some width, the method that gives its scores, and the difference
# that its tolerance allows.
PEERS = {
    "svm": (
        lambda _: {"SVC": SVC(), "SVC, precomputed": PrecomputedSVC()},
        "decision_function",
        5e-3,
    ),
    "knn": (searches, "predict_proba", 1e-9),
    "logistic": (solvers, "predict_proba", 1e-3),
    "naive_bayes": (lambda _: {"GaussianNB": GaussianNB()}, "predict_proba", 1e-6),
}


def rows() -> Iterator[Row]:
    for name in PEERS:
        for dataset, target in TARGETS.items():
            of_svm = None if dataset == "brain" else 2
            yield same_model(name, dataset, of_svm if name == "svm" else target)
    yield tuned_svm()
    yield from map(tree, ("diabetes", "wdbc", "liver", "colon"))


def splits(dataset: str, seed: int = 0) -> list[tuple[Any, ...]]:
    """Training rows and labels, then test rows and labels."""
    data = catalogue(dataset, "standard")
    folds = kfold(data.y, None, 5, np.random.default_rng(seed))
    return [(data.X[train], data.y[train], data.X[test], data.y[test]) for train, test in folds]


def title(name: str, dataset: str) -> str:
    n_rows, width = catalogue(dataset).X.shape
    return f"`{name}` fit and predict, {dataset} ({n_rows}×{width:,})"


def same_model(name: str, dataset: str, target: float | None) -> Row:
    X, y, new, _ = splits(dataset)[0]
    model, (ways, method, allowed) = MODELS[name](), PEERS[name]

    def scores(estimator: Any) -> Any:
        return getattr(estimator.fit(X, y), method)(new)

    ours = timed(partial(scores, model))
    way, theirs = fastest({key: partial(scores, x) for key, x in ways(X.shape[1]).items()})
    expected, whose = theirs.answer, "the peer's"
    if name == "logistic":
        # It is timed with its default tolerance, at which it stops early on wide data.
        expected = scores(LogisticRegression(solver="newton-cg", tol=1e-10, max_iter=1_000))
        whose = "the converged peer's"
    gap = np.abs(ours.answer - expected).max()
    label, check = f"scikit-learn {way}", f"{whose} scores differ by {gap:.0e}"
    return Row(title(name, dataset), label, target, ours[0], theirs[0], gap < allowed, check)


def tuned_svm() -> Row:
    """Three costs on five inner folds, then the best on all the rows, by AUC on both sides."""
    X, y, name = tall_clinical_table()
    data, gamma = samples(X, y), 1 / X.shape[1]
    folds = kfold(y, None, 5, np.random.default_rng(0))

    def ours() -> Any:
        scored = grid_scores([SVM(C=C, gamma=gamma) for C in COSTS], data, folds)
        pairs = zip(scored, folds, strict=True)
        aucs = np.mean([[roc_auc_score(y[f.test], x[:, 1]) for x in xs] for xs, f in pairs], axis=0)
        SVM(C=COSTS[aucs.argmax()], gamma=gamma).fit(X, y)
        return aucs

    def search(svc: SVC, rows: Any) -> Any:
        grid = GridSearchCV(svc, {"C": COSTS}, scoring="roc_auc", cv=folds)
        return grid.fit(rows, y).cv_results_["mean_test_score"]

    mine = timed(ours)
    way, theirs = fastest(
        {
            "GridSearchCV(SVC)": lambda: search(SVC(gamma=gamma), X),
            "GridSearchCV(SVC), precomputed": lambda: search(
                SVC(kernel="precomputed"), rbf_kernel(X, gamma=gamma)
            ),
        }
    )
    gap = np.abs(mine.answer - theirs.answer).max()
    work = f"`svm` tuned over three costs, {name} ({len(X):,}×{X.shape[1]})"
    return Row(work, way, 2, mine.seconds, theirs.seconds, gap < 2e-3, f"AUCs within {gap:.0e}")


def tall_clinical_table() -> tuple[Any, Any, str]:
    """`framingham.csv.gz` from the folder MEDBENCH_SUITE, or else as many rows of `stroke_ist`."""
    if "MEDBENCH_SUITE" in os.environ:
        name, table = (
            "framingham",
            pd.read_csv(Path(os.environ["MEDBENCH_SUITE"], "framingham.csv.gz")),
        )
        y = table.label.factorize(sort=True)[0]
        X = pd.get_dummies(table.drop(columns=["label", "fold"]), drop_first=True).to_numpy(float)
    else:
        name, data = "stroke_ist", catalogue("stroke_ist").take(np.arange(3_712))
        X, y = data.X, (data.y == data.y[0]).astype(int)
    return StandardScaler().fit_transform(SimpleImputer().fit_transform(X)), y, name


def tree(dataset: str) -> Row:
    """The algorithms differ, so accuracy is compared, over twenty draws of the five folds."""
    draws = [splits(dataset, seed) for seed in range(20)]

    def accuracy(model: Any, parts: list[tuple[Any, ...]]) -> float:
        right = [model.fit(X, y).predict(new) == truth for X, y, new, truth in parts]
        return float(np.concatenate(right).mean())

    models = MODELS["c45"](), DecisionTreeClassifier(criterion="entropy", random_state=0)
    ours, theirs = race(*(partial(accuracy, model, draws[0]) for model in models))
    own, peer = (np.mean([accuracy(model, parts) for parts in draws]) for model in models)
    return Row(
        title("c45", dataset) + ", 5 folds",
        "scikit-learn entropy tree",
        None,
        ours.seconds,
        theirs.seconds,
        agrees=own >= peer,
        check=f"accuracy {own:.1%} against {peer:.1%}",
    )
