"""A diagnostic study's figures, in a simulation with known truth.

The outcome follows a logistic model of five routine predictors, and the learner is ridge logistic
regression. The truth is how the fit to all training rows does on new patients. A marker is
useless, or has an odds ratio of 2.7 for each standard deviation. Two subgroups are alike, or the
routine predictors mean nothing in one and twice as much in the other.

    python -m benchmarks.checks.studies [TRIALS [SEED]]
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from benchmarks.checks.learners import ridge_logistic
from medbench.core.arrays import Floats, Ints
from medbench.core.splitting import Fold, holdout, kfold
from medbench.core.truth import Truth
from medbench.stats.comparison import compare, compare_by
from medbench.stats.curves import forecasts, net_benefit, net_benefit_estimate
from medbench.stats.evaluation import Evaluation
from medbench.stats.heterogeneity import heterogeneity_p
from medbench.stats.intervals import LEVEL
from medbench.stats.predictions import Design, PredictionSet

MEASURES = (
    *("brier", "log_loss", "calibration_slope", "calibration_intercept", "oe_ratio"),
    *("ppv", "npv", "lr_positive", "lr_negative"),
)
ROUTINE = np.array([0.8, 0.6, 0.4, 0.2, 0.0])
_FRESH = 12_000


class Setting(NamedTuple):
    name: str
    patients: int
    # The risk of a patient with average predictors, which is also the cut-off.
    risk: float = 0.3
    scheme: str = "resampled"


SETTINGS = (
    Setting("150 patients, 10 folds", 150),
    Setting("500 patients, 10 folds", 500),
    Setting("1,000 patients, 10% risk, 10 folds", 1000, 0.1),
    Setting("Test set of 400", 800, scheme="test set"),
)


def outcomes(setting: Setting, log_odds: Floats, rng: np.random.Generator) -> Ints:
    return (rng.random(len(log_odds)) < expit(logit(setting.risk) + log_odds)).astype(int)


def design_of(setting: Setting, y: Ints, tests: list[Ints]) -> Design:
    rows = np.concatenate(tests)
    return Design(
        scheme=setting.scheme,
        truth=Truth.unweighted(y[rows], 2, 1),
        split=np.repeat(np.arange(len(tests)), list(map(len, tests))),
        patient=rows,
        repeat=np.zeros(len(tests), int),
    )


def evaluation_of(setting: Setting, design: Design, risks: list[Floats]) -> Evaluation:
    risk = np.concatenate(risks)
    called = (risk >= setting.risk).astype(int)
    return Evaluation(PredictionSet(design, called, np.c_[1 - risk, risk], "probability"))


class Study:
    def __init__(self, setting: Setting, log_odds: Floats, rng: np.random.Generator) -> None:
        self.setting, self.y = setting, outcomes(setting, log_odds, rng)
        rows = np.arange(len(self.y))
        self.folds: list[Fold] = (
            [holdout(self.y, rows, 0.5, rng)]
            if setting.scheme == "test set"
            else kfold(self.y, rows, 10, rng)
        )
        self.design = design_of(setting, self.y, [fold.test for fold in self.folds])

    def tested(self, X: Floats) -> Evaluation:
        risks = [ridge_logistic(X[train], self.y[train], X[test]) for train, test in self.folds]
        return evaluation_of(self.setting, self.design, risks)

    def on_fresh(self, X: Floats, fresh_X: Floats, fresh_y: Ints) -> Evaluation:
        train = self.folds[0].train if self.setting.scheme == "test set" else slice(None)
        design = design_of(self.setting, fresh_y, [np.arange(len(fresh_y))])
        risks = [ridge_logistic(X[train], self.y[train], fresh_X)]
        return evaluation_of(self.setting, design, risks)

    def by_subgroup(self, evaluation: Evaluation) -> list[Evaluation]:
        odd = self.design.patient % 2 == 1
        return [
            evaluation.among(evaluation.predictions.pooled.subset(rows)) for rows in (odd, ~odd)
        ]


def run_trial(setting: Setting, rng: np.random.Generator) -> dict[str, bool]:
    def gain(evaluation: Evaluation):
        return net_benefit(*forecasts(evaluation.predictions), setting.risk)

    def raises_auc(with_marker: Evaluation, without: Evaluation) -> bool:
        comparison = compare(with_marker, without, "auc")
        return comparison.p < LEVEL and comparison.difference > 0

    def differ(levels: list[Evaluation]) -> bool:
        return heterogeneity_p([level.estimate("auc") for level in levels]) < LEVEL

    X, fresh_X = rng.normal(size=(setting.patients, 6)), rng.normal(size=(_FRESH, 6))
    routine, signal = X[:, :5], X[:, :5] @ ROUTINE
    plain = Study(setting, signal, rng)
    base, levels = (tested := plain.tested(routine)), plain.by_subgroup(tested)
    fresh_y = outcomes(setting, fresh_X[:, :5] @ ROUTINE, rng)
    truth = plain.on_fresh(routine, fresh_X[:, :5], fresh_y)
    intervals = {name: (base.estimate(name), truth.value(name)) for name in MEASURES}
    intervals["net benefit"] = net_benefit_estimate(base, setting.risk), gain(truth).value
    intervals["subgroup's auc"] = levels[0].estimate("auc"), truth.value("auc")

    marked = Study(setting, signal + X[:, 5], rng)
    pair = marked.tested(X), marked.tested(routine)
    fresh_y = outcomes(setting, fresh_X @ np.r_[ROUTINE, 1], rng)
    a, b = (marked.on_fresh(X[:, :n], fresh_X[:, :n], fresh_y) for n in (6, 5))
    for name in ("auc", "brier"):
        intervals[f"added {name}"] = compare(*pair, name), a.value(name) - b.value(name)
    intervals["added net benefit"] = compare_by(*pair, gain), gain(a).value - gain(b).value

    uneven = Study(setting, signal * 2 * (np.arange(len(X)) % 2), rng)
    return {f"Covers: {name}": x.lo <= true <= x.hi for name, (x, true) in intervals.items()} | {
        "A useless marker raises the AUC": raises_auc(plain.tested(X), base),
        "Equal subgroups differ": differ(levels),
        "A true marker raises the AUC": raises_auc(*pair),
        "Unequal subgroups differ": differ(uneven.by_subgroup(uneven.tested(routine))),
    }


def simulate(setting: Setting, trials: int, seed: int = 0) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    results = [run_trial(setting, rng) for _ in range(trials)]
    return {name: float(np.mean([x[name] for x in results])) for name in results[0]}


def main(trials: int = 1000, seed: int = 0) -> None:
    columns = [simulate(setting, trials, seed) for setting in SETTINGS]
    print(f"| % of studies | {' | '.join(setting.name for setting in SETTINGS)} |")
    print("| --- " * (len(SETTINGS) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{100 * x[name]:.1f}' for x in columns)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
