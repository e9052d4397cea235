"""What irrelevant genes cost a model, with and without `always`.

Each draw is 150 patients of `diabetes`, in five folds, with 1,000 standard normal "genes".

    python -m benchmarks.checks.always [DRAWS]
"""

import sys
import tempfile

import numpy as np
import pandas as pd

import medbench
from medbench.core.shipped import shipped

PATIENTS, GENES = 150, 1_000
MODELS = ["lasso", "auto", {"name": "logistic", "C": "auto"}]


def aucs(seed: int) -> pd.DataFrame:
    table = pd.read_csv(shipped("datasets") / "diabetes.csv.gz").sample(PATIENTS, random_state=seed)
    clinical = [x for x in table if x != "label"]
    genes = pd.DataFrame(np.random.default_rng(seed).normal(size=(PATIENTS, GENES)), table.index)
    dataset = {"path": table.join(genes.add_prefix("gene")), "label": "label", "keep": clinical}
    spec = {
        "dataset": [dataset | {"as": "plain"}, dataset | {"as": "always", "always": clinical}],
        "reducer": [{"name": "columns", "use": clinical, "as": "alone"}, "none"],
        "model": MODELS,
        "cv": {"folds": 5},
        "seed": seed,
    }
    with tempfile.TemporaryDirectory() as folder:
        return medbench.run(spec, out=folder, jobs=1, report=False, importance=False).summary


def main(draws: int = 20) -> None:
    results = pd.concat([aucs(seed).assign(draw=seed) for seed in range(draws)])
    auc = 100 * results.pivot(index=["model", "dataset", "draw"], columns="reducer", values="auc")
    print("| Model | Dataset | AUC without the genes | With them | Cost (standard error) |")
    print("| --- " * 5 + "|")
    for (model, dataset), x in auc.groupby(level=[0, 1]):
        cost = x["alone"] - x["none"]
        print(
            f"| {model} | {dataset} | {x['alone'].mean():.1f} | {x['none'].mean():.1f}"
            f" | {cost.mean():.1f} ({cost.sem():.1f}) |"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
