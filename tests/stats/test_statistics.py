import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from benchmarks.checks.intervals import Setting, simulate
from medbench.core.truth import Truth
from medbench.stats.balancing import nearest_to_perfect
from medbench.stats.calibration import choose_cut, fit_calibrator
from medbench.stats.comparison import compare, holm, permutation_p
from medbench.stats.curves import net_benefit, ranking_curves
from medbench.stats.evaluation import Evaluation
from medbench.stats.measures import MEASURES
from medbench.stats.multiplicity import JointErrors
from medbench.stats.predictions import Design, PredictionSet
from medbench.stats.rank_tests import friedman, signed_rank_p

rngs = st.integers(0, 999).map(np.random.default_rng)


def evaluation(truth, score, folds=1, patient=None, kind="score"):
    design = Design(
        scheme="test set" if folds == 1 else "resampled",
        truth=Truth.unweighted(truth, 2, 1),
        split=np.arange(len(truth)) * folds // len(truth),
        patient=np.arange(len(truth)) if patient is None else patient,
        repeat=np.zeros(folds, int),
    )
    if kind == "probability":
        return Evaluation(PredictionSet(design, (score > 0.5) * 1, np.c_[1 - score, score], kind))
    return Evaluation(PredictionSet(design, (score > 0) * 1, np.c_[-score, score]))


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
    found, expected = evaluation(truth, score), oracle(truth, score)
    assert {x: found.value(x) for x in expected} == pytest.approx(expected)
    assert all(x.lo <= x.value <= x.hi and x.lo < x.hi for x in map(found.estimate, expected))


@settings(max_examples=5)
@given(rngs)
def test_an_influence_is_the_derivative_by_a_rows_weight(rng):
    truth, score, _ = two_models(rng)
    found, direction = evaluation(truth, score), rng.normal(size=60)
    up, down = (oracle(truth, score, 1 + step * direction) for step in (1e-5, -1e-5))
    for name in up:
        influence = found.linearised(name).influence
        if name == "auc":
            influence = influence * np.sqrt(1 - 1 / np.bincount(truth)[truth])
        assert influence @ direction == pytest.approx((up[name] - down[name]) / 2e-5, abs=1e-6)


def test_copies_of_a_patient_count_once():
    truth, score, _ = two_models(np.random.default_rng(0))
    once = evaluation(truth, score)
    copied = evaluation(truth.repeat(5), score.repeat(5), patient=np.arange(60).repeat(5))
    for name in ("accuracy", "sensitivity", "auc"):
        assert copied.limits(name) == pytest.approx(once.limits(name), abs=0.02)


@settings(max_examples=5)
@given(rngs)
def test_calibration_equals_statsmodels(rng):
    log_odds = rng.normal(-1, 1.5, 400)
    truth, risk = (rng.random(400) < expit(0.3 + 0.7 * log_odds)) * 1, expit(log_odds)
    found = evaluation(truth, risk, kind="probability")
    slope = sm.Logit(truth, sm.add_constant(log_odds)).fit(disp=0)
    intercept = sm.Logit(truth, np.ones(400), offset=log_odds).fit(disp=0)
    for name, fit in (("calibration_slope", slope), ("calibration_intercept", intercept)):
        value, _, *limits = found.estimate(name)
        assert [value, *limits] == pytest.approx([fit.params[-1], *fit.conf_int()[-1]])
    assert found.value("brier") == pytest.approx(metrics.brier_score_loss(truth, risk))
    assert found.value("log_loss") == pytest.approx(metrics.log_loss(truth, risk))
    errors = sm.stats.DescrStatsW((risk - truth) ** 2)
    assert found.limits("brier") == pytest.approx(errors.zconfint_mean(), abs=1e-4)
    ratio = sm.GLM(truth, np.ones(400), sm.families.Poisson(), exposure=risk).fit(cov_type="HC0")
    assert found.limits("oe_ratio") == pytest.approx(np.exp(ratio.conf_int()[0]))


def test_likelihood_ratios_have_the_textbook_interval():
    truth, score, _ = two_models(np.random.default_rng(0), n=300)
    table = sm.stats.Table2x2(metrics.confusion_matrix(truth, score > 0)[::-1, ::-1])
    value, _, *limits = evaluation(truth, score).estimate("lr_positive")
    assert [value, *limits] == pytest.approx([table.riskratio, *table.riskratio_confint()])


