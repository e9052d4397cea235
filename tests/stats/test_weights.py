"""A row of weight w counts as w rows in every measure, curve, cut-off and calibration."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medbench.core.arrays import softmax
from medbench.core.truth import Truth
from medbench.stats.balancing import nearest_to_perfect
from medbench.stats.calibration import choose_cut, fit_calibrator
from medbench.stats.comparison import compare
from medbench.stats.curves import forecasts, net_benefit, ranking_curves
from medbench.stats.evaluation import Evaluation
from medbench.stats.measures import MEASURES, measures_for
from medbench.stats.predictions import Design, PredictionSet

N = 90
rngs = st.integers(0, 9999).map(np.random.default_rng)
kinds = st.sampled_from([(2, 1), (2, 0), (3, None), (3, 2)])


def predictions(rng, n_classes=2, positive=1, folds=3):
    """Risks with ties, and whole weights from 0 to 3."""
    codes = np.arange(N) % n_classes
    risks = softmax((np.eye(n_classes)[codes] + rng.normal(size=(N, n_classes))).round(1))
    design = Design(
        scheme="resampled" if folds > 1 else "test set",
        truth=Truth(codes, rng.integers(4, size=N).astype(float), n_classes, positive),
        split=np.arange(N) * folds // N,
        patient=np.arange(N),
        repeat=np.zeros(folds, int),
    )
    return PredictionSet(design, risks.argmax(axis=1), risks, "probability")


def reweighted(found, weights):
    truth = replace(found.design.truth, weights=weights)
    return replace(found, design=replace(found.design, truth=truth))


def repeated(found):
    rows = np.arange(N).repeat(found.design.truth.weights.astype(int))
    return reweighted(found.subset(rows), np.ones(len(rows)))


@given(rngs, kinds)
def test_every_measure_equals_that_of_the_repeated_rows(rng, kind):
    found = predictions(rng, *kind)
    values = [[x.value(y) for x in MEASURES.values()] for y in (found, repeated(found))]
    np.testing.assert_allclose(*values, rtol=1e-8)
    assert np.isfinite(values[0]).sum() >= 13


@given(rngs, kinds)
def test_curves_cut_offs_and_calibration_equal_those_of_the_repeated_rows(rng, kind):
    def figures(found):
        scores, truth = found.scores, found.design.truth
        yield from ranking_curves(found)
        yield net_benefit(*forecasts(found), 0.3).value
        yield nearest_to_perfect(scores, truth).offsets
        yield fit_calibrator(scores, truth, True)(np.eye(kind[0]) * 0.5 + 0.1)
        for floor in ({}, {"sensitivity": 0.8}, {"specificity": 0.8}) if kind[1] else ():
            yield choose_cut(scores, truth, **floor)

    found = predictions(rng, *kind)
    for weighted, plain in zip(figures(found), figures(repeated(found)), strict=True):
        np.testing.assert_allclose(weighted, plain, atol=1e-4)


@pytest.mark.parametrize("name", measures_for(None))
def test_influence_is_the_weight_times_the_slope_in_that_weight(name):
    rng, measure = np.random.default_rng(1), MEASURES[name]
    weights = rng.uniform(0.2, 3, N)
    found = reweighted(predictions(rng, folds=1), weights)
    nudged = [measure.value(reweighted(found, weights * (1 + 1e-6 * x))) for x in np.eye(N)]
    slopes = (np.array(nudged) - measure.value(found)) / 1e-6
    # DeLong's variance divides by one less than each class's 45 rows.
    factor = (45 / 44) ** 0.5 if name == "auc" else 1
    np.testing.assert_allclose(measure.linearised(found).influence, factor * slopes, atol=1e-5)


@given(rngs, st.sampled_from([1, 3]), st.sampled_from([0.01, 50]))
def test_the_scale_of_the_weights_changes_no_interval(rng, folds, scale):
    found = predictions(rng, folds=folds)
    scaled = reweighted(found, found.design.truth.weights * scale)
    estimates = [list(map(Evaluation(x).estimate, MEASURES)) for x in (found, scaled)]
    np.testing.assert_allclose(*estimates, rtol=1e-3)


def test_weighted_rows_get_no_test_that_assumes_equal_weights():
    found = predictions(np.random.default_rng(0), folds=1)
    other = replace(found, y_pred=found.y_pred[::-1], scores=found.scores[::-1])
    pair = Evaluation(found), Evaluation(other)
    assert [compare(*pair, name).test for name in ("accuracy", "auc")] == ["paired t"] * 2
