"""Bias and coverage of the coefficients after multiple imputation, where the truth is known.

Three measurements correlate by 0.4. A flag and a category of three levels follow the first two.
Values go missing at random in 30% of the patients: more often with the outcome, and with a high
third measurement, which is always known. With `mice`, R's package gets the first studies too.

    python -m benchmarks.checks.imputation [STUDIES [SEED [mice]]]
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from medbench.core.follow_up import FollowUp
from medbench.core.outcome import Outcome
from medbench.core.samples import Columns, Samples
from medbench.engine.task import one_thread
from medbench.engine.training import Settings, Trainer
from medbench.spec.experiment import ModelEntry, Step

NAMES = ("a", "b", "c", "flag", "stage")
TRUTH = {"a": 0.7, "b": -0.5, "c": 0.5, "flag": 0.8, "stage=II": 0.6, "stage=III": 1.0}
PATIENTS, MISSING, MICE_STUDIES = 1_000, 0.3, 50


class Setting(NamedTuple):
    name: str
    incomplete: tuple[str, ...]
    follow_up: bool = False
    # The measurements are cut to 0 and 1, so that many donors tie.
    binary: bool = False


SETTINGS = (
    Setting("logistic, one measurement", ("a",)),
    Setting("logistic, two measurements, the flag and the category", ("a", "b", "flag", "stage")),
    Setting("logistic, no continuous predictor", ("a", "stage"), binary=True),
    Setting("cox, one measurement", ("a",), follow_up=True),
    Setting("cox, two measurements, the flag and the category", ("a", "b", "flag", "stage"), True),
)

_MICE = """
suppressMessages({library(mice); library(survival)}); set.seed(1)
for (d in split(all <- read.csv(commandArgs(TRUE)[1]), all$study)) {
  d$study <- NULL; d$stage <- factor(d$stage); timed <- "time" %in% names(d)
  if (timed) d$hazard <- nelsonaalen(d, time, y)
  uses <- make.predictorMatrix(d); uses[, colnames(uses) == "time"] <- 0
  sets <- mice(d, m = 20, predictorMatrix = uses, printFlag = FALSE)
  fits <- if (timed) with(sets, coxph(Surv(time, y) ~ a + b + c + flag + stage))
    else with(sets, glm(y ~ a + b + c + flag + stage, family = binomial))
  s <- tail(summary(pool(fits), conf.int = TRUE), 6)
  cat(s$estimate, s[["2.5 %"]], s[["97.5 %"]], "\\n")
}
"""


def study(setting: Setting, rng: np.random.Generator) -> tuple[np.ndarray, Outcome]:
    a, b, c = rng.multivariate_normal(np.zeros(3), 0.4 + 0.6 * np.eye(3), PATIENTS).T
    flag = rng.logistic(size=PATIENTS) < a - 0.5
    stage = np.digitize(b + rng.normal(size=PATIENTS), [-0.5, 0.8])
    if setting.binary:
        a, b, c = a > 0, b > 0, c > 0
    sums = np.column_stack([a, b, c, flag, stage == 1, stage == 2]) @ [*TRUTH.values()] - 1.8
    y = (rng.logistic(size=PATIENTS) < sums).astype(np.intp)
    outcome = Outcome(classes=("0", "1"), positive=1, y=y)
    if setting.follow_up:
        event, lost = rng.exponential(np.exp(-sums)), rng.uniform(0, 3, PATIENTS)
        time, y = np.minimum(event, lost), (event <= lost).astype(np.intp)
        keys = {"time": time, "status": y, "horizon": 1.0, "by_when": ""}
        outcome = FollowUp(classes=("0", "1"), positive=1, y=y * (time <= 1), **keys)
    X, pull = np.column_stack([a, b, c, flag, stage]).astype(float), 0.7 * c + 0.7 * y
    chances = expit(pull + brentq(lambda x: expit(pull + x).mean() - MISSING, -9, 9))
    for name in setting.incomplete:
        X[rng.random(PATIENTS) < chances, NAMES.index(name)] = np.nan
    return X, outcome


def estimates(X: np.ndarray, outcome: Outcome, impute: str, seed: int) -> np.ndarray:
    """The coefficients, their low limits and their high limits."""
    columns = Columns(np.array(NAMES), {4: ("I", "II", "III")})
    step = Step(
        "logistic" if outcome.times is None else "cox", {"penalty": "none", "impute": impute}
    )
    settings = Settings(seed, "auc", None, robust=True)
    trainer = Trainer(Samples(X, outcome.y, 2, columns), outcome, (), settings, seed)
    pipeline = trainer.fit(ModelEntry(step=step, label="", series="")).pipeline
    equation = pipeline.model.equation(pipeline.model_columns(columns))
    figures = np.vstack([equation.coefficients, *equation.interval()])
    return figures[:, [equation.terms.index(name) for name in TRUTH]]


def by_mice(studies: list[tuple[np.ndarray, Outcome]]) -> np.ndarray:
    import pandas as pd

    frames = [
        pd.DataFrame(X, columns=NAMES).assign(
            study=at, **({"y": x.y} if x.times is None else {"y": x.status, "time": x.time})
        )
        for at, (X, x) in enumerate(studies)
    ]
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(frames).to_csv(table := Path(folder, "studies.csv"), index=False)
        (script := Path(folder, "peer.R")).write_text(_MICE)
        printed = subprocess.check_output(["Rscript", script, table], text=True)
    return np.array(printed.split(), dtype=float).reshape(len(studies), 3, -1)


def row(setting: Setting, method: str, results: np.ndarray) -> str:
    truth, (values, low, high) = np.array([*TRUTH.values()]), results.transpose(1, 0, 2)
    bias = 100 * (values.mean(axis=0) / truth - 1)
    covered = 100 * ((low <= truth) & (truth <= high)).mean(axis=0)
    return (
        f"| {setting.name} | {method} | {len(results)} | {bias.min():+.1f} to {bias.max():+.1f}"
        f" | {covered.min():.1f} to {covered.max():.1f} | {(high - low).mean():.3f} |"
    )


def main(count: int = 500, seed: int = 0, peer: str = "") -> None:
    print("| Model, and what is missing | Imputation | Studies | Bias (%) | Coverage (%) | Width |")
    print("| --- " * 6 + "|")
    for setting in SETTINGS:
        rng = np.random.default_rng(int(seed))
        studies = [study(setting, rng) for _ in range(int(count))]
        for impute in ("median", "multiple"):
            with one_thread():
                results = np.array([estimates(*x, impute, at) for at, x in enumerate(studies)])
            print(row(setting, impute, results), flush=True)
        if peer:
            print(row(setting, impute, results[:MICE_STUDIES]))
            print(row(setting, "mice", by_mice(studies[:MICE_STUDIES])), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
