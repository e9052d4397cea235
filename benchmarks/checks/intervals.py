"""Coverage of the intervals and size of the tests, in a simulation with known truth.

Classes are Gaussian. The truth is how a study's own fits do on fresh patients (at fresh sites,
where there are sites). Two equally good models are one learner on two independent sets of
features. The last column takes another truth: the learner's mean over all the studies.

    python -m benchmarks.checks.intervals [TRIALS [SEED]]
"""

import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.checks.learners import LEARNERS
from medbench.core.arrays import Floats, Ints
from medbench.core.splitting import Fold, holdout, kfold, rebalancing_rows
from medbench.core.truth import Truth
from medbench.stats.comparison import compare
from medbench.stats.evaluation import Evaluation
from medbench.stats.intervals import LEVEL
from medbench.stats.predictions import Design, PredictionSet

METRICS = ("accuracy", "sensitivity", "specificity", "auc")
COMPARED = ("balanced_accuracy", "accuracy", "auc")
_FRESH_ROWS_FOR_EACH, _BLOCK = 25, 100


class Setting(NamedTuple):
    name: str
    patients: int
    # Between the class means, in standard deviations.
    distance: float = 1.5
    features: int = 5
    scheme: str = "kfold"
    folds: int = 10
    repeats: int = 1
    rows_each: int = 1
    prevalence: float = 0.4
    learner: str = "centroid"


SETTINGS = (
    Setting("60 rows, 10 folds", 60),
    Setting("60 rows, 10 folds × 5", 60, repeats=5),
    Setting("1,000 rows, 5 folds", 1000, features=10, folds=5),
    Setting("400 rows, 10 folds × 3", 400, features=10, repeats=3),
    Setting("Wide: 60×500, 5 folds × 3", 60, 4.0, 500, folds=5, repeats=3),
    Setting("98% accuracy: 150 rows, 10 folds × 3", 150, 4.2, repeats=3),
    Setting("5% prevalence: 400 rows, 5 folds", 400, folds=5, prevalence=0.05),
    Setting("Weak signal: 100 rows, 10 folds", 100, 0.5),
    Setting("No signal: 100 rows, 10 folds", 100, 0),
    Setting("No signal: 100 rows, 5 folds × 3", 100, 0, folds=5, repeats=3),
    *(
        Setting(
            f"Selection on noise: 60×300, 10 folds × {x}",
            60,
            0,
            300,
            repeats=x,
            learner="selecting",
        )
        for x in (1, 3, 10)
    ),
    Setting("Logistic: 60 rows, 10 folds", 60, learner="logistic"),
    Setting("Logistic: 300 rows, 20 predictors", 300, 1.0, 20, learner="logistic"),
    Setting("Logistic: 300 rows, 1 predictor", 300, 0.5, 1, learner="logistic"),
    Setting("Logistic, 10% prevalence: 400 rows", 400, prevalence=0.1, learner="logistic"),
    Setting("Logistic, weak signal: 150 rows", 150, 0.6, learner="logistic"),
    Setting("Logistic, no signal: 100 rows", 100, 0, learner="logistic"),
    Setting("Logistic, no signal: 100 rows, 1 predictor", 100, 0, 1, learner="logistic"),
    Setting("1-NN: 100 rows, 10 folds", 100, learner="1-NN"),
    Setting("1-NN: 400 rows, 10 folds", 400, 2.5, learner="1-NN"),
    Setting("1-NN, no signal: 100 rows, 10 folds", 100, 0, learner="1-NN"),
    Setting("One split, weak signal: 100 rows, 10 folds", 100, 0.8, learner="stump"),
    Setting("One split, no signal: 100 rows, 10 folds", 100, 0, learner="stump"),
    Setting("c45: 100 rows, 5 folds", 100, folds=5, learner="c45"),
    Setting("c45, no signal: 100 rows, 5 folds", 100, 0, folds=5, learner="c45"),
    Setting("60 groups of 4, 10 folds × 3", 60, repeats=3, rows_each=4),
    Setting("15 groups of 5, 10 folds", 15, rows_each=5),
    Setting("200 rows, hold-out × 20", 200, scheme="holdout", repeats=20),
    Setting("60 rows, leave-one-out", 60, scheme="loo"),
    Setting("No signal: 60 rows, leave-one-out", 60, 0, scheme="loo"),
    Setting("2 sites of 200", 400, 1.0, scheme="sites", folds=2),
    Setting("5 sites of 100", 500, 1.0, scheme="sites", folds=5),
    Setting("10 sites of 50", 500, 1.0, scheme="sites", folds=10),
    Setting("No common signal: 5 sites of 100", 500, 0, scheme="sites", folds=5),
    Setting("Test set of 50", 150, scheme="fixed"),
    Setting("Test set of 100, 98% accuracy", 300, 4.2, scheme="fixed"),
    Setting("Test set of 40 groups of 4", 120, scheme="fixed", rows_each=4),
)
_SCHEMES = {"fixed": "test set", "loo": "leave-one-out", "sites": "sites"}


