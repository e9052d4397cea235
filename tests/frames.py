"""Users' tables, for tests that go through a spec."""

import numpy as np
import pandas as pd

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


def entry(path, **keys):
    return {"path": path, "label": "label", **keys}


def load(path, **keys):
    (dataset,) = load_experiment({"dataset": entry(path, **keys), "model": "elm"}).datasets
    return load_dataset(dataset.source, dataset.title)
