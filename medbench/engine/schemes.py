"""The splits of each cross-validation scheme."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Bools, Ints, taken
from medbench.core.errors import DataError, listing
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.splitting import (
    count_units,
    fold_numbers,
    holdout,
    rebalancing_rows,
    shuffled_patients,
    shuffled_rows,
)
from medbench.data.dataset import Dataset
from medbench.engine.seeds import Purpose, generator
from medbench.spec.experiment import CV, DEFAULT_FOLDS
from medbench.stats import nested


@dataclass(frozen=True, eq=False)
class Split:
    """One test set. Its training rows are derived, so leave-one-out holds no n² row numbers."""

    repeat: int
    fold: int
    test: Ints
    # The rows that may be trained on.
    pool: Bools
    # Under a permutation of the labels: for each row, the row whose outcome it takes.
    donors: Ints | None = None
    # Rows that are neither trained on nor tested: the unlabelled ones of a site or a user's fold,
    # or those that keep the classes' counts level under leave-one-out.
    withheld: Ints | None = None
    # For a score that learns nothing from the rows but their prevalence and median.
    tests_own_rows: bool = False
    # Its fit serves only a variance, so nothing but the predictions is kept.
    is_nested: bool = False

    def train(self, data: Samples) -> Bools:
        train = self.pool.copy()
        if self.tests_own_rows:
            return train
        held = self.test if self.withheld is None else np.append(self.test, self.withheld)
        train[held] = False
        if data.groups is not None:
            train &= ~np.isin(data.groups, data.groups[held])
        return train


def training_pool(dataset: Dataset, cv: CV) -> Bools:
    if dataset.held_out is None or (dataset.from_catalogue and cv.scheme != "fixed"):
        return np.ones(len(dataset.samples), dtype=bool)
    return ~dataset.held_out


def all_rows(dataset: Dataset, cv: CV) -> Split:
    """A split that trains on every row that it may, and tests none."""
    return Split(0, 0, np.empty(0, dtype=np.int32), training_pool(dataset, cv))


def one_test_set(dataset: Dataset) -> Split:
    known = dataset.outcome.known
    return Split(0, 0, np.flatnonzero(known).astype(np.int32), known, tests_own_rows=True)


def make_splits(
    dataset: Dataset, cv: CV, seed: int, repeats: int, permutation: int | None = None
) -> list[Split]:
    pool, y, groups = training_pool(dataset, cv), dataset.outcome.strata, dataset.samples.groups
    donors = None if permutation is None else _donors(dataset, pool, seed, permutation)
    y = y if donors is None else y[donors]
    known = dataset.outcome.known

    def withheld(tests: list[Ints], rng: np.random.Generator) -> Sequence[Ints | None]:
        if cv.scheme == "loo" and cv.by and (sites := dataset.main_sites) is not None:
            untested = pool & (~known | (sites != dataset.sites))
            return [np.flatnonzero(untested & (dataset.sites == sites[x[0]])) for x in tests]
        trainable = np.where(pool, y, UNLABELLED)
        # As many folds as patients is leave-one-out by another name.
        if cv.scheme in ("loo", "kfold") and len(tests) == count_units(trainable, groups):
            return rebalancing_rows(trainable, groups, tests, rng)
        if cv.scheme == "kfold" and (own := dataset.folds) is not None:
            return [np.flatnonzero(~known & (own == own[x[0]])) for x in tests]
        return [None] * len(tests)

    splits = []
    for repeat in range(repeats):
        tests = _test_sets(dataset, y, pool, cv, rng := generator(seed, Purpose.SPLIT, repeat))
        for fold, (test, rows) in enumerate(zip(tests, withheld(tests, rng), strict=True)):
            splits.append(Split(repeat, fold, test.astype(np.int32), pool, donors, rows))
    return splits


def _donors(dataset: Dataset, pool: Bools, seed: int, permutation: int) -> Ints:
    """One permutation of the labels: for each row, the row whose outcome it takes."""
    rng, y = generator(seed, Purpose.SHUFFLE, permutation), dataset.outcome.strata
    # Test rows are shuffled apart, so that not even their labels reach training.
    parts, donors = np.where(pool, 0, -2), np.arange(len(y))
    # The user's own folds keep their class counts.
    if (folds := dataset.folds) is not None and folds.max() + 1 < dataset.count_patients(pool):
        parts = np.where(pool, folds, -2)
    for part in (parts == x for x in np.unique(parts)[::-1]):
        if (patients := dataset.merged_patients) is not None:
            order = shuffled_patients(y[part], dataset.positive, patients[part], rng)
        else:
            order = shuffled_rows(y[part], taken(dataset.samples.groups, part), rng)
        donors[part] = donors[part][order]
    return donors


def nested_folds(dataset: Dataset, pool: Bools, seed: int) -> Ints:
    """Each row's fold in each repeat of nested cross-validation, or −1 if it is not tested."""
    rows = np.flatnonzero(pool & dataset.outcome.known)
    y, groups = dataset.outcome.strata[rows], taken(dataset.samples.groups, rows)
    if count_units(y, groups) < (fewest := 2 * nested.FOLDS):
        raise DataError(f"`intervals: nested` needs at least {fewest} patients.")
    folds = np.full((nested.REPEATS, len(pool)), -1, dtype=np.int8)
    for repeat, fold in enumerate(folds):
        fold[rows] = fold_numbers(y, groups, nested.FOLDS, generator(seed, Purpose.NESTED, repeat))
    return folds


