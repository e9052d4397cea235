"""Writes the files of a new format version: python -m tests.formats.freeze NAME

An archive, once committed, is never written again: every later release must open it.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import medbench
from medbench.core.options import options_of
from medbench.models import CLASSIFIERS
from medbench.reducers import REDUCERS
from tests.frames import cohort, entry

SMALL = {
    "hidden": 6,
    "updates": 100,
    "iterations": 3,
    "generations": 3,
    "size": 18,
    "use": ["f1", "ward"],
}


def small(name, method):
    return {"name": name} | {key: SMALL[key] for key in options_of(method) if key in SMALL}


def freeze(folder):
    table = cohort(40).assign(ward=list("abca") * 10, who=np.arange(40) // 2, at=["A", "B"] * 20)
    # So that `cpm` takes them.
    measured = table.filter(regex=r"^f\d").columns
    table[measured] += 10
    table.loc[[3, 8], "f1"] = np.nan
    table.to_csv(folder / "rows.csv", index=False)
    pixels = np.random.default_rng(0).integers(0, 4, (12, 8, 8), dtype=np.uint8) * 80
    np.savez(folder / "images.npz", images=pixels, label=np.arange(12) % 2)
    rows = entry(table, group="who", site="at")
    decided = {"name": "logistic", "calibrate": True, "threshold": "youden"}
    specs = {name: {"dataset": rows, "model": small(name, x)} for name, x in CLASSIFIERS.items()}
    specs["landmarks"] = {"dataset": rows, "model": {"name": "kelm", "landmarks": 9}}
    specs["splines"] = {
        "dataset": rows | {"aggregate": "mean"},
        "model": {"name": "logistic", "penalty": "none", "splines": ["f1"], "knots": 3},
    }
    specs["limits"] = {
        "dataset": rows | {"detection_limits": ["f2"]},
        "model": {"name": "logistic", "C": "auto"},
    }
    specs["swarm_layer"] = {
        "dataset": rows,
        "model": small("pso_kelm", CLASSIFIERS["pso_kelm"]) | {"search": "input_weights"},
    }
    followed = table.assign(days=np.arange(40) * 7 % 40 + 1)
    timed = entry(followed, group="none", drop=["who", "at"], time="days", horizon=20)
    for name in ("cox", "auto", "lasso"):
        specs[f"timed_{name}"] = {"dataset": timed, "model": {"name": name, "calibrate": True}}
    for name, reducer in REDUCERS.items():
        if name == "embed":  # Its model names weights that are not in the archive.
            continue
        dataset = {"path": folder / "images.npz"} if name in ("hog", "area") else rows
        specs[name] = {"dataset": dataset, "reducer": small(name, reducer), "model": decided}
    for name, spec in specs.items():
        medbench.fit(spec, folder / f"{name}.model")
        data = folder / ("images.npz" if name in ("hog", "area") else "rows.csv")
        medbench.predict(folder / f"{name}.model", data).to_csv(
            folder / f"{name}.expected", index=False
        )
    later = table.assign(who=table.who + 99, **table[measured] + 0.01)
    spec = {
        "dataset": [rows | {"test": {"path": later}, "subgroups": ["ward"]}, "leukemia"],
        "reducer": {"name": "anova", "k": 3},
        "model": [
            decided,
            {"name": "bp", "epochs": 3, "sweep": {"hidden": [2, 3]}},
            *("fmnn", "c45", "auto", {"name": "score", "column": "f2"}),
        ],
        "reference": "score",
        "cv": {"folds": 2},
        "permutations": 1,
    }
    medbench.run(spec, folder / "results", jobs=1, report=False)
    spec = {"dataset": timed, "model": "cox", "cv": {"folds": 2}}
    medbench.run(spec, folder / "timed", jobs=1, report=False)
    medbench.validate(folder / "auto.model", later, folder / "validated", force=True, report=False)


if __name__ == "__main__":
    # So that the run also holds a dataset that could not be had.
    os.environ |= {"MEDBENCH_OFFLINE": "1", "MEDBENCH_DATA": "", "MEDBENCH_CACHE": "cache"}
    with tempfile.TemporaryDirectory() as name:
        freeze(Path(name))
        shutil.make_archive(str(Path(__file__).with_name(sys.argv[1])), "xztar", name)
