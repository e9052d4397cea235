"""`kelm` grids against scikit-learn, and `pso_elm` against intelelm."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

from benchmarks.harness import Row, ask_peer, peer_python, race
from benchmarks.peers.timing import timed
from medbench.core.grid import grid_scores
from medbench.core.splitting import kfold
from medbench.models import KELM, PSOELM
from tests.helpers import blobs, catalogue, samples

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
        search = GridSearchCV(
            KernelRidge(kernel="rbf"),
            {"alpha": ridges, "gamma": gammas},
            scoring="neg_mean_squared_error",
            cv=folds,
            refit=False,
        )
        return -search.fit(data.X, T).cv_results_["mean_test_score"]

    mine, peer = race(ours, theirs)
    gap = np.abs(mine.answer - peer.answer).max()
    work = "`kelm` 8×8 grid, 5 folds, {}×{:,}".format(*data.X.shape)
    check = f"64 held-out errors within {gap:.0e}"
    return Row(
        work, "GridSearchCV(KernelRidge)", target, mine.seconds, peer.seconds, gap < 1e-8, check
    )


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
    yield grid_row(samples(wide, np.arange(97) % 2), 100)
    yield swarm_row(catalogue("wdbc", "standard"))
    yield swarm_row(catalogue("colon", "standard"))
    yield tall_row()
