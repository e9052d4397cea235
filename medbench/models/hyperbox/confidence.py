"""Pruning by confidence factor: how often a box wins a row, and how often rightly."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.splitting import count_units, holdout
from medbench.models.hyperbox.boxes import Boxes


def validation_split(
    data: Samples, share: float, rng: np.random.Generator
) -> tuple[Samples, Samples] | None:
    """The rows that build the boxes and those that judge them; unlabelled rows do both.

    None if holding rows out would leave a class with nothing to build from.
    """
    if count_units(data.y, data.groups) < 2:
        return None
    fold = holdout(data.y, data.groups, share, rng)
    builders = data.take(fold.train)
    if not builders.class_counts().all():
        return None
    return builders, data.take(np.union1d(fold.test, np.flatnonzero(data.y == UNLABELLED)))


def confident_boxes(boxes: Boxes, X: Floats, y: Ints, least: float) -> Boxes:
    """Keeps the boxes whose ½U + ½A is at least `least`, and the best of each class.

    U is a box's wins and A its correct wins, each over the largest in its class.
    """
    winners = boxes.winners(X)
    wins = np.bincount(winners, minlength=len(boxes))
    correct = np.bincount(winners[boxes.labels[winners] == y], minlength=len(boxes))
    kept = np.zeros(len(boxes), dtype=bool)
    for peers in np.split(np.arange(len(boxes)), boxes.class_starts[1:]):
        U, A = (count[peers] / count[peers].max(initial=1) for count in (wins, correct))
        confidence = (U + A) / 2
        kept[peers] = confidence >= least
        kept[peers[np.lexsort((boxes.rows[peers], confidence))[-1]]] = True
    return boxes.take(kept)
