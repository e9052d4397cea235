"""Accuracy of the fuzzy min-max networks: `python -m benchmarks.checks.hyperbox [PART...]`."""

import sys
import warnings
from dataclasses import replace
from itertools import product

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import LabelSpreading
from threadpoolctl import threadpool_limits

from benchmarks.rows.hyperbox import ask_hyperbox_brain, like_the_peer
from medbench.core.splitting import hide_labels, holdout, kfold
from medbench.models import FMMCF, FMMGA, FMNN, MSSFMM
from medbench.reducers.scale import Scale
from medbench.report.blocks import Table
from medbench.report.renderers.markdown import render_markdown
from tests.helpers import catalogue

SHAPES = ("aggregation", "flame", "jain", "spiral", "pathbased", "r15")
TABLES = ("iris", "thyroid", "wine")


def by_column(train):
    return Scale(to="unit").fit_samples(train).apply


def cross_validated(dataset, fit, share):
    """Accuracy (%) and boxes over 5 × 10 folds. Every method gets the same rows and labels."""
    data, correct, sizes = catalogue(dataset), [], []
    for repeat in range(5):
        rng = np.random.default_rng(repeat)
        for fold in kfold(data.y, None, 10, rng):
            train, test = map(data.take, fold)
            scaled = by_column(train)
            model = fit(replace(train, X=scaled(train.X), y=hide_labels(train.y, share, rng)))
            correct += list(model.predict(scaled(test.X)) == test.y)
            sizes += [model.size()] if hasattr(model, "size") else []
    return 100 * np.mean(correct), np.mean(sizes) if sizes else np.nan


def on_all_rows(model):
    return lambda train: model.fit(train.X, train.y)


def nearest_labelled_row(train):
    return KNeighborsClassifier(1).fit(train.labelled().X, train.labelled().y)


def show(datasets, methods, share):
    found = np.array([[cross_validated(x, y, share) for y in methods.values()] for x in datasets])
    rows = zip((*datasets, "mean"), (*found, found.mean(axis=0)), strict=True)
    print(render_markdown([Table(["Data", *methods], [[x, *map(worded, row)] for x, row in rows])]))


def worded(result):
    accuracy, boxes = result
    return f"{accuracy:.1f}" + ("" if np.isnan(boxes) else f" ({boxes:.0f})")


def few_labels():
    methods = {
        "mss_fmm": on_all_rows(MSSFMM()),
        "prune: ga": on_all_rows(MSSFMM(prune="ga")),
        "prune: cf": on_all_rows(MSSFMM(prune="cf")),
        "1-NN": nearest_labelled_row,
        "LabelSpreading": on_all_rows(LabelSpreading()),
        "LabelSpreading (knn)": on_all_rows(LabelSpreading(kernel="knn")),
    }
    show(SHAPES + TABLES, methods, 0.1)


def pruning():
    models = {"fmnn": FMNN(), "fmm_ga": FMMGA(), "fmm_cf": FMMCF()}
    methods = {name: on_all_rows(model) for name, model in models.items()}
    show((*TABLES, "wdbc", "diabetes"), methods, 1.0)


def peer():
    rows = []
    for dataset, noise in product((*TABLES, "wdbc", "diabetes"), (0, 1e-4)):
        # A little noise leaves no two memberships equal.
        data, rng = catalogue(dataset, "unit"), np.random.default_rng(0)
        data = replace(data, X=data.X + noise * (rng.random(data.X.shape) - data.X))
        train, test = map(data.take, holdout(data.y, None, 0.3, np.random.default_rng(0)))
        rows.append([dataset + ", no ties" * bool(noise)])
        for name in "fmnn", "gfmm":
            model = like_the_peer(name, 0.1).fit_samples(train)
            boxes, predicted = ask_hyperbox_brain("answers", name, 0.1, train, test=test.X).answer
            same = np.mean(model.outputs(test.X).argmax(axis=1) == predicted)
            rows[-1] += [f"{model.size()} / {boxes}", f"{100 * same:.1f}"]
    header = ["Data", "fmnn boxes", "Same class (%)", "gfmm boxes", "Same class (%)"]
    print(render_markdown([Table(header, rows)]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (few_labels, pruning, peer)}
    # LabelSpreading warns of rows that no label reaches.
    warnings.filterwarnings("ignore", module="sklearn")
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            print(f"\n{name}\n", flush=True)
            parts[name]()
