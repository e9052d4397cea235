"""Ranks candidates by their out-of-fold predictions."""

from collections.abc import Sequence

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.engine.decisions import DecisionPlan, HeldOut
from medbench.stats.measures import MEASURES
from medbench.stats.predictions import Design, PredictionSet


def losses(
    plans: Sequence[DecisionPlan], scores: Floats, held_out: HeldOut, fold: Ints
) -> list[tuple[float, float]]:
    """Each candidate's loss by the metric or, where that is undefined, by balanced accuracy.

    `scores` is candidates × rows × classes. Each is judged with its own calibration and cut-off.
    """
    truth = held_out.truth
    if held_out.patients is not None:
        _, plans, merged = zip(*map(held_out.for_patients, plans, scores), strict=True)
        scores, truth = np.array(merged), plans[0].training
        fold = fold[np.unique(held_out.patients, return_index=True)[1]]
    n_candidates, n_folds = len(plans), int(fold.max()) + 1
    # The candidates stand as the repeats of one design, so that one pass measures them all.
    split = (n_folds * np.arange(n_candidates)[:, None] + fold).ravel()
    design = Design(
        scheme="resampled",
        truth=truth.tiled(n_candidates),
        split=split,
        patient=split,
        repeat=np.arange(n_candidates).repeat(n_folds),
    )
    # With two classes, calibration keeps the rows' order.
    reorders = truth.n_classes > 2 and any(x.calibrates or x.entry.class_weight for x in plans)

    def by(metric: str) -> Floats:
        y_pred, reported = np.zeros_like(split), scores.reshape(len(split), -1)
        if reorders or MEASURES[metric].reads != "ranks":
            decided = (plan.fit(x, truth)(x) for plan, x in zip(plans, scores, strict=True))
            y_pred, reported = map(np.concatenate, zip(*decided, strict=True))
        # Rounding lets equal counts tie, and then the earlier candidate wins.
        return -MEASURES[metric].by_repeat(PredictionSet(design, y_pred, reported)).round(12)

    first = by(plans[0].metric)
    undefined = np.isnan(first)
    fallback = np.nan_to_num(by("balanced_accuracy")) if undefined.any() else first
    return list(zip(np.where(undefined, np.inf, first), fallback, strict=True))
