"""The command's start, the engine's own cost, two jobs against one, and reading large files."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

import medbench
from benchmarks.harness import BARE, Row, command
from benchmarks.peers.timing import timed
from medbench.records.fits import TIMES


def seconds(*words: object) -> float:
    start = perf_counter()
    command(*words)
    return perf_counter() - start


def report_cost(folder: Path) -> Iterator[Row]:
    run = ("run", "elm_vs_bp", "--fresh", "--out", folder / "example")
    bare, full = (min(seconds(*run, *x) for _ in range(3)) for x in (["--no-report"], []))
    made = (folder / "example/report.html").exists()
    yield Row("`medbench run elm_vs_bp`", "", 15, full, None, made, "report written")
    yield Row("The report's part of that", "", 3, full - bare, None, made, "report written")


def task_cost(folder: Path) -> Row:
    spec = {"dataset": "iris", "model": "naive_bayes", "repeats": 1000}
    start = perf_counter()
    folds = medbench.run(spec, folder / "tasks", jobs=1, report=False, importance=False).folds
    own = (perf_counter() - start - folds[list(TIMES)].sum().sum()) / len(folds)
    work = "The engine's cost a task, from plan to exports, over 10,000 tasks"
    return Row(work, "", 0.002, own, None, len(folds) == 10_000, "all tasks ran")


def two_jobs(folder: Path) -> Row:
    (spec := folder / "long.yaml").write_text(
        "dataset: [diabetes, wdbc]\nmodel: [elm, bp]\nrepeats: 30"
    )
    one, two = (seconds("run", spec, *BARE, "--jobs", x, "--out", folder / x) for x in "12")
    same = len({(folder / x / "predictions.csv").read_bytes() for x in "12"}) == 1
    return Row("`--jobs 2` on 600 tasks", "`--jobs 1`", 1.7, two, one, same, "equal predictions")


def reading(folder: Path) -> Row:
    genes = pd.DataFrame(np.random.default_rng(0).lognormal(5, 1, (100, 25_000))).add_prefix("g")
    genes.assign(label=np.arange(100) % 2).to_csv(folder / "wide.csv", index=False)
    (spec := folder / "wide.yaml").write_text("dataset: {path: wide.csv, label: label}\nmodel: elm")
    found = timed(lambda: command("check", spec))
    work = "`medbench check` on a 100×25,000 CSV of full-precision numbers"
    return Row(
        work, "", 3, found.seconds, None, "25,000 predictors" in found.answer, "all columns read"
    )


def rows() -> Iterator[Row]:
    helped = timed(lambda: command("--help"))
    yield Row("`medbench --help`", "", 0.3, helped.seconds, None, "run" in helped.answer, "")
    with tempfile.TemporaryDirectory() as name:
        yield from report_cost(Path(name))
        yield from (row(Path(name)) for row in (task_cost, two_jobs, reading))
