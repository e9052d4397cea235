"""Variances and intervals, by the formulas of docs/statistics.md."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from medbench.stats.measures import measures_for
from medbench.stats.sampling_variance import by_signal
from tests.stats.designs import alike_folds, binormal, counted, evaluate, right

NOISE, CLEAR = counted(10, 10, 10, 10), counted(18, 2, 2, 18)


def wilson(share, size, level=0.05):
    return pytest.approx(proportion_confint(share * size, size, level, "wilson"), abs=1e-6)


def placements(y, score):
    wins = np.sign(score[y == 1, None] - score[y == 0]) / 2 + 0.5
    return wins.mean(axis=1), wins.mean(axis=0)


def binormal_variance(auc, m, n):
    """Hanley and McNeil's formula, with the Q of normal scores."""
    z = stats.norm.ppf(auc)
    q = stats.norm.expect(lambda x: stats.norm.cdf(np.sqrt(2) * z + x) ** 2)
    return (auc * (1 - auc) + (m + n - 2) * (q - auc**2)) / (m * n)


def on_probit_scale(auc, variance):
    centre = stats.norm.ppf(auc)
    error = np.sqrt(variance) / stats.norm.pdf(centre)
    return stats.norm.cdf(stats.norm.interval(0.95, centre, error))


@pytest.mark.parametrize("name", measures_for(None))
def test_each_measure_has_its_factor_in_cross_validation_alone(name):
    found = [alike_folds(*x).inflation(name) for x in (NOISE, CLEAR)]
    assert found == [2.5, 1.5]
    assert evaluate(*NOISE).inflation(name) == 1


def test_the_factor_falls_between_three_and_eight_standard_errors():
    assert [by_signal(x, 2.5, 1.5) for x in (-9, 3, 5.5, 8, 20)] == [2.5, 2.5, 2, 1.5, 1.5]


def test_the_signal_is_the_lead_over_chance_in_standard_errors():
    y, score = binormal(2000, 0.25)
    p = stats.mannwhitneyu(score[y == 1], score[y == 0], alternative="greater").pvalue
    assert evaluate(y, score).signal == pytest.approx(stats.norm.isf(p), rel=0.01)
    y = np.arange(90) % 3
    votes = np.eye(3)[np.where(np.arange(90) < 54, y, (y + 1) % 3)]
    z = (0.6 - 1 / 3) / np.sqrt(1 / 3 * 2 / 3 / 90)
    assert evaluate(y, votes, positive=None, kind="vote").signal == pytest.approx(z)


def test_an_existing_score_has_a_factor_only_for_what_it_estimates_from_noise():
    assert alike_folds(*NOISE, n_terms=0).inflation("auc") == 1
    assert alike_folds(*NOISE, n_terms=1).inflation("auc") == 1
    assert alike_folds(*NOISE, n_terms=1).inflation("accuracy") == 2.5
    assert alike_folds(*CLEAR, n_terms=1).inflation("accuracy") == 1


@pytest.mark.parametrize("table", [(14, 6, 9, 51), (20, 0, 0, 60), (20, 0, 9, 51), (14, 6, 0, 60)])
@pytest.mark.parametrize("level", [0.05, 0.01])
def test_each_proportion_has_wilsons_interval_on_its_own_patients(table, level):
    (tp, fn, fp, tn), found = table, evaluate(*counted(*table))
    for name, hits, misses in (
        ("accuracy", tp + tn, fp + fn),
        ("sensitivity", tp, fn),
        ("specificity", tn, fp),
        ("ppv", tp, fp),
        ("npv", tn, fn),
    ):
        assert found.limits(name, level) == wilson(hits / (hits + misses), hits + misses, level)


def test_a_perfect_mean_of_proportions_rests_on_their_harmonic_size():
    found = evaluate(*counted(10, 0, 0, 90))
    assert found.limits("balanced_accuracy") == wilson(1, 2 * stats.hmean([10, 90]))
    assert found.limits("average_precision") == wilson(1, 10)
    assert found.limits("f1") == wilson(1, 20)
    assert (np.array(found.limits("mcc")) + 1) / 2 == wilson(1, 36)


def test_mcc_has_an_interval_around_zero_on_noise():
    # Its standard error is then 1/√n.
    limits = evaluate(*counted(250, 250, 250, 250)).limits("mcc")
    assert limits == pytest.approx(stats.norm.interval(0.95, 0, 1000**-0.5), rel=0.01)
    y, score = counted(9, 1, 90, 900)
    found = evaluate(y, score)
    low, high = found.limits("mcc")
    assert high - low >= 0.95 * 3.92 * np.sqrt(found.variance("mcc").value)


