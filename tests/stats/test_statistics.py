import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from benchmarks.checks.intervals import Setting, simulate
from medbench.stats.bootstrap import weighted_measures
from medbench.stats.calibration import choose_cut, fit_calibrator
from medbench.stats.comparison import compare, holm, permutation_p
from medbench.stats.curves import brier_score, net_benefit, ranking_curves
from medbench.stats.delong import delong_variance, placements
from medbench.stats.evaluation import Evaluation
from medbench.stats.friedman import friedman
from medbench.stats.measures import MEASURES
from medbench.stats.predictions import Design, PredictionSet

rngs = st.integers(0, 999).map(np.random.default_rng)


def evaluation(truth, score, folds=1):
    split = np.arange(len(truth)) * folds // len(truth)
    repeat, n_train = np.zeros(folds, int), np.full(folds, len(truth) - len(truth) // folds)
    design = Design(
        n_classes=2,
        positive=1,
        y_true=truth,
        split=split,
        patient=np.arange(len(truth)),
        repeat=repeat,
        n_train=n_train,
        n_test=np.bincount(split),
        fixed=folds == 1,
    )
    return Evaluation(PredictionSet(design, (score > 0) * 1, np.column_stack([-score, score])))


def two_models(rng, n=60):
    truth = (np.arange(n) % 3 == 0) * 1
    return truth, *(truth - 0.5 + rng.normal(0, spread, n).round(1) for spread in (0.5, 0.9))


def oracle(truth, score, weights=None):
    called, keys = score > 0, {"sample_weight": weights}
    return {
        "accuracy": metrics.accuracy_score(truth, called, **keys),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called, **keys),
        "sensitivity": metrics.recall_score(truth, called, **keys),
        "specificity": metrics.recall_score(truth, called, pos_label=0, **keys),
        "ppv": metrics.precision_score(truth, called, **keys),
        "npv": metrics.precision_score(truth, called, pos_label=0, **keys),
        "f1": metrics.f1_score(truth, called, **keys),
        "mcc": metrics.matthews_corrcoef(truth, called, **keys),
        "auc": metrics.roc_auc_score(truth, score, **keys),
        "average_precision": metrics.average_precision_score(truth, score, **keys),
    }


@given(rngs)
def test_metrics_equal_scikit_learn_with_ties_and_lie_in_their_intervals(rng):
    truth, score, _ = two_models(rng)
    found, weights = evaluation(truth, score), rng.integers(0, 3, (60, 1)).astype(float)
    resampled = weighted_measures(found.predictions, slice(None), weights)
    assert {x: y[0] for x, y in resampled.items()} == pytest.approx(
        oracle(truth, score, weights[:, 0])
    )
    assert {x: found.value(x) for x in MEASURES} == pytest.approx(oracle(truth, score))
    assert all(x.lo <= x.value <= x.hi and x.lo < x.hi for x in map(found.estimate, MEASURES))


def test_one_test_set_gets_wilsons_interval():
    truth, score, _ = two_models(np.random.default_rng(0))
    found = evaluation(truth, score).estimate("sensitivity")
    expected = proportion_confint((score[truth == 1] > 0).sum(), truth.sum(), method="wilson")
    assert (found.lo, found.hi) == pytest.approx(expected)


@pytest.mark.parametrize("folds", [1, 5, 20])
def test_twenty_right_out_of_twenty_has_width(folds):
    truth = np.arange(20) % 2
    estimates = {x: evaluation(truth, truth - 0.5, folds).estimate(x) for x in MEASURES}
    assert estimates["accuracy"].lo == pytest.approx(proportion_confint(20, 20, method="wilson")[0])
    assert all(x.hi - x.lo > 0.1 for x in estimates.values() if not np.isnan(x.value))


def test_an_undefined_metric_is_not_zero():
    found = evaluation(np.arange(20) % 2, np.full(20, -1.0))
    assert np.isnan([found.value("ppv"), found.value("mcc")]).all() and found.value("f1") == 0


@given(rngs)
def test_delong_equals_the_definition_over_all_pairs(rng):
    truth, *scores = two_models(rng)
    wins = np.array([np.sign(x[truth == 1, None] - x[truth == 0]) / 2 + 0.5 for x in scores])
    covariance = np.cov(wins.mean(axis=2)) / 20 + np.cov(wins.mean(axis=1)) / 40
    assert delong_variance(placements(scores[0], truth == 1), truth == 1) == pytest.approx(
        covariance[0, 0]
    )
    z = (wins[0] - wins[1]).mean() / np.sqrt([1, -1] @ covariance @ [1, -1])
    found = compare(*(evaluation(truth, score) for score in scores), "auc")
    assert (found.test, found.p) == ("DeLong", pytest.approx(2 * stats.norm.sf(abs(z))))


