"""Prints the accuracy table: our models and untuned peers, on the same folds.

python -m benchmarks.accuracy [FOLDER] [--recorded] [--models auto lasso]

With no folder (see benchmarks/tables.py), it runs the bundled tables and three generated ones.
"""

import argparse
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks import tables
from benchmarks.harness import ask_peer, peer_python
from benchmarks.tables import Table
from medbench.core.arrays import Floats
from medbench.models import CLASSIFIERS, Logistic
from medbench.reducers.chain import fit_chain, preparation

OURS = CLASSIFIERS | {"logistic_auto": partial(Logistic, C="auto")}
PEERS = ("catboost", "forest", "ridge_cv")


class Result(NamedTuple):
    method: str
    name: str
    # For one fit and its predictions.
    seconds: float
    auc: float
    log_loss: float


def tabular_python() -> Path:
    return peer_python("tabular", "catboost==1.2.10", "scikit-learn==1.9.1")


def ours(method: str, table: Table) -> Result:
    """Each training set is prepared as in a run."""
    data, model = table.data, OURS[method]()
    scores, start = np.empty((len(data), data.n_classes)), perf_counter()
    for test in (table.fold == index for index in np.unique(table.fold)):
        steps = preparation(model.needs, data.columns, robust=True)
        chain, prepared = fit_chain(steps, data.take(~test))
        scores[test] = model.fit_samples(prepared).outputs(chain.apply(data.X[test]))
    return scored(method, table, perf_counter() - start, scores, model.gives_probabilities)


def theirs(method: str, table: Table) -> Result:
    data = table.data
    arrays = {"X": data.X, "categorical": data.columns.categorical, "y": data.y, "fold": table.fold}
    seconds, P = ask_peer(tabular_python(), "tabular", "cross_validate", method=method, **arrays)
    return scored(method, table, seconds, np.array(P), True)


def scored(method: str, table: Table, seconds: float, scores: Floats, are_risks: bool) -> Result:
    """AUC is the mean over folds of each class against the rest. Log loss is pooled."""
    y, tests = table.data.y, [table.fold == index for index in np.unique(table.fold)]
    by_fold = [
        np.mean([roc_auc_score(y[test] == x, scores[test, x]) for x in np.unique(y[test])])
        for test in tests
    ]
    loss = log_loss(y, scores) if are_risks else np.nan
    return Result(method, table.name, seconds / len(tests), float(np.mean(by_fold)), loss)


def compare(each: Iterable[Table], models: list[str], recorded: Path | None) -> pd.DataFrame:
    results = []
    for table in each:
        results += [ours(method, table) for method in models]
        results += [] if recorded else [theirs(method, table) for method in PEERS]
    frame = pd.DataFrame(results)
    if recorded is None:
        return frame
    peers = pd.read_csv(recorded)
    return pd.concat([frame, peers[~peers.method.isin(models) & peers.name.isin(frame.name)]])


def report(results: pd.DataFrame) -> str:
    """AUC in % by table. The summaries cover the tables on which every method ran."""
    methods = list(results.method.unique())
    auc, loss = (
        results.pivot(index="name", columns="method", values=x)[methods]
        for x in ("auc", "log_loss")
    )
    common = auc.dropna()
    rows = [(name, 100 * values, 1) for name, values in auc.iterrows()]
    rows += [
        (f"**Mean AUC of {len(common)}**", 100 * common.mean(), 2),
        ("**Mean rank**", common.rank(axis=1, ascending=False).mean(), 2),
        ("**Mean log loss**", loss.loc[common.index].mean(skipna=False), 4),
    ]
    lines = [["Table", *methods], ["---"] * (len(methods) + 1)]
    for name, values, digits in rows:
        lines.append([name, *("" if np.isnan(x) else f"{x:.{digits}f}" for x in values)])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--recorded", action="store_true", help="take peers from FOLDER/peers.csv")
    parser.add_argument(
        "--models", nargs="+", default=["auto", "lasso", "logistic", "logistic_auto", "kelm"]
    )
    given = parser.parse_args()
    if given.recorded and given.folder is None:
        parser.error("--recorded needs a folder")
    recorded = given.folder / "peers.csv" if given.recorded else None
    sets = (
        [tables.from_folder(given.folder)]
        if given.folder
        else [tables.bundled(), tables.generated()]
    )
    with threadpool_limits(1):
        for each in sets:
            print(report(compare(each, given.models, recorded)), flush=True)


if __name__ == "__main__":
    main()
