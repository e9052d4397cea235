"""The bootstrap correction of the best cell, against its algorithm written out."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from medbench.stats.bootstrap import corrected_best, resampled
from medbench.stats.measures import MEASURES
from tests.stats.designs import binormal, evaluate

PEERS = {
    "auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "f1": lambda y, x, **weights: metrics.f1_score(y, x > 0, **weights),
}


@given(st.integers(0, 999), st.sampled_from(list(PEERS)))
def test_a_draw_is_the_mean_over_repeats_of_the_measure_with_its_counts_as_weights(seed, name):
    rng, y = np.random.default_rng(seed), np.arange(40) % 2
    scores = rng.normal(y - 0.3, size=(2, 40)).round(1) + 0.01
    cell = evaluate(np.tile(y, 2), scores.ravel(), "resampled", 4, 2).predictions
    weights, counts = rng.uniform(0.5, 2, 40), rng.poisson(1.0, (40, 2)).astype(float)
    truth = replace(cell.design.truth, weights=np.tile(weights, 2))
    cell = replace(cell, design=replace(cell.design, truth=truth))
    expected = [
        np.mean([PEERS[name](y, x, sample_weight=weights * draw) for x in scores])
        for draw in counts.T
    ]
    assert resampled(cell, MEASURES[name], np.tile(counts, (2, 1))) == pytest.approx(expected)


def test_it_agrees_with_the_published_algorithm():
    rng, y = np.random.default_rng(1), np.arange(120) % 2
    scores = rng.normal(0.6 * (y - 0.5), size=(6, 120))
    right, found = (scores > 0) == y, []
    for _ in range(4000):
        drawn = rng.integers(120, size=120)
        best = np.argmax(right[:, drawn].mean(axis=1) + 1e-6 * rng.random(6))
        found.append(np.delete(right[best], drawn).mean())
    cells = [evaluate(y, x).predictions for x in scores]
    value, _, *limits = corrected_best(cells, MEASURES["accuracy"])
    assert value == pytest.approx(np.mean(found), abs=0.006)
    assert limits == pytest.approx(np.quantile(found, [0.025, 0.975]), abs=0.02)


def test_among_equal_cells_the_optimism_goes():
    rng, y, found = np.random.default_rng(0), np.arange(60) % 2, []
    for _ in range(60):
        cells = [evaluate(y, x) for x in rng.normal(size=(8, 60))]
        corrected = corrected_best([x.predictions for x in cells], MEASURES["auc"])
        found.append([max(x.value("auc") for x in cells), corrected.value])
    own, corrected = np.mean(found, axis=0)
    assert own > 0.58 and corrected == pytest.approx(0.5, abs=0.02)


def test_a_patients_rows_are_drawn_together():
    y, scores = binormal(60, 0.5)[0], [binormal(60, 0.5, seed)[1] for seed in range(3)]
    once = corrected_best([evaluate(y, x).predictions for x in scores], MEASURES["auc"])
    patient = np.arange(60).repeat(2)
    doubled = [evaluate(y[patient], x[patient], patient=patient).predictions for x in scores]
    assert corrected_best(doubled, MEASURES["auc"])[::2] == pytest.approx(once[::2])
