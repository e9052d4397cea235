"""Facts about a dataset that a reader of its results should know."""

import numpy as np

from medbench.core.arrays import Ints, row_blocks
from medbench.core.errors import listing
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.dataset import Dataset
from medbench.reducers.impute import medians


def overview(dataset: Dataset) -> str:
    data = dataset.samples
    shape = data.columns.image_shape
    what = f"images of {shape[0]}×{shape[1]}" if shape else f"rows × {len(data.columns):,} features"
    groups = "" if data.groups is None else f", in {len(np.unique(data.groups)):,} groups"
    counts = [
        f"{name} {count:,}" + " (positive)" * (code == dataset.positive)
        for code, (name, count) in enumerate(zip(dataset.classes, data.class_counts(), strict=True))
    ]
    return f"{len(data):,} {what}{groups}. Classes: {listing(counts, 10)}."


def audit(dataset: Dataset) -> list[str]:
    data = dataset.samples
    notes = [*dataset.notes, _missingness(data), _duplicates(dataset)]
    if unlabelled := int((data.y == UNLABELLED).sum()):
        notes.append(f"{unlabelled:,} rows have no label; they are never tested.")
    if data.columns.image_shape is None:
        notes += [_giveaways(data.labelled()), _scale_shift(dataset)]
    return [note for note in notes if note]


def _missingness(data: Samples) -> str:
    if data.columns.complete:
        return ""
    shares = np.isnan(data.X).mean(axis=0)
    worst = [place for place in np.argsort(-shares, kind="stable")[:3] if shares[place]]
    most = ", ".join(f"{data.columns.names[place]} ({shares[place]:.0%})" for place in worst)
    return f"{shares.mean():.1%} of the values are missing, most in {most}." if worst else ""


def _duplicates(dataset: Dataset) -> str:
    data = dataset.samples
    first_seen: dict[int, int] = {}
    first = np.array([first_seen.setdefault(hash(x.tobytes()), i) for i, x in enumerate(data.X)])
    units = np.arange(len(data)) if data.groups is None else data.groups
    copies = units != units[first]
    if not copies.any():
        return ""
    note = f"Rows that repeat another's features, and can fall across a split: {copies.sum():,}."
    if dataset.held_out is not None:
        shared = np.isin(first[dataset.held_out], first[~dataset.held_out]).sum()
        note += f" Test rows that equal a training row: {shared:,}."
    return note


def _giveaways(data: Samples) -> str:
    """Sorted by such a feature, the labels hardly ever change from one row to the next."""
    rows = np.random.default_rng(0).permutation(len(data))[:20_000]
    y: Ints = data.y[rows].astype(np.int16)
    by_chance = len(y) * (1 - np.square(np.bincount(y) / len(y)).sum())
    if by_chance < 8:
        return ""
    changes = np.empty(len(data.columns))
    for block in row_blocks(len(changes), len(y)):
        ordered = y[np.argsort(np.ascontiguousarray(data.X[rows, block].T), axis=1)]
        changes[block] = (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    least = np.full(len(changes), data.n_classes - 1)
    for place, levels in data.columns.levels.items():
        least[place] = max(least[place], min(len(levels) - 1, by_chance // 4))
    names = data.columns.names[changes - least <= 0.08 * by_chance].tolist()
    if not names:
        return ""
    return (
        f"The label follows almost perfectly from {listing(names, 5)}. If that is recorded after"
        " the diagnosis, `drop` it."
    )


def _scale_shift(dataset: Dataset) -> str:
    held, data = dataset.held_out, dataset.samples
    if held is None:
        return ""
    numeric = np.flatnonzero(~data.columns.categorical)
    numeric = numeric[:: len(numeric) // 1000 + 1]
    train, test = (medians(np.abs(data.X[np.ix_(rows, numeric)])) for rows in (~held, held))
    usable = (train > 0) & (test > 0)
    if not usable.any():
        return ""
    ratios = test[usable] / train[usable]
    if not 1 / 3 < (typical := np.median(ratios)) < 3:
        return (
            f"The test rows are on about {typical:.2g} times the training rows' scale. For"
            " expression data, the `rank` reducer removes that."
        )
    shifted = data.columns.names[numeric[usable][(ratios > 3) | (ratios < 1 / 3)]].tolist()
    if shifted and len(numeric) <= 200:
        return f"Test and training rows differ in scale on {listing(shifted)}. Check the units."
    return ""