@given(rngs)
def test_mcnemar_equals_statsmodels(rng):
    truth, first, second = two_models(rng)
    table = metrics.confusion_matrix((first > 0) == truth, (second > 0) == truth)
    found = compare(evaluation(truth, first), evaluation(truth, second), "accuracy")
    assert (found.test, found.p) == ("McNemar", pytest.approx(mcnemar(table).pvalue))


def test_the_class_weighted_mcnemar_equals_all_sign_flips():
    truth, first, second = two_models(np.random.default_rng(1), n=30)
    gains = (((first > 0) == truth) * 1.0 - ((second > 0) == truth)) / np.bincount(truth)[truth]
    expected = stats.permutation_test(
        (gains[gains != 0],), np.sum, permutation_type="samples", n_resamples=np.inf
    )
    found = compare(evaluation(truth, first), evaluation(truth, second), "balanced_accuracy")
    assert found.p == pytest.approx(expected.pvalue)


def test_the_corrected_t_is_the_paired_t_with_a_wider_error():
    truth, *scores = two_models(np.random.default_rng(0))
    plain = stats.ttest_rel(*(((x > 0) == truth).reshape(5, 12).mean(axis=1) for x in scores))
    expected = 2 * stats.t.sf(abs(plain.statistic) / np.sqrt(1 + 5 / 4), 4)
    assert compare(*(evaluation(truth, x, 5) for x in scores), "accuracy").p == pytest.approx(
        expected
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9).map(np.array))
def test_holm_equals_statsmodels(p):
    np.testing.assert_allclose(holm(p), multipletests(p, method="holm")[1])


def test_one_more_right_in_each_of_three_folds_is_no_finding():
    truth = np.arange(151) % 2
    worse = np.where(np.arange(151) % 51 == 0, 0.5 - truth, truth - 0.5)
    assert (
        compare(evaluation(truth, truth - 0.5, 3), evaluation(truth, worse, 3), "accuracy").p > 0.1
    )


def test_friedman_equals_the_textbook():
    values = np.random.default_rng(0).random((14, 4)) + np.arange(4) / 5
    ranks = stats.rankdata(-values, axis=1).mean(axis=0)
    statistic = 12 * 14 / (4 * 5) * (np.square(ranks).sum() - 4 * 25 / 4)
    found = friedman(values)
    assert (found.statistic, found.p) == pytest.approx((statistic, stats.chi2.sf(statistic, 3)))
    # The tabled Nemenyi value for four methods is 2.569.
    assert found.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)


def test_a_permutation_p_counts_ties_and_is_never_zero():
    assert permutation_p(0.9, np.array([0.5, 0.9, np.nan])) == 3 / 4
    assert permutation_p(0.9, np.full(19, 0.5)) == pytest.approx(1 / 20)


def test_calibration_recovers_true_probabilities():
    rng = np.random.default_rng(0)
    score = rng.normal(size=20_000)
    chance = 1 / (1 + np.exp(1 - 3 * score))
    scores = np.column_stack([-score, score])
    found = fit_calibrator(scores, (rng.random(20_000) < chance) * 1, False)(scores)
    assert np.abs(found[:, 1] - chance).max() < 0.02


@given(rngs)
def test_cut_offs_are_the_best_points_of_the_roc_curve(rng):
    truth, score, _ = two_models(rng)
    false, true, _ = metrics.roc_curve(truth, score, drop_intermediate=False)

    def rates(**floor):
        called = score >= choose_cut(score, truth == 1, **floor)
        return called[truth == 1].mean(), called[truth == 0].mean()

    assert np.subtract(*rates()) == pytest.approx((true - false).max())
    assert rates(sensitivity=0.9)[1] == pytest.approx(false[true >= 0.9].min())
    assert rates(specificity=0.9)[0] == pytest.approx(true[false <= 0.1].max())


def test_curves_agree_with_their_summaries():
    truth, score, _ = two_models(np.random.default_rng(0), n=600)
    found, chance = evaluation(truth, score), stats.norm.cdf(score)
    roc, precision = ranking_curves(found.predictions)
    assert roc.mean() == pytest.approx(found.value("auc"), abs=0.01)
    assert precision.mean() == pytest.approx(found.value("average_precision"), abs=0.01)
    forecast = PredictionSet(found.design, truth, np.column_stack([1 - chance, chance]))
    assert brier_score(forecast) == pytest.approx(metrics.brier_score_loss(truth, chance))
    assert net_benefit(truth * 1.0, truth == 1, np.array([0.3])) == pytest.approx(truth.mean())


@pytest.mark.parametrize(
    "setting",
    [Setting("", 60, 5, 1.5, repeats=2, rows_each=3), Setting("", 100, 5, 4.2, "holdout", 5)],
)
def test_intervals_cover_and_tests_hold_their_level(setting):
    found = simulate(setting, 150)
    assert found.coverage.min() >= 0.92 and found.rejections.max() <= 0.07 and found.width[0] < 1.7
