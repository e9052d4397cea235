"""Data for tests and benchmarks."""

from functools import cache

import numpy as np

from medbench.core.outcome import Outcome
from medbench.core.samples import Samples, numbered_columns
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.reducers.scale import Scale


@cache
def catalogue(name, scale="none"):
    """A catalogue dataset as read-only `Samples`, scaled on all its rows."""
    data = load_dataset(Source(name=name), name).samples
    X = Scale(to=scale).fit_samples(data).apply(data.X)
    X.flags.writeable = False
    return Samples(X, data.y, data.n_classes, data.columns, data.groups)


def family(registry, package):
    """The registered methods that live in one package."""
    return {name: x for name, x in registry.items() if f".{package}." in x.__module__}


def blobs(n=60, p=4, classes=2, seed=0, spread=0.08):
    """Well separated classes inside [0, 1]."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    ranks = np.stack([rng.permutation(classes) for _ in range(p)], axis=1)
    centres = (ranks + 0.5) / classes
    return np.clip(centres[y] + rng.normal(0, 2 * spread / classes, (n, p)), 0, 1), y


def samples(X, y, **roles):
    return Samples(X, y, int(y.max()) + 1, numbered_columns(X.shape[1]), **roles)


def outcome_of(y, positive=None):
    return Outcome(classes=tuple(map(str, range(y.max() + 1))), positive=positive, y=y)
