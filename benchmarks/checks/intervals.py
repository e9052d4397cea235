"""Coverage of the intervals and size of the tests, in simulated and resampled studies.

The truth is how the model fitted to all of a study's rows does on new patients (at new sites,
where there are sites). Each study has three models: the setting's learner; a rival learner on the
same predictors; and, where data are simulated, a twin, which is the same learner on as good but
independent predictors. MEDBENCH_SUITE may name a folder with the real cohorts.

    python -m benchmarks.checks.intervals [STUDIES [SEED]]
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.checks.learners import LEARNERS
from medbench.core.arrays import Floats, Ints
from medbench.core.splitting import Fold, fold_numbers, holdout, kfold, rebalancing_rows
from medbench.core.truth import Truth
from medbench.stats import nested
from medbench.stats.comparison import compare
from medbench.stats.evaluation import Evaluation
from medbench.stats.intervals import LEVEL
from medbench.stats.predictions import Design, PredictionSet

MEASURES = ("auc", "accuracy", "sensitivity", "specificity")
COMPARED = ("auc", "accuracy")
_NEW_PATIENTS, _NEW_SITES = 10_000, 50


class Setting(NamedTuple):
    name: str
    patients: int
    # Between the class means, in standard deviations.
    distance: float = 1.5
    features: int = 5
    learner: str = "centroid"
    rows_each: int = 1
    prevalence: float = 0.4
    # A real table to draw the patients from. Its other patients are the new ones.
    cohort: str | None = None
    scheme: str = "kfold"
    folds: int = 10
    repeats: tuple[int, ...] = (1, 3, 10)


CROSS_VALIDATED = (
    Setting("Centroids, 60 patients", 60),
    Setting("Centroids, 400 patients", 400, features=10),
    Setting("Centroids, 98% accuracy, 150", 150, 4.2),
    Setting("Centroids, 60 patients of 4 rows", 60, rows_each=4),
    Setting("Logistic, 20 predictors, 300", 300, 1.0, 20, "logistic"),
    Setting("Logistic, weak signal, 150", 150, 0.6, learner="logistic"),
    Setting("Logistic, no signal, 100", 100, 0, learner="logistic"),
    Setting("Logistic, 10 events in 200", 200, learner="logistic", prevalence=0.05),
    Setting("1-NN, 100", 100, learner="1-NN"),
    Setting("1-NN, strong signal, 400", 400, 2.5, learner="1-NN"),
    Setting("One split, weak signal, 100", 100, 0.8, learner="stump"),
    Setting("One split, no signal, 100", 100, 0, learner="stump"),
    Setting("Selection on noise, 60×300", 60, 0, 300, "selecting"),
    Setting("Selection on a signal, 60×300", 60, 4.0, 300, "selecting"),
    *(
        Setting(f"Logistic, 200 from `{x}`", 200, learner="logistic", cohort=x)
        for x in ("framingham", "nmes", "rhc")
    ),
)
OTHER_DESIGNS = (
    Setting("15 patients of 5 rows, 10 folds", 15, rows_each=5, repeats=(1,)),
    Setting("200, hold-out × 20", 200, scheme="holdout", repeats=(20,)),
    Setting("60, leave-one-out", 60, scheme="loo", repeats=(1,)),
    Setting("No signal, 60, leave-one-out", 60, 0, scheme="loo", repeats=(1,)),
    *(
        Setting(name, size, distance, scheme="sites", folds=count, repeats=(1,))
        for name, size, distance, count in (
            ("2 sites of 200", 400, 1.0, 2),
            ("5 sites of 100", 500, 1.0, 5),
            ("10 sites of 50", 500, 1.0, 10),
            ("No common signal, 5 sites of 100", 500, 0, 5),
        )
    ),
    Setting("Test set of 50", 150, scheme="fixed", repeats=(1,)),
    Setting("Test set of 100, 98% accuracy", 300, 4.2, scheme="fixed", repeats=(1,)),
    Setting("Test set of 40 patients of 4 rows", 120, scheme="fixed", rows_each=4, repeats=(1,)),
)
_SCHEMES = {"fixed": "test set", "loo": "leave-one-out", "sites": "sites"}


class Rows(NamedTuple):
    X: Floats
    y: Ints
    patient: Ints
    site: Ints


def _gaussian(
    setting: Setting, count: int, each: int, sites: int, rng: np.random.Generator
) -> Rows:
    """80% of the variance is the patient's. Each site has its own departure from the signal."""
    patient = np.arange(count).repeat(each)
    y, site = (patient < setting.prevalence * count).astype(int), patient % sites
    X = rng.normal(size=(count, setting.features))[patient]
    if each > 1:
        X = 0.8**0.5 * X + rng.normal(0, 0.2**0.5, X.shape)
    shift = np.full((sites, setting.features), setting.distance / setting.features**0.5)
    if setting.scheme == "sites":
        shift += rng.normal(0, 0.3, shift.shape)
    return Rows(X + (y[:, None] - 0.5) * shift[site], y, patient, site)