def test_the_negative_likelihood_ratio_has_the_textbook_interval():
    table = sm.stats.Table2x2([[6, 14], [51, 9]])
    value, _, *limits = evaluate(*counted(14, 6, 9, 51)).estimate("lr_negative")
    assert [value, *limits] == pytest.approx([table.riskratio, *table.riskratio_confint()])


def test_cross_validation_shrinks_the_effective_sample_by_its_factor():
    found = alike_folds(*CLEAR)
    assert found.limits("accuracy") == wilson(0.9, 199 / 1.5)
    assert found.limits("sensitivity") == wilson(0.9, 100 * 199 / 200 / 1.5)
    assert alike_folds(*counted(20, 0, 0, 20)).limits("accuracy") == wilson(1, 200 / 1.5)


def uneven_folds():
    tables = [counted(20 - x, x, x, 20 - x) for x in (0, 1, 2, 8)]
    return *map(np.concatenate, zip(*tables, strict=True)), np.array([1, 0.95, 0.9, 0.6])


def test_the_spread_between_splits_counts_where_it_is_larger_and_the_model_is_fitted():
    y, score, accuracies = uneven_folds()
    by_split, by_patient = stats.sem(accuracies) ** 2, stats.sem(right(y, score)) ** 2
    fitted = evaluate(y, score, "resampled", 4)
    assert fitted.variance("accuracy") == (pytest.approx(1.5 * by_split), np.inf)
    assert fitted.estimate("accuracy").sd == pytest.approx(accuracies.std(ddof=1))
    fixed = evaluate(y, score, "resampled", 4, n_terms=0)
    assert fixed.variance("accuracy").value == pytest.approx(by_patient)


@pytest.mark.parametrize("repeats", [1, 2])
def test_between_sites_the_interval_is_for_a_new_site(repeats):
    y, score, accuracies = uneven_folds()
    found = evaluate(np.tile(y, repeats), np.tile(score, repeats), "sites", 4, repeats)
    # Nadeau and Bengio's variance, with 1/4 + 1/3 for 1/4, and the sites' own on top.
    variance = accuracies.var(ddof=1) * (1 / 4 + 1 / 3)
    assert found.variance("accuracy") == (pytest.approx(variance), 3)
    level, mean = 2 * stats.norm.sf(stats.t.isf(0.025, 3)), accuracies.mean()
    assert found.limits("accuracy") == wilson(mean, mean * (1 - mean) / variance, level)


def test_sites_that_agree_still_have_their_patients_variance():
    y, score = (np.tile(x, 5) for x in CLEAR)
    expected = 1.5 * stats.sem(right(y, score)) ** 2
    assert evaluate(y, score, "sites", 5).variance("accuracy") == (pytest.approx(expected), 4)


def test_repeats_with_the_same_predictions_change_no_interval():
    # The signal is clear with any number of repeats, so all have one factor.
    y, score = binormal(80, 2, every=4)
    y, score = np.tile(y, 3), expit(np.tile(score, 3))
    once, often = (
        evaluate(np.tile(y, x), np.tile(score, x), "resampled", 3, x, kind="probability")
        for x in (1, 4)
    )
    for name in measures_for(None):
        assert often.limits(name) == pytest.approx(once.limits(name), rel=0.01, abs=0.01), name


