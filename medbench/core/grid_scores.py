"""Held-out scores of many candidates, through a model's own shortcut where it has one."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.classifier import Classifier
from medbench.core.protocols import ScoresGrid
from medbench.core.samples import Samples
from medbench.core.splitting import Fold


def separate_scores(candidates: Sequence[Classifier], data: Samples, fold: Fold) -> Floats:
    """Held-out scores (candidates × test rows × classes), from one fit for each candidate."""
    train, test = data.take(fold.train), data.X[fold.test]
    return np.stack([copy(model).fit_samples(train).outputs(test) for model in candidates])


def grid_scores(
    candidates: Sequence[Classifier], data: Samples, folds: Sequence[Fold]
) -> list[Floats]:
    """Held-out scores of each fold, as candidates × test rows × classes."""
    first: Any = candidates[0]
    compact, present = data.compacted()
    whole = [
        index
        for index, fold in enumerate(folds)
        if np.bincount(compact.y[fold.train] + 1, minlength=len(present) + 1)[1:].all()
        and len(present) > 1
    ]
    shared: dict[int, Floats] = {}
    if whole and isinstance(candidates[0], ScoresGrid):
        scored = first.score_grid(candidates, compact, [folds[index] for index in whole])
        for index, scores in zip(whole, scored, strict=True):
            shared[index] = first.for_all_classes(scores, present, data.n_classes)
    return [
        shared[index] if index in shared else separate_scores(candidates, data, fold)
        for index, fold in enumerate(folds)
    ]
