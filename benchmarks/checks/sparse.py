"""`l1l2_elm` beside `elm` on the bundled tables, and on noise.

`python -m benchmarks.checks.sparse`
"""

from tempfile import TemporaryDirectory

import numpy as np
from sklearn.model_selection import cross_val_score

import medbench
from medbench.models import L1L2ELM

TABLES = ("diabetes", "wdbc", "ionosphere", "wine", "glass", "thyroid", "iris", "colon", "brain")


def tables() -> None:
    spec = {"dataset": list(TABLES), "model": ["l1l2_elm", "elm"], "cv": {"folds": 5}, "repeats": 4}
    spec |= {"metric": "accuracy"}
    with TemporaryDirectory() as folder:
        summary = medbench.run(spec, out=folder, jobs=1, report=False).summary
    found = summary.pivot(index="dataset", columns="model", values=["accuracy", "model_size"])
    found["accuracy"] *= 100
    found.loc["mean"] = found.mean()
    print(found.loc[[*TABLES, "mean"]].round(1))


def noise(trials: int = 20) -> None:
    for n, p in ((200, 10), (60, 2000)):
        rng, y = np.random.default_rng(0), np.arange(n) % 2
        found = [
            100 * cross_val_score(L1L2ELM(seed=seed), rng.normal(size=(n, p)), y, cv=5).mean()
            for seed in range(trials)
        ]
        error = np.std(found, ddof=1) / np.sqrt(trials)
        print(f"noise, {n}×{p}: {np.mean(found):.1f}% (standard error {error:.1f})")


if __name__ == "__main__":
    tables()
    noise()
