"""Explaining 1,000 patients, with the page and its figures, and what importance adds to a run."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import medbench
from benchmarks.harness import Row, race
from benchmarks.peers.timing import timed

TRUE = {"v4", "v17", "v23"}


def cohort(n_rows: int, width: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, width)).round(3)).add_prefix("v")
    signal = 1.5 * frame.v4 - 1.2 * frame.v23 + frame.v17 + rng.logistic(size=n_rows)
    return frame.assign(state=np.where(signal > 1, "ill", "well"))


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder, new = Path(name), cohort(1_000, 30, seed=1)
        dataset = {"path": cohort(1_000, 30, seed=0), "label": "state", "positive": "ill"}
        for model, target in (("logistic", 2), ("auto", 2), ("kelm", 30)):
            medbench.fit({"dataset": dataset, "model": model}, folder / "model")
            ours = timed(partial(medbench.explain, folder / "model", new, folder / model))
            sizes = ours.answer.contributions.filter(regex=r"^v\d").abs().mean()
            agrees, check = set(sizes.nlargest(3).index) == TRUE, "the three true predictors lead"
            work = f"`explain`, `{model}`, 1,000 patients × 30"
            yield Row(work, "", target, ours.seconds, None, agrees, check)
        spec = {
            "dataset": dataset | {"path": cohort(100, 20_000, seed=0)},
            "reducer": {"name": "anova", "k": 50},
            "model": ["logistic", "kelm"],
            "repeats": 3,
        }
        run = partial(medbench.run, spec, folder / "run", jobs=1, fresh=True)
        ours, without = race(run, partial(run, importance=False))
        agrees = ours.answer.summary.auc.equals(without.answer.summary.auc)
        work, peer = "A run on 100×20,000, with importance", "`--no-importance`"
        yield Row(work, peer, 0.9, ours.seconds, without.seconds, agrees, "the same AUCs")
