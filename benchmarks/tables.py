"""Tables with fixed folds: those of a folder, or the bundled ones.

A folder holds NAME.csv.gz or NAME.csv files, each with the columns `label` and `fold`. It may
also hold `index.csv`, and `peers.csv` with `method, name, seconds, auc, log_loss`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.samples import Samples
from medbench.core.splitting import fold_numbers
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from tests.helpers import catalogue, samples

BUNDLED = (
    "diabetes",
    "glass",
    "ionosphere",
    "iris",
    "liver",
    "stroke_carotid",
    "thyroid",
    "wdbc",
    "wine",
)
RULES = {
    "xor": lambda X: X[:, 0] * X[:, 1] > 0,
    "ring": lambda X: np.abs(np.hypot(X[:, 0], X[:, 1]) - 0.7) < 0.2,
    "thresholds": lambda X: (X[:, 0] > 0.2) & (X[:, 1] < 0.3) | (X[:, 2] > 0.7),
}


class Table(NamedTuple):
    name: str
    data: Samples
    fold: Ints


def from_file(path: Path) -> Table:
    name = path.name.split(".")[0]
    dataset = load_dataset(Source(path=path, label="label", site="fold"), name)
    return Table(name, dataset.samples, np.unique(dataset.sites, return_inverse=True)[1])


def from_folder(folder: Path) -> Iterator[Table]:
    paths = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    return (from_file(path) for path in paths if path.stem not in ("index", "peers"))


def bundled() -> Iterator[Table]:
    return (with_folds(name, catalogue(name)) for name in BUNDLED)


def generated() -> Iterator[Table]:
    """1,000 rows of six uniform columns, of which two or three decide the class."""
    X = np.random.default_rng(0).uniform(-1, 1, (1000, 6))
    return (with_folds(name, samples(X, rule(X).astype(int))) for name, rule in RULES.items())


def with_folds(name: str, data: Samples) -> Table:
    return Table(name, data, fold_numbers(data.y, data.groups, 5, np.random.default_rng(0)))
