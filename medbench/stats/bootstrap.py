"""Measures of one test set under resampling of its patients, averaged over repeats."""

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.stats.counts import defined_mean
from medbench.stats.measures import count_measures, rank_measures
from medbench.stats.predictions import PredictionSet

RESAMPLES = 1000


def bootstrap(predictions: PredictionSet) -> dict[str, Floats]:
    """Every cell of a design gets the same resamples, so their differences are paired."""
    design, rng = predictions.design, np.random.default_rng(0)
    n_rows, n_patients = len(design.y_true) // design.n_splits, design.n_patients
    patient = np.unique(design.patient[:n_rows], return_inverse=True)[1]
    # Reseeding leaves many models unchanged, and those repeats need scoring once.
    repeats = [slice(start, start + n_rows) for start in range(0, len(design.y_true), n_rows)]
    if all(
        np.array_equal(part[rows], part[:n_rows])
        for part in (predictions.scores, predictions.y_pred)
        for rows in repeats
    ):
        repeats = repeats[:1]
    blocks = []
    for block in row_blocks(RESAMPLES, max(n_rows, design.n_classes**2)):
        count = block.stop - block.start
        draws = rng.integers(n_patients, size=(count, n_patients))
        draws += n_patients * np.arange(count)[:, None]
        times_drawn = np.bincount(draws.ravel(), minlength=count * n_patients).reshape(count, -1)
        weights = times_drawn.T[patient].astype(float)
        by_repeat = [weighted_measures(predictions, rows, weights) for rows in repeats]
        blocks.append(
            {x: defined_mean(np.stack([y[x] for y in by_repeat]), 0) for x in by_repeat[0]}
        )
    return {name: np.concatenate([values[name] for values in blocks]) for name in blocks[0]}


def weighted_measures(
    predictions: PredictionSet, rows: slice, weights: Floats
) -> dict[str, Floats]:
    """`weights` is rows × resamples."""
    design, y_true = predictions.design, predictions.design.y_true[rows]
    cell = y_true * design.n_classes + predictions.y_pred[rows]
    counts = np.zeros((weights.shape[1], design.n_classes**2))
    for code in np.unique(cell):
        counts[:, code] = weights[cell == code].sum(axis=0)
    matrices, one_part = counts.reshape(-1, *[design.n_classes] * 2), np.zeros_like(y_true)
    return count_measures(matrices, design.positive) | rank_measures(
        y_true, predictions.scores[rows], design.scored_classes, one_part, 1, weights
    )
