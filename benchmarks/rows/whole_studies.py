"""A user's first run, from `init` to the report: against a script, and against release 0.3.0.

MEDBENCH_SUITE may name a folder with `uis`, `framingham` and `rhc`, and MEDBENCH_SAMPLES one with
the readmission table of Strack et al. (2014). Without them, other tables stand in.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.accuracy import tabular_python
from benchmarks.harness import ONE_THREAD, ROOT, Row, command, release
from benchmarks.patients import patients
from tests.helpers import catalogue

TARGETS = {"uis": 15, "framingham": 10, "rhc": 25}
PEER = "CatBoost, a forest and a tuned ridge"
# The most by which our best AUC, as a mean over the tables, may trail the peer's.
ALLOWED = 0.005


class Result(NamedTuple):
    seconds: float
    auc: float


def rows() -> Iterator[Row]:
    if suite := os.environ.get("MEDBENCH_SUITE"):
        tables = {x: pd.read_csv(Path(suite, f"{x}.csv.gz")).drop(columns="fold") for x in TARGETS}
    else:
        data = catalogue("diabetes")
        tables = {"diabetes": pd.DataFrame(data.X).add_prefix("x").assign(label=data.y)}
    with TemporaryDirectory() as name:
        yield from first_runs(tables, Path(name))
        yield large_study(Path(name))


def first_runs(tables: dict[str, pd.DataFrame], folder: Path) -> Iterator[Row]:
    results = {}
    for name, table in tables.items():
        table.to_csv(data := folder / f"{name}.csv", index=False)
        results[name] = ours(data, "influence"), script(data)
    means = np.mean([[x.auc for x in pair] for pair in results.values()], axis=0)
    agrees = bool(means[0] > means[1] - ALLOWED)
    for name, (mine, peer) in results.items():
        check = f"best AUC {mine.auc:.1%} against {peer.auc:.1%}"
        check += f"; over the tables, {means[0]:.1%} against {means[1]:.1%}"
        work = f"`init`, then `run` with its report, {name}"
        yield Row(work, PEER, TARGETS.get(name, 15), mine.seconds, peer.seconds, agrees, check)
    name, (plain, peer) = next(iter(results.items()))
    nested = ours(folder / f"{name}.csv", "nested")
    work, check = f"The same with `intervals: nested`, {name}", "the AUCs are unchanged"
    yield Row(work, PEER, 5, nested.seconds, peer.seconds, nested.auc == plain.auc, check)


def ours(data: Path, intervals: str) -> Result:
    spec, out = data.with_suffix(f".{intervals}.yaml"), data.with_suffix(f".{intervals}")
    start = perf_counter()
    command("init", data, "--label", "label", "--out", spec)
    spec.write_text(f"{spec.read_text('utf-8')}intervals: {intervals}\n", "utf-8")
    command("run", spec, "--jobs", "1", "--out", out)
    seconds = perf_counter() - start
    return Result(seconds, pd.read_csv(out / "summary.csv").auc.max())


def script(data: Path) -> Result:
    """The peer, on the folds that we dealt."""
    tested = pd.read_csv(data.with_suffix(".influence") / "predictions.csv")
    by_repeat = tested.query("model == 'auto'").pivot(index="row", columns="repeat", values="fold")
    by_repeat.to_csv(folds := data.with_suffix(".folds"), index=False)
    words, start = [tabular_python(), "-m", "benchmarks.peers.tabular", data, folds], perf_counter()
    auc = float(subprocess.check_output(words, cwd=ROOT, env=os.environ | ONE_THREAD))
    return Result(perf_counter() - start, auc)


def large_study(folder: Path) -> Row:
    """Each release runs the spec that its own `init` writes, on all the cores."""
    if samples := os.environ.get("MEDBENCH_SAMPLES"):
        name, data = "the readmission table", Path(samples, "dataset_diabetes.zip").resolve()
        keys = ["--member", "dataset_diabetes/diabetic_data.csv", "--label", "readmitted"]
    else:
        name, data, keys = "100,000 generated visits", folder / "visits.csv", ["--label", "outcome"]
        patients(100_000, 40, visits=2).to_csv(data, index=False)
        keys += ["--positive", "ill"]
    results = []
    for index, package in enumerate((ROOT, release("ab0809b"))):
        spec, out = folder / f"large{index}.yaml", folder / f"large{index}"
        for words in (["init", data, *keys, "--out", spec], ["run", spec, "--out", out]):
            start = perf_counter()
            subprocess.check_output([sys.executable, "-m", "medbench", *words], cwd=package)
        results.append(Result(perf_counter() - start, pd.read_csv(out / "summary.csv").auc.max()))
    (seconds, auc), (before, their_auc) = results
    work = f"The study that `init` writes for {name}, 2 cores"
    check = f"best AUC {auc:.1%} against {their_auc:.1%}"
    return Row(work, "medbench 0.3.0", 2, seconds, before, auc > their_auc - ALLOWED, check)
