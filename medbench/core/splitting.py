"""Stratified splits that keep a group's rows together. A row without a group is its own."""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Ints
from medbench.core.errors import FitError
from medbench.core.samples import UNLABELLED


class Fold(NamedTuple):
    train: Ints
    test: Ints


class _Units(NamedTuple):
    """The units that a split moves: groups, or single rows. Unlabelled rows weigh nothing."""

    of_row: Ints
    size: Ints
    stratum: Ints

    def movable(self) -> Ints:
        if len(labelled := np.flatnonzero(self.size)) < 2:
            raise FitError("Splitting needs at least two labelled rows, from different groups.")
        return labelled


def by_first_appearance(y: Ints, n_classes: int, last: int | None = None) -> tuple[Ints, Ints]:
    """Labels recoded in the order in which classes occur, and each new code's old one.

    Whatever follows from these codes cannot depend on what the classes are called.
    """
    first = np.full(n_classes + 1, len(y))
    first[y[::-1]] = np.arange(len(y))[::-1]
    if last is not None:
        first[last] = len(y) + 1
    order = np.argsort(first[:-1], kind="stable")
    return np.append(np.argsort(order), UNLABELLED)[y], order


def _units(y: Ints, groups: Ints | None) -> _Units:
    y = by_first_appearance(y, int(y.max(initial=0)) + 1)[0]
    known = y != UNLABELLED
    if groups is None:
        return _Units(np.arange(len(y)), known.astype(np.intp), y)
    of_row = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((int(of_row.max()) + 1, max(int(y.max()), 0) + 1), dtype=np.intp)
    np.add.at(counts, (of_row[known], y[known]), 1)
    # A group of mixed labels goes with the class of which it holds the largest share.
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    return _Units(of_row, counts.sum(axis=1), shares.argmax(axis=1))


def count_units(y: Ints, groups: Ints | None) -> int:
    """Counts the labelled groups or rows, which is the most folds that they allow."""
    known = y != UNLABELLED
    return int(known.sum()) if groups is None else len(np.unique(groups[known]))


def _fold(held: Bools, y: Ints) -> Fold:
    # An unlabelled row of a held-out group is neither trained on nor tested.
    return Fold(np.flatnonzero(~held), np.flatnonzero(held & (y != UNLABELLED)))


def kfold(y: Ints, groups: Ints | None, folds: int, rng: np.random.Generator) -> list[Fold]:
    of_row = fold_numbers(y, groups, folds, rng)
    return [_fold(of_row == fold, y) for fold in range(of_row.max() + 1)]


def fold_numbers(y: Ints, groups: Ints | None, folds: int, rng: np.random.Generator) -> Ints:
    """Deal each class's units round the folds, large ones first. The count shrinks to fit."""
    units = _units(y, groups)
    movable = units.movable()
    folds = min(folds, len(movable))
    # Jitter lets groups of different sizes change places between repeats.
    size = units.size[movable] * rng.uniform(1, 2, len(movable))
    dealt = movable[np.argsort(-size)]
    dealt = dealt[np.argsort(units.stratum[dealt].astype(np.int16), kind="stable")]
    index = np.full(len(units.size), -1, dtype=np.int32)
    index[dealt] = np.arange(len(dealt)) % folds
    return index if groups is None else index[units.of_row]


