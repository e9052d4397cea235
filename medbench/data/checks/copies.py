"""Rows that repeat another row."""

import numpy as np

from medbench.data.dataset import Dataset


def duplicates(dataset: Dataset) -> str:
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
