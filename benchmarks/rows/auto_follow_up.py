"""`auto` with follow-up, against scikit-survival's forest and its tuned ridge Cox.

MEDBENCH_SUITE may hold a folder `follow_up`, of tables with `time`, `event` and `fold`, and an
`index.csv` with each one's `name` and `horizon`. Without it, simulated cohorts stand in.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import roc_auc_score

from benchmarks.checks.follow_up import simulated
from benchmarks.harness import Row, ask_peer
from benchmarks.peers.timing import Timed
from benchmarks.rows.auto_large import as_samples, peers_python
from benchmarks.tables import Table
from medbench.core.arrays import Bools
from medbench.core.times import Times
from medbench.models import Auto, Cox
from medbench.reducers.chain import fit_chain, preparation

# A cohort, and its test rows.
Split = tuple[Table, Bools]


def rows() -> Iterator[Row]:
    each = list(cohorts())
    # The forest takes seconds a fit, so it has one fold of the five.
    yield against("forest", "scikit-survival's forest", 20, each, n_folds=1)
    yield against("ridge", "scikit-survival's ridge Cox, tuned", 2, each, n_folds=5)


def cohorts() -> Iterator[Table]:
    if "MEDBENCH_SUITE" not in os.environ:
        for n, width in ((200, 30), (500, 10), (1_000, 10), (3_000, 5)):
            frame = simulated(n, 0, 0.1, width=width).drop(columns="risk")
            yield cohort(f"{n}×{width}", frame.assign(fold=np.arange(n) % 5), 5)
        return
    folder = Path(os.environ["MEDBENCH_SUITE"]) / "follow_up"
    for about in pd.read_csv(folder / "index.csv").itertuples():
        yield cohort(about.name, pd.read_csv(folder / f"{about.name}.csv.gz"), about.horizon)


def cohort(name: str, frame: pd.DataFrame, horizon: float) -> Table:
    times = Times(frame.time.to_numpy(float), frame.event.to_numpy(), horizon)
    data = as_samples(frame.drop(columns=["time", "event", "fold"]), pd.Series(times.has_event))
    return Table(name, replace(data, times=times), frame.fold.factorize(sort=True)[0])


def against(method: str, peer: str, target: float, each: list[Table], n_folds: int) -> Row:
    splits = [(table, table.fold == fold) for table in each for fold in range(n_folds)]
    given = {"method": method, "splits": [prepared(*split) for split in splits]}
    theirs = [
        Timed(*x) for x in ask_peer(peers_python(), "survival_models", "each", **given).answer
    ]
    ours(*splits[0])
    mine = [ours(*split) for split in splits]
    seconds = (gmean([x.seconds for x in found]) for found in (mine, theirs))
    auc, their_auc = (np.mean([*map(auc_of, splits, found)]) for found in (mine, theirs))
    work = f"`auto` with follow-up, geometric mean of {len(each)} cohorts, {n_folds} of 5 folds"
    check = f"mean AUC {auc:.1%} against {their_auc:.1%}"
    return Row(work, peer, target, *seconds, auc > their_auc - 0.005, check)


def ours(table: Table, tested: Bools) -> Timed:
    train, new, start = table.data.take(~tested), table.data.X[tested], perf_counter()
    risks = Auto().fit_samples(train).outputs(new)[:, 1]
    return Timed(perf_counter() - start, risks)


def prepared(table: Table, tested: Bools) -> dict[str, Any]:
    """The peers get their columns imputed, coded and scaled, outside their time."""
    steps = preparation(Cox().needs, table.data.columns, robust=True)
    chain, train = fit_chain(steps, table.data.take(~tested))
    times, new = train.times, chain.apply(table.data.X[tested])
    arrays = {"X": train.X, "time": times.time, "event": times.status, "new": new}
    return {key: x.tolist() for key, x in arrays.items()} | {"horizon": times.horizon}


def auc_of(split: Split, found: Timed) -> float:
    """At the horizon, weighted for censoring over the whole cohort."""
    times, tested = split[0].data.times, split[1]
    y, weights = times.has_event[tested], times.weights()[tested]
    return float(roc_auc_score(y, found.answer, sample_weight=weights))