def holdout(y: Ints, groups: Ints | None, size: float, rng: np.random.Generator) -> Fold:
    """Hold out a share (below 1) or a count of the labelled rows, as nearly as groups allow.

    Each class keeps at least one unit for training, if any class has two.
    """
    units = _units(y, groups)
    shuffled = rng.permutation(units.movable())
    total = units.size.sum()
    wanted = size if size >= 1 else max(1, round(size * total))
    # Each unit's place along its own class, from 0 to 1: any prefix is then stratified.
    along = np.empty(len(shuffled))
    for stratum in np.unique(units.stratum[shuffled]):
        members = np.flatnonzero(units.stratum[shuffled] == stratum)
        sizes = units.size[shuffled[members]]
        # A class due less than one unit gets it by chance; rounding would never test it.
        offset = rng.random() if len(members) * wanted < total else 0.5
        along[members] = (sizes.cumsum() - sizes * offset) / sizes.sum()
        along[members[-1]] = np.inf
    queue = shuffled[np.argsort(along, kind="stable")][: max(1, np.isfinite(along).sum())]
    taken = queue[: np.abs(units.size[queue].cumsum() - wanted).argmin() + 1]
    return _fold(np.isin(units.of_row, taken), y)


def rebalancing_rows(
    y: Ints, groups: Ints | None, tests: list[Ints], rng: np.random.Generator
) -> list[Ints]:
    """Picks for each test set a row of each class that it lacks, to leave out of training too.

    Otherwise the tested class is always the one that is short in training, and on noise a model
    scores below chance or, with class weights, above it. A class of one patient is left whole.
    """
    y = by_first_appearance(y, int(y.max()) + 1)[0]
    members = [np.flatnonzero(y == code) for code in range(y.max() + 1)]
    picks = {
        code: rng.choice(rows, len(tests))
        for code, rows in enumerate(members)
        if count_units(y[rows], None if groups is None else groups[rows]) > 1
    }
    return [
        np.array([rows[index] for code, rows in picks.items() if code not in y[test]], dtype=int)
        for index, test in enumerate(tests)
    ]


def hide_labels(y: Ints, share: float, rng: np.random.Generator) -> Ints:
    """Keep a share of each class's labels, at least one. A larger share keeps a superset."""
    order = rng.permutation(len(y))
    visible = np.full_like(y, UNLABELLED)
    for code in np.unique(y[y != UNLABELLED]):
        members = order[y[order] == code]
        visible[members[: max(1, round(share * len(members)))]] = code
    return visible


def shuffled_patients(
    y: Ints, positive: int | None, patients: Ints, rng: np.random.Generator
) -> Ints:
    """Gives each patient the outcomes of another, with a positive one if that patient has any."""
    known, donors = np.flatnonzero(y != UNLABELLED), np.arange(len(y))
    _, patient, sizes = np.unique(patients[known], return_inverse=True, return_counts=True)
    starts, other = sizes.cumsum() - sizes, rng.permutation(len(sizes)).repeat(sizes)
    source = known[np.lexsort((rng.random(len(known)), y[known] != positive, patient))]
    # Evenly spaced among the other's rows, from the first, so that the share of each class holds.
    places = (np.arange(len(known)) - starts.repeat(sizes)) * sizes[other] // sizes.repeat(sizes)
    donors[known[np.lexsort((rng.random(len(known)), patient))]] = source[starts[other] + places]
    return donors


def shuffled_rows(y: Ints, groups: Ints | None, rng: np.random.Generator) -> Ints:
    """Permutes the outcomes, giving each row's donor. A group's outcomes move together."""
    known, donors = np.flatnonzero(y != UNLABELLED), np.arange(len(y))
    if groups is None:
        donors[known] = rng.permutation(known)
        return donors
    _, first, unit, sizes = np.unique(
        groups[known], return_index=True, return_inverse=True, return_counts=True
    )
    of_group = known[first]
    mixed = np.bincount(unit, y[known] != y[of_group][unit]) > 0
    of_group[~mixed] = rng.permutation(of_group[~mixed])
    donors[known] = of_group[unit]
    # Mixed groups swap their whole sets of labels with mixed groups of the same size.
    rows, unit = known[mixed[unit]], unit[mixed[unit]]
    source = np.lexsort((unit, sizes[unit]))
    target = np.lexsort((rng.random(len(unit)), rng.permutation(len(sizes))[unit], sizes[unit]))
    donors[rows[target]] = rows[source]
    return donors
