"""Analyses of hand-made predictions, for asserting what the report says."""

from dataclasses import replace

import numpy as np

from medbench.analysis.runs import Analysis
from medbench.core.outcome import Outcome
from medbench.records.fits import Failure, FitResult
from medbench.records.run import (
    Cell,
    Cohort,
    CohortRows,
    DataSummary,
    Environment,
    Run,
    SplitRecord,
)
from medbench.spec.experiment import CV, ModelEntry, ReducerEntry, Step

N = 200
Y = np.arange(N) % 2
OUTCOME = Outcome(classes=("well", "ill"), positive=1, y=Y)
NONE = ReducerEntry(label="none", series="none")
LEAKY = ReducerEntry(label="anova", series="anova", steps=(Step("anova", {"k": 5}),), fit_on="all")
ENVIRONMENT = Environment(
    versions={"medbench": "9.9", "python": "3.11", "numpy": "2.0", "scipy": "1.15"},
    code="",
    hardware={"processor": "a processor"},
)


def margins(n_wrong, seed=0):
    """Scores of the positive class that get this many rows of each class wrong."""
    rng = np.random.default_rng(seed)
    wrong = np.concatenate([rng.permutation(np.flatnonzero(x == Y))[:n_wrong] for x in (0, 1)])
    margin = (2 * Y - 1) * rng.uniform(0.1, 1, N)
    margin[wrong] *= -1
    return margin


def cell(label, margin, reducer=NONE, permuted=(), **settings):
    """`margin` may be the text of an error."""
    step = settings.pop("step", Step("knn", {"k": 3}))
    return ModelEntry(label=label, series=label, step=step, **settings), reducer, margin, permuted


def analysis_of(*cohorts, metric="accuracy", **settings):
    """Each cohort is a dict of `cells`, and of any fields of its record."""
    stored, records = {}, []

    def keys(margin, tests):
        for test in tests:
            if isinstance(margin, str):
                stored[key := str(len(stored))] = Failure(margin)
            else:
                scores = np.c_[-margin[test], margin[test]]
                fit = FitResult(y_pred=scores.argmax(axis=1), scores=scores, donors=test)
                stored[key := str(len(stored))] = replace(
                    fit, fit_seconds=0.01, tune_seconds=0.2, reduce_seconds=0.04
                )
            yield key

    for number, given in enumerate(cohorts):
        cv, name = given.get("cv", CV(folds=5)), given.get("name", "clinic")
        tests = [np.arange(N)] if cv.scheme == "fixed" else np.split(np.arange(N), cv.folds)
        cells = [
            Cell(
                reducer=reducer,
                model=model,
                labelled=1.0,
                params="",
                keys=list(keys(margin, tests)),
                permuted_keys=[list(keys(x, tests)) for x in permuted],
            )
            for model, reducer, margin, permuted in given["cells"]
        ]
        unnamed = dict.fromkeys(("ids", "groups", "group_codes")) | {
            "sites": given.pop("sites", None)
        }
        flags = dict.fromkeys(("images", "missing", "categories"), False)
        fields = {
            "name": name,
            "dataset": name,
            "kind": "external" if cv.scheme == "fixed" else "cross-validated",
            "cv": cv,
            "rows": CohortRows(outcome=OUTCOME, numbers=np.arange(N), **unnamed),
            "data": DataSummary(
                checksum=str(number), n_rows=N, n_unlabelled=0, n_features=7, **flags
            ),
            "splits": [
                SplitRecord(repeat=0, fold=fold, test=test, n_train=160, majority=0)
                for fold, test in enumerate(tests)
            ],
        }
        records.append(Cohort(**fields | given | {"cells": cells}))
    run = Run(
        name="study",
        metric=metric,
        seed=4,
        cohorts=records,
        spec={},
        environment=ENVIRONMENT,
        **settings,
    )
    return Analysis(run, lambda wanted: [stored[key] for key in wanted])