@cache
def _cohort(name: str) -> Rows:
    table = pd.read_csv(Path(os.environ["MEDBENCH_SUITE"], f"{name}.csv.gz")).drop(columns="fold")
    y, X = pd.factorize(table.pop("label"), sort=True)[0], pd.get_dummies(table, drop_first=True)
    X = X.astype(float).fillna(X.median())
    return Rows(((X - X.mean()) / X.std()).to_numpy(), y, np.arange(len(y)), y * 0)


def _folds(setting: Setting, rows: Rows, rng: np.random.Generator) -> list[Fold]:
    y, index = rows.y, np.arange(len(rows.y))
    if setting.scheme == "kfold":
        return kfold(y, rows.patient if setting.rows_each > 1 else None, setting.folds, rng)
    if setting.scheme == "sites":
        return [Fold(index[rows.site != x], index[rows.site == x]) for x in range(setting.folds)]
    if setting.scheme == "loo":
        tests = index[:, None]
        left_out = rebalancing_rows(y, None, list(tests), rng)
        return [Fold(np.delete(index, [*x, *z]), x) for x, z in zip(tests, left_out, strict=True)]
    return [holdout(y, rows.patient, 1 / 3 if setting.scheme == "fixed" else 0.25, rng)]


def _predictions(design: Design, margin: Floats) -> PredictionSet:
    return PredictionSet(design, (margin > 0).astype(int), np.c_[-margin, margin])


