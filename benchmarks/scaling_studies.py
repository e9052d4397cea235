"""Time and peak memory of the keys and methods that need a spec, as the data grow.

A figure is a five-fold `run` on one worker, with no report or importance, or what its name says.
"""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

import medbench

SIZES = {"2,000×20": (2_000, 20), "20,000×20": (20_000, 20), "2,000×200": (2_000, 200)}
TIMED = {"label": "status", "positive": "1", "time": "time", "horizon": 3, "drop": ["ill"]}
PLAIN = {"penalty": "none"}
Work = Callable[[], object]


def cohort(rows: int, width: int, *, gaps: bool = False, seed: int = 0) -> pd.DataFrame:
    """Correlated columns, a tenth of which carry risk. With `gaps`, another tenth lack values."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width)) + rng.normal(0, 0.3, (rows, 1))
    risk = X[:, ::10].sum(axis=1)
    censoring, event = rng.exponential(8, (2, rows))
    event /= np.exp(risk / risk.std())
    if gaps:
        X[:, 1::10][rng.random(X[:, 1::10].shape) < 0.1] = np.nan
    time, status = np.minimum(censoring, event).round(4) + 0.001, (event < censoring) * 1
    table = pd.DataFrame(X.round(3)).add_prefix("x")
    return table.assign(time=time, status=status, ill=(event < 3) * 1)


def spec(table: pd.DataFrame, model: Any, keys: dict | None = None, **rest: Any) -> dict:
    dataset = {
        "path": table,
        "label": "ill",
        "time": "none",
        "drop": ["time", "status"],
        **(keys or {}),
    }
    return {"dataset": dataset, "model": model, "cv": {"folds": 5}, **rest}


def run(
    size: tuple[int, int], out: Path, model: Any, keys: dict | None = None, **rest: Any
) -> Work:
    study = spec(cohort(*size), model, keys, **rest)
    return partial(medbench.run, study, out, jobs=1, report=False, importance=False)


def equation(size: tuple[int, int], out: Path) -> Work:
    terms = {f"x{index}": 0.1 for index in range(size[1])}
    return run(size, out, {"name": "equation", "intercept": -1, "terms": terms, "update": "slope"})


def imputation(size: tuple[int, int], out: Path, name: str, keys: dict | None = None) -> Work:
    return partial(medbench.fit, spec(cohort(*size, gaps=True), {"name": name, **PLAIN}, keys), out)


def align(size: tuple[int, int], out: Path) -> Work:
    return run(size, out, "logistic", {"test": cohort(*size, seed=1), "align": True}, cv="fixed")


def added_value(size: tuple[int, int], out: Path) -> Work:
    half = {"name": "columns", "as": "half", "use": [f"x{x}" for x in range(size[1] // 2)]}
    return run(size, out, "cox", TIMED, reducer=[half, "none"], reference="half + cox")


def points(size: tuple[int, int], out: Path) -> Work:
    medbench.fit(spec(cohort(*size), "logistic"), model := out.with_suffix(".model"))
    return partial(medbench.explain, model, out=out)


STUDIES: dict[str, Callable[[tuple[int, int], Path], Work]] = {
    "`logistic`, for comparison": partial(run, model="logistic"),
    "`cox`": partial(run, model="cox", keys=TIMED),
    "`cox`, `penalty: none`": partial(run, model={"name": "cox", **PLAIN}, keys=TIMED),
    "`auto` with follow-up": partial(run, model="auto", keys=TIMED),
    "`lasso` with follow-up": partial(run, model="lasso", keys=TIMED),
    "`equation` of every column, `update: slope`": equation,
    "Multiple imputation, one `fit` of `logistic`": partial(imputation, name="logistic"),
    "Multiple imputation, one `fit` of `cox`": partial(imputation, name="cox", keys=TIMED),
    "`always`, with `lasso`": partial(run, model="lasso", keys={"always": ["x0", "x1"]}),
    "`align`, with a test file of the same size": align,
    "`prevalence`": partial(run, model="logistic", keys={"prevalence": 0.05}),
    "`intervals: nested`": partial(run, model="logistic", intervals="nested"),
    "The test of added value, for `cox`": added_value,
    "`explain`, with points": points,
}


def measure_study(name: str, size: tuple[int, int]) -> tuple[float, float]:
    """Seconds and bytes."""
    with TemporaryDirectory() as folder:
        # The first is small, and only makes the imports.
        STUDIES[name]((300, 20), Path(folder, "first"))()
        traced, timed = (STUDIES[name](size, Path(folder, x)) for x in ("traced", "timed"))
        tracemalloc.start()
        traced()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        start = process_time()
        timed()
        return process_time() - start, peak
