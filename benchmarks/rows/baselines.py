"""The baselines against scikit-learn: one fit, and the scores of the held-out fifth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Row, race
from medbench.core.splitting import kfold
from medbench.models import MODELS
from tests.helpers import catalogue

TARGETS = {"colon": 2, "brain": 2, "diabetes": 0.5, "wdbc": 0.5}
# Each peer, the method that gives its scores, and the difference that its tolerance allows.
PEERS = {
    "svm": (SVC(), "decision_function", 5e-3),
    "knn": (KNeighborsClassifier(), "predict_proba", 1e-9),
    "logistic": (LogisticRegression(max_iter=1_000), "predict_proba", 1e-3),
    "naive_bayes": (GaussianNB(), "predict_proba", 1e-6),
}


def rows() -> Iterator[Row]:
    for name in PEERS:
        for dataset, target in TARGETS.items():
            yield same_model(name, dataset, target)
    yield from map(tree, ("diabetes", "wdbc", "colon"))


def splits(dataset: str) -> list[tuple[Any, ...]]:
    """Training rows and labels, then test rows and labels."""
    data = catalogue(dataset, "standard")
    folds = kfold(data.y, None, 5, np.random.default_rng(0))
    return [(data.X[train], data.y[train], data.X[test], data.y[test]) for train, test in folds]


def title(name: str, dataset: str) -> str:
    n_rows, width = catalogue(dataset).X.shape
    return f"`{name}` fit and predict, {dataset} ({n_rows}×{width:,})"


def same_model(name: str, dataset: str, target: float) -> Row:
    X, y, new, _ = splits(dataset)[0]
    model, (peer, method, allowed) = MODELS[name](), PEERS[name]
    peer = clone(peer)
    ours, theirs = race(
        lambda: getattr(model.fit(X, y), method)(new), lambda: getattr(peer.fit(X, y), method)(new)
    )
    expected, whose = theirs.answer, "the peer's"
    if name == "logistic":
        # It is timed with its default tolerance, at which it stops early on wide data.
        expected = peer.set_params(solver="newton-cg", tol=1e-10).fit(X, y).predict_proba(new)
        whose = "the converged peer's"
    gap = np.abs(ours.answer - expected).max()
    label, check = f"scikit-learn {type(peer).__name__}", f"{whose} scores differ by {gap:.0e}"
    return Row(title(name, dataset), label, target, ours[0], theirs[0], gap < allowed, check)


def tree(dataset: str) -> Row:
    """The algorithms differ, so accuracy is compared, and one fold would be too few rows."""
    parts = splits(dataset)

    def accuracy(model: Any) -> float:
        right = [model.fit(X, y).predict(new) == truth for X, y, new, truth in parts]
        return float(np.concatenate(right).mean())

    peer = DecisionTreeClassifier(criterion="entropy", random_state=0)
    ours, theirs = race(lambda: accuracy(MODELS["c45"]()), lambda: accuracy(peer))
    return Row(
        title("c45", dataset) + ", 5 folds",
        "scikit-learn entropy tree",
        0.3,
        ours.seconds,
        theirs.seconds,
        agrees=ours.answer >= theirs.answer,
        check=f"accuracy {ours.answer:.1%} against {theirs.answer:.1%}",
    )