def test_other_false_alarms_in_each_repeat_do_not_add_to_those_called_positive():
    y = np.tile(np.arange(100) < 10, 9) * 1
    called = y | (np.tile(np.arange(100) // 10, 9) == np.arange(1, 10).repeat(100))
    found = evaluate(y, called - 0.5, "resampled", 1, 9)
    assert [found.n_effective(x) for x in ("ppv", "npv")] == pytest.approx([20, 80])


def test_a_patients_rows_get_the_cluster_robust_variance():
    y, score = binormal(120, 1)
    patient = np.sort(np.random.default_rng(0).integers(30, size=120)) * 7
    fit = sm.OLS(right(y, score), np.ones(120)).fit(
        cov_type="cluster", cov_kwds={"groups": patient}
    )
    expected = pytest.approx(fit.bse[0] ** 2), len(set(patient)) - 1
    assert evaluate(y, score, patient=patient).variance("accuracy") == expected


def test_more_rows_of_the_same_patients_never_count_as_more_patients():
    y, score = np.arange(200) // 10 % 2, np.tile([1.0] * 8 + [-1.0] * 2, 20)
    # The patients differ, but by less than single rows would.
    score[[7, 18]] *= -1
    found = evaluate(y, score * (2 * y - 1), patient=np.arange(200) // 10)
    assert found.limits("accuracy") == wilson(0.8, 20, 2 * stats.norm.sf(stats.t.isf(0.025, 19)))
    some = found.predictions.subset(np.arange(200) < 50).design
    assert (some.n_patients, some.n_events, some.n_rarer) == (5, 2, 2)


def test_reseeded_fits_on_one_test_set_add_their_own_spread():
    y, first = binormal(60, 2)
    second = binormal(60, 0.5, seed=1)[1]
    hits = np.array([right(y, first), right(y, second)])
    found = evaluate(np.tile(y, 2), np.r_[first, second], repeats=2)
    expected = stats.sem(hits.mean(axis=0)) ** 2 + stats.sem(hits.mean(axis=1)) ** 2
    assert found.variance("accuracy").value == pytest.approx(expected)


def test_the_aucs_interval_is_delongs_on_the_probit_scale():
    y, score = binormal(90, 1, every=3)
    variance = sum(stats.sem(x) ** 2 for x in placements(y, score))
    expected = on_probit_scale(metrics.roc_auc_score(y, score), variance)
    assert evaluate(y, score).limits("auc") == pytest.approx(expected)


def test_the_aucs_variance_is_at_least_three_quarters_of_that_of_normal_scores():
    y, score = np.repeat([1, 0], [30, 60]), np.r_[np.zeros(30), [1.0] * 3, [-1.0] * 57]
    y, score = np.r_[y, np.zeros(540, int)], np.r_[score, np.tile(score[30:], 9)]
    expected = on_probit_scale(0.95, 0.75 * binormal_variance(0.95, 30, 600))
    assert evaluate(y, score).limits("auc") == pytest.approx(expected)


def test_a_perfect_auc_is_taken_to_have_half_a_pair_in_the_wrong_order():
    inside = 1 - 0.5 / (10 * 15 + 1)
    low = on_probit_scale(inside, 0.75 * binormal_variance(inside, 10, 15))[0]
    assert evaluate(*counted(10, 0, 0, 15)).limits("auc") == pytest.approx((low, 1))


@pytest.mark.parametrize("name", ["auc", "average_precision"])
def test_a_mean_over_five_folds_has_a_fifth_of_one_folds_variance(name):
    y, score = binormal(200, 3)
    expected = 1.5 * evaluate(y, score).variance(name).value / 5
    assert alike_folds(y, score).variance(name).value == pytest.approx(expected, rel=0.01)


def test_folds_with_one_positive_patient_each_still_show_their_uncertainty():
    y, score = binormal(200, 1, every=10)
    areas = [placements(*x)[0][0] for x in zip(np.split(y, 20), np.split(score, 20), strict=True)]
    found = evaluate(y, score, "resampled", 20)
    assert found.value("auc") == pytest.approx(np.mean(areas))
    assert found.variance("auc").value >= found.inflation("auc") * stats.sem(areas) ** 2


def test_a_mean_over_classes_has_the_mean_of_their_influences():
    y = np.arange(90) % 3
    scores = np.eye(3)[y] + np.random.default_rng(0).normal(size=(90, 3))
    for name in ("auc", "average_precision", "f1"):
        each = [evaluate(y, scores, positive=x).linearised(name).influence for x in range(3)]
        found = evaluate(y, scores, positive=None).linearised(name).influence
        np.testing.assert_allclose(found, np.mean(each, axis=0), atol=1e-9)


def test_leave_one_out_pools_the_scores_of_each_repeat_apart():
    y, score = binormal(30, 1)
    found = evaluate(np.tile(y, 2), np.r_[score, score + 9], "leave-one-out", 30, 2)
    assert found.value("auc") == pytest.approx(metrics.roc_auc_score(y, score))
    assert np.isnan(found.estimate("auc").sd)


def test_counts_pool_each_repeat_and_ranks_skip_a_split_of_one_class():
    y, score = binormal(80, 1)
    y[:20] = 0
    found = evaluate(y, score, "resampled", 2, 2, patient=np.arange(80))
    halves = [metrics.precision_score(y[x], score[x] > 0) for x in np.split(np.arange(80), 2)]
    assert found.value("ppv") == pytest.approx(np.mean(halves))
    quarters = np.split(np.arange(80), 4)[1:]
    for name, peer, parts in (
        ("auc", metrics.roc_auc_score, quarters),
        ("average_precision", metrics.average_precision_score, np.split(np.arange(80), 2)),
    ):
        expected = np.mean([peer(y[x], score[x]) for x in parts])
        assert found.value(name) == pytest.approx(expected)


def test_one_class_has_no_balanced_accuracy_and_no_calibration():
    found = evaluate(np.ones(20, int), np.linspace(0.2, 0.9, 20), kind="probability")
    for name in ("balanced_accuracy", "specificity", "auc", "oe_ratio", "calibration_intercept"):
        assert np.isnan(found.estimate(name)).all(), name


def test_the_brier_score_is_of_the_positive_class_or_else_of_all():
    y, risks = np.arange(30) % 3, np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    each = [metrics.brier_score_loss(y == x, risks[:, x]) for x in range(3)]
    found = [evaluate(y, risks, positive=x, kind="probability") for x in (0, 1, 2, None)]
    assert [x.value("brier") for x in found] == pytest.approx([*each, sum(each)])


def test_a_confident_mistake_costs_its_full_log_loss_and_no_limit_is_negative():
    y, risk = np.arange(20) % 2, np.r_[0.9999, np.arange(1, 20) % 2 * 0.98 + 0.01]
    found = evaluate(y, risk, kind="probability")
    assert found.value("log_loss") == pytest.approx(metrics.log_loss(y, risk))
    assert found.limits("log_loss")[0] == found.limits("brier")[0] == 0


def test_in_cross_validation_the_slope_has_a_robust_variance_and_its_factor():
    y, score = binormal(100, 2)
    fit = sm.Logit(np.tile(y, 5), sm.add_constant(np.tile(score, 5))).fit(disp=0, cov_type="HC0")
    found = alike_folds(y, expit(score), kind="probability").variance("calibration_slope")
    assert found.value == pytest.approx(1.5 * fit.bse[1] ** 2 * 500 / 499)


def test_a_slope_below_zero_has_both_its_limits():
    y, score = binormal(100, -1)
    expected = sm.Logit(y, sm.add_constant(score)).fit(disp=0).conf_int()[1]
    found = evaluate(y, expit(score), kind="probability")
    assert found.limits("calibration_slope") == pytest.approx(expected)


def test_a_mean_over_classes_is_undefined_if_one_is_never_predicted():
    y = np.arange(30) % 3
    assert np.isnan(evaluate(y, np.eye(3)[y.clip(0, 1)], positive=None).value("ppv"))


def test_a_patient_with_rows_of_both_classes_counts_for_each():
    y = np.arange(40) % 2
    found = evaluate(y, y - 0.5, patient=np.arange(40) // 2)
    assert found.n_effective("sensitivity") == found.n_effective("specificity") == 20


def test_patients_in_a_split_of_one_class_add_nothing_to_a_ranking():
    y = np.r_[np.arange(20) % 2, np.ones(20, int)]
    alone = evaluate(y[:20], y[:20] - 0.5, "resampled", 1).n_effective("auc")
    assert evaluate(y, y - 0.5, "resampled", 2).n_effective("auc") == pytest.approx(alone)


def test_under_leave_one_out_only_patients_give_the_variance():
    y, score = binormal(40, 2)
    found = evaluate(y, score, "leave-one-out", 40)
    expected = found.inflation("accuracy") * right(y, score).var(ddof=1) / 40
    assert found.variance("accuracy").value == pytest.approx(expected)


@pytest.mark.parametrize("repeats", [1, 3, 10])
def test_repeats_keep_the_variance_of_one_however_their_errors_move(repeats):
    y, rng = np.arange(60) % 2, np.random.default_rng(0)
    # Each fold of each repeat has 9 of its 12 patients right, and other ones each time.
    hits = np.concatenate([rng.permutation(12) < 9 for _ in range(5 * repeats)])
    score = np.where(hits, 1.0, -1.0) * np.tile(2 * y - 1, repeats)
    found = evaluate(np.tile(y, repeats), score, "resampled", 5, repeats)
    expected = found.inflation("accuracy") * 0.75 * 0.25 / 59
    assert found.variance("accuracy").value == pytest.approx(expected)