def _design(rows: Rows, tests: list[Ints], repeats: int, scheme: str = "kfold") -> Design:
    tested = np.concatenate(tests)
    return Design(
        scheme=_SCHEMES.get(scheme, "resampled"),
        truth=Truth.unweighted(rows.y[tested], 2, 1),
        split=np.repeat(np.arange(len(tests)), list(map(len, tests))),
        patient=rows.patient[tested],
        repeat=np.arange(repeats).repeat(len(tests) // repeats),
    )


class Model(NamedTuple):
    # Its evaluation with each number of repeats, and then with nested intervals, if any.
    evaluations: list[Evaluation]
    truth: dict[str, float]


class Study:
    """One sample and its splits, on which models are fitted."""

    def __init__(self, setting: Setting, rows: Rows, new: Rows, rng: np.random.Generator) -> None:
        self.new, self.y = new, rows.y
        rounds = [_folds(setting, rows, rng) for _ in range(max(setting.repeats))]
        folds = [fold for of_round in rounds for fold in of_round]
        self.tests = [fold.test for fold in folds]
        self.designs = [
            _design(rows, self.tests[: x * len(rounds[0])], x, setting.scheme)
            for x in setting.repeats
        ]
        self.nested = None
        if setting.scheme == "kfold":
            groups = rows.patient if setting.rows_each > 1 else None
            dealt = [fold_numbers(rows.y, groups, nested.FOLDS, rng) for _ in range(nested.REPEATS)]
            tests, split, repeat = nested.layout(dealt)
            self.nested = replace(_design(rows, tests, 1), split=split, repeat=repeat)
            self.tests += tests
        self.held = np.zeros((len(self.tests), len(rows.y)), dtype=bool)
        for held, test in zip(self.held, self.tests, strict=True):
            held[test] = True
        self.train = ~self.held
        for train, fold in zip(self.train, folds, strict=False):
            train[:] = np.bincount(fold.train, minlength=len(train))
        self.final = self.train[:1] if setting.scheme == "fixed" else self.held[:1] | True

    def fit(self, learner: str, X: Floats) -> Model:
        learn, new = LEARNERS[learner], self.new
        margins = learn(X, self.y, self.train, X)[self.held]
        sets = [_predictions(x, margins[: len(x.split)]) for x in self.designs]
        if self.nested is not None:
            fits = _predictions(self.nested, margins[-len(self.nested.split) :])
            sets.append(replace(sets[0], nested=nested.NestedFits(fits)))
        by_site = [np.flatnonzero(new.site == x) for x in range(new.site.max() + 1)]
        final = learn(X, self.y, self.final, new.X)[0][np.concatenate(by_site)]
        truth = Evaluation(_predictions(_design(new, by_site, 1), final))
        return Model(list(map(Evaluation, sets)), {x: truth.value(x) for x in MEASURES})


def studies(setting: Setting, count: int, seed: int) -> Iterator[list[Model]]:
    """Each study's models: the learner, its rival and, if there is one, its twin."""
    rng, sites = np.random.default_rng(seed), setting.folds if setting.scheme == "sites" else 1
    rival = "logistic" if setting.learner == "centroid" else "centroid"
    new = _gaussian(setting, _NEW_PATIENTS, 1, _NEW_SITES if sites > 1 else 1, rng)
    for _ in range(count):
        rows, twin = (
            _gaussian(setting, setting.patients, setting.rows_each, sites, rng) for _ in range(2)
        )
        if setting.cohort:
            everyone = _cohort(setting.cohort)
            parts = np.split(rng.permutation(len(everyone.y)), [setting.patients])
            rows, new = (Rows(*(x[part] for x in everyone)) for part in parts)
        study = Study(setting, rows, new, rng)
        models = [study.fit(setting.learner, rows.X), study.fit(rival, rows.X)]
        yield models if setting.cohort else [*models, study.fit(setting.learner, twin.X)]


class Simulation(NamedTuple):
    """Shares of studies, each with a first axis for the evaluations of `Model`."""

    # For each of `MEASURES`.
    coverage: Floats
    # For the rival and the twin, and each of `COMPARED`.
    differences: Floats
    # Of the twin, for each of `COMPARED`.
    false_findings: Floats
    # The median widths of the AUC's interval, and of its differences'.
    widths: Floats


def simulate(setting: Setting, count: int, seed: int = 0) -> Simulation:
    found = []
    for first, *others in studies(setting, count, seed):
        for at, evaluation in enumerate(first.evaluations):
            limits = [evaluation.limits(x) for x in MEASURES]
            covers = [a <= first.truth[x] <= b for x, (a, b) in zip(MEASURES, limits, strict=True)]
            tests = np.full((2, len(COMPARED), 3), np.nan)
            for index, other in enumerate(others):
                for column, x in enumerate(COMPARED):
                    test = compare(evaluation, other.evaluations[at], x)
                    inside = test.lo <= first.truth[x] - other.truth[x] <= test.hi
                    tests[index, column] = inside, test.p < LEVEL, test.hi - test.lo
            widths = [limits[0][1] - limits[0][0], *tests[:, 0, 2]]
            found.append((covers, tests[..., 0], tests[1, :, 1], widths))
    *shares, widths = (
        np.reshape(x, (count, -1, *np.shape(x[0]))) for x in zip(*found, strict=True)
    )
    return Simulation(*(x.mean(axis=0) for x in shares), np.median(widths, axis=0))


def _listed(shares: Floats) -> str:
    return ", ".join(f"{100 * x:.1f}" for x in np.ravel(shares) if not np.isnan(x))


def main(count: int = 1000, seed: int = 0) -> None:
    print(
        "| Setting | Repeats | AUC | Accuracy, sensitivity, specificity | Less the rival's |"
        " Less the twin's | False findings | Widths |"
    )
    print("| --- " * 8 + "|")
    for setting in (*CROSS_VALIDATED, *OTHER_DESIGNS):
        if setting.cohort and "MEDBENCH_SUITE" not in os.environ:
            continue
        results = zip(*simulate(setting, count, seed), strict=True)
        for label, (covers, gaps, *rest) in zip(
            (*setting.repeats, "nested"), results, strict=False
        ):
            cells = map(_listed, (covers[0], covers[1:], *gaps, *rest))
            print(f"| {setting.name} | {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
