"""The whole command against SKLL's: tuned `svm` and `knn`, on the same ten folds and two cores."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from benchmarks.harness import BARE, ONE_THREAD, ROOT, Row, peer_python
from benchmarks.peers.timing import timed
from tests.helpers import catalogue

DATASETS = ["diabetes", "colon"]
COSTS, GAMMAS, NEIGHBOURS = [0.1, 1, 10, 100], [0.0001, 0.001, 0.01, 0.1], [1, 3, 5, 9, 15]
LEARNERS = {"svm": "SVC", "knn": "KNeighborsClassifier"}
SPEC = {
    "dataset": DATASETS,
    "model": [
        {"name": "svm", "tune": {"C": COSTS, "gamma": GAMMAS}, "threshold": "none"},
        {"name": "knn", "tune": {"k": NEIGHBOURS}, "threshold": "none"},
    ],
    "cv": {"folds": 10, "inner": 5},
    # As SKLL prepares, tunes and decides.
    "metric": "balanced_accuracy",
    "prepare": "plain",
}
CONFIG = f"""
[General]
experiment_name = race
task = cross_validate
[Input]
train_directory = .
featuresets = {[[name] for name in DATASETS]}
featureset_names = {DATASETS}
suffix = .csv
learners = {list(LEARNERS.values())}
feature_scaling = both
folds_file = folds.csv
[Tuning]
grid_search = true
grid_search_folds = 5
grid_search_jobs = 2
use_folds_file_for_grid_search = false
objectives = ['balanced_accuracy']
param_grids = {[{"C": COSTS, "gamma": GAMMAS}, {"n_neighbors": NEIGHBOURS}]}
[Output]
results = theirs
predictions = theirs
logs = theirs
"""


def rows() -> Iterator[Row]:
    skll = peer_python("skll", "skll==5.1.0", "pandas<3").with_name("run_experiment")
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "race.yaml").write_text(yaml.safe_dump(SPEC))
        # SKLL draws no figures and computes no importance either.
        options = ["--out", folder / "ours", "--jobs", "2", "--fresh", *BARE]
        command = [sys.executable, "-m", "medbench", "run", folder / "race.yaml", *options]
        ours = timed(lambda: run(command, ROOT))
        predictions = pd.read_csv(folder / "ours" / "predictions.csv")
        write_skll_inputs(predictions[predictions.model == "svm"], folder)
        theirs = timed(lambda: run([skll, "--local", "race.cfg"], folder))
        same, accuracy, their_accuracy = compare(predictions, folder)
    yield Row(
        "Whole command with no report or importance, 2 cores: tuned `svm` and `knn`, 10 folds,"
        " diabetes and colon",
        "SKLL",
        2,
        ours.seconds,
        theirs.seconds,
        agrees=same > 0.85 and accuracy > their_accuracy - 0.02,
        check=f"accuracy {accuracy:.1%} against {their_accuracy:.1%}; with their own inner folds,"
        f" {same:.1%} of predictions are the same",
    )


def run(command: list[str | Path], folder: Path) -> None:
    subprocess.run(
        command, cwd=folder, env=os.environ | ONE_THREAD, check=True, capture_output=True
    )


def write_skll_inputs(tested: pd.DataFrame, folder: Path) -> None:
    """Its tables, and the folds that medbench drew."""
    tested = tested.assign(id=tested.dataset + tested.row.astype(str)).sort_values("row")
    tested[["id", "fold"]].to_csv(folder / "folds.csv", index=False)
    for name, part in tested.groupby("dataset"):
        table = pd.DataFrame(catalogue(name).X).add_prefix("x")
        table = table.assign(id=part.id.to_numpy(), y=part.truth.to_numpy())
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "race.cfg").write_text(CONFIG)


def compare(predictions: pd.DataFrame, folder: Path) -> tuple[float, ...]:
    """Over the four cells: the share of equal predictions, our accuracy, and SKLL's."""
    figures = []
    for (name, model), ours in predictions.groupby(["dataset", "model"]):
        path = folder / "theirs" / f"race_{name}_{LEARNERS[model]}_predictions.tsv"
        table = pd.read_csv(path, sep="\t", index_col="id")
        theirs = table.prediction[name + ours.row.astype(str)].to_numpy()
        matches = ours.predicted == theirs, ours.predicted == ours.truth, ours.truth == theirs
        figures.append([match.mean() for match in matches])
    return tuple(pd.DataFrame(figures).mean().tolist())
