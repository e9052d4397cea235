"""The level and power of the score test of added value, in a simulation with known truth.

The log odds are logit(0.3), plus five routine predictors, plus the marker. All are standard normal.
In clustered rows, half of each predictor's variance is the patient's, and a patient's rows share a
standard normal term in their log odds. With follow-up, the same sum is the log hazard.

    python -m benchmarks.checks.added_value [TRIALS [SEED]]
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from medbench.core.times import Times
from medbench.stats.intervals import LEVEL
from medbench.stats.score_test import score_test, with_spline

ROUTINE = np.array([0.8, 0.6, 0.4, 0.2, 0.0])


class Setting(NamedTuple):
    name: str
    # The marker's log odds ratio for each standard deviation.
    effect: float = 0.0
    markers: int = 1
    patients: int = 150
    rows_each: int = 1
    routine: int = len(ROUTINE)
    # The first routine predictor acts through its square too, and the marker is that plus noise.
    proxy: bool = False
    follow_up: bool = False


SETTINGS = (
    Setting("Odds ratio 2.7 for each SD", 1.0),
    Setting("Odds ratio 1.65", 0.5),
    Setting("Odds ratio 2.7, 80 patients of four rows", 1.0, patients=80, rows_each=4),
    Setting("Hazard ratio 1.65, with follow-up", 0.5, follow_up=True),
    Setting("One useless marker"),
    Setting("Nine useless markers", markers=9),
    Setting("One useless marker, 80 patients of four rows", patients=80, rows_each=4),
    Setting("One useless marker, 12 routine predictors", routine=12),
    Setting("A mere proxy for a curved routine effect", proxy=True),
    Setting("One useless marker, with follow-up", follow_up=True),
    Setting("Nine useless markers, with follow-up", markers=9, follow_up=True),
)


def finds_value(setting: Setting, rng: np.random.Generator) -> bool:
    patients = np.arange(setting.patients).repeat(setting.rows_each)
    X = rng.normal(size=(len(patients), setting.routine + setting.markers))
    sums = np.full(len(X), logit(0.3))
    if setting.rows_each > 1:
        X = (X + rng.normal(size=(setting.patients, X.shape[1]))[patients]) / np.sqrt(2)
        sums += rng.normal(size=setting.patients)[patients]
    routine, markers = np.hsplit(X, [setting.routine])
    sums += routine[:, : len(ROUTINE)] @ ROUTINE + setting.effect * markers[:, 0]
    if setting.proxy:
        curve = routine[:, :1] ** 2 - 1
        sums, markers = sums + curve[:, 0] / 2, markers + curve
    outcome = (rng.random(len(X)) < expit(sums)).astype(int)
    if setting.follow_up:
        event, lost = rng.exponential(np.exp(-sums)), rng.uniform(0, 3, len(X))
        outcome = Times(np.minimum(event, lost), (event <= lost).astype(int), 1.0)
    base = np.hstack([with_spline(x) for x in routine.T])
    return score_test(base, markers, outcome, patients).p < LEVEL


def simulate(setting: Setting, trials: int, seed: int = 0) -> float:
    rng = np.random.default_rng(seed)
    return float(np.mean([finds_value(setting, rng) for _ in range(trials)]))


def main(trials: int = 1000, seed: int = 0) -> None:
    print("| Setting | % of studies that find added value |\n| --- | --- |")
    for setting in SETTINGS:
        print(f"| {setting.name} | {100 * simulate(setting, trials, seed):.1f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
