"""Coverage of the intervals and size of the tests, in a simulation with known truth.

Classes are Gaussian and the learner is a nearest-centroid rule, so each fitted rule's true
sensitivity, specificity and AUC are known exactly. The truth is their mean over all trials.
Two equally good models are that learner on two independent sets of features.

    python -m benchmarks.checks.intervals [TRIALS]
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from medbench.core.arrays import Floats, Ints
from medbench.core.splitting import Fold, holdout, kfold
from medbench.stats.comparison import LEVEL, compare
from medbench.stats.evaluation import Evaluation
from medbench.stats.predictions import Design, PredictionSet

METRICS = ("accuracy", "sensitivity", "specificity", "auc")
PREVALENCE = 0.4


class Setting(NamedTuple):
    name: str
    patients: int
    features: int
    # Between the class means, in standard deviations.
    distance: float
    scheme: str = "kfold"
    repeats: int = 1
    rows_each: int = 1


SETTINGS = (
    Setting("60 rows, 10 folds", 60, 5, 1.5),
    Setting("60 rows, 10 folds × 5", 60, 5, 1.5, repeats=5),
    Setting("1,000 rows, 10 folds", 1000, 10, 1.5),
    Setting("400 rows, 10 folds × 5", 400, 10, 1.5, repeats=5),
    Setting("Wide: 60×1,000, 10 folds × 3", 60, 1000, 4.0, repeats=3),
    Setting("98% accuracy: 150 rows, 10 folds × 3", 150, 5, 4.2, repeats=3),
    Setting("60 groups of 4, 10 folds × 3", 60, 5, 1.5, repeats=3, rows_each=4),
    Setting("15 groups of 5, 10 folds", 15, 5, 1.5, rows_each=5),
    Setting("200 rows, hold-out × 20", 200, 5, 1.5, "holdout", 20),
    Setting("60 rows, leave-one-out", 60, 5, 1.5, "loo"),
    Setting("Test set of 50", 150, 5, 1.5, "fixed"),
    Setting("Test set of 100, 98% accuracy", 300, 5, 4.2, "fixed"),
    Setting("Test set of 40 groups of 4", 120, 5, 1.5, "fixed", rows_each=4),
)


def folds_of(setting: Setting, y: Ints, groups: Ints, rng: np.random.Generator) -> list[Fold]:
    if setting.scheme == "kfold":
        return kfold(y, groups, 10, rng)
    if setting.scheme == "loo":
        return kfold(y, groups, len(y), rng)
    return [holdout(y, groups, 1 / 3 if setting.scheme == "fixed" else 0.25, rng)]


def evaluate(
    setting: Setting, design: Design, folds: list[Fold], y: Ints, rng: np.random.Generator
) -> tuple[Evaluation, Floats]:
    """Fresh features, the learner's evaluation on them, and its true figures."""
    shift = np.full(setting.features, setting.distance / np.sqrt(setting.features))
    # 80% of the variance is the patient's, and the rest the row's.
    patient = rng.normal(size=(setting.patients, setting.features)).repeat(setting.rows_each, 0)
    X = np.sqrt(0.8) * patient + np.sqrt(0.2) * rng.normal(size=patient.shape) + np.outer(y, shift)
    margins, truths = [], []
    for train, test in folds:
        low, high = (X[train[y[train] == code]].mean(axis=0) for code in (0, 1))
        w = (high - low) / np.linalg.norm(high - low)
        cut, gap = w @ (low + high) / 2, w @ shift
        margins.append(X[test] @ w - cut)
        sensitivity, specificity = ndtr(gap - cut), ndtr(cut)
        accuracy = PREVALENCE * sensitivity + (1 - PREVALENCE) * specificity
        truths.append((accuracy, sensitivity, specificity, ndtr(gap / np.sqrt(2))))
    margin = np.concatenate(margins)
    predictions = PredictionSet(
        design, (margin > 0).astype(int), np.column_stack([-margin, margin])
    )
    return Evaluation(predictions), np.mean(truths, axis=0)


def trial(setting: Setting, rng: np.random.Generator) -> tuple[Floats, Floats, list[float]]:
    groups = np.arange(setting.patients).repeat(setting.rows_each)
    y = (groups < PREVALENCE * setting.patients).astype(int)
    rounds = [folds_of(setting, y, groups, rng) for _ in range(setting.repeats)]
    folds = [fold for own in rounds for fold in own]
    tested = np.concatenate([fold.test for fold in folds])
    design = Design(
        n_classes=2,
        positive=1,
        y_true=y[tested],
        split=np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds]),
        patient=groups[tested],
        repeat=np.arange(setting.repeats).repeat(len(rounds[0])),
        n_train=np.array([len(fold.train) for fold in folds]),
        n_test=np.array([len(fold.test) for fold in folds]),
        fixed=setting.scheme == "fixed",
    )
    (first, truth), (second, _) = (evaluate(setting, design, folds, y, rng) for _ in range(2))
    p = [compare(first, second, metric).p for metric in ("balanced_accuracy", "accuracy", "auc")]
    return np.array([first.estimate(metric) for metric in METRICS]), truth, p


class Simulation(NamedTuple):
    coverage: Floats
    # Mean width, over the width that holds 95% of the estimates' own errors.
    width: Floats
    rejections: Floats


def simulate(setting: Setting, trials: int) -> Simulation:
    rng = np.random.default_rng(0)
    estimates, truths, p = map(
        np.array, zip(*(trial(setting, rng) for _ in range(trials)), strict=True)
    )
    (value, _, low, high), truth = estimates.transpose(2, 0, 1), truths.mean(axis=0)
    coverage = np.where(np.isnan(value[0]), np.nan, ((low <= truth) & (truth <= high)).mean(axis=0))
    width = (high - low).mean(axis=0) / (2 * 1.96 * value.std(axis=0))
    return Simulation(coverage, width, np.where(np.isnan(p[0]), np.nan, (p < LEVEL).mean(axis=0)))


def main() -> None:
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(
        "| Setting | Accuracy | Sensitivity | Specificity | AUC | False findings |\n"
        + "| --- " * 6
        + "|"
    )
    for setting in SETTINGS:
        result = simulate(setting, trials)
        cells = [
            "–" if np.isnan(covered) else f"{100 * covered:.1f} ({width:.2f})"
            for covered, width in zip(result.coverage, result.width, strict=True)
        ]
        rates = ", ".join("–" if np.isnan(x) else f"{100 * x:.1f}" for x in result.rejections)
        print(f"| {setting.name} | {' | '.join(cells)} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