def folds_of(setting: Setting, y: Ints, groups: Ints, rng: np.random.Generator) -> list[Fold]:
    rows = np.arange(len(y))
    if setting.scheme == "kfold":
        return kfold(y, groups, setting.folds, rng)
    if setting.scheme == "sites":
        site = rows % setting.folds
        return [Fold(rows[site != x], rows[site == x]) for x in range(setting.folds)]
    if setting.scheme == "loo":
        tests = rows[:, None]
        left_out = rebalancing_rows(y, None, list(tests), rng)
        return [Fold(np.delete(rows, [*x, *z]), x) for x, z in zip(tests, left_out, strict=True)]
    return [holdout(y, groups, 1 / 3 if setting.scheme == "fixed" else 0.25, rng)]


def features(setting: Setting, y: Ints, site: Ints, each: int, rng: np.random.Generator) -> Floats:
    """80% of the variance is the patient's. Each site has its own departure from the signal."""
    patient = rng.normal(size=(len(y) // each, setting.features)).repeat(each, axis=0)
    shift = np.full((site.max() + 1, setting.features), setting.distance / setting.features**0.5)
    if setting.scheme == "sites":
        shift += rng.normal(0, 0.3, shift.shape)
    noise = patient if each == 1 else 0.8**0.5 * patient + rng.normal(0, 0.2**0.5, patient.shape)
    return noise + (y[:, None] - 0.5) * shift[site]


def evaluation_of(design: Design, margin: Floats) -> Evaluation:
    called = (margin > 0).astype(int)
    return Evaluation(PredictionSet(design, called, np.c_[-margin, margin]))


def run_trial(setting: Setting, rng: np.random.Generator) -> tuple[Floats, Floats, list[float]]:
    """The estimates with their limits, the fits' true figures, and the comparisons' p-values."""
    groups, learn = np.arange(setting.patients).repeat(setting.rows_each), LEARNERS[setting.learner]
    y, site = (groups < setting.prevalence * setting.patients).astype(int), groups % setting.folds
    rounds = [folds_of(setting, y, groups, rng) for _ in range(setting.repeats)]
    folds = [fold for own in rounds for fold in own]
    tested = np.concatenate([fold.test for fold in folds])
    design = Design(
        scheme=_SCHEMES.get(setting.scheme, "resampled"),
        truth=Truth.unweighted(y[tested], 2, 1),
        split=np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds]),
        patient=groups[tested],
        repeat=np.arange(setting.repeats).repeat(len(rounds[0])),
    )
    X, other = (features(setting, y, site, setting.rows_each, rng) for _ in range(2))
    # Each fit also meets its own fresh patients, in blocks that each stand for a new site.
    n_blocks = max(2, _FRESH_ROWS_FOR_EACH * len(y) // (_BLOCK * len(folds)))
    block, row = np.divmod(np.arange(len(folds) * n_blocks * _BLOCK), _BLOCK)
    fresh_y = (row < setting.prevalence * _BLOCK).astype(int)
    fresh_X = np.split(features(setting, fresh_y, block, 1, rng), len(folds))
    margins = [
        np.split(learn(X[train], y[train], np.vstack([X[test], new])), [len(test)])
        for (train, test), new in zip(folds, fresh_X, strict=True)
    ]
    own, on_fresh = map(np.concatenate, zip(*margins, strict=True))
    first = evaluation_of(design, own)
    second = evaluation_of(
        design, np.concatenate([learn(other[a], y[a], other[b]) for a, b in folds])
    )
    rows = {
        "truth": Truth.unweighted(fresh_y, 2, 1),
        "split": block,
        "patient": row,
        "repeat": block[::_BLOCK] * 0,
    }
    fresh = evaluation_of(replace(design, scheme="resampled", **rows), on_fresh)
    return (
        np.array([first.estimate(metric) for metric in METRICS]),
        np.array([fresh.value(metric) for metric in METRICS]),
        [compare(first, second, metric).p for metric in COMPARED],
    )


class Simulation(NamedTuple):
    coverage: Floats
    # Median width, over ±1.96 standard deviations of the estimates' errors.
    width: Floats
    rejections: Floats
    coverage_of_mean: Floats


def simulate(setting: Setting, trials: int, seed: int = 0) -> Simulation:
    rng = np.random.default_rng(seed)
    results = zip(*(run_trial(setting, rng) for _ in range(trials)), strict=True)
    estimates, truths, p = map(np.array, results)
    value, _, low, high = estimates.transpose(2, 0, 1)
    width = np.median(high - low, axis=0) / (2 * 1.96 * (value - truths).std(axis=0))
    own, of_mean = (((low <= x) & (x <= high)).mean(axis=0) for x in (truths, truths.mean(axis=0)))
    return Simulation(own, width, (p < LEVEL).mean(axis=0), of_mean)


def main(trials: int = 1000, seed: int = 0) -> None:
    print("| Setting | Accuracy | Sensitivity | Specificity | AUC | False findings | Of the mean |")
    print("| --- " * 7 + "|")
    for setting in SETTINGS:
        coverage, widths, *rates = simulate(setting, trials, seed)
        cells = [f"{100 * x:.1f} ({width:.2f})" for x, width in zip(coverage, widths, strict=True)]
        cells += [
            ", ".join(f"{100 * x:.{digits}f}" for x in shares)
            for shares, digits in zip(rates, (1, 0), strict=True)
        ]
        print(f"| {setting.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
