"""Ranks candidates by their out-of-fold predictions."""

from collections.abc import Sequence

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.engine.decisions import DecisionPlan
from medbench.stats.counts import Confusion, RocSteps, confusion_matrices, defined_mean
from medbench.stats.measures import MEASURES, CountMeasure, RankMeasure


def losses(
    plans: Sequence[DecisionPlan], scores: Floats, y_true: Ints, fold: Ints
) -> list[tuple[float, float]]:
    """For each candidate: by the metric or, where that is undefined, by balanced accuracy.

    `scores` is candidates × rows × classes. Each is judged with its own calibration and cut-off.
    """
    n_candidates, n_rows, n_classes = scores.shape
    truths, candidate = np.tile(y_true, n_candidates), np.arange(n_candidates).repeat(n_rows)
    positive = plans[0].positive

    def decided() -> list[tuple[Ints, Floats]]:
        return [plan.fit(x, y_true)(x) for plan, x in zip(plans, scores, strict=True)]

    def by(metric: str) -> Floats:
        measure = MEASURES[metric]
        if isinstance(measure, RankMeasure):
            # With two classes, calibration keeps the rows' order.
            reordered = n_classes > 2 and any(x.calibrates or x.entry.class_weight for x in plans)
            flat = (
                np.vstack([x for _, x in decided()]) if reordered else scores.reshape(-1, n_classes)
            )
            n_folds = int(fold.max()) + 1
            part = candidate * n_folds + np.tile(fold, n_candidates)
            classes = range(n_classes) if positive is None else [positive]
            curves = [
                RocSteps(flat[:, x], truths == x, part, n_candidates * n_folds) for x in classes
            ]
            values = defined_mean(measure(curves).reshape(n_candidates, n_folds))
        else:
            assert isinstance(measure, CountMeasure)
            y_pred = np.concatenate([x for x, _ in decided()])
            matrices = confusion_matrices(truths, y_pred, n_classes, candidate, n_candidates)
            values = measure(Confusion(matrices), positive)
        # Rounding lets equal counts tie, and then the earlier candidate wins.
        return -values.round(12)

    own = by(plans[0].metric)
    undefined = np.isnan(own)
    fallback = np.nan_to_num(by("balanced_accuracy")) if undefined.any() else own
    return list(zip(np.where(undefined, np.inf, own), fallback, strict=True))