def nested_splits(folds: Ints, pool: Bools) -> list[Split]:
    return [
        Split(*divmod(at, len(nested.LEFT_OUT)), test.astype(np.int32), pool, is_nested=True)
        for at, test in enumerate(nested.layout(folds).tests)
    ]


def _test_sets(
    dataset: Dataset, y: Ints, pool: Bools, cv: CV, rng: np.random.Generator
) -> list[Ints]:
    known = dataset.outcome.known
    if cv.scheme == "fixed":
        if dataset.held_out is None:
            raise DataError("`scheme: fixed` needs a test set: add `test` or `split`.")
        return [np.flatnonzero(dataset.held_out & known)]
    rows = np.flatnonzero(pool & known)
    groups = taken(dataset.samples.groups, rows)
    units, word = count_units(y[rows], groups), "labelled rows" if groups is None else "groups"
    if units < 2:
        raise DataError(f"Splitting needs at least two {word}.")
    if cv.scheme == "loo":
        by = _sites(dataset, rows) if cv.by else rows if groups is None else groups
        order = np.argsort(by, kind="stable")
        return np.split(rows[order], np.flatnonzero(np.diff(by[order])) + 1)
    if cv.scheme == "kfold" and (own := dataset.folds) is not None:
        if len(numbers := np.unique(own[rows])) < 2:
            raise DataError(f"'{cv.column}' holds one fold, and cross-validation needs two.")
        return [rows[own[rows] == number] for number in numbers]
    strata = y[rows] if cv.stratify else np.zeros_like(rows)
    if cv.scheme == "kfold":
        if (cv.folds or 0) > units:
            raise DataError(f"`folds` is {cv.folds}, but there are only {units} {word}.")
        folds = fold_numbers(strata, groups, cv.folds or DEFAULT_FOLDS, rng)
        return [rows.compress(folds == fold) for fold in range(folds.max() + 1)]
    if cv.test_size > len(rows) - len(np.unique(strata)):
        raise DataError(f"`test_size` is {cv.test_size}, which leaves too few of {len(rows)} rows.")
    return [rows[holdout(strata, groups, cv.test_size, rng).test]]


def _sites(dataset: Dataset, rows: Ints) -> Ints:
    if dataset.main_sites is None:
        raise DataError("`by: site` needs the dataset's `site` column.")
    names, sites = np.unique(dataset.main_sites[rows], return_inverse=True)
    if len(names) < 2:
        raise DataError(
            f"`by: site` needs at least two sites, but there is only {listing(names.tolist())}."
        )
    return sites
