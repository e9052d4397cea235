"""Decisions, calibration, curves and the merging of a patient's rows."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit

from medbench.core.truth import Truth
from medbench.stats.aggregation import (
    Merge,
    majority_vote,
    patient_design,
    representatives,
    with_unlabelled,
)
from medbench.stats.balancing import Decision, by_prevalence, nearest_to_perfect
from medbench.stats.calibration import choose_cut, fit_calibrator
from medbench.stats.curves import (
    calibration_curve,
    forecasts,
    net_benefit,
    net_benefit_estimate,
    ranking_curves,
)
from tests.stats.designs import alike_folds, binormal, evaluate


def test_a_cut_off_calls_from_its_own_value_and_otherwise_takes_the_likeliest_other_class():
    risks = np.array([[0.1, 0.2, 0.7], [0.2, 0.19, 0.61], [0.6, 0.1, 0.3]])
    assert Decision(cut=(1, 0.2))(risks)[0].tolist() == [1, 2, 0]


def test_a_risk_or_a_least_squares_fit_is_cut_at_the_prevalence():
    risk, totals = np.array([0.19, 0.2, 0.21]), np.array([80.0, 20])
    risks = np.c_[1 - risk, risk]
    assert by_prevalence(totals)(risks).tolist() == [0, 1, 1]
    assert by_prevalence(totals, least_squares=True)(2 * risks - 1).tolist() == [0, 1, 1]


def test_offsets_undo_a_bias_in_any_of_several_classes():
    y = np.arange(80) % 4
    scores = np.eye(4)[y] + np.random.default_rng(0).uniform(0, 0.2, (80, 4)) + [0, 0, -1, -1]
    assert nearest_to_perfect(scores, Truth.unweighted(y, 4))(scores).tolist() == y.tolist()


def test_of_cut_offs_that_meet_a_floor_equally_well_the_better_is_taken_midway():
    score, truth = np.arange(8.0), Truth.unweighted(np.repeat([0, 1], 4), 2, 1)
    for floor in ({}, {"sensitivity": 0.5}, {"specificity": 0.5}):
        assert choose_cut(np.c_[-score, score], truth, **floor) == 3.5


@pytest.mark.parametrize("are_risks", [False, True])
def test_calibration_is_logistic_regression_on_platts_targets(are_risks):
    y, score = binormal(24, 2, every=3)
    targets = np.where(y, (8 + 1) / (8 + 2), 1 / (16 + 2))
    expected = sm.GLM(targets, sm.add_constant(score), sm.families.Binomial()).fit().predict()
    scores = expit(np.c_[-score, score]) if are_risks else np.c_[-score, score]
    found = fit_calibrator(scores, Truth.unweighted(y, 2), are_risks)(scores)
    np.testing.assert_allclose(found[:, 1], expected, atol=1e-3)


def test_scores_that_part_three_classes_get_laplaces_rule_and_reversed_ones_keep_their_order():
    y = np.arange(24) % 3
    found = fit_calibrator(np.eye(3)[y], Truth.unweighted(y, 3), False)(np.eye(3))
    np.testing.assert_allclose(found, 0.05 + 0.85 * np.eye(3), atol=1e-3)
    assert fit_calibrator(-np.eye(3)[y], Truth.unweighted(y, 3), False).slope > 0


def test_a_curve_is_the_mean_of_its_splits_curves():
    y = np.arange(40) % 2
    score = np.r_[y[:20] - 0.5, np.zeros(20)]
    roc, precision = ranking_curves(evaluate(y, score, "resampled", 2).predictions)
    np.testing.assert_allclose(roc, (1 + np.linspace(0, 1, 101)) / 2)
    np.testing.assert_allclose(precision, 0.75)


def test_without_a_positive_class_the_likeliest_one_is_the_forecast():
    risks = np.array([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7], [0.2, 0.6, 0.2]])
    found = evaluate(np.array([0, 1, 1]), risks, positive=None, kind="probability")
    risk, came_true = forecasts(found.predictions)
    assert risk.tolist() == [0.5, 0.7, 0.6] and came_true.is_positive.tolist() == [1, 0, 1]


@pytest.mark.parametrize(("n", "shares"), [(100, [0.1, 0.5, 0.9]), (200, [0.05, 0.35, 0.65, 0.95])])
def test_the_calibration_curve_is_a_logistic_fit_to_a_natural_spline_with_its_band(n, shares):
    y, score = binormal(n, 2)
    knots = np.quantile(score, shares)

    def basis(x):
        cubes = np.maximum(x[:, None] - knots, 0) ** 3
        bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
        return np.c_[np.ones(len(x)), x, bends[:, :-1] - bends[:, -1:]]

    curve = calibration_curve(evaluate(y, expit(score), kind="probability"))
    assert curve.risk[[0, -1]] == pytest.approx(np.quantile(expit(score), [0.01, 0.99]))
    fit = sm.GLM(y, basis(score), sm.families.Binomial()).fit(cov_type="HC0")
    expected = fit.get_prediction(basis(logit(curve.risk)))
    np.testing.assert_allclose(curve.observed, expected.predicted_mean, atol=1e-6)
    np.testing.assert_allclose(np.c_[curve.lo, curve.hi], expected.conf_int(), atol=1e-6)


def test_cross_validation_widens_the_calibration_curves_band():
    y, score = binormal(100, 2)
    curves = [
        calibration_curve(evaluate(np.tile(y, 5), expit(np.tile(score, 5)), *x, kind="probability"))
        for x in (("resampled", 5), ("test set", 1))
    ]
    wide, plain = (logit(x.hi) - logit(x.lo) for x in curves)
    np.testing.assert_allclose(wide / plain, np.sqrt(1.5 * 500 / 499))


def test_net_benefit_treats_from_the_threshold_and_has_the_interval_of_a_mean():
    y, risk = np.array([1, 1, 0, 0]), np.array([0.2, 0.1, 0.2, 0.1])
    assert net_benefit(risk, Truth.unweighted(y, 2, 1), 0.2).value == pytest.approx(0.75 / 4)
    y, score = binormal(100, 2)
    gains = np.tile((expit(score) >= 0.2) * np.where(y, 1, -0.25), 5)
    found = net_benefit_estimate(alike_folds(y, expit(score), kind="probability"), 0.2)
    expected = stats.norm.interval(0.95, gains.mean(), np.sqrt(1.5) * stats.sem(gains))
    assert (found.lo, found.hi) == pytest.approx(expected, abs=3e-4)
    nobody = net_benefit_estimate(evaluate(y, np.full(100, 0.1), kind="probability"), 0.5)
    assert nobody.lo < nobody.value == 0 < nobody.hi


def test_curves_are_means_over_the_classes_and_votes_have_none():
    y = np.arange(30) % 3
    scores = np.eye(3)[y] * [1, 0, 0]
    roc = ranking_curves(evaluate(y, scores, positive=None).predictions)[0]
    np.testing.assert_allclose(roc, (1 + 2 * np.linspace(0, 1, 101)) / 3)
    assert ranking_curves(evaluate(y, scores, kind="vote").predictions) is None


@pytest.mark.parametrize(
    ("rule", "merged", "are_risks"),
    [("mean", [0.4, 0.3], True), ("max", [0.7, 0.4], True), ("vote", [0.5, 0], False)],
)
def test_each_row_gets_its_patients_merged_score(rule, merged, are_risks):
    risk, merge = np.array([0.1, 0.2, 0.7, 0.4, 0.3]), Merge(rule, 1, cut=(1, 0.45))
    patients, called = np.array([3, 8, 3, 8, 8]), (risk > 0.5) * 1
    y_pred, scores = merge(called, np.c_[1 - risk, risk], patients)
    expected = np.array(merged)[[0, 1, 0, 1, 1]]
    assert scores[:, 1] == pytest.approx(expected, abs=1e-6)
    assert y_pred.tolist() == (expected >= 0.45).tolist()
    assert merge.gives_risks(rows_do=True) == are_risks and not merge.gives_risks(rows_do=False)


def test_each_classes_largest_risk_is_no_longer_a_probability():
    risks, merge = np.array([[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]]), Merge("max", None)
    (scores,) = merge.scores(risks.argmax(axis=1), risks, np.zeros(2, int))
    assert scores == pytest.approx([0.5, 0.4, 0.6]) and not merge.gives_risks(rows_do=True)


@pytest.mark.parametrize("positive", [0, 1, None])
def test_a_tied_vote_is_positive_or_else_goes_by_the_mean_score(positive):
    risks = np.array([[0.6, 0.4], [0.1, 0.9]])
    merge = Merge("vote", positive).deciding(majority_vote(2, positive))
    y_pred = merge(risks.argmax(axis=1), risks, np.zeros(2, int))[0]
    assert set(y_pred) == {1 if positive is None else positive}


def test_a_patient_counts_once_in_each_split_and_is_positive_if_any_row_is():
    rows = evaluate(np.array([0, 0, 1, 0] * 2), np.zeros(8), "resampled", repeats=2).design
    design, first = patient_design(rows, np.arange(8) % 2)
    assert design.truth.codes.tolist() == [1, 0, 1, 0] and first.tolist() == [0, 1, 4, 5]


def test_an_unlabelled_row_joins_its_own_patient_and_never_stands_for_them():
    y, patients = np.array([-1, 0, -1, 1]), np.array([0, 0, 1, 1])
    assert with_unlabelled(np.array([1]), patients, y >= 0).tolist() == [1, 0]
    assert representatives(y, 1, patients).tolist() == [1, 3]
