"""Measurements from which the label follows almost perfectly."""

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED
from medbench.data.checks.label_copies import AFTERWARDS, giveaway_stop
from medbench.data.checks.profile import Profile

# The changes of label that chance would give: the fewest to judge by, and the fewest to stop at.
_MIN_CHANGES, _MIN_CHANGES_TO_STOP = 8, 25
# A giveaway has under this share of them. A category may have one for each level, up to a share.
_FEW_CHANGES, _LEVEL_CHANGES = 0.08, 0.25
# Classes touch if under this many standard deviations part them.
_TOUCHING, _MAX_JUDGED = 0.1, 1_000


def giveaways(profile: Profile) -> list[Finding]:
    """Finds features by which, once sorted, the labels hardly ever change from row to row."""
    data = profile.data
    rows = np.random.default_rng(0).permutation(profile.rows[profile.independent_y != UNLABELLED])
    y: Ints = data.y[rows].astype(np.int16)
    if data.columns.image_shape is not None or not len(y):
        return []
    by_chance = len(y) * (1 - np.square(np.bincount(y) / len(y)).sum())
    if by_chance < _MIN_CHANGES:
        return []
    changes = np.empty(len(data.columns))
    for block in row_blocks(len(changes), len(y)):
        ordered = y[np.argsort(np.ascontiguousarray(data.X[rows, block].T), axis=1)]
        changes[block] = (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    least = np.full(len(changes), data.n_classes - 1)
    for index, levels in data.columns.levels.items():
        least[index] = max(least[index], min(len(levels) - 1, int(_LEVEL_CHANGES * by_chance)))
    stops, perfect, near = [], [], []
    for index in np.flatnonzero(changes - least <= _FEW_CHANGES * by_chance)[:_MAX_JUDGED].tolist():
        if (name := str(data.columns.names[index])) in profile.roles.keep:
            continue
        if changes[index] >= data.n_classes or profile.wide:
            near.append(name)
        elif by_chance >= _MIN_CHANGES_TO_STOP and _is_cut(data.X[rows, index], y):
            stops.append(giveaway_stop(name, "gives the label exactly, by a cut-off"))
        else:
            perfect.append(name)
    message = f"The label follows almost perfectly from {listing(perfect + near, 5)}. {AFTERWARDS}"
    notes = [Finding("giveaway", message, "caveat" if perfect else "note")]
    return stops + (notes if perfect or near else [])


def _is_cut(values: Floats, y: Ints) -> bool:
    """Whether the classes touch, as they do when the label was made from the values."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    steps = np.diff(values[order])
    borders = steps[np.diff(y[order]) != 0]
    if not len(borders):
        return False
    return bool(
        borders.max() <= max(_TOUCHING * values[order].std(), steps[steps > 0].min(initial=np.inf))
    )
