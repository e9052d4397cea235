"""Cut-offs and recalibration under `aggregate`: python -m benchmarks.checks.patients"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import medbench

_COHORTS, _PATIENTS, _ROWS, _LARGE = 20, 300, 8, 5_000


def visits(seed: int, n_patients: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    ill = rng.random(n_patients) < 0.3
    X = (0.4 * rng.normal(size=(n_patients, 3)) + 0.6 * ill[:, None]).repeat(_ROWS, axis=0)
    table = pd.DataFrame((X + rng.normal(size=X.shape)).round(3), columns=list("abc"))
    who = np.arange(n_patients).repeat(_ROWS)
    return table.assign(who=[f"s{seed}p{x}" for x in who], ill=ill[who] * 1)


def measure(rule: str, folder: Path) -> str:
    def spec(seed: int) -> dict[str, object]:
        keys = {"label": "ill", "group": "who", "aggregate": rule}
        model = {"name": "logistic", "threshold": {"specificity": 0.9}}
        return {"dataset": keys | {"path": visits(seed, _PATIENTS)}, "model": model}

    quick = {"jobs": 1, "report": False, "importance": False}
    runs = [medbench.run(spec(x), folder / "run", **quick) for x in range(_COHORTS)]
    specificity = np.mean([x.summary.specificity[0] for x in runs])
    model, copy = folder / "model", folder / "copy"
    medbench.fit(spec(100), model)
    medbench.validate(model, visits(101, _LARGE), folder / "b", recalibrate=copy, report=False)
    third = medbench.validate(copy, visits(102, _LARGE), folder / "c", report=False).summary
    return (
        f"{rule}: specificity {specificity:.1%}; recalibrated, O:E {third.oe_ratio[0]:.2f} and"
        f" slope {third.calibration_slope[0]:.2f}"
    )


if __name__ == "__main__":
    for rule in ("mean", "max", "vote"):
        with tempfile.TemporaryDirectory() as name:
            print(measure(rule, Path(name)))
