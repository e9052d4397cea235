"""Users' tables, for tests that go through a spec."""

import numpy as np
import pandas as pd
import pytest
import yaml

from medbench.core.findings import StopError
from medbench.core.shipped import shipped
from medbench.data.loading import load_dataset
from medbench.spec.loading import load_experiment


def bundled(name):
    return pd.read_csv(shipped("datasets") / f"{name}.csv.gz")


def cohort(n=60, p=4, signal=1.5, seed=0):
    """Labels `yes` and `no`, and features of which the first three carry the signal."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % 2
    X = rng.normal(size=(n, p)).round(4)
    X[:, :3] += signal * y[:, None]
    frame = pd.DataFrame(X, columns=[f"f{place}" for place in range(p)])
    return frame.assign(label=np.array(["no", "yes"])[y])


def clinic(n=300, seed=0, shift=0.0):
    """Routine predictors in their own units. `shift` raises everyone's log-odds."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(30, 80, n),
            "glucose": rng.normal(6, 1.2, n).round(1),
            "crp": rng.lognormal(1, 1, n).round(2),
            "smoker": (rng.random(n) < 0.25).astype(int),
            "ward": rng.choice(["east", "west", "north"], n),
        }
    )
    odds = frame.glucose - 6.5 + frame.smoker + (frame.age - 55) / 30 + shift
    return frame.assign(label=np.where(rng.logistic(size=n) < odds, "yes", "no"))


def entry(path, **keys):
    return {"path": path, "label": "label", **keys}


def load(path, **keys):
    (dataset,) = load_experiment({"dataset": entry(path, **keys), "model": "elm"}).datasets
    return load_dataset(dataset.source, dataset.title)


def stop_of(path, **keys):
    """The one stop that the table raises."""
    with pytest.raises(StopError) as error:
        load(path, **keys)
    (stop,) = error.value.stops
    return stop


def settled(path, **keys):
    """The dataset after pasting in the first line that each stop suggests. There must be one."""
    with pytest.raises(StopError):
        load(path, **keys)
    for _ in range(4):
        try:
            return load(path, **keys)
        except StopError as error:
            merged = str(error).partition("those keys come to:\n")[2]
            keys |= yaml.safe_load(merged or str(error).splitlines()[1])
    raise AssertionError(f"Still stopped with {keys}")