def test_one_test_set_gets_wilsons_interval():
    truth, score, _ = two_models(np.random.default_rng(0))
    found = evaluation(truth, score).estimate("sensitivity")
    expected = proportion_confint((score[truth == 1] > 0).sum(), truth.sum(), method="wilson")
    assert (found.lo, found.hi) == pytest.approx(expected)


@pytest.mark.parametrize("folds", [1, 5, 20])
def test_twenty_right_out_of_twenty_has_width(folds):
    truth = np.arange(20) % 2
    estimates = {x: evaluation(truth, truth - 0.5, folds).estimate(x) for x in MEASURES}
    size = 20 / evaluation(truth, truth - 0.5, folds).inflation("accuracy")
    assert estimates["accuracy"].lo == pytest.approx(
        proportion_confint(size, size, 0.05, "wilson")[0]
    )
    assert all(x.hi - x.lo > 0.1 for x in estimates.values() if x.value == 1)


def test_an_undefined_metric_is_not_zero():
    found = evaluation(np.arange(20) % 2, np.full(20, -1.0))
    assert np.isnan([found.value("ppv"), found.value("mcc")]).all() and found.value("f1") == 0


@given(rngs)
def test_delong_equals_the_definition_over_all_pairs(rng):
    truth, *scores = two_models(rng)
    wins = np.array([np.sign(x[truth == 1, None] - x[truth == 0]) / 2 + 0.5 for x in scores])
    covariance = np.cov(wins.mean(axis=2)) / 20 + np.cov(wins.mean(axis=1)) / 40
    assert evaluation(truth, scores[0]).variance("auc").value == pytest.approx(covariance[0, 0])
    z = (wins[0] - wins[1]).mean() / np.sqrt([1, -1] @ covariance @ [1, -1])
    found = compare(*(evaluation(truth, score) for score in scores), "auc")
    assert (found.test, found.p) == ("DeLong", pytest.approx(2 * stats.norm.sf(abs(z))))


@given(rngs)
def test_mcnemar_equals_statsmodels(rng):
    truth, first, second = two_models(rng)
    table = metrics.confusion_matrix((first > 0) == truth, (second > 0) == truth)
    found = compare(evaluation(truth, first), evaluation(truth, second), "accuracy")
    assert (found.test, found.p) == ("McNemar", pytest.approx(mcnemar(table).pvalue))


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "sensitivity"])
def test_a_difference_of_shares_has_an_interval_within_100_points(metric):
    truth = np.arange(10) % 2
    right, wrong = evaluation(truth, truth - 0.5), evaluation(truth, 0.5 - truth)
    assert compare(right, wrong, metric).hi == 1 and compare(wrong, right, metric).lo == -1


def test_the_class_weighted_mcnemar_equals_all_sign_flips():
    truth, first, second = two_models(np.random.default_rng(1), n=30)
    gains = (((first > 0) == truth) * 1.0 - ((second > 0) == truth)) / np.bincount(truth)[truth]
    expected = stats.permutation_test(
        (gains[gains != 0],), np.sum, permutation_type="samples", n_resamples=np.inf
    )
    found = compare(evaluation(truth, first), evaluation(truth, second), "balanced_accuracy")
    assert found.p == pytest.approx(expected.pvalue)


def test_cross_validation_widens_the_paired_test():
    truth, *scores = two_models(np.random.default_rng(0), n=600)
    plain = stats.ttest_rel(*(((x > 0) == truth) * 1.0 for x in scores))
    found = compare(*(evaluation(truth, x, 5) for x in scores), "accuracy")
    assert 2 * stats.norm.sf(abs(plain.statistic) / np.sqrt(1.5)) <= found.p * 1.001 < 0.05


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
    assert found.statistic == pytest.approx(statistic)
    assert found.p == pytest.approx(stats.chi2.sf(statistic, 3), abs=0.005)
    # The tabled Nemenyi value for four methods is 2.569.
    assert found.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)


def test_friedman_is_exact_for_few_datasets():
    values = np.array([[3, 2, 1], [3, 2, 1], [2, 3, 1]], float)
    exact = stats.permutation_test(
        tuple(values.T),
        lambda *x: stats.friedmanchisquare(*x).statistic,
        permutation_type="samples",
        alternative="greater",
    )
    assert friedman(values).p == pytest.approx(exact.pvalue) == pytest.approx(0.194, abs=5e-4)


