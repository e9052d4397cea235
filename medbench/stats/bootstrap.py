"""Metrics of one test set under resampling of its patients, averaged over repeats."""

from typing import Literal

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, row_blocks
from medbench.stats.metrics import METRICS, RANKING_METRICS, count_metrics, defined_mean, ratio
from medbench.stats.predictions import Predictions

RESAMPLES = 1000


def bootstrap(found: Predictions) -> dict[str, Floats]:
    """Every cell of a design gets the same resamples, so their differences are paired."""
    design, rng = found.design, np.random.default_rng(0)
    n_rows = len(design.truth) // design.n_splits
    patient = np.unique(design.patient[:n_rows], return_inverse=True)[1]
    # Reseeding leaves many models unchanged, and those repeats need scoring once.
    repeats = [slice(start, start + n_rows) for start in range(0, len(design.truth), n_rows)]
    if all(
        np.array_equal(part[rows], part[:n_rows])
        for part in (found.scores, found.predicted)
        for rows in repeats
    ):
        repeats = repeats[:1]
    parts: dict[str, list[Floats]] = {name: [] for name in METRICS}
    for block in row_blocks(RESAMPLES, max(n_rows, design.n_classes**2)):
        count, patients = block.stop - block.start, design.patients
        draws = (
            rng.integers(patients, size=(count, patients)) + patients * np.arange(count)[:, None]
        )
        times_drawn = np.bincount(draws.ravel(), minlength=count * patients).reshape(count, -1)
        weights = times_drawn.T[patient].astype(float)
        by_repeat = [_weighted_metrics(found, rows, weights) for rows in repeats]
        for name in METRICS:
            parts[name].append(defined_mean(np.stack([x[name] for x in by_repeat]), axis=0))
    return {name: np.concatenate(values) for name, values in parts.items()}


def _weighted_metrics(found: Predictions, rows: slice, weights: Floats) -> dict[str, Floats]:
    """`weights` is rows × resamples."""
    design, truth = found.design, found.design.truth[rows]
    cell = truth * design.n_classes + found.predicted[rows]
    counts = np.zeros((weights.shape[1], design.n_classes**2))
    for code in np.unique(cell):
        counts[:, code] = weights[cell == code].sum(axis=0)
    metrics = count_metrics(counts.reshape(-1, design.n_classes, design.n_classes), design.positive)
    codes = range(design.n_classes) if design.positive is None else [design.positive]
    ranked = [_weighted_rankings(found.scores[rows, x], truth == x, weights) for x in codes]
    for place, name in enumerate(RANKING_METRICS):
        metrics[name] = defined_mean(np.stack([pair[place] for pair in ranked]), axis=0)
    return metrics


def _weighted_rankings(score: Floats, hit: Bools, weights: Floats) -> tuple[Floats, Floats]:
    own, others = np.flatnonzero(hit), np.flatnonzero(~hit)

    def weight_above(rows: Ints, *sides: Literal["left", "right"]) -> list[Floats]:
        """Of these rows, at each positive row's score: `right` counts ties and `left` does not."""
        rows = rows[np.argsort(-score[rows])]
        running = np.vstack([np.zeros(weights.shape[1]), weights[rows].cumsum(axis=0)])
        return [running[np.searchsorted(-score[rows], -score[own], side)] for side in sides]

    (hits_from,), (misses_over, misses_from) = (
        weight_above(own, "right"),
        weight_above(others, "left", "right"),
    )
    mass, misses = weights[own], weights[others].sum(axis=0)
    lost = (mass * (misses_over + misses_from)).sum(axis=0) / 2
    precision = (mass * hits_from / np.maximum(hits_from + misses_from, 1)).sum(axis=0)
    hits = mass.sum(axis=0)
    return 1 - ratio(lost, hits * misses), ratio(precision, hits * (misses > 0))
