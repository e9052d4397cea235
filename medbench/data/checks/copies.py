"""Rows that are copies of one another, and no coincidence."""

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.core.samples import Samples
from medbench.data.checks.resemblance import agreement, pairs_of
from medbench.data.checksums import row_hashes
from medbench.data.columns.features import WIDE
from medbench.data.dataset import Dataset

_MAX_FEATURES = 200


def find_copies(data: Samples) -> Ints | None:
    """For each row, the first row of which it is a copy, or itself. None if there are no copies."""
    X = data.X[:, :-1] if data.columns.has_area else data.X
    if (originals := _originals(X, data.y)) is not None:
        return originals
    # Each copy may have been given a record number of its own, under any name.
    if not 1 <= len(serial := _serial_numbers(X)) <= min(2, X.shape[1] - 3):
        return None
    if (originals := _originals(np.delete(X, serial, axis=1), data.y)) is None:
        return None
    copies = originals != np.arange(len(X))
    alike = np.mean(data.y[copies] == data.y[originals[copies]])
    return originals if copies.mean() >= 0.05 and alike >= 0.95 else None


def _serial_numbers(X: Floats) -> Ints:
    """The columns of whole numbers that never repeat, in the first rows."""
    if X.shape[1] > WIDE:
        return np.empty(0, dtype=np.intp)
    head = np.sort(X[:2000], axis=0)
    return np.flatnonzero((head == np.floor(head)).all(axis=0) & np.diff(head, axis=0).all(axis=0))


def _originals(X: Floats, y: Ints) -> Ints | None:
    hashes = row_hashes(X)
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    _, first, pattern, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    repeated = np.flatnonzero(sizes > 1)
    features = np.random.default_rng(0).permutation(X.shape[1])[:_MAX_FEATURES]
    chance = np.ones(len(sizes))
    chance[repeated] = _chance(X, first[repeated], features)
    copied = len(X) ** 2 * chance < 0.01
    # Coarse rows can also match by chance, but then their labels are no more alike than those
    # of the nearest other rows.
    unlikely = len(sizes) * chance < 0.1
    if (unlikely & ~copied).any():
        order = np.lexsort(X[np.ix_(first, features[:20])].T)
        rows = np.flatnonzero((unlikely | (sizes == 1))[pattern])
        pairs = pairs_of(np.argsort(order)[pattern[rows]], rows, repeated_only=False, least=5)
        if pairs is not None:
            labels = agreement(pairs, y)
            if labels.is_below(labels.neighbours, 0.2):
                copied = unlikely
    return np.where(copied[pattern], first[pattern], np.arange(len(X))) if copied.any() else None


def _chance(X: Floats, rows: Ints, features: Ints) -> Floats:
    """The product of the frequencies of each row's values. Gaps come together, so count as 1."""
    chance = np.ones(len(rows))
    for index in features:
        ordered, values = np.sort(X[:, index]), X[rows, index]
        counts = np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values)
        chance *= np.where(np.isnan(values), 1, counts / len(X))
        if len(X) ** 2 * chance.max() < 0.01:
            break
    return chance


def joined(groups: Ints | None, originals: Ints | None) -> Ints | None:
    """Groups in which each copy is with its original, and each patient's rows stay together."""
    if originals is None:
        return groups
    if groups is None:
        return np.unique(originals, return_inverse=True)[1]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = groups.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, groups[originals])), shape=(count, count))
    merged: Ints = connected_components(links, directed=False)[1].astype(np.intp)[groups]
    return merged


def seen_in_training(codes: Ints, held: Bools) -> Bools:
    """The test rows whose code a training row has too."""
    return held & np.isin(codes, codes[~held])


def with_copies_counted(dataset: Dataset, originals: Ints | None) -> Dataset:
    """For `group: none`, which leaves the rows as they are."""
    if originals is None:
        return dataset
    count = np.count_nonzero(originals != np.arange(len(originals)))
    caveat = (
        f"Rows that seem to be copies of another: {count:,}. Under `group: none` they can fall"
        " across a split, which would inflate the results."
    )
    return dataset.noting(Finding("copies", caveat, "caveat"))


def with_copies_handled(dataset: Dataset, originals: Ints | None) -> Dataset:
    """Test rows that copy a training row are left out, and other copies join their original."""
    if originals is None:
        return dataset
    notes, held = [], dataset.held_out
    if held is not None and dataset.has_own_test_set:
        leaked = seen_in_training(originals, held)
        if leaked.sum() == held.sum():
            raise DataError(
                "Every test row is a copy of a training row, so nothing is left to test."
            )
        if leaked.any():
            notes.append(f"Test rows that copy a training row, and are left out: {leaked.sum():,}.")
            dataset = dataset.take(np.flatnonzero(~leaked), "copies of training rows")
            _, first, pattern = np.unique(
                originals[~leaked], return_index=True, return_inverse=True
            )
            originals = first[pattern]
    if count := np.count_nonzero(originals != np.arange(len(originals))):
        notes.append(
            f"Rows that are copies of another: {count:,}. Each stays in its original's fold, and"
            " they count as one in intervals."
        )
        dataset = dataset.grouped(joined(dataset.samples.groups, originals))
    return dataset.noting(*(Finding("copies", x) for x in notes))
