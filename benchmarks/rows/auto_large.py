"""`auto` on tall tables, on categories with hundreds of levels, and on many classes.

MEDBENCH_SAMPLES may name a folder with gusto.csv.gz (GUSTO-I) and dataset_diabetes.zip (Strack et
al. 2014). Without it, generated tables stand in. Each row fits four fifths and predicts the rest.
"""

import os
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import scaling
from benchmarks.accuracy import scored, tabular_python
from benchmarks.harness import Row, ask_peer, peer_python
from benchmarks.peers.timing import Timed, timed
from benchmarks.tables import Table, with_folds
from medbench.core.samples import Samples
from medbench.models import Auto
from tests.helpers import samples


def rows() -> Iterator[Row]:
    if "MEDBENCH_SAMPLES" in os.environ:
        folder = Path(os.environ["MEDBENCH_SAMPLES"])
        tall, coded = gusto(folder), first_visits(folder)
    else:
        tall = with_folds("generated", scaling.table(40_000, 25, 2, 0, seed=1))
        coded = with_folds("generated codes", scaling.table(20_000, 12, 2, 300, seed=1))
    classes = with_folds("25 classes", scaling.table(8_000, 60, 25, 0, seed=1))
    for table in (tall, classes, coded):
        mine = ours(table)
        yield compared(table, mine, "LightGBM", lightgbm(table), target=2, margin=0.005)
    yield compared(coded, mine, "CatBoost", catboost(coded), target=20, margin=0.003)


def peers_python() -> Path:
    return peer_python("boosting_and_survival", "lightgbm==4.7.0", "scikit-survival==0.28.0")


def gusto(folder: Path) -> Table:
    frame = pd.read_csv(folder / "gusto.csv.gz").drop(columns=["regl", "grpl", "grps"])
    return with_folds("gusto", as_samples(frame.drop(columns="day30"), frame.day30))


def first_visits(folder: Path) -> Table:
    """Any readmission after each patient's first visit. Every code is a category."""
    with zipfile.ZipFile(folder / "dataset_diabetes.zip") as files:
        text = files.open("dataset_diabetes/diabetic_data.csv")
        frame = pd.read_csv(text, na_values="?", keep_default_na=False, low_memory=False)
    frame = frame.sort_values("encounter_id").drop_duplicates("patient_nbr")
    features = frame.drop(columns=["encounter_id", "patient_nbr", "readmitted"])
    features = features.astype({x: "category" for x in features if x.endswith("_id")})
    return with_folds("first visits", as_samples(features, frame.readmitted != "NO"))


def as_samples(frame: pd.DataFrame, y: pd.Series) -> Samples:
    texts = frame.select_dtypes(exclude="number").astype("category")
    codes = {name: x.cat.codes.where(x.notna()) for name, x in texts.items()}
    data = samples(np.ascontiguousarray(frame.assign(**codes), float), y.to_numpy(int))
    levels = {frame.columns.get_loc(x): tuple(map(str, texts[x].cat.categories)) for x in texts}
    return replace(data, columns=replace(data.columns, levels=levels))


def ours(table: Table) -> Timed:
    train, new = table.data.take(table.fold != 0), table.data.X[table.fold == 0]
    return timed(lambda: Auto().fit_samples(train).outputs(new))


def arrays(table: Table) -> dict[str, object]:
    train, new = table.data.take(table.fold != 0), table.data.X[table.fold == 0]
    return {"X": train.X, "y": train.y, "categorical": train.columns.categorical, "new": new}


def lightgbm(table: Table) -> Timed:
    return ask_peer(peers_python(), "lightgbm_defaults", "fit_and_predict", **arrays(table))


def catboost(table: Table) -> Timed:
    return ask_peer(tabular_python(), "catboost_defaults", "fit_and_predict", **arrays(table))


def compared(
    table: Table, mine: Timed, peer: str, theirs: Timed, *, target: float, margin: float
) -> Row:
    """Our AUC may be at most `margin` behind."""
    tested = table.fold == 0
    held_out = Table(table.name, table.data.take(tested), table.fold[tested])
    auc, their_auc = (
        scored("", held_out, 0, np.array(x.answer), False).auc for x in (mine, theirs)
    )
    work = f"`auto` fit and predict, {table.name} ({len(table.data):,}×{table.data.X.shape[1]})"
    check = f"AUC {auc:.2%} against {their_auc:.2%}"
    return Row(work, peer, target, mine.seconds, theirs.seconds, auc > their_auc - margin, check)
