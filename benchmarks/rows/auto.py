"""`auto` against CatBoost, and `lasso` against three peers.

MEDBENCH_SUITE may name a folder of real tables (see benchmarks/tables.py), with `dbcd` among
them. Without it, bundled tables stand in.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import roc_auc_score

from benchmarks import tables
from benchmarks.accuracy import ours, theirs
from benchmarks.harness import Row, ask_peer, peer_python
from benchmarks.peers.timing import timed
from benchmarks.tables import Table
from medbench.models import Auto, Lasso
from medbench.models.lasso.lasso import PATIENCE, RATIO, inner_folds
from medbench.reducers.chain import fit_chain, preparation
from tests.helpers import catalogue, samples

# CatBoost takes many minutes a fit on more columns than this.
MAX_COLUMNS = 1_000


def rows() -> Iterator[Row]:
    yield wide()
    if "MEDBENCH_SUITE" not in os.environ:
        yield lasso(tables.with_folds("colon", catalogue("colon")))
        yield against_catboost(list(tables.bundled()))
        return
    suite = Path(os.environ["MEDBENCH_SUITE"])
    yield lasso(tables.from_file(suite / "dbcd.csv.gz"))
    yield against_catboost(
        [x for x in tables.from_folder(suite) if x.data.X.shape[1] < MAX_COLUMNS]
    )


def against_catboost(each: list[Table]) -> Row:
    mine = pd.DataFrame([ours("auto", table) for table in each])
    peer = pd.DataFrame([theirs("catboost", table) for table in each])
    work = f"`auto` fit and predict, geometric mean of {len(each)} tables"
    times, aucs = (gmean(mine.seconds), gmean(peer.seconds)), (mine.auc.mean(), peer.auc.mean())
    check = f"mean AUC {aucs[0]:.1%} against {aucs[1]:.1%}"
    return Row(work, "CatBoost", 20, *times, aucs[0] > aucs[1] - 0.005, check)


def wide() -> Row:
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 25_000))
    X[:, :100] += y[:, None]
    seconds, model = timed(lambda: Auto().fit(X[:100], y[:100]))
    auc = roc_auc_score(y[100:], model.decision_function(X[100:]))
    return Row("`auto` fit, 100×25,000", "", 1, seconds, None, auc > 0.9, f"AUC {auc:.1%}")


def lasso(table: Table) -> Row:
    """The peers get our folds, and only the penalties that our search went through."""
    data = fit_chain(preparation(Lasso().needs, table.data.columns), table.data)[1]
    X, y = data.X, data.y
    seconds, model = timed(lambda: Lasso().fit(X, y))
    ceiling = np.abs((y - y.mean()) @ X).max()
    count = round(np.log(model.C_ * ceiling) / -np.log(RATIO)) + PATIENCE + 1
    fold = np.empty(len(y), dtype=int)
    for index, (_, test) in enumerate(inner_folds(samples(X, y), model.seed)):
        fold[test] = index
    given = {
        "X": X,
        "y": y,
        "fold": fold,
        "penalties": ceiling * RATIO ** np.arange(count) / len(y),
    }
    python = peer_python("lasso", "adelie==1.1.52", "skglm==0.5", "scikit-learn==1.9.1")
    answers = {
        peer: ask_peer(python, "lasso_paths", "cross_validated", peer=peer, **given)
        for peer in ("adelie", "skglm", "scikit-learn")
    }
    peer = min(answers, key=lambda name: answers[name].seconds)
    gap = np.abs(model.predict_proba(X)[:, 1] - answers[peer].answer).max()
    work = f"`lasso`, {count} penalties on five folds, {table.name} ({len(X)}×{X.shape[1]:,})"
    label, check = f"{peer}, the fastest of three", f"risks differ by {gap:.0e}"
    return Row(work, label, 2, seconds, answers[peer].seconds, gap < 0.01, check)