def test_among_equal_cells_the_leaders_tests_hold_their_level():
    rng, truth, outcomes = np.random.default_rng(0), np.arange(100) % 2, []
    for _ in range(400):
        scores = rng.normal(size=(8, 100)) + rng.normal(size=100)
        cells = sorted((evaluation(truth, x) for x in scores), key=lambda x: -x.value("auc"))
        errors = JointErrors(cells, "auc")
        p = errors.adjusted_for_leader(np.array([compare(cells[0], x, "auc").p for x in cells[1:]]))
        lucky = cells[0].limits("auc", errors.level_for_each())[0] > 0.5
        outcomes.append([p.min() < 0.05, lucky])
    beats, lucky = np.mean(outcomes, axis=0)
    assert 0.01 < beats < 0.09 and lucky < 0.06


@given(rngs)
def test_the_balanced_cut_off_is_the_point_nearest_the_corner(rng):
    truth, score, _ = two_models(rng)
    score = score.round(6)
    false, true, _ = metrics.roc_curve(truth, score, drop_intermediate=False)
    scores = np.c_[-score, score]
    called = nearest_to_perfect(scores, Truth.unweighted(truth, scores.shape[1]))(scores)
    distance = np.hypot(1 - called[truth == 1].mean(), called[truth == 0].mean())
    assert distance == pytest.approx(np.hypot(1 - true, false).min())


def test_a_permutation_p_counts_ties_and_is_never_zero():
    assert permutation_p(0.9, np.array([0.5, 0.9, np.nan])) == 3 / 4
    assert permutation_p(0.9, np.full(19, 0.5)) == pytest.approx(1 / 20)


def test_calibration_recovers_true_probabilities():
    rng = np.random.default_rng(0)
    score = rng.normal(size=20_000)
    chance = 1 / (1 + np.exp(1 - 3 * score))
    scores = np.column_stack([-score, score])
    found = fit_calibrator(scores, Truth.unweighted((rng.random(20_000) < chance) * 1, 2), False)(
        scores
    )
    assert np.abs(found[:, 1] - chance).max() < 0.02


@given(rngs)
def test_cut_offs_are_the_best_points_of_the_roc_curve(rng):
    truth, score, _ = two_models(rng)
    false, true, _ = metrics.roc_curve(truth, score, drop_intermediate=False)

    def rates(**floor):
        called = score >= choose_cut(np.c_[-score, score], Truth.unweighted(truth, 2, 1), **floor)
        return called[truth == 1].mean(), called[truth == 0].mean()

    assert np.subtract(*rates()) == pytest.approx((true - false).max())
    assert rates(sensitivity=0.9)[1] == pytest.approx(false[true >= 0.9].min())
    assert rates(specificity=0.9)[0] == pytest.approx(true[false <= 0.1].max())


def test_curves_agree_with_their_summaries():
    truth, score, _ = two_models(np.random.default_rng(0), n=600)
    found = evaluation(truth, score)
    roc, precision = ranking_curves(found.predictions)
    assert roc.mean() == pytest.approx(found.value("auc"), abs=0.01)
    assert precision.mean() == pytest.approx(found.value("average_precision"), abs=0.01)
    assert net_benefit(truth * 1.0, found.design.truth, 0.3).value == pytest.approx(truth.mean())


@pytest.mark.parametrize(
    "setting",
    [
        Setting("", 60, rows_each=3, folds=5, repeats=(1,)),
        Setting("", 100, 0, learner="1-NN", folds=5, repeats=(1,)),
    ],
)
def test_intervals_cover_and_tests_hold_their_level(setting):
    found = simulate(setting, 100)
    (default, nested), widths = found.coverage, found.widths
    assert default.min() >= 0.92 and found.false_findings[0].max() <= 0.07
    assert nested.min() >= 0.89 and widths[1, 0] < widths[0, 0] < 0.4


@given(rngs, st.sampled_from([3, 8, 20, 60]), st.sampled_from([0, 9]))
def test_the_signed_rank_test_equals_scipy(rng, n, decimals):
    differences = np.r_[1.0, rng.normal(0.5, 2, n).round(decimals)]
    assert signed_rank_p(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)
