"""The baselines' accuracy, on data and on noise, and `c45` against J48 (Debian's `weka`)."""

import io
import re
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff

import medbench
from medbench.core.samples import Columns, Samples
from medbench.core.splitting import kfold
from medbench.models import C45, CLASSIFIERS
from tests.helpers import catalogue, family

WEKA = Path("/usr/share/java/weka.jar")
EXAMPLES = Path("/usr/share/doc/weka/examples")
BUNDLED = ("diabetes", "ionosphere", "glass", "wine", "wdbc", "liver")
TABLES = ("diabetes", "wdbc", "ionosphere", "wine", "glass", "thyroid", "iris", "colon", "brain")
TUNED = [
    {
        "name": "svm",
        "as": "svm, tuned",
        "tune": {"C": [0.1, 1, 10, 100], "gamma": ["scale", 0.001]},
    },
    {"name": "knn", "as": "knn, tuned", "tune": {"k": [1, 3, 5, 9, 15]}},
    {"name": "logistic", "as": "logistic, tuned", "tune": {"C": [0.01, 0.1, 1, 10]}},
]
MIXED = ("breast-cancer", "credit-g", "labor", "soybean", "vote")


def accuracies(datasets: list[Any], repeats: int) -> pd.DataFrame:
    """Datasets × models, in per cent, over five folds."""
    spec = {
        "dataset": datasets,
        "metric": "accuracy",
        "model": [*family(CLASSIFIERS, "baselines"), *TUNED],
        "cv": {"folds": 5},
        "repeats": repeats,
    }
    with TemporaryDirectory() as folder:
        summary = medbench.run(spec, folder, jobs=1, report=False).summary
    return 100 * summary.pivot_table("accuracy", "dataset", "model", sort=False)


def on_tables() -> None:
    table = accuracies(list(TABLES), repeats=4).T
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string(), end="\n\n")


def on_noise(n_rows: int, width: int, draws: int = 20) -> None:
    rng, labels = np.random.default_rng(0), np.arange(n_rows) % 2
    with TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"noise{draw}.npz")) for draw in range(draws)]
        for path in paths:
            np.savez(path, X=rng.normal(size=(n_rows, width)), y=labels)
        table = accuracies([{"path": path, "label": "y"} for path in paths], repeats=1)
    print(f"Noise, {n_rows}×{width}: mean and standard error of {draws} draws")
    print(table.agg(["mean", "sem"]).round(1).to_string(), end="\n\n")


def example(name: str) -> Samples:
    """One of Weka's files, whose class comes last."""
    # SciPy's reader keeps the spaces that some of these files have after a comma.
    text = re.sub(r",[ \t]+", ",", (EXAMPLES / f"{name}.arff").read_text())
    table, meta = loadarff(io.StringIO(text))
    names, levels, values = meta.names(), {}, np.empty((len(table), len(meta.names())))
    for at, column in enumerate(names):
        if (kind := meta[column][1]) is None:
            values[:, at] = table[column]
        else:
            levels[at], codes = kind, {level.encode(): code for code, level in enumerate(kind)}
            values[:, at] = [codes.get(cell, np.nan) for cell in table[column]]
    classes = levels.pop(len(names) - 1)
    columns = Columns(np.array(names[:-1]), levels)
    return Samples(values[:, :-1], values[:, -1].astype(int), len(classes), columns)


def write_arff(data: Samples, path: Path) -> Path:
    def codes(count: int) -> str:
        return "{" + ",".join(str(float(code)) for code in range(count)) + "}"

    kinds = {at: codes(len(levels)) for at, levels in data.columns.levels.items()}
    lines = [f"@attribute x{at} {kinds.get(at, 'real')}" for at in range(len(data.columns))]
    lines += [f"@attribute label {codes(data.n_classes)}", "@data"]
    for row in np.column_stack([data.X, data.y]).tolist():
        lines.append(",".join(map(str, row)).replace("nan", "?"))
    path.write_text("\n".join(["@relation rows", *lines, ""]))
    return path


def j48(train: Samples, test: Samples) -> tuple[int, int]:
    """Its leaves that hold any training row, and the test rows that it gets right."""
    with TemporaryDirectory() as folder:
        files = write_arff(train, Path(folder, "a.arff")), write_arff(test, Path(folder, "b.arff"))
        command = [
            "java",
            "-cp",
            WEKA,
            "weka.classifiers.trees.J48",
            "-t",
            files[0],
            "-T",
            files[1],
        ]
        text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    leaves = int(re.findall(r"Number of Leaves\s*:\s*(\d+)", text)[0]) - text.count("(0.0)")
    return leaves, int(re.findall(r"Correctly Classified Instances\s+(\d+)", text)[-1])


def c45(train: Samples, test: Samples) -> tuple[int, int]:
    model = C45().fit_samples(train)
    return model.size(), int(np.sum(model.outputs(test.X).argmax(axis=1) == test.y))


def against_j48() -> None:
    print("| Data | Leaves | J48 | Training rows right | J48 | 10-fold % | J48 |")
    print("| --- " * 7 + "|")
    tables = {name: catalogue(name) for name in BUNDLED} | {x: example(x) for x in MIXED}
    # In larger units, glass shows what J48's fixed least gap between values changes.
    tables["glass × 1,000"] = replace(tables["glass"], X=tables["glass"].X * 1_000)
    for name, data in tables.items():
        folds = kfold(data.y, None, 10, np.random.default_rng(0))
        splits = [(data.take(fold.train), data.take(fold.test)) for fold in folds]
        figures = [
            (*tree(data, data), f"{100 * sum(tree(*x)[1] for x in splits) / len(data):.1f}")
            for tree in (c45, j48)
        ]
        cells = [str(cell) for pair in zip(*figures, strict=True) for cell in pair]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    on_tables()
    on_noise(200, 10)
    on_noise(60, 2_000)
    against_j48()
