"""`kelm` against scikit-learn and its own first release, and `pso_elm` against intelelm."""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV

from benchmarks.harness import Row, ask_peer, peer_python, race, release
from benchmarks.peers.timing import timed
from medbench.core.grid_scores import grid_scores
from medbench.core.splitting import kfold
from medbench.models import KELM, PSOELM
from tests.helpers import blobs, catalogue, samples

FIRST_RELEASE = "041add9"
SWARM = {"hidden": 20, "particles": 20, "iterations": 50}


def five_folds(data):
    return kfold(data.y, None, 5, np.random.default_rng(0))


def grid_row(data, target) -> Row:
    folds, T = five_folds(data), data.targets()
    ridges, gammas = 4.0 ** np.arange(-5, 3), 4.0 ** np.arange(-5, 3) / data.X.shape[1]

    def ours():
        models = [
            KELM(kernel="rbf", C=1 / ridge, gamma=gamma, intercept=False)
            for ridge, gamma in product(ridges, gammas)
        ]
        scored = zip(grid_scores(models, data, folds), folds, strict=True)
        return np.mean([np.square(x - T[fold.test]).mean(axis=(1, 2)) for x, fold in scored], 0)

    def theirs():
        distances, errors = euclidean_distances(data.X, squared=True), []
        for gamma in gammas:
            search = GridSearchCV(
                KernelRidge(kernel="precomputed"),
                {"alpha": ridges},
                scoring="neg_mean_squared_error",
                cv=folds,
                refit=False,
            )
            errors.append(-search.fit(np.exp(-gamma * distances), T).cv_results_["mean_test_score"])
        return np.transpose(errors).ravel()

    mine, peer = race(ours, theirs)
    gap = np.abs(mine.answer - peer.answer).max()
    work = "`kelm` 8×8 grid, 5 folds, {}×{:,}".format(*data.X.shape)
    check = f"64 held-out errors within {gap:.0e}"
    label = "GridSearchCV(KernelRidge), precomputed"
    return Row(work, label, target, mine.seconds, peer.seconds, gap < 1e-8, check)


def self_tuning_rows() -> Iterator[Row]:
    rng, seconds, aucs = np.random.default_rng(0), {}, {}
    y = rng.integers(2, size=8_001)
    X = rng.normal(size=(len(y), 20)) + 0.4 * np.outer(y, np.arange(20) < 5)
    new, truth = X[3_001:], y[3_001:]
    for n in (500, 1_000, 2_000, 2_001, 3_000, 3_001):
        ours = timed(partial(KELM().fit, X[:n], y[:n]))
        seconds[n], aucs[n] = ours.seconds, roc_auc_score(truth, ours.answer.decision_function(new))
        if n % 500 == 0:
            given = {"folder": str(release(FIRST_RELEASE)), "X": X[:n], "y": y[:n], "new": new}
            old = ask_peer(Path(sys.executable), "first_release", "kelm", **given)
            auc, work = roc_auc_score(truth, old.answer), f"`kelm` with no options, {n:,}×20"
            agrees, check = aucs[n] > auc - 0.001, f"AUC {aucs[n]:.2%} against {auc:.2%}"
            yield Row(work, "medbench 0.1.0", 4, ours.seconds, old.seconds, agrees, check)
    # Landmarks start past 2,000 rows, and in 0.1.0 they started past 3,000.
    for n in (2_000, 3_000):
        work, peer = f"`kelm` with no options, no cliff at {n:,} rows", f"{n + 1:,} rows"
        agrees, check = (
            abs(aucs[n] - aucs[n + 1]) < 0.005,
            f"AUC {aucs[n]:.2%} against {aucs[n + 1]:.2%}",
        )
        yield Row(work, peer, 0.67, seconds[n], seconds[n + 1], agrees, check)


def swarm_row(data) -> Row:
    folds, fold_of = five_folds(data), np.empty_like(data.y)
    for place, fold in enumerate(folds):
        fold_of[fold.test] = place

    def ours():
        predicted = np.empty_like(data.y)
        for train, test in folds:
            predicted[test] = (
                PSOELM(**SWARM).fit(data.X[train], data.y[train]).predict(data.X[test])
            )
        return predicted

    python = peer_python("intelelm", "intelelm==1.3.0")
    peer = ask_peer(
        python, "intelelm_peer", "out_of_fold", X=data.X, y=data.y, fold_of=fold_of, **SWARM
    )
    mine = timed(ours)
    right, theirs = (np.mean(side.answer == data.y) for side in (mine, peer))
    work = "`pso_elm`, 20 particles, 50 iterations, 5 folds, {}×{:,}".format(*data.X.shape)
    check = f"accuracy {right:.1%} against {theirs:.1%}"
    return Row(work, "intelelm", 5, mine.seconds, peer.seconds, right >= theirs, check)


def tall_row() -> Row:
    X, y = blobs(n=85_000, p=250, classes=3, spread=3)
    groups = np.random.default_rng(0).integers(60_000, size=80_000)
    fit = timed(lambda: KELM().fit(X[:80_000], y[:80_000], groups=groups))
    right = fit.answer.score(X[80_000:], y[80_000:])
    centres = np.stack([X[:80_000][y[:80_000] == code].mean(axis=0) for code in range(3)])
    nearest = (X[80_000:] @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
    best = np.mean(nearest == y[80_000:])
    check = f"accuracy {right:.1%}; nearest centre, which suits this data, {best:.1%}"
    work = "`kelm` with no options, 80,000×250 in groups"
    return Row(work, "", 10, fit.seconds, None, right > best - 0.01, check)


def rows() -> Iterator[Row]:
    yield grid_row(catalogue("wdbc", "standard"), 5)
    # The shape of the breast microarray, which is not bundled.
    wide = np.random.default_rng(0).normal(size=(97, 24_188))
    yield grid_row(samples(wide, np.arange(97) % 2), 30)
    yield from self_tuning_rows()
    yield swarm_row(catalogue("wdbc", "standard"))
    yield swarm_row(catalogue("colon", "standard"))
    yield tall_row()
