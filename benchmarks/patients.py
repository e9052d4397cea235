"""A generated clinical table, for the checks and timings that go through the commands."""

import numpy as np
import pandas as pd
from scipy.special import expit


def patients(rows: int, width: int, visits: int = 1, seed: int = 0) -> pd.DataFrame:
    """Age, sex and `width - 2` measurements, of which x0 and x1 carry risk and x2 has gaps."""
    rng, patient = np.random.default_rng(seed), np.arange(rows) // visits
    own, age = rng.normal(size=(rows, width - 2)), rng.integers(30, 90, rows)
    risk = expit(own[:, 0] + 0.5 * own[:, 1] ** 2 + (age - 60) / 20 - 1)
    values = own[patient] + rng.normal(0, 0.3, own.shape)
    values[rng.random(rows) < 0.05, 2] = np.nan
    return (
        pd.DataFrame(values.round(3))
        .add_prefix("x")
        .assign(
            age=age[patient],
            sex=rng.choice(["female", "male"], rows)[patient],
            patient=[f"P{seed}-{x}" for x in patient],
            outcome=np.where(rng.random(rows) < risk, "ill", "well")[patient],
        )
    )
