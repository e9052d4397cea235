"""The accuracy figures of docs/methods/kelm.md: `python -m benchmarks.checks.kernel [PART...]`."""

import sys
from tempfile import TemporaryDirectory

import numpy as np

import medbench
from medbench.models import KELM, PSOELM, PSOKELM

TABLES = ["diabetes", "wdbc", "ionosphere", "wine", "glass", "thyroid", "iris", "colon", "brain"]
LAYER = {"name": "pso_kelm", "search": "input_weights"}


def show(datasets, models, repeats):
    """Accuracy (%) over five folds."""
    spec = {"dataset": datasets, "model": models, "cv": {"folds": 5}, "repeats": repeats}
    spec |= {"metric": "accuracy"}
    with TemporaryDirectory() as folder:
        summary = medbench.run(spec, folder, jobs=1, report=False).summary
    table = 100 * summary.pivot_table("accuracy", "model", "dataset", sort=False)
    print(table.assign(mean=table.mean(axis=1)).round(2).to_string(), flush=True)


def defaults():
    show(TABLES, ["kelm", "pso_kelm", LAYER | {"as": "pso_kelm, input weights"}, "pso_elm"], 4)


def row_span():
    models = [{"name": "pso_elm"}, LAYER]
    show(["colon", "brain"], [x | {"sweep": {"row_span": [True, False]}} for x in models], 4)


def landmarks():
    show(["wdbc", "ionosphere", "glass"], {"name": "kelm", "sweep": {"landmarks": [25, 100]}}, 4)


def noise():
    """Thirty draws of 60 training rows and 500 test rows, with labels that mean nothing."""
    for name, model in {
        "kelm": KELM(),
        "kelm, landmarks": KELM(landmarks=20),
        "pso_elm": PSOELM(),
        "pso_kelm": PSOKELM(),
        "pso_kelm, input weights": PSOKELM(search="input_weights"),
    }.items():
        right = []
        for seed in range(30):
            X, y = np.random.default_rng(seed).normal(size=(560, 1_000)), np.arange(560) % 2
            right.append(100 * model.fit(X[:60], y[:60]).score(X[60:], y[60:]))
        print(f"{name}: {np.mean(right):.1f}% ± {np.std(right, ddof=1) / 30**0.5:.1f} (SE)")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (defaults, row_span, landmarks, noise)}
    for name in sys.argv[1:] or parts:
        parts[name]()
