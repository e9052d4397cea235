"""The verdict's error rates and the leader's corrected estimate, through whole runs.

Each study has 12 cells. On noise the truth is 50%. With a signal it is the leading cell's mean
AUC on 4,000 fresh patients, when it is fitted to four fifths of the study's rows.

    python -m benchmarks.checks.verdicts [STUDIES [SEED]]
"""

import sys
import tempfile
from typing import NamedTuple

import numpy as np
import pandas as pd

import medbench
from medbench.analysis.verdicts import against_baseline


class Setting(NamedTuple):
    name: str
    rows: int
    features: int
    # Of each of the first five features, in standard deviations.
    shift: float
    sizes: tuple[int, ...]
    folds: int
    repeats: int


SETTINGS = (
    Setting("Noise, 60×200, 5 folds × 3", 60, 200, 0, (2, 5, 20, 50), 5, 3),
    Setting("Noise, 150×12, 10 folds", 150, 12, 0, (1, 3, 6, 12), 10, 1),
    Setting("Signal, 150×30, 5 folds", 150, 30, 0.6, (2, 5, 10, 30), 5, 1),
)
MODELS = ("logistic", "naive_bayes", "knn")


def table(setting: Setting, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    y, X = rng.permutation(rows) % 2, rng.normal(size=(rows, setting.features))
    X[:, :5] += setting.shift * y[:, None]
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def study(setting: Setting, rng: np.random.Generator) -> list[float]:
    """Whether something beat chance, whether one cell beat another, three AUCs, and coverage."""

    def run(dataset: dict[str, object], **spec: object) -> medbench.Results:
        with tempfile.TemporaryDirectory() as folder:
            spec |= {"dataset": {"label": "y", "group": "none", **dataset}}
            return medbench.run(spec, folder, jobs=1, report=False)

    rows = table(setting, setting.rows, rng)
    (cohort,) = run(
        {"path": rows},
        reducer={"name": "anova", "sweep": {"k": setting.sizes}},
        model=MODELS,
        cv={"folds": setting.folds},
        repeats=setting.repeats,
    ).analysis.cohorts
    (contest,), truth = cohort.contests, 0.5
    if setting.shift:
        cell, fresh = contest.leader.cell, table(setting, 4000, rng)
        reducer = {"name": "anova", **cell.reducer.steps[0].options}
        parts = [rows.drop(rows.index[split.test]) for split in cohort.record.splits[:2]]
        truth = np.mean(
            [
                run(
                    {"path": x, "test": {"path": fresh}},
                    reducer=reducer,
                    model=cell.model.label,
                    cv="fixed",
                ).summary.auc[0]
                for x in parts
            ]
        )
    beats_chance = len(against_baseline(cohort).weak) < len(cohort.ranked)
    beats_another = any(contrast.differs for contrast in contest.with_leader)
    own, _, low, high = contest.corrected_estimate
    return [
        beats_chance,
        beats_another,
        cohort.value(contest.leader),
        own,
        truth,
        low <= truth <= high,
    ]


def main(studies: int = 300, seed: int = 2) -> None:
    print("| Setting | Beats chance | Beats another | Leader | Corrected | Truth | Covered |")
    print("| --- " * 7 + "|")
    for setting in SETTINGS:
        rng = np.random.default_rng(seed)
        means = np.mean([study(setting, rng) for _ in range(studies)], axis=0)
        print(f"| {setting.name} | {' | '.join(f'{100 * x:.1f}' for x in means)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
